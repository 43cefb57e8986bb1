package locktest

import (
	"errors"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/seckill/lock"
)

// acquireAfterRelease makes successor wait for a release by holder, and returns the lease of successor. It does this
// twice, because the first wait may be woken by the setup of its subscription instead of by the release.
func (s *suite) acquireAfterRelease(holder, successor process) *lock.Lease {
	s.Helper()
	var successorLease *lock.Lease
	for range 2 {
		if successorLease != nil {
			_ = successorLease.Release() // the lease may have expired
		}
		holderLease := holder.requireLock()
		waiter := successor.startWaiter(s.Context(), lock.WithTTL(lock.DefaultTTL))
		require.NoError(s, holderLease.Release())
		successorLease = s.requireGranted(waiter)
	}
	return successorLease
}

// A release may grant the lock directly to a waiter, for at most 3 s. See lock.Attempt.Since.
var directGrantTests = []testCase{
	{name: "a lock that is granted at a release lasts a full TTL", run: func(s *suite) {
		s.retryAfterStall(func(s *suite) error {
			processA := s.newProcess()
			processB := s.newProcess()
			heldKey := s.key
			heldLease := s.acquireAfterRelease(processA, processB)

			s.key += "kept"
			start := time.Now()
			keptLease := s.acquireAfterRelease(processA, processB)
			if err := keptLease.Keep(); err != nil {
				return err
			}
			time.Sleep(3*time.Second + time.Second/4)
			_, keptErr := processA.TryLock(s.Context(), s.key)
			_, heldErr := processA.TryLock(s.Context(), heldKey)
			if time.Since(start) > lock.DefaultTTL {
				return errors.New("the TTL of the kept lock elapsed before the check")
			}
			if lossErr := heldLease.Err(); lossErr != nil {
				return lossErr
			}
			require.ErrorIs(s, keptErr, lock.ErrBusy)
			require.ErrorIs(s, heldErr, lock.ErrBusy)
			return nil
		})
	}},

	{name: "a waiter that is released after a direct grant leaves the lock free", run: func(s *suite) {
		holder := s.newProcess()
		lease := holder.requireLock()
		waiter := s.ConnectSteady(s.T).Driver.Claim(lock.Request{
			Key:          s.key,
			Owner:        "waiter",
			TTL:          lock.DefaultTTL,
			Wait:         true,
			AcceptsSince: true,
			Wake:         func() {},
			Lost:         func(error) {},
		})
		s.requireAttempt(waiter, false)
		require.NoError(s, lease.Release())
		_ = waiter.Release(s.Context()) // ErrLost if the back end makes no direct grants
		holder.requireFree()
	}},
}
