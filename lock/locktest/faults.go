package locktest

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/seckill/lock"
)

var faultTests = []testCase{
	{name: "a lock has one holder while one is killed and another is disconnected", run: func(s *suite) {
		s.testExclusionUnderFaults(1)
	}},
	{name: "three slots have three holders while one is killed and another is disconnected", run: func(s *suite) {
		s.testExclusionUnderFaults(3, lock.WithSlots(3))
	}},
	{name: "three fair slots have three holders under the same faults", run: func(s *suite) {
		if !s.newProcess().Features().Fair {
			s.Skip("the back end is not fair")
		}
		s.testExclusionUnderFaults(3, lock.WithSlots(3), lock.Fair())
	}},
}

// testExclusionUnderFaults keeps the key contended while two processes fail, each with a holder and, for a semaphore,
// a waiter. It verifies the history, and that every slot becomes available again.
func (s *suite) testExclusionUnderFaults(slotCount int, options ...lock.Option) {
	var holds history
	var healthyWorkers, failingWorkers sync.WaitGroup
	var isStopped atomic.Bool
	stopHealthyWorkers := func() {
		isStopped.Store(true)
		healthyWorkers.Wait()
	}
	defer failingWorkers.Wait()
	defer stopHealthyWorkers()
	holdBriefly := func(context.Context) { time.Sleep(25 * time.Millisecond) }
	for range 2 {
		instance := s.newProcessWithTTL(s.ConnectSteady(s.T), lock.DefaultTTL)
		for range slotCount {
			healthyWorkers.Go(func() {
				for !isStopped.Load() {
					instance.lockAndRecord(&holds, holdBriefly, options...)
				}
			})
		}
	}

	var failingLeases []*lock.Lease
	for _, isKilled := range []bool{true, false} {
		failingProcess := s.newShortTTLProcess()
		lease := failingProcess.requireLock(options...)
		failingLeases = append(failingLeases, lease)
		failingWorkers.Go(func() {
			holds.recordHold(lease.Context(), waitForCancel)
			_ = lease.Release() // the release cannot reach the server
		})
		if slotCount > 1 {
			waiter := failingProcess.startWaiter(s.Context(), options...)
			failingWorkers.Go(func() {
				result := <-waiter
				if result.err == nil {
					holds.recordHold(result.lease.Context(), waitForCancel)
				}
			})
		}
		failingProcess.disconnect()
		if isKilled {
			failingWorkers.Go(failingProcess.Close)
		}
	}
	for _, lease := range failingLeases {
		s.requireLost(lease)
	}

	countAfterFaults := holds.countIntervals()
	s.waitUntil(func() bool { return holds.countIntervals() > countAfterFaults+2*slotCount })
	stopHealthyWorkers()
	for _, lease := range s.newProcess().requireAllSlots(slotCount, options...) {
		holds.recordHold(lease.Context(), func(context.Context) {})
	}
	failingWorkers.Wait()
	require.NoError(s, holds.verifyExclusion(slotCount))
}
