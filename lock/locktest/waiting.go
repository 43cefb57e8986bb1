package locktest

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/lock"
)

// withPollingTTL is for a waiter that gets no wake-up. A driver may poll only a few times per TTL, which with longTTL
// could exceed waitTimeout.
var withPollingTTL = lock.WithTTL(lock.DefaultTTL)

var waitingTests = []testCase{
	{name: "a wait ends with its context and leaks no claim", run: func(s *suite) {
		processA := s.newProcess()
		processB := s.newProcess()
		processC := s.newProcess()
		// Prevent polling, because an Acquire that is cancelled in flight can reach the server after the Release.
		processB.neverPolls.Store(true)
		lease := processA.requireLock()
		ctx, cancel := context.WithCancel(s.Context())
		waiter := processB.startWaiter(ctx)
		cancel()
		result := <-waiter
		require.ErrorIs(s, result.err, context.Canceled)
		require.ErrorIs(s, result.err, lock.ErrBusy)
		require.NoError(s, lease.Release())
		processC.requireFree()
	}},

	{name: "a waiter that is cancelled as it is granted releases the lock", run: func(s *suite) {
		processA := s.newProcess()
		processB := s.newProcess()
		ctx, cancel := context.WithCancel(s.Context())
		defer cancel()
		processA.afterNextGrant.Store(new(func() { cancel() }))
		processA.dropsNextGrant.Store(true)
		_, err := processA.Lock(ctx, s.key)
		require.ErrorIs(s, err, context.Canceled)
		processB.requireFree()
	}},

	{name: "a release wakes the waiter", run: func(s *suite) {
		if s.Polls {
			s.Skip("waiters on this back end poll")
		}
		s.testWakeUp(1)
	}},

	{name: "a lost wake-up only delays the waiter", run: func(s *suite) {
		processA := s.newProcess()
		processB := s.newProcess()
		processB.dropsWakeUps.Store(true)
		lease := processA.requireLock()
		waiter := processB.startWaiter(s.Context(), withPollingTTL)
		require.NoError(s, lease.Release())
		s.requireGranted(waiter)
	}},

	{name: "a busy process does not starve another", isCPUBound: true, run: func(s *suite) {
		s.testNoStarvation()
	}},

	{name: "fair waiters are served in order across processes", run: func(s *suite) {
		s.testFIFOOrder(1, lock.Fair())
	}},

	{name: "fifty dead waiters delay the queue by one TTL, not fifty", run: func(s *suite) {
		processA := s.newProcess()
		deadProcess := s.newShortTTLProcess()
		liveProcess := s.newProcess()
		if !processA.Features().Fair {
			s.Skip("the back end is not fair")
		}
		holder := processA.requireLock(lock.Fair())
		var deadWaiters []<-chan lockResult
		for range 50 {
			deadWaiters = append(deadWaiters, deadProcess.startWaiter(s.Context(), lock.Fair()))
		}
		waiter := liveProcess.startWaiter(s.Context(), lock.Fair(), withPollingTTL)
		deadProcess.disconnect()
		require.NoError(s, holder.Release())
		s.requireGranted(waiter) // within waitTimeout, which is far less than fifty TTLs
		for _, deadWaiter := range deadWaiters {
			assert.Error(s, (<-deadWaiter).err, "a disconnected waiter was granted the lock")
		}
	}},
}

// testWakeUp checks that the release of each slot wakes a waiter that never polls.
func (s *suite) testWakeUp(slotCount int, options ...lock.Option) {
	s.retryAfterStall(func(s *suite) error {
		holderProcess := s.newProcess()
		waiterProcess := s.newProcess()
		waiterProcess.neverPolls.Store(true)
		leases := holderProcess.requireAllSlots(slotCount, options...)
		// Run at least twice, because the first wait may be woken by the setup of its subscription.
		for i := range max(slotCount, 2) {
			start := time.Now()
			waiter := waiterProcess.startSlotWaiter(s.Context(), slotCount, options...)
			require.NoError(s, leases[i%slotCount].Release())
			if err := detectStall(start); err != nil {
				return err
			}
			require.NoError(s, s.requireGranted(waiter).Release())
			leases[i%slotCount] = holderProcess.requireLock(options...)
		}
		return nil
	})
}

// testFIFOOrder queues eight fair waiters in four processes, and checks that one slot passes through them in order.
func (s *suite) testFIFOOrder(slotCount int, options ...lock.Option) {
	type indexedResult struct {
		lockResult
		waiterIndex int
	}
	s.retryAfterStall(func(s *suite) error {
		processes := []process{s.newProcess()}
		if !processes[0].Features().Fair {
			s.Skip("the back end is not fair")
		}
		processes = append(processes, s.newProcess(), s.newProcess(), s.newProcess())
		holder := processes[0].requireAllSlots(slotCount, options...)[0]

		// The first waiter has its own process. It queues one claim per slot, and startWaiter could mistake one of
		// those for the claim of a later waiter in the same process.
		processIndexes := []int{3, 1, 1, 2, 0, 1, 2, 0}
		results := make(chan indexedResult, len(processIndexes))
		for waiterIndex, processIndex := range processIndexes {
			waiter := processes[processIndex].startWaiter(s.Context(), options...)
			go func() { results <- indexedResult{lockResult: <-waiter, waiterIndex: waiterIndex} }()
		}
		var actualOrder []int
		for range processIndexes {
			require.NoError(s, holder.Release())
			if slotCount == 1 {
				overtakingLease, err := processes[0].TryLock(s.Context(), s.key)
				if !errors.Is(err, lock.ErrBusy) {
					require.NoError(s, s.requireLease(overtakingLease, err).Release())
					actualOrder = append(actualOrder, -1)
				}
			}
			next := requireReceive(s, results)
			holder = s.requireLease(next.lease, next.err)
			actualOrder = append(actualOrder, next.waiterIndex)
		}
		if stallErr := s.claims.stallErr.Load(); stallErr != nil {
			return *stallErr
		}
		require.Equal(s, []int{0, 1, 2, 3, 4, 5, 6, 7}, actualOrder, "-1 is a TryLock call that overtook the waiters")
		return nil
	})
}

// testNoStarvation checks that one process acquires the key ten times while another contends for it continuously.
func (s *suite) testNoStarvation(options ...lock.Option) {
	busyProcess := s.newProcess()
	otherProcess := s.newProcess()
	var isStopped atomic.Bool
	var workers sync.WaitGroup
	defer workers.Wait()
	defer isStopped.Store(true)
	started := make(chan struct{})
	signalStart := sync.OnceFunc(func() { close(started) })
	for range 6 {
		workers.Go(func() {
			for !isStopped.Load() {
				_ = busyProcess.Do(s.Context(), s.key, func(context.Context) error {
					signalStart()
					time.Sleep(5 * time.Millisecond)
					return nil
				}, options...)
			}
		})
	}
	requireReceive(s, started)
	for range 10 {
		require.NoError(s, otherProcess.requireLock(options...).Release())
	}
}
