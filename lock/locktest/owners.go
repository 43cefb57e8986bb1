package locktest

import (
	"context"
	"os"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/lock"
)

var ownerTests = []testCase{
	{name: "the status names the holder and not the waiter", run: func(s *suite) {
		processA := s.newProcess()
		processB := s.newProcess()
		inspector, isInspector := processA.Driver.(lock.Inspector)
		if !isInspector {
			s.Skip("the driver is not an Inspector")
		}
		statusReader := lock.New(processA.Driver)
		defer statusReader.Close()
		status, err := statusReader.Status(s.Context(), s.key)
		require.NoError(s, err)
		require.Zero(s, status)

		lease := processA.requireLock()
		holderBefore, err := inspector.Inspect(s.Context(), s.key)
		require.NoError(s, err)
		waiter := processB.startWaiter(s.Context())
		holderAfter, err := inspector.Inspect(s.Context(), s.key)
		require.NoError(s, err)
		require.Equal(s, holderBefore.Owner, holderAfter.Owner)

		require.NoError(s, lease.Release())
		lease = s.requireGranted(waiter)
		require.EventuallyWithT(s, func(collector *assert.CollectT) {
			status, err := statusReader.Status(s.Context(), s.key)
			require.NoError(collector, err)
			assert.Equal(collector, os.Getpid(), status.PID)
			assert.NotEmpty(collector, status.Host)
			assert.WithinRange(collector, status.Since, holderBefore.Since, time.Now())
		}, waitTimeout, 10*time.Millisecond)

		require.NoError(s, lease.Release())
		require.Eventually(s, func() bool {
			status, err := statusReader.Status(s.Context(), s.key)
			return err == nil && !status.Held
		}, waitTimeout, 10*time.Millisecond)
	}},

	{name: "the owner re-enters, and the last release frees the lock", run: func(s *suite) {
		processA := s.newProcess()
		processB := s.newProcess()
		outer := processA.requireLock()
		inner, err := processA.TryLock(outer.Context(), s.key)
		require.NoError(s, err)
		outerToken, _ := outer.Token()
		innerToken, _ := inner.Token()
		assert.Equal(s, outerToken, innerToken)

		_, err = processB.TryLock(outer.Context(), s.key)
		require.ErrorIs(s, err, lock.ErrBusy, "another Locker is another owner")

		for range 2 { // a second release of the same lease has no effect
			require.NoError(s, outer.Release())
			processB.requireBusy()
		}
		require.NoError(s, inner.Release())
		processB.requireFree()
	}},

	{name: "the context of a released or lost lease does not re-enter", run: func(s *suite) {
		processA := s.newProcess()
		released := processA.requireLock()
		require.NoError(s, released.Release())
		lost := processA.requireLock()
		processA.reportLoss() // the server still has the lock
		s.requireLost(lost)
		for _, ended := range []*lock.Lease{released, lost} {
			_, err := processA.TryLock(ended.Context(), s.key)
			require.ErrorIs(s, err, context.Canceled)
			_, err = processA.TryLock(context.WithoutCancel(ended.Context()), s.key)
			require.ErrorIs(s, err, lock.ErrBusy)
		}
	}},
}
