package lock_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/lock"
)

// countClaims has goroutineCount goroutines acquire one key, all but the first for holdTime, and returns the number of
// claims that the server received.
func countClaims(t *testing.T, goroutineCount int, holdTime time.Duration, options ...lock.Option) int64 {
	var claimCount int64
	runWithFakeClock(t, func(t *testing.T, locker *lock.Locker, driver *fakeDriver) {
		first, err := locker.Lock(t.Context(), "key", options...)
		require.NoError(t, err)
		var group sync.WaitGroup
		for range goroutineCount - 1 {
			group.Go(func() {
				assert.NoError(t, locker.Do(t.Context(), "key", func(context.Context) error {
					time.Sleep(holdTime)
					return nil
				}, options...))
			})
		}
		synctest.Wait()
		require.NoError(t, first.Release())
		group.Wait()
		claimCount = driver.claimCount.Load()
	})
	return claimCount
}

func TestHandOverIsBoundedInCountAndTime(t *testing.T) {
	assert.EqualValues(t, 1, countClaims(t, 64, 0))
	assert.EqualValues(t, 2, countClaims(t, 65, 0))
	assert.EqualValues(t, 4, countClaims(t, 21, 2*time.Millisecond))
	for _, option := range []lock.Option{lock.Fair(), lock.Fixed(), lock.NoHandOver()} {
		assert.EqualValues(t, 10, countClaims(t, 10, 0, option))
	}
}

func TestLostLeaseIsNotHandedOver(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, locker *lock.Locker, driver *fakeDriver) {
		first, err := locker.Lock(t.Context(), "key")
		require.NoError(t, err)
		next := make(chan *lock.Lease)
		go func() {
			lease, _ := locker.Lock(t.Context(), "key")
			next <- lease
		}()
		synctest.Wait()
		driver.Revoke("key")
		require.ErrorIs(t, first.Release(), lock.ErrLost)
		require.NoError(t, (<-next).Release())
		assert.EqualValues(t, 2, driver.claimCount.Load())
	})
}

func TestLeaseSurvivesAShortOutageButNotALongOne(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, locker *lock.Locker, driver *fakeDriver) {
		lease, err := locker.Lock(t.Context(), "key")
		require.NoError(t, err)
		driver.isDown.Store(true)
		time.Sleep(8 * time.Second)
		driver.isDown.Store(false)
		time.Sleep(time.Minute)
		require.NoError(t, lease.Context().Err())

		driver.isDown.Store(true)
		start := time.Now()
		<-lease.Context().Done()
		assert.LessOrEqual(t, time.Since(start), 9*time.Second)
		assert.ErrorIs(t, lease.Err(), lock.ErrLost)
		assert.ErrorContains(t, lease.Err(), "no route to host")
	})
}

func TestOutageFailsAllLocalWaitersAtOnce(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, locker *lock.Locker, driver *fakeDriver) {
		driver.isDown.Store(true)
		var group sync.WaitGroup
		for i := range 20 {
			group.Go(func() {
				_, err := locker.Lock(t.Context(), "key", lock.WithWait(time.Duration(i)*200*time.Millisecond))
				assert.ErrorIs(t, err, lock.ErrUnavailable)
			})
		}
		group.Wait()
		assert.EqualValues(t, 1, driver.claimCount.Load())
	})
}

func TestLockWaitsForAWarmUpAndNeverReportsItAsBusy(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, locker *lock.Locker, driver *fakeDriver) {
		driver.warmUpEnd = time.Now().Add(5 * time.Second)
		var notifications []time.Duration
		var group sync.WaitGroup
		// Calls with a short timeout are queued both before and after the one that outlasts the warm-up.
		for i, timeout := range []time.Duration{time.Second, time.Minute, 0, 2 * time.Second} {
			group.Go(func() {
				err := locker.Do(t.Context(), "key", doNothing, lock.WithWait(timeout), recordWarmUps(&notifications))
				if i == 1 {
					assert.NoError(t, err)
					return
				}
				assert.ErrorIs(t, err, lock.ErrUnavailable)
				assert.NotErrorIs(t, err, lock.ErrBusy)
				assert.ErrorContains(t, err, "has just started")
			})
			synctest.Wait()
		}
		group.Wait()
		assert.Equal(t, []time.Duration{5 * time.Second, 4 * time.Second}, notifications)
		assert.Zero(t, time.Until(driver.warmUpEnd))
	})
}

func TestATickIsTakenWithAGraceThatIsLongerThanItsPeriod(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, _ *lock.Locker, driver *fakeDriver) {
		locker := lock.New(driver, lock.WithTTL(time.Hour), lock.WithGrace(3*time.Minute))
		defer locker.Close()
		for _, expected := range []bool{true, false} {
			ran, err := locker.OncePer(t.Context(), "job", time.Minute, doNothing)
			require.NoError(t, err)
			assert.Equal(t, expected, ran)
		}
	})
}

