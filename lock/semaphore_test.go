package lock_test

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"example.com/seckill/lock"
)

func TestNoSlotIsIdleWhileACallWaits(t *testing.T) {
	for name, options := range map[string][]lock.Option{"default": nil, "fair": {lock.Fair()}} {
		runWithFakeClock(t, func(t *testing.T, _ *lock.Locker, driver *fakeDriver) {
			start := time.Now()
			var group sync.WaitGroup
			for range 4 {
				locker := lock.New(driver, options...)
				defer locker.Close()
				for range 30 {
					group.Go(func() {
						assert.NoError(t, locker.Do(t.Context(), "key", func(context.Context) error {
							time.Sleep(time.Second)
							return nil
						}, lock.WithSlots(5)))
					})
				}
			}
			group.Wait()
			assert.Equal(t, 120/5*time.Second, time.Since(start), name)
		})
	}
}

func TestSlotsAreFIFOWithinAProcessAndRoundRobinAcrossProcesses(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, holder *lock.Locker, driver *fakeDriver) {
		leases := acquireAllSlots(t, holder, "key", 3)
		var order []string
		var group sync.WaitGroup
		for _, process := range []string{"a", "b"} {
			locker := lock.New(driver)
			defer locker.Close()
			for _, goroutine := range []string{"1", "2", "3"} {
				group.Go(func() {
					assert.NoError(t, locker.Do(t.Context(), "key", func(context.Context) error {
						order = append(order, process+goroutine)
						time.Sleep(time.Second)
						return nil
					}, withThreeSlots))
				})
				synctest.Wait()
			}
		}
		require.NoError(t, leases[1].Release())
		group.Wait()
		assert.Equal(t, []string{"a1", "b1", "a2", "b2", "a3", "b3"}, order)
	})
}

// A semaphoreCall is one generated call. Its fields are exported so that rapid prints them.
type semaphoreCall struct {
	LockerIndex int
	SlotCount   int
	StartDelay  time.Duration
	HoldTime    time.Duration
	Timeout     time.Duration
	OptionName  string
}

var optionsByName = map[string]lock.Option{
	"none":         lock.WithTTL(lock.DefaultTTL),
	"fair":         lock.Fair(),
	"fixed":        lock.Fixed(),
	"no hand-over": lock.NoHandOver(),
	"try":          lock.WithWait(0),
	"wait":         lock.WithWait(3 * time.Millisecond),
	"ttl":          lock.WithTTL(time.Minute),
}

func drawSemaphoreCall(t *rapid.T) semaphoreCall {
	drawMilliseconds := func(label string, minimum, maximum int) time.Duration {
		return time.Duration(rapid.IntRange(minimum, maximum).Draw(t, label)) * time.Millisecond
	}
	return semaphoreCall{
		LockerIndex: rapid.IntRange(0, 2).Draw(t, "lockerIndex"),
		SlotCount:   rapid.IntRange(1, 3).Draw(t, "slotCount"),
		StartDelay:  drawMilliseconds("startDelay", 0, 6),
		HoldTime:    drawMilliseconds("holdTime", 0, 4),
		Timeout:     drawMilliseconds("timeout", 1, 30),
		OptionName:  rapid.SampledFrom(slices.Sorted(maps.Keys(optionsByName))).Draw(t, "optionName"),
	}
}

// For any calls and timeouts, no slot has two holders or leaks, and the observer's event counts match.
func TestRandomCallsNeverShareOrLeakASlot(t *testing.T) {
	rapid.Check(t, func(rapidT *rapid.T) {
		calls := rapid.SliceOfN(rapid.Custom(drawSemaphoreCall), 20, 80).Draw(rapidT, "calls")
		runWithFakeClock(t, func(t *testing.T, checker *lock.Locker, driver *fakeDriver) {
			var recorder eventRecorder
			var lockers [3]*lock.Locker
			for i := range lockers {
				lockers[i] = lock.New(driver, recorder.asOption())
				defer lockers[i].Close()
			}
			var holderCounts [3]atomic.Int64
			var group sync.WaitGroup
			for _, call := range calls {
				group.Go(func() {
					time.Sleep(call.StartDelay)
					ctx, cancel := context.WithTimeout(t.Context(), call.Timeout)
					defer cancel()
					err := lockers[call.LockerIndex].Do(ctx, "key", func(ctx context.Context) error {
						slot := lock.FromContext(ctx).Slot()
						assert.Less(t, slot, call.SlotCount)
						assert.EqualValues(t, 1, holderCounts[slot].Add(1))
						time.Sleep(call.HoldTime)
						holderCounts[slot].Add(-1)
						return nil
					}, lock.WithSlots(call.SlotCount), optionsByName[call.OptionName])
					isTimeout := errors.Is(err, lock.ErrBusy) || errors.Is(err, context.DeadlineExceeded)
					assert.True(t, err == nil || isTimeout, err)
				})
			}
			group.Wait()
			synctest.Wait()
			acquireAllSlots(t, checker, "key", 3)
			grantedEvents := recorder.listEvents(lock.Granted)
			assert.Len(t, recorder.listEvents(lock.Waiting), len(calls))
			assert.Len(t, grantedEvents, len(calls)-len(recorder.listEvents(lock.Refused)))
			assert.Len(t, recorder.listEvents(lock.Released), len(grantedEvents))
		})
	})
}

