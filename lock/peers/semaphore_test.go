package peers_test

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/locking"
	"example.com/seckill/lock"
)

const slotCount = 5

func runOnEachBackend(b *testing.B, run func(b *testing.B, connect func() *lock.Locker)) {
	for _, name := range locking.Backends() {
		b.Run(name, func(b *testing.B) {
			warmUpServer(b, name)
			run(b, func() *lock.Locker { return newLocker(b, name) })
		})
		if name == locking.Redis || name == locking.ZooKeeper {
			b.Run(name+"-fair", func(b *testing.B) {
				warmUpServer(b, name)
				run(b, func() *lock.Locker { return newLocker(b, name, lock.Fair()) })
			})
		}
	}
}

// BenchmarkSlotsBusy has 50 goroutines in 4 clients each work for 10 ms at a time in one of 5 slots.
// A slot counts as busy only while that work runs.
func BenchmarkSlotsBusy(b *testing.B) {
	runOnEachBackend(b, func(b *testing.B, connect func() *lock.Locker) {
		lockers := []*lock.Locker{connect(), connect(), connect(), connect()}
		for _, locker := range lockers {
			require.NoError(b, locker.Do(b.Context(), "warm", func(context.Context) error { return nil }))
		}
		var busyNanoseconds, holderCount atomic.Int64
		var workers sync.WaitGroup
		end := time.Now().Add(measurementWindow)
		work := func(context.Context) error {
			assert.LessOrEqual(b, holderCount.Add(1), int64(slotCount))
			defer holderCount.Add(-1)
			if workStart := time.Now(); workStart.Before(end) {
				time.Sleep(10 * time.Millisecond)
				busyNanoseconds.Add(int64(min(time.Since(workStart), end.Sub(workStart))))
			}
			return nil
		}
		for i := range 50 {
			workers.Go(func() {
				for time.Now().Before(end) {
					locker := lockers[i%len(lockers)]
					assert.NoError(b, locker.Do(context.Background(), "busy", work, lock.WithSlots(slotCount)))
				}
			})
		}
		workers.Wait()
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(100*float64(busyNanoseconds.Load())/float64(slotCount*measurementWindow), "%busy")
	})
}

// BenchmarkSlotCost reports the time to acquire and release a slot, as a multiple of that time for a plain lock.
// The two are measured alternately. Another client holds none of the 5 slots, the same 4 throughout, or 4 that are
// chosen at random for each call.
func BenchmarkSlotCost(b *testing.B) {
	runOnEachBackend(b, func(b *testing.B, connect func() *lock.Locker) {
		const roundCount = 200
		locker := connect()
		otherLocker := connect()
		acquire := func(locker *lock.Locker, key string, options ...lock.Option) *lock.Lease {
			lease, err := locker.Lock(context.Background(), key, options...)
			require.NoError(b, err)
			return lease
		}
		measureLockCycle := func(key string, options ...lock.Option) time.Duration {
			start := time.Now()
			require.NoError(b, acquire(locker, key, options...).Release())
			return time.Since(start)
		}
		reportCostRatio := func(unit string, prepare func()) {
			var plainLockTime, slotTime time.Duration
			for range roundCount {
				prepare()
				plainLockTime += measureLockCycle("plain")
				slotTime += measureLockCycle("cost", lock.WithSlots(slotCount))
			}
			b.ReportMetric(float64(slotTime)/float64(plainLockTime), unit)
		}
		measureLockCycle("plain")
		reportCostRatio("all-free", func() {})

		var heldLeases []*lock.Lease
		for range slotCount - 1 {
			heldLeases = append(heldLeases, acquire(otherLocker, "cost", lock.WithSlots(slotCount)))
		}
		reportCostRatio("one-free", func() {})
		reportCostRatio("a-random-one-free", func() {
			heldLeases = append(heldLeases, acquire(otherLocker, "cost", lock.WithSlots(slotCount)))
			rand.Shuffle(slotCount, func(i, j int) { heldLeases[i], heldLeases[j] = heldLeases[j], heldLeases[i] })
			require.NoError(b, heldLeases[0].Release())
			heldLeases = heldLeases[1:]
		})
		for _, lease := range heldLeases {
			require.NoError(b, lease.Release())
		}
		b.ReportMetric(0, "ns/op")
	})
}
