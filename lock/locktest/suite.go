package locktest

import (
	"context"
	"crypto/rand"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/seckill/lock"
)

const (
	// waitTimeout is how long the suite waits for an expected event. It is not a performance requirement.
	waitTimeout = 20 * time.Second
	// longTTL exceeds waitTimeout, so that an expiry cannot be mistaken for a release.
	longTTL = time.Minute
	// maxWaiterIdleTime is slightly less than the time for which a server must keep an idle waiter in its queue.
	maxWaiterIdleTime = 2900 * time.Millisecond
	// maxStallAttempts is how often retryAfterStall runs a test.
	maxStallAttempts = 5
)

// A suite is the state of one test: the back end, a unique key and the claims that its processes have made.
type suite struct {
	*testing.T
	Backend
	key    string
	claims claimTracker
}

func newSuite(t *testing.T, backend Backend) *suite {
	return &suite{T: t, Backend: backend, key: "locktest-" + rand.Text()}
}

// retryAfterStall repeats test while it returns an error that a stall of the machine could explain, each time with a
// new key and twice the TTL. A bug in the driver fails every attempt.
func (s *suite) retryAfterStall(test func(s *suite) error) {
	s.Helper()
	var err error
	for i := range maxStallAttempts {
		attempt := newSuite(s.T, s.Backend)
		attempt.TTL <<= i
		if attempt.TTL >= lock.DefaultTTL {
			attempt.Connect = s.ConnectSteady
		}
		err = test(attempt)
		if err == nil {
			return
		}
		s.Log("retrying after a possible stall:", err)
	}
	s.Fatal(err)
}

// detectStall returns an error if a waiter that has been idle since start may have lost its queue position.
func detectStall(start time.Time) error {
	if elapsed := time.Since(start); elapsed > maxWaiterIdleTime {
		return fmt.Errorf("a waiter was idle for %v; the limit is %v", elapsed, maxWaiterIdleTime)
	}
	return nil
}

func (s *suite) waitUntil(condition func() bool) {
	s.Helper()
	require.Eventually(s, condition, waitTimeout, time.Millisecond)
}

// requireReceive returns the next value from channel, and fails the test after waitTimeout.
func requireReceive[T any](s *suite, channel <-chan T) T {
	s.Helper()
	var value T
	select {
	case value = <-channel:
	case <-time.After(waitTimeout):
		s.Fatalf("the expected event did not occur within %v", waitTimeout)
	}
	return value
}

// requireLease requires that a call succeeded, and releases its lease at the end of the test.
func (s *suite) requireLease(lease *lock.Lease, err error) *lock.Lease {
	s.Helper()
	require.NoError(s, err)
	s.Cleanup(func() { _ = lease.Release() })
	return lease
}

// requireGranted waits for the result of startWaiter, and returns its lease.
func (s *suite) requireGranted(waiter <-chan lockResult) *lock.Lease {
	s.Helper()
	result := <-waiter
	return s.requireLease(result.lease, result.err)
}

// requireLost waits until the context of lease ends, and requires that the cause is a loss.
func (s *suite) requireLost(lease *lock.Lease) {
	s.Helper()
	requireReceive(s, lease.Context().Done())
	require.ErrorIs(s, context.Cause(lease.Context()), lock.ErrLost)
	require.ErrorIs(s, lease.Err(), lock.ErrLost)
}

func doNothing(context.Context) error { return nil }
