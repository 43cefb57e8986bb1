package locktest

import (
	"context"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/lock"
)

var withThreeSlots = lock.WithSlots(3)

var semaphoreTests = []testCase{
	{name: "processes and goroutines share three slots", isCPUBound: true, run: func(s *suite) {
		s.testMutualExclusion(3, withThreeSlots)
	}},

	{name: "three slots allow three holders, and a fourth after a release", run: func(s *suite) {
		processA := s.newProcess()
		processB := s.newProcess()
		leases := []*lock.Lease{
			processA.requireLock(withThreeSlots),
			processB.requireLock(withThreeSlots),
			processA.requireLock(withThreeSlots),
		}
		assert.ElementsMatch(s, []int{0, 1, 2}, []int{leases[0].Slot(), leases[1].Slot(), leases[2].Slot()})
		processA.requireBusy(withThreeSlots)
		processB.requireBusy(withThreeSlots)
		for _, lease := range leases {
			waiter := s.newProcess().startSlotWaiter(s.Context(), 3, withThreeSlots)
			require.NoError(s, lease.Release())
			assert.Equal(s, lease.Slot(), s.requireGranted(waiter).Slot())
		}
	}},

	{name: "as many processes as slots that try at once are all granted", run: func(s *suite) {
		if !s.newProcess().Features().Fair {
			s.Skip("a back end without fair order may refuse all concurrent attempts")
		}
		var group sync.WaitGroup
		for _, instance := range []process{s.newProcess(), s.newProcess(), s.newProcess()} {
			group.Go(func() {
				_, err := instance.tryLockKey(s.key, withThreeSlots)
				assert.NoError(s, err)
			})
		}
		group.Wait()
	}},

	{name: "the release of any slot wakes the waiter", run: func(s *suite) {
		if s.Polls {
			s.Skip("waiters on this back end poll")
		}
		s.testWakeUp(3, withThreeSlots)
	}},

	{name: "twenty waiters in one process cost one claim per slot, and leak none", run: func(s *suite) {
		processA := s.newProcess()
		processB := s.newProcess()
		leases := processA.requireAllSlots(3, withThreeSlots)
		ctx, cancel := context.WithCancel(s.Context())
		defer cancel()
		firstWaiter := processB.startSlotWaiter(ctx, 3, withThreeSlots)
		claimCount := processB.claimCount.Load()
		var group sync.WaitGroup
		for range 19 {
			group.Go(func() {
				_, err := processB.Lock(s.Context(), s.key, withThreeSlots, lock.WithWait(100*time.Millisecond))
				assert.ErrorIs(s, err, lock.ErrBusy)
			})
		}
		group.Wait()
		assert.Equal(s, claimCount, processB.claimCount.Load())
		cancel()
		require.ErrorIs(s, (<-firstWaiter).err, context.Canceled)

		for _, lease := range leases {
			require.NoError(s, lease.Release())
		}
		s.waitUntil(func() bool { return s.claims.countAllOpenClaims() == 0 })
		for range 3 {
			processA.requireLockWithRetries(s.key, withThreeSlots)
		}
	}},

	{name: "fair waiters for a slot are served in order across processes", run: func(s *suite) {
		s.testFIFOOrder(3, withThreeSlots, lock.Fair())
	}},

	{name: "a busy process does not starve another of slots", isCPUBound: true, run: func(s *suite) {
		s.testNoStarvation(withThreeSlots)
	}},

	{name: "a nested call re-enters its slot, which has no token", run: func(s *suite) {
		processA := s.newProcess()
		processB := s.newProcess()
		for _, outer := range processA.requireAllSlots(3, withThreeSlots) {
			inner := s.requireLease(processA.TryLock(outer.Context(), s.key, withThreeSlots))
			assert.Equal(s, outer.Slot(), inner.Slot())
			_, err := inner.Token()
			assert.ErrorIs(s, err, lock.ErrUnsupported)
			require.NoError(s, outer.Release())
			processB.requireBusy(withThreeSlots)
		}
		_, err := processB.TryLock(s.Context(), s.key, withThreeSlots, lock.Fenced())
		assert.ErrorIs(s, err, lock.ErrUnsupported)
	}},

	{name: "with different slot counts, the largest count is the limit", run: func(s *suite) {
		processA := s.newProcess()
		processB := s.newProcess()
		processA.requireLock()
		processA.requireLock(lock.WithSlots(2))
		processB.requireBusy(lock.WithSlots(2))
		assert.Equal(s, 2, processB.requireLock(withThreeSlots).Slot())
		processB.requireBusy(withThreeSlots)
	}},
}
