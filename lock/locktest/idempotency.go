package locktest

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"github.com/stretchr/testify/require"

	"example.com/seckill/lock"
)

// The values of the wait parameter of newClaim.
const (
	willWait    = true
	willNotWait = false
)

// These tests call the driver directly, and repeat each call as a Locker does after a lost reply. A stall can time out
// such a call, and no Locker retries it, so the whole test is then repeated.
var idempotencyTests = []testCase{
	{name: "a grant, a renewal and a release are idempotent", run: func(s *suite) {
		s.retryAfterStall(func(s *suite) error {
			claim := s.newClaim(willNotWait)
			contender := s.newProcess()
			for range 2 {
				s.requireAttempt(claim, true)
				contender.requireBusy()
			}
			err := errors.Join(claim.Renew(s.Context()), claim.Renew(s.Context()), claim.Release(s.Context()))
			if err != nil {
				return err
			}
			next := contender.requireLockWithRetries(s.key)

			if err := checkAllLost(claim.Release(s.Context()), claim.Renew(s.Context())); err != nil {
				return err
			}
			s.newProcess().requireBusy()
			return next.Release()
		})
	}},

	{name: "a refusal and the release of a waiter are idempotent", run: func(s *suite) {
		s.retryAfterStall(func(s *suite) error {
			claim := s.newClaim(willWait)
			holder := s.newProcess()
			lease := holder.requireLock()
			for range 2 {
				s.requireAttempt(claim, false)
			}
			waiterErr := checkAllLost(claim.Release(s.Context()), claim.Release(s.Context()))
			if err := errors.Join(waiterErr, lease.Release()); err != nil {
				return err
			}
			holder.requireFree()
			return nil
		})
	}},

	{name: "a claim that made no attempt can be released", run: func(s *suite) {
		s.retryAfterStall(func(s *suite) error {
			lease := s.newProcess().requireLock()
			return errors.Join(checkAllLost(s.newClaim(willWait).Release(s.Context())), lease.Release())
		})
	}},
}

// checkAllLost returns an error unless each of results wraps [lock.ErrLost].
func checkAllLost(results ...error) error {
	if slices.ContainsFunc(results, func(err error) bool { return !errors.Is(err, lock.ErrLost) }) {
		return fmt.Errorf("expected ErrLost from each call; the results are %v", results)
	}
	return nil
}

// newClaim returns a claim with a long TTL, so that state leaked by a repeated call cannot expire unnoticed.
func (s *suite) newClaim(wait bool) lock.Claim {
	return s.ConnectSteady(s.T).Driver.Claim(lock.Request{
		Key:   s.key,
		Owner: rand.Text(),
		TTL:   longTTL,
		Wait:  wait,
		Wake:  func() {},
		Lost:  func(error) {},
	})
}

// requireAttempt calls claim.Acquire, and requires that Attempt.Granted equals expectedGranted.
func (s *suite) requireAttempt(claim lock.Claim, expectedGranted bool) {
	s.Helper()
	attempt, err := claim.Acquire(s.Context())
	if err != nil { // retry once, as a Locker does
		attempt, err = claim.Acquire(s.Context())
	}
	require.NoError(s, err)
	require.Equal(s, expectedGranted, attempt.Granted)
}
