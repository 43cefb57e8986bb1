package engine_test

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/stock"
	"example.com/seckill/internal/stock/engine"
	"example.com/seckill/internal/stock/rules"
	"example.com/seckill/internal/stock/store"
)

// maxNormalLatency bounds the latency of a request that no lock delays: the running batch, and then its own.
const maxNormalLatency = 16 * roundTripTime

// A simulation is an engine on fake servers and the fake clock of [synctest], so all its durations are exact.
type simulation struct {
	testEngine
	store *fakeStore
	// leases is nil if the strategy locks rows.
	leases engine.Leases
}

// simulate runs test with row locks, and then with leases. It sets config.Store and config.Strategy.
func simulate(t *testing.T, config engine.Config, test func(*testing.T, simulation)) {
	forEachLockKind(t, func(t *testing.T, leases engine.Leases) {
		synctest.Test(t, func(t *testing.T) {
			fake := newFakeStore()
			config.Store = fake
			config.Strategy = useLeases(leases)
			test(t, simulation{testEngine: startEngine(t, config), store: fake, leases: leases})
		})
	})
}

// startOtherInstance starts one more engine on the same fake servers.
func (s simulation) startOtherInstance() testEngine { return startEngine(s.t, s.Config()) }

// createItems creates items in no sale, with a million units each.
func (s simulation) createItems(skus ...string) {
	runConcurrently(len(skus), func(i int) { s.createItem(skus[i], 1_000_000) })
}

// requireNormalLatency requires that a command succeeds within maxNormalLatency.
func (s simulation) requireNormalLatency(command rules.Command, validationErr error) {
	s.t.Helper()
	require.LessOrEqual(s.t, s.measureLatency(command, validationErr), maxNormalLatency)
}

// measureLatency executes a command that must succeed, and returns how long that took.
func (s simulation) measureLatency(command rules.Command, validationErr error) time.Duration {
	s.t.Helper()
	start := time.Now()
	s.mustExecute(command, validationErr)
	return time.Since(start)
}

// enqueue is executeAsync, except that it returns only once the request is blocked. So calls arrive in their order.
func (s simulation) enqueue(command rules.Command, validationErr error) <-chan error {
	reply := s.executeAsync(command, validationErr)
	synctest.Wait()
	return reply
}

// occupyMainQueue starts a batch that changes nothing. The requests that arrive during it share the next batch.
func (s simulation) occupyMainQueue() { s.enqueue(rules.DeleteItem("no-such-item")) }

// enqueueAsOneBatch returns the reply channel of each command.
func (s simulation) enqueueAsOneBatch(commands ...rules.Command) []<-chan error {
	time.Sleep(maxNormalLatency) // lets the previous batch end
	s.occupyMainQueue()
	var replies []<-chan error
	for _, command := range commands {
		replies = append(replies, s.enqueue(command, nil))
	}
	return replies
}

// getStrategyLocks returns the table that has the locks of the strategy.
func (s simulation) getStrategyLocks() *lockTable {
	if leases, ok := s.leases.(*fakeLeases); ok {
		return &leases.lockTable
	}
	return &s.store.rowLocks
}

// getItemLock returns the strategy's lock for an item in no sale.
func (s simulation) getItemLock(sku string) store.Lock {
	if s.leases != nil {
		return store.Lock{Kind: store.ItemLease, Name: sku}
	}
	return newItemRowLock(stock.NewItemKey(sku))
}

// holdItemLock holds the strategy's lock for an item in no sale, until release is called or the test ends.
func (s simulation) holdItemLock(sku string) (release func()) {
	return s.getStrategyLocks().holdLocks(s.t, s.getItemLock(sku))
}

// holdRowLocks locks rows whatever the strategy is, until release is called or the test ends.
func (s simulation) holdRowLocks(locks ...store.Lock) (release func()) {
	return s.store.rowLocks.holdLocks(s.t, locks...)
}

// startContention makes two other owners alternately hold the lock of each item for holdTime, until the test ends.
// So an attempt to acquire it without waiting always fails, and a wait always succeeds.
func (s simulation) startContention(holdTime time.Duration, skus ...string) {
	ctx, cancel := context.WithCancel(s.t.Context())
	table := s.getStrategyLocks()
	var contenders sync.WaitGroup
	for _, sku := range slices.Repeat(skus, 2) {
		contenders.Go(func() {
			owner := newLockOwner()
			for ctx.Err() == nil {
				table.acquire(owner, s.getItemLock(sku), time.Minute)
				time.Sleep(holdTime)
				table.releaseAll(owner)
			}
		})
	}
	s.t.Cleanup(func() {
		cancel()
		contenders.Wait()
	})
	synctest.Wait()
}

// startPurchases buys the item once per interval, each time as a new buyer and without waiting for earlier replies.
// stop ends that, and returns the latency of each purchase.
func (s simulation) startPurchases(interval time.Duration, sku string) (stop func() []time.Duration) {
	var (
		running   sync.WaitGroup
		isStopped atomic.Bool
		mu        sync.Mutex
		latencies []time.Duration
	)
	purchase := func() {
		start := time.Now()
		_, err := s.execute(newOrder(start.String(), sku))
		assert.NoError(s.t, err)
		mu.Lock()
		defer mu.Unlock()
		latencies = append(latencies, time.Since(start))
	}
	running.Go(func() {
		for !isStopped.Load() {
			running.Go(purchase)
			time.Sleep(interval)
		}
	})
	return func() []time.Duration {
		isStopped.Store(true)
		running.Wait()
		return latencies
	}
}
