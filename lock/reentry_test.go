package lock_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/lock"
)

func TestGoroutinesThatShareALeaseExcludeEachOtherAtEveryDepth(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, locker *lock.Locker, _ *fakeDriver) {
		var holderCount, callCount atomic.Int64
		var lockRecursively func(ctx context.Context, depth int) error
		lockRecursively = func(ctx context.Context, depth int) error {
			return locker.Do(ctx, "key", func(ctx context.Context) error {
				assert.EqualValues(t, 1, holderCount.Add(1))
				time.Sleep(time.Millisecond)
				holderCount.Add(-1)
				callCount.Add(1)
				var children sync.WaitGroup
				for range 5 * min(depth, 1) {
					children.Go(func() { assert.NoError(t, lockRecursively(ctx, depth-1)) })
				}
				children.Wait()
				return nil
			})
		}
		require.NoError(t, lockRecursively(t.Context(), 3))
		assert.EqualValues(t, 1+5+25+125, callCount.Load())
	})
}

func TestLockingTwiceWithOneContextTimesOutAndNamesTheCause(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, locker *lock.Locker, _ *fakeDriver) {
		outer, err := locker.Lock(t.Context(), "key")
		require.NoError(t, err)
		_, err = locker.Lock(outer.Context(), "key")
		require.NoError(t, err)
		for expected, options := range map[time.Duration][]lock.Option{
			lock.DefaultTTL: nil,
			0:               {lock.WithWait(0)},
			time.Hour:       {lock.WithWait(time.Hour)},
		} {
			start := time.Now()
			err = locker.Do(outer.Context(), "key", doNothing, options...)
			assert.ErrorIs(t, err, lock.ErrBusy)
			assert.ErrorContains(t, err, "another call has re-entered")
			assert.Equal(t, expected, time.Since(start))
		}
	})
}

func TestReentryWaitsForAllLeasesNestedInThePreviousReentry(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, locker *lock.Locker, _ *fakeDriver) {
		outer, _ := locker.Lock(t.Context(), "key")
		child, _ := locker.Lock(outer.Context(), "key")
		grandchild, _ := locker.Lock(child.Context(), "key")
		require.NoError(t, child.Release())
		require.ErrorIs(t, locker.Do(outer.Context(), "key", doNothing, lock.WithWait(0)), lock.ErrBusy)
		require.NoError(t, grandchild.Release())
		require.NoError(t, locker.Do(outer.Context(), "key", doNothing, lock.WithWait(0)))
	})
}

func TestReentryThatOutlivesTheOuterLeaseContendsAsANewOwner(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, locker *lock.Locker, driver *fakeDriver) {
		outer, _ := locker.Lock(t.Context(), "key", lock.NoHandOver())
		child, _ := locker.Lock(outer.Context(), "key")
		done := make(chan error, 1)
		go func() { done <- locker.Do(context.WithoutCancel(outer.Context()), "key", doNothing) }()
		synctest.Wait()
		require.NoError(t, outer.Release())
		synctest.Wait()
		require.Empty(t, done)
		require.NoError(t, child.Release())
		require.NoError(t, <-done)
		assert.EqualValues(t, 2, driver.claimCount.Load())
	})
}

func TestKeepOnAReenteredLeaseAppliesAtTheLastRelease(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, locker *lock.Locker, _ *fakeDriver) {
		outer, _ := locker.Lock(t.Context(), "key")
		inner, _ := locker.Lock(outer.Context(), "key")
		require.NoError(t, inner.Keep())
		time.Sleep(3 * lock.DefaultTTL)
		require.NoError(t, outer.Release(), "the outer lease is still renewed")
		_, err := locker.TryLock(t.Context(), "key")
		require.ErrorIs(t, err, lock.ErrBusy)
		require.NoError(t, locker.Do(t.Context(), "key", doNothing, lock.WithWait(lock.DefaultTTL+time.Second)))
	})
}