func TestANestedCallWithFewerSlotsRespectsItsOwnSlotCount(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, locker *lock.Locker, _ *fakeDriver) {
		leases := acquireAllSlots(t, locker, "key", 3)
		_, err := locker.TryLock(leases[2].Context(), "key", lock.WithSlots(2))
		require.ErrorIs(t, err, lock.ErrBusy)
		_, err = locker.TryLock(leases[1].Context(), "key")
		require.ErrorIs(t, err, lock.ErrBusy)

		inner, err := locker.TryLock(leases[1].Context(), "key", lock.WithSlots(2))
		require.NoError(t, err)
		assert.Equal(t, 1, inner.Slot())
	})
}

func TestLosingOneSlotDoesNotAffectTheOthers(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, locker *lock.Locker, driver *fakeDriver) {
		leases := acquireAllSlots(t, locker, "key", 3)
		time.AfterFunc(time.Minute, func() { driver.Revoke("key") })
		next, err := locker.Lock(t.Context(), "key", withThreeSlots)
		require.NoError(t, err)
		assert.Zero(t, next.Slot())
		assert.ErrorIs(t, leases[0].Err(), lock.ErrLost)
		assert.NoError(t, errors.Join(leases[1].Err(), leases[2].Err()))
	})
}

func TestKeptSlotsLimitARate(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, locker *lock.Locker, _ *fakeDriver) {
		start := time.Now()
		for range 7 {
			lease, err := locker.Lock(t.Context(), "key", withThreeSlots, lock.WithTTL(time.Minute))
			require.NoError(t, err)
			require.NoError(t, lease.Keep())
		}
		assert.InDelta(t, 120, time.Since(start).Seconds(), 1)
	})
}

func TestWaitersForASlotFailOnAnOutageAndOnClose(t *testing.T) {
	for expected, injectFault := range map[error]func(*lock.Locker, *fakeDriver){
		lock.ErrUnavailable: func(_ *lock.Locker, driver *fakeDriver) { driver.isDown.Store(true) },
		lock.ErrClosed:      func(locker *lock.Locker, _ *fakeDriver) { locker.Close() },
	} {
		runWithFakeClock(t, func(t *testing.T, holder *lock.Locker, driver *fakeDriver) {
			acquireAllSlots(t, holder, "key", 3)
			locker := lock.New(driver)
			defer locker.Close()
			var group sync.WaitGroup
			for range 10 {
				group.Go(func() {
					_, err := locker.Lock(t.Context(), "key", withThreeSlots)
					assert.ErrorIs(t, err, expected)
				})
			}
			synctest.Wait()
			injectFault(locker, driver)
			group.Wait()
		})
	}
}

func TestASemaphoreWaitsForAWarmUpAndIsBusyOnlyAfterIt(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, locker *lock.Locker, driver *fakeDriver) {
		otherLocker := lock.New(driver)
		defer otherLocker.Close()
		acquireAllSlots(t, otherLocker, "full", 3)
		driver.warmUpEnd = time.Now().Add(5 * time.Second)
		for _, timeout := range []time.Duration{0, time.Second} {
			_, err := locker.Lock(t.Context(), "key", withThreeSlots, lock.WithWait(timeout))
			assert.ErrorIs(t, err, lock.ErrUnavailable)
			assert.NotErrorIs(t, err, lock.ErrBusy)
		}
		var group sync.WaitGroup
		group.Go(func() {
			_, err := locker.Lock(t.Context(), "full", withThreeSlots, lock.WithWait(time.Minute))
			assert.ErrorIs(t, err, lock.ErrBusy)
		})
		var notifications []time.Duration
		require.NoError(t, locker.Do(t.Context(), "key", doNothing, withThreeSlots, recordWarmUps(&notifications)))
		assert.Equal(t, []time.Duration{4 * time.Second}, notifications)
		group.Wait()
	})
}

func TestSlotsAsTheLockersDefault(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, _ *lock.Locker, driver *fakeDriver) {
		locker := lock.New(driver, withThreeSlots)
		defer locker.Close()
		for _, expected := range []bool{true, false} {
			ran, err := locker.OncePer(t.Context(), "job", time.Hour, doNothing)
			require.NoError(t, err)
			assert.Equal(t, expected, ran)
		}
		keys := []string{"a", strings.Repeat("b", lock.MaxKeyLength)}
		for range 3 {
			_, err := locker.TryLockAll(t.Context(), keys)
			require.NoError(t, err)
		}
		_, err := locker.TryLockAll(t.Context(), keys)
		assert.ErrorIs(t, err, lock.ErrBusy)
	})
}

func TestErrorsNameAnInvalidSlotCount(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, locker *lock.Locker, _ *fakeDriver) {
		for _, slotCount := range []int{-1, 0, lock.MaxSlots + 1} {
			_, err := locker.Lock(t.Context(), "key", lock.WithSlots(slotCount))
			assert.ErrorContains(t, err, "it must be from 1 to 256")
			_, err = locker.SlotStatus(t.Context(), "key", slotCount)
			assert.ErrorContains(t, err, "it must be from 1 to 256")
		}
		acquireAllSlots(t, locker, "key", lock.MaxSlots)
	})
}