func TestEvenASingleAttemptWaitsForAFailoverUpToATimeout(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, locker *lock.Locker, driver *fakeDriver) {
		driver.failoverEnd = time.Now().Add(4 * time.Second)
		ran, err := locker.OncePer(t.Context(), "job", time.Hour, doNothing)
		require.NoError(t, err)
		assert.True(t, ran)

		start := time.Now()
		driver.failoverEnd = start.Add(time.Hour)
		_, err = locker.Lock(t.Context(), "key")
		require.ErrorIs(t, err, lock.ErrUnavailable)
		require.ErrorIs(t, err, lock.ErrFailingOver)
		assert.InDelta(t, 10, time.Since(start).Seconds(), 1)

		start = time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second/3)
		defer cancel()
		_, err = locker.Lock(ctx, "key")
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.NotErrorIs(t, err, lock.ErrBusy)
		assert.Equal(t, time.Second/3, time.Since(start))

		time.AfterFunc(time.Second, locker.Close)
		_, err = locker.Lock(t.Context(), "key")
		require.ErrorIs(t, err, lock.ErrClosed)
	})
}

func TestGraceEndsAnExpiringLeaseEarlier(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, locker *lock.Locker, driver *fakeDriver) {
		_, err := locker.Lock(t.Context(), "key", lock.WithGrace(6*time.Second))
		require.ErrorContains(t, err, "half of the TTL")
		lease, err := locker.Lock(t.Context(), "key", lock.WithGrace(5*time.Second))
		require.NoError(t, err)
		time.Sleep(time.Minute + time.Millisecond) // just after a renewal
		require.NoError(t, lease.Err())
		driver.isDown.Store(true)
		start := time.Now()
		<-lease.Context().Done()
		assert.InDelta(t, 4, time.Since(start).Seconds(), 0.01)
	})
}

func TestReleaseHasADeadline(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, locker *lock.Locker, driver *fakeDriver) {
		lease, err := locker.Lock(t.Context(), "key")
		require.NoError(t, err)
		driver.hangsOnRelease.Store(true)
		assert.ErrorIs(t, lease.Release(), lock.ErrUnavailable)
	})
}

func TestCloseEndsWaitsAndLeases(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, locker *lock.Locker, _ *fakeDriver) {
		lease, err := locker.Lock(t.Context(), "key")
		require.NoError(t, err)
		waitResult := make(chan error)
		go func() {
			_, err := locker.Lock(t.Context(), "key")
			waitResult <- err
		}()
		synctest.Wait()
		locker.Close()
		assert.ErrorIs(t, <-waitResult, lock.ErrClosed)
		assert.ErrorIs(t, context.Cause(lease.Context()), lock.ErrLost)
		_, err = locker.TryLock(t.Context(), "other")
		assert.ErrorIs(t, err, lock.ErrClosed)
	})
}

func TestLeaseOnSeveralKeysEndsWithAnyOfThem(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, locker *lock.Locker, driver *fakeDriver) {
		lease, err := locker.LockAll(t.Context(), []string{"b", "a"})
		require.NoError(t, err)
		tokenA, errA := lease.TokenFor("a")
		tokenB, errB := lease.TokenFor("b")
		require.NoError(t, errors.Join(errA, errB))
		assert.NotEqual(t, tokenA, tokenB)
		inner, err := locker.TryLock(lease.Context(), "a")
		require.NoError(t, err)
		require.NoError(t, inner.Release())

		driver.Revoke("a")
		assert.ErrorIs(t, context.Cause(lease.Context()), lock.ErrLost)
		assert.ErrorIs(t, lease.Err(), lock.ErrLost)
		assert.ErrorIs(t, lease.Release(), lock.ErrLost)
		_, err = locker.TryLock(t.Context(), "b")
		assert.NoError(t, err)
	})
}

func TestErrorsNameTheInvalidArgument(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, locker *lock.Locker, _ *fakeDriver) {
		_, err := locker.Lock(t.Context(), "")
		assert.ErrorContains(t, err, "the key is empty")
		_, err = locker.Lock(t.Context(), strings.Repeat("k", lock.MaxKeyLength+1))
		assert.ErrorContains(t, err, "the limit is 512")
		_, err = locker.Lock(t.Context(), "key", lock.WithTTL(10))
		assert.ErrorContains(t, err, "the TTL is 10ns")
	})
}

// A wait that ends at the moment of a hand-over must neither leak the lock nor give it two holders.
func TestCancellationsRacingHandOvers(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, locker *lock.Locker, _ *fakeDriver) {
		var holderCount atomic.Int64
		var group sync.WaitGroup
		for seed := range uint64(16) {
			group.Go(func() {
				random := rand.New(rand.NewPCG(seed, 0))
				for range 200 {
					timeout := time.Duration(1+random.IntN(8)) * time.Millisecond
					ctx, cancel := context.WithTimeout(t.Context(), timeout)
					_ = locker.Do(ctx, "key", func(context.Context) error {
						assert.EqualValues(t, 1, holderCount.Add(1))
						time.Sleep(time.Millisecond)
						holderCount.Add(-1)
						return nil
					})
					cancel()
				}
			})
		}
		group.Wait()
		_, err := locker.TryLock(t.Context(), "key")
		assert.NoError(t, err)
	})
}
