package locktest

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/lock"
)

// A candidate is a Lead call that runs until it is cancelled or the test ends.
type candidate struct {
	elections   chan context.Context // receives the lease's context each time the candidate becomes the leader
	outageCount atomic.Int64
	cancel      context.CancelFunc
	done        chan struct{}
	err         error // the result of Lead, once done is closed
}

// startCandidate calls Lead on a new goroutine, and records each leadership in holds.
func (p process) startCandidate(holds *history) *candidate {
	ctx, cancel := context.WithCancel(p.suite.Context())
	started := &candidate{elections: make(chan context.Context, 100), cancel: cancel, done: make(chan struct{})}
	countOutages := lock.WithObserver(func(_ context.Context, event lock.Event) {
		if event.Kind == lock.Refused && errors.Is(event.Err, lock.ErrUnavailable) {
			started.outageCount.Add(1)
		}
	})
	go func() {
		defer close(started.done)
		started.err = p.Lead(ctx, p.suite.key, func(ctx context.Context) {
			holds.recordHold(ctx, func(ctx context.Context) {
				started.elections <- ctx
				<-ctx.Done()
			})
		}, countOutages)
	}()
	p.suite.Cleanup(func() { <-started.done })
	return started
}

var leaderTests = []testCase{
	{name: "a disconnected or cancelled leader is replaced without an overlap", run: func(s *suite) {
		var holds history
		processA := s.newShortTTLProcess()
		first := processA.startCandidate(&holds)
		leaderCtx := requireReceive(s, first.elections)
		processA.disconnect()
		second := s.newProcess().startCandidate(&holds)
		s.requireLost(lock.FromContext(leaderCtx))
		requireReceive(s, second.elections)

		third := s.newProcess().startCandidate(&holds)
		second.cancel()
		requireReceive(s, third.elections)
		first.cancel()
		third.cancel()
		for _, stopped := range []*candidate{first, second, third} {
			requireReceive(s, stopped.done)
			assert.ErrorIs(s, stopped.err, context.Canceled)
		}
		require.NoError(s, holds.verifyExclusion(1))
	}},

	{name: "a leader is re-elected after an outage", run: func(s *suite) {
		instance := s.newProcess()
		leader := instance.startCandidate(new(history))
		leaderCtx := requireReceive(s, leader.elections)
		instance.failsAcquire.Store(true)
		instance.reportLoss()
		s.requireLost(lock.FromContext(leaderCtx))
		s.waitUntil(func() bool { return leader.outageCount.Load() >= 2 })
		instance.failsAcquire.Store(false)
		require.NoError(s, requireReceive(s, leader.elections).Err())
	}},
}
