package lock_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/lock"
)

func TestLeadRetriesThroughADayLongOutage(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, locker *lock.Locker, driver *fakeDriver) {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Minute, func() { driver.isDown.Store(true) })
		time.AfterFunc(24*time.Hour, func() { driver.isDown.Store(false) })
		time.AfterFunc(24*time.Hour+5*time.Second, cancel)
		var endCauses []error
		err := locker.Lead(ctx, "key", func(ctx context.Context) {
			<-ctx.Done()
			endCauses = append(endCauses, context.Cause(ctx))
		}, lock.WithWait(0))
		assert.ErrorIs(t, err, context.Canceled)
		require.Len(t, endCauses, 2)
		assert.ErrorIs(t, endCauses[0], lock.ErrLost)
		assert.ErrorIs(t, endCauses[1], context.Canceled)
		acquireAllSlots(t, locker, "key", 1)
	})
}

func TestALeaderWhoseFunctionReturnsReleasesTheLockAndRetriesAfterADelay(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, _ *lock.Locker, driver *fakeDriver) {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		var runCounts [2]atomic.Int64
		var group sync.WaitGroup
		for i := range runCounts {
			locker := lock.New(driver)
			defer locker.Close()
			group.Go(func() {
				err := locker.Lead(ctx, "key", func(context.Context) { runCounts[i].Add(1) })
				assert.ErrorIs(t, err, context.DeadlineExceeded)
			})
		}
		group.Wait()
		for i := range runCounts {
			assert.InDelta(t, 27, runCounts[i].Load(), 14)
		}
	})
}

func TestLeadReturnsPermanentErrors(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, locker *lock.Locker, _ *fakeDriver) {
		waitForCancel := func(ctx context.Context) { <-ctx.Done() }
		assert.ErrorContains(t, locker.Lead(t.Context(), "", waitForCancel), "the key is empty")
		err := locker.Lead(t.Context(), "key", waitForCancel, withThreeSlots, lock.Fenced())
		assert.ErrorIs(t, err, lock.ErrUnsupported)

		assert.Panics(t, func() { _ = locker.Lead(t.Context(), "key", func(context.Context) { panic("bug") }) })
		require.NoError(t, locker.Do(t.Context(), "key", doNothing, lock.WithWait(0)))

		time.AfterFunc(time.Minute, locker.Close)
		assert.ErrorIs(t, locker.Lead(t.Context(), "key", waitForCancel), lock.ErrClosed)
	})
}
