package lock_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/lock"
)

func TestObserverReceivesTheTimesOfHandOversAndReEntries(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, _ *lock.Locker, driver *fakeDriver) {
		var lockerEvents, callEvents eventRecorder
		locker := lock.New(driver, lockerEvents.asOption())
		defer locker.Close()
		first, err := locker.Lock(t.Context(), "key")
		require.NoError(t, err)
		time.AfterFunc(2*time.Millisecond, func() { _ = first.Release() })
		require.NoError(t, locker.Do(t.Context(), "key", func(ctx context.Context) error {
			time.Sleep(5 * time.Millisecond)
			return locker.Do(ctx, "key", doNothing)
		}, callEvents.asOption()))
		synctest.Wait()

		var origins []lock.Origin
		for _, event := range lockerEvents.listEvents(lock.Granted) {
			origins = append(origins, event.Origin)
		}
		assert.Equal(t, []lock.Origin{lock.FromServer, lock.HandedOver, lock.Reentered}, origins)
		assert.Len(t, lockerEvents.listEvents(lock.Released), 3)
		assert.Equal(t, []lock.Event{{
			Kind:   lock.Released,
			Key:    "key",
			Time:   time.Now(),
			Waited: 2 * time.Millisecond,
			Held:   5 * time.Millisecond,
			Origin: lock.HandedOver,
		}}, callEvents.listEvents(lock.Released))
	})
}

func TestTheEndOfEachLeaseIsReportedOnce(t *testing.T) {
	for name, testCase := range map[string]struct {
		endLease     func(*lock.Lease, *lock.Locker, *fakeDriver)
		expectedKind lock.EventKind
		expectedErr  error
	}{
		"kept": {
			endLease:     func(lease *lock.Lease, _ *lock.Locker, _ *fakeDriver) { _ = lease.Keep() },
			expectedKind: lock.Released,
		},
		"release timed out": {
			endLease: func(lease *lock.Lease, _ *lock.Locker, driver *fakeDriver) {
				driver.hangsOnRelease.Store(true)
				_ = lease.Release()
			},
			expectedKind: lock.Released,
			expectedErr:  lock.ErrUnavailable,
		},
		"expired": {
			endLease:     func(_ *lock.Lease, _ *lock.Locker, driver *fakeDriver) { driver.isDown.Store(true) },
			expectedKind: lock.Lost,
			expectedErr:  lock.ErrLost,
		},
		"closed": {
			endLease:     func(_ *lock.Lease, locker *lock.Locker, _ *fakeDriver) { locker.Close() },
			expectedKind: lock.Lost,
			expectedErr:  lock.ErrClosed,
		},
	} {
		runWithFakeClock(t, func(t *testing.T, locker *lock.Locker, driver *fakeDriver) {
			var recorder eventRecorder
			lease, err := locker.Lock(t.Context(), "key", recorder.asOption())
			require.NoError(t, err)
			testCase.endLease(lease, locker, driver)
			time.Sleep(time.Minute)
			endEvents := recorder.listEvents(testCase.expectedKind)
			require.Len(t, endEvents, 1, name)
			assert.ErrorIs(t, endEvents[0].Err, testCase.expectedErr, name)
			_ = lease.Release()
			assert.Len(t, recorder.events, 3, name)
		})
	}
}

func TestALossDuringTheGrantedEventIsReportedAfterThatEvent(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, locker *lock.Locker, driver *fakeDriver) {
		var kinds []lock.EventKind
		revokeOnGrant := lock.WithObserver(func(_ context.Context, event lock.Event) {
			if event.Kind == lock.Granted {
				driver.Revoke("key")
			}
			kinds = append(kinds, event.Kind)
		})
		err := locker.Do(t.Context(), "key", doNothing, revokeOnGrant)
		assert.ErrorIs(t, err, lock.ErrLost)
		assert.Equal(t, []lock.EventKind{lock.Waiting, lock.Granted, lock.Lost}, kinds)
	})
}

func TestAnObserverThatPanicsLeaksNoLock(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, locker *lock.Locker, _ *fakeDriver) {
		for _, kind := range []lock.EventKind{lock.Waiting, lock.Granted, lock.Released} {
			panicOnKind := lock.WithObserver(func(_ context.Context, event lock.Event) {
				if event.Kind == kind {
					panic(kind)
				}
			})
			assert.Panics(t, func() { _ = locker.Do(t.Context(), "key", doNothing, panicOnKind) })
			assert.NoError(t, locker.Do(t.Context(), "key", doNothing, lock.WithWait(0)))
		}
	})
}

func TestLockAllReleasesItsEarlierKeysIfAnObserverPanics(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, locker *lock.Locker, _ *fakeDriver) {
		panicOnSecondKey := lock.WithObserver(func(_ context.Context, event lock.Event) {
			if event.Key == "b" {
				panic(event.Kind)
			}
		})
		assert.Panics(t, func() { _, _ = locker.LockAll(t.Context(), []string{"a", "b"}, panicOnSecondKey) })
		assert.NoError(t, locker.Do(t.Context(), "a", doNothing, lock.WithWait(0)))
	})
}

func TestObserverReceivesOnlyTheCallersKeys(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, _ *lock.Locker, driver *fakeDriver) {
		var recorder eventRecorder
		locker := lock.New(driver, recorder.asOption())
		defer locker.Close()
		for range 2 {
			_, err := locker.OncePer(t.Context(), "key", time.Hour, doNothing)
			require.NoError(t, err)
		}
		acquireAllSlots(t, locker, "key", 3)
		_, err := locker.Lock(t.Context(), "key", withThreeSlots, lock.Fair(), lock.WithWait(time.Second))
		require.ErrorIs(t, err, lock.ErrBusy)

		assert.Len(t, recorder.listEvents(lock.Waiting), 6)
		require.Len(t, recorder.listEvents(lock.Refused), 2)
		assert.Equal(t, time.Second, recorder.listEvents(lock.Refused)[1].Waited)
		for _, event := range recorder.events {
			assert.Equal(t, "key", event.Key)
		}
	})
}
