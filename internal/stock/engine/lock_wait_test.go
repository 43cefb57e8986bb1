package engine_test

import (
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/stock"
	"example.com/seckill/internal/stock/engine"
	"example.com/seckill/internal/stock/store"
)

func TestBatchWaitsForTheFirstOfItsLocksInTheGlobalOrder(t *testing.T) {
	simulate(t, engine.Config{}, func(t *testing.T, sim simulation) {
		sim.createItems("a", "b", "c")
		commitsBefore := sim.store.commitCount.Load()
		replies := sim.enqueueAsOneBatch(
			mustBuild(newOrder("ada", "c")),
			mustBuild(newOrder("bob", "a")),
			mustBuild(newOrder("cy", "b")),
		)
		for _, reply := range replies {
			require.NoError(t, <-reply)
		}
		waitLog := sim.getStrategyLocks().takeWaitLog()
		assert.Equal(t, []store.Lock{sim.getItemLock("a")}, waitLog[len(waitLog)-1])
		assert.EqualValues(t, 1, sim.store.commitCount.Load()-commitsBefore)
	})
}

func TestBatchWaitsForALockThatARequestHasMissedThreeTimes(t *testing.T) {
	simulate(t, engine.Config{}, func(t *testing.T, sim simulation) {
		sim.createItems("a", "b")
		sim.startContention(5*roundTripTime, "b")
		stopPurchases := sim.startPurchases(roundTripTime/2, "a")
		time.Sleep(maxNormalLatency)
		sim.getStrategyLocks().takeWaitLog()

		assert.Less(t, sim.measureLatency(newOrder("ada", "b")), sim.Config().LockWaitTimeout/2)
		waitLog := sim.getStrategyLocks().takeWaitLog()
		index := slices.IndexFunc(waitLog, func(locks []store.Lock) bool { return locks[0] == sim.getItemLock("b") })
		assert.Contains(t, []int{3, 4}, index, "three misses, and possibly one batch that was already running")
		stopPurchases()
	})
}

func TestWaitForAMissedLockIsFollowedByAWaitForTheFirstLock(t *testing.T) {
	simulate(t, engine.Config{}, func(t *testing.T, sim simulation) {
		sim.createItems("a", "b", "c")
		contendedSKUs := []string{"b", "c"}
		sim.startContention(2*roundTripTime, contendedSKUs...)
		stopPurchases := sim.startPurchases(roundTripTime/2, "a")
		time.Sleep(maxNormalLatency)
		sim.getStrategyLocks().takeWaitLog()

		runConcurrently(2, func(i int) { sim.mustExecute(newOrder("ada", contendedSKUs[i])) })
		waitLog := sim.getStrategyLocks().takeWaitLog()
		index := slices.IndexFunc(waitLog, func(locks []store.Lock) bool { return locks[0] != sim.getItemLock("a") })
		assert.Equal(t, sim.getItemLock("a"), waitLog[index+1][0])
		stopPurchases()
	})
}

func TestRequestThatMissedALockStaysAheadOfLaterRequests(t *testing.T) {
	simulate(t, engine.Config{}, func(t *testing.T, sim simulation) {
		sim.createItem("a", 10)
		sim.createItem("last", 1)
		release := sim.holdItemLock("last")
		firstReplies := sim.enqueueAsOneBatch(mustBuild(newOrder("ada", "a")), mustBuild(newOrder("bob", "last")))
		var laterReplies []<-chan error
		for len(firstReplies[0]) == 0 {
			time.Sleep(roundTripTime / 3)
			laterReplies = append(laterReplies, sim.enqueue(newOrder("cy", "last")))
		}

		release()
		require.NoError(t, <-firstReplies[1])
		for _, reply := range laterReplies {
			require.ErrorIs(t, <-reply, stock.ErrSoldOut)
		}
	})
}

func TestStarvingCartGetsLocksThatAreNeverFreeAtTheSameTime(t *testing.T) {
	for name, holdTime := range map[string]time.Duration{
		"short hold time":                      5 * time.Millisecond,
		"hold time near the lock wait timeout": 150 * time.Millisecond,
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, engine.Config{}, func(_ *testing.T, sim simulation) {
				sim.createItems("a", "b")
				sim.startContention(holdTime, "a", "b")
				sim.mustExecute(newOrder("ada", "a", "b"))
			})
		})
	}
}

func TestCartHoldsNoContendedLockWhileItWaitsForAStuckOne(t *testing.T) {
	simulate(t, engine.Config{}, func(t *testing.T, sim simulation) {
		sim.createItems("a", "b", "z")
		sim.startContention(5*roundTripTime, "a", "b")
		sim.holdItemLock("z")
		sim.getStrategyLocks().takeWaitLog()

		_, err := sim.execute(newOrder("ada", "a", "b", "z"))
		require.ErrorIs(t, err, stock.ErrBusy)
		for _, awaitedLocks := range sim.getStrategyLocks().takeWaitLog() {
			require.Len(t, awaitedLocks, 1)
		}
	})
}

func TestThroughputOfThreeInstancesRecoversAfterAStuckLock(t *testing.T) {
	const clientsPerInstance = 40
	skus := generateNames("item", 20)
	simulate(t, engine.Config{}, func(t *testing.T, sim simulation) {
		sim.createItems(skus...)
		instances := []testEngine{sim.testEngine, sim.startOtherInstance(), sim.startOtherInstance()}
		var orderCount atomic.Int64
		var isStopped atomic.Bool
		var clients sync.WaitGroup
		for i, instance := range slices.Repeat(instances, clientsPerInstance) {
			clients.Go(func() {
				random := rand.New(rand.NewPCG(1, uint64(i)))
				for !isStopped.Load() {
					assert.NoError(t, instance.placeRandomOrder(random, "ada", skus, 3))
					orderCount.Add(1)
				}
			})
		}
		lockWaitTimeout := sim.Config().LockWaitTimeout
		measureThroughput := func() int64 {
			countBefore := orderCount.Load()
			time.Sleep(lockWaitTimeout)
			return orderCount.Load() - countBefore
		}

		time.Sleep(lockWaitTimeout)
		baseline := measureThroughput()
		release := sim.holdRowLocks(newItemRowLock("item5"), newItemRowLock("item11"))
		time.Sleep(2 * lockWaitTimeout)
		release()
		time.Sleep(5 * lockWaitTimeout)
		assert.Greater(t, measureThroughput(), baseline/2)
		isStopped.Store(true)
		clients.Wait()
	})
}
