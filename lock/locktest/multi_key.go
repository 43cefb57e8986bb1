package locktest

import (
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/lock"
)

// listSetKeys returns three keys. The test's key sorts between the others, which detects a driver that handles only
// the first or the last key of a set.
func (s *suite) listSetKeys() []string {
	return []string{s.key + "z", s.key, "a" + s.key}
}

// requireSetLock acquires all of listSetKeys as one lease.
func (p process) requireSetLock() *lock.Lease {
	p.suite.Helper()
	return p.suite.requireLease(p.TryLockAll(p.suite.Context(), p.suite.listSetKeys()))
}

// These tests cover TryLockAll, which uses lock.Request.Others if the driver has lock.Features.Sets.
var multiKeyTests = []testCase{
	{name: "a set with one busy key is not acquired, not even in part", run: func(s *suite) {
		processA := s.newProcess()
		processB := s.newProcess()
		lease := processA.requireLock()
		_, err := processB.TryLockAll(s.Context(), s.listSetKeys())
		require.ErrorIs(s, err, lock.ErrBusy)
		require.NoError(s, lease.Release())
		processA.requireAllFree(s.listSetKeys()...)
	}},

	{name: "each key of a set is renewed", run: func(s *suite) {
		s.retryAfterStall(func(s *suite) error {
			contender := s.newProcess()
			setLease, err := s.newShortTTLProcess().TryLockAll(s.Context(), s.listSetKeys())
			if err != nil {
				return err
			}
			defer func() { _ = setLease.Release() }()
			time.Sleep(s.TTL * 5 / 4)
			_, err = contender.TryLock(s.Context(), s.key)
			if lossErr := setLease.Err(); lossErr != nil {
				return lossErr
			}
			require.ErrorIs(s, err, lock.ErrBusy)
			return nil
		})
	}},

	{name: "each key of a set is re-entered, fenced and released", run: func(s *suite) {
		processA := s.newProcess()
		processB := s.newProcess()
		setLease := processA.requireSetLock()
		processB.requireBusy()
		inner, err := processA.TryLock(setLease.Context(), s.key)
		require.NoError(s, err)
		require.NoError(s, inner.Release())

		waiter := processB.startWaiter(s.Context())
		require.NoError(s, setLease.Release())
		next := s.requireGranted(waiter)
		if processA.Features().Tokens {
			setToken, err := setLease.TokenFor(s.key)
			require.NoError(s, err)
			nextToken, _ := next.Token()
			assert.Greater(s, nextToken, setToken)
		}
		require.NoError(s, next.Release())
		processB.requireAllFree(s.listSetKeys()...)
	}},

	{name: "a set is lost with any of its keys", run: func(s *suite) {
		if s.Revoke == nil {
			s.Skip("the back end cannot revoke")
		}
		instance := s.newProcess()
		instance.renewsFrequently.Store(true)
		setLease := instance.requireSetLock()
		s.Revoke(s.T, s.key)
		s.requireLost(setLease)
	}},

	{name: "a set does not overtake a waiter", run: func(s *suite) {
		processA := s.newProcess()
		if !processA.Features().Fair {
			s.Skip("the back end is not fair")
		}
		s.retryAfterStall(func(s *suite) error {
			lease := s.newProcess().requireLock()
			waiter := s.newClaim(willWait)
			start := time.Now()
			s.requireAttempt(waiter, false)
			defer func() { _ = waiter.Release(s.Context()) }()
			require.NoError(s, lease.Release())
			_, err := processA.TryLockAll(s.Context(), s.listSetKeys())
			if stallErr := detectStall(start); stallErr != nil {
				return stallErr
			}
			require.ErrorIs(s, err, lock.ErrBusy)
			return nil
		})
	}},
}
