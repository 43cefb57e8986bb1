package lock_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/lock"
)

func newUserSpec(locker *lock.Locker) lock.Spec[string] {
	return lock.Spec[string]{
		Locker: locker,
		Name:   "user",
		Key:    func(id string) []string { return []string{id} },
		Wait:   lock.NoWait,
	}
}

func echoRequest(_ context.Context, request string) (string, error) { return request, nil }

func TestWrappedFunctionThatPanicsReleasesItsLock(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, locker *lock.Locker, _ *fakeDriver) {
		spec := newUserSpec(locker)
		spec.Keep = true
		callAndPanic := lock.Wrap(spec, func(context.Context, string) (int, error) { panic("boom") })
		assert.PanicsWithValue(t, "boom", func() { _, _ = callAndPanic(t.Context(), "ada") })
		_, err := lock.Wrap(spec, echoRequest)(t.Context(), "ada")
		assert.NoError(t, err)
	})
}

func TestKeptLockRefusesRepeatedCallsUntilItExpires(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, locker *lock.Locker, _ *fakeDriver) {
		errTooSoon := errors.New("too soon")
		spec := newUserSpec(locker)
		spec.Keep = true
		spec.TTL = time.Minute
		spec.OnBusy = func(context.Context, string) error { return errTooSoon }
		call := lock.Wrap(spec, echoRequest)
		for _, step := range []struct {
			delay       time.Duration
			user        string
			expectedErr error
		}{
			{user: "ada"},
			{user: "bob"},
			{delay: 30 * time.Second, user: "ada", expectedErr: errTooSoon},
			{delay: 29 * time.Second, user: "ada", expectedErr: errTooSoon},
			{delay: 2 * time.Second, user: "ada"},
		} {
			time.Sleep(step.delay)
			_, err := call(t.Context(), step.user)
			require.ErrorIs(t, err, step.expectedErr, "%+v", step)
		}
	})
}

func TestWrappedFunctionReportsALoss(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, locker *lock.Locker, driver *fakeDriver) {
		result, err := lock.Wrap(newUserSpec(locker), func(context.Context, string) (int, error) {
			driver.Revoke("user:ada")
			return 7, nil
		})(t.Context(), "ada")
		assert.Equal(t, 7, result)
		assert.ErrorIs(t, err, lock.ErrLost)
	})
}
