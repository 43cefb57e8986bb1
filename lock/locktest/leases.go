package locktest

import (
	"context"
	"errors"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/lock"
)

var leaseTests = []testCase{
	{name: "a live holder keeps its lock past the TTL", run: func(s *suite) {
		s.retryAfterStall(func(s *suite) error {
			contender := s.newProcess()
			lease := s.newShortTTLProcess().requireLock()
			_, err := contender.Lock(s.Context(), s.key, lock.WithWait(2*s.TTL))
			if lossErr := lease.Err(); lossErr != nil {
				return lossErr
			}
			require.ErrorIs(s, err, lock.ErrBusy)
			if err := lease.Release(); err != nil {
				return err
			}
			assert.ErrorIs(s, context.Cause(lease.Context()), lock.ErrReleased)
			return nil
		})
	}},

	{name: "a holder that is disconnected is notified before another gets the lock", run: func(s *suite) {
		processA := s.newShortTTLProcess()
		processB := s.newProcess()
		first := processA.requireLock()
		processA.disconnect()
		second := processB.requireLock()
		require.Error(s, first.Err(), "two holders")
		s.requireLost(first)
		s.requireGreaterToken(second, first)
	}},

	{name: "a fixed lease expires, and its late release does not affect the next holder", run: func(s *suite) {
		processA := s.newShortTTLProcess()
		processB := s.newProcess()
		first := processA.requireLock(lock.Fixed())
		second := processB.requireLock()
		require.Error(s, first.Err(), "two holders")
		s.requireLost(first)
		s.requireGreaterToken(second, first)

		require.ErrorIs(s, first.Release(), lock.ErrLost)
		s.newProcess().requireBusy()
		require.NoError(s, second.Release())
	}},

	{name: "a holder is notified that its lock was removed, and cannot free the next one", run: func(s *suite) {
		if s.Revoke == nil {
			s.Skip("the back end has no Revoke")
		}
		processA := s.newProcess()
		processB := s.newProcess()
		processC := s.newProcess()
		processA.renewsFrequently.Store(true)
		renewedLease := processA.requireLock()
		s.Revoke(s.T, s.key)
		s.requireLost(renewedLease)

		unrenewedLease := processB.requireLock()
		s.Revoke(s.T, s.key)
		holder := processC.requireLock()
		require.ErrorIs(s, unrenewedLease.Release(), lock.ErrLost)
		require.ErrorIs(s, renewedLease.Release(), lock.ErrLost)
		processA.requireBusy()
		require.NoError(s, holder.Release())
	}},

	{name: "a release during a renewal is final", run: func(s *suite) {
		processA := s.newProcess()
		processB := s.newProcess()
		processA.renewsFrequently.Store(true)
		renewalStarted := make(chan struct{})
		lease := processA.requireLock()
		processA.beforeNextRenewal.Store(new(func() {
			close(renewalStarted)
			<-lease.Context().Done()
		}))
		requireReceive(s, renewalStarted)
		require.NoError(s, lease.Release())
		renewalCount := processA.renewalCount.Load()
		next := processB.requireLock()
		_, err := processA.Lock(s.Context(), s.key, lock.WithWait(300*time.Millisecond))
		require.ErrorIs(s, err, lock.ErrBusy)
		require.NoError(s, next.Release())
		assert.Equal(s, renewalCount, processA.renewalCount.Load())
	}},

	{name: "a kept lock stays held until it expires", run: func(s *suite) {
		s.retryAfterStall(func(s *suite) error {
			processA := s.newShortTTLProcess()
			processB := s.newProcess()
			start := time.Now()
			lease := processA.requireLock()
			if err := lease.Keep(); err != nil {
				return err
			}
			require.NoError(s, lease.Release())
			processB.requireLock(lock.WithWait(s.TTL + waitTimeout))
			assert.GreaterOrEqual(s, time.Since(start), s.TTL-10*time.Millisecond)
			return nil
		})
	}},

	{name: "a short job runs once per tick, however many instances call later", run: func(s *suite) {
		processes := []process{s.newProcess(), s.newProcess(), s.newProcess()}
		s.retryAfterStall(func(s *suite) error {
			period := s.TTL
			for range 2 {
				time.Sleep(time.Until(time.Now().Truncate(period).Add(period)))
				tick := time.Now().Truncate(period)
				runCount := 0
				countRun := func(context.Context) error {
					runCount++
					return nil
				}
				for _, instance := range processes {
					_, err := instance.OncePer(s.Context(), s.key, period, countRun)
					require.NoError(s, err)
				}
				if time.Since(tick) >= period {
					return errors.New("the calls fell in different ticks")
				}
				require.Equal(s, 1, runCount)
			}
			return nil
		})
	}},

	{name: "a release works after its context was cancelled", run: func(s *suite) {
		processA := s.newProcess()
		processB := s.newProcess()
		ctx, cancel := context.WithCancel(s.Context())
		lease, err := processA.Lock(ctx, s.key)
		require.NoError(s, err)
		cancel()
		processB.requireBusy()
		require.NoError(s, lease.Release())
		processB.requireFree()
	}},

	{name: "a grant whose reply was lost is held once", run: func(s *suite) {
		s.retryAfterStall(func(s *suite) error {
			processA := s.newProcess()
			processB := s.newProcess()
			processA.dropsNextGrant.Store(true)
			lease, err := processA.TryLock(s.Context(), s.key)
			if errors.Is(err, lock.ErrUnavailable) {
				return err // after the lost reply, a single timeout counts as an outage
			}
			require.NoError(s, err)
			processB.requireBusy()
			require.NoError(s, lease.Release())
			processB.requireFree()
			return nil
		})
	}},

	{name: "an outage is not contention", run: func(s *suite) {
		instance := s.newShortTTLProcess()
		_ = instance.requireLock().Release() // only establishes the connection
		instance.disconnect()
		_, err := instance.Lock(s.Context(), s.key)
		require.ErrorIs(s, err, lock.ErrUnavailable)
		require.NotErrorIs(s, err, lock.ErrBusy)
	}},
}

// requireGreaterToken requires that later has a greater token than earlier, if the back end has tokens.
func (s *suite) requireGreaterToken(later, earlier *lock.Lease) {
	s.Helper()
	if earlierToken, err := earlier.Token(); err == nil {
		laterToken, err := later.Token()
		require.NoError(s, err)
		require.Greater(s, laterToken, earlierToken)
	}
}
