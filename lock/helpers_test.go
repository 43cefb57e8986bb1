package lock_test

import (
	"context"
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/testmain"
	"example.com/seckill/lock"
	"example.com/seckill/lock/memlock"
)

func TestMain(m *testing.M) { os.Exit(testmain.Run(m)) }

var withThreeSlots = lock.WithSlots(3)

// A fakeDriver is the in-memory driver with a claim counter and fault injection.
type fakeDriver struct {
	*memlock.Driver
	claimCount     atomic.Int64
	isDown         atomic.Bool // Acquire and Renew fail
	hangsOnRelease atomic.Bool
	warmUpEnd      time.Time
	failoverEnd    time.Time
	splitVoteEnd   time.Time // until this time, Acquire refuses even a free lock
}

func (d *fakeDriver) Claim(request lock.Request) lock.Claim {
	d.claimCount.Add(1)
	return fakeClaim{Claim: d.Driver.Claim(request), driver: d}
}

type fakeClaim struct {
	lock.Claim
	driver *fakeDriver
}

func (c fakeClaim) Acquire(ctx context.Context) (lock.Attempt, error) {
	if c.driver.isDown.Load() {
		time.Sleep(time.Second)
		return lock.Attempt{}, errors.New("i/o timeout")
	}
	if time.Now().Before(c.driver.failoverEnd) {
		return lock.Attempt{}, lock.ErrFailingOver
	}
	if remaining := time.Until(c.driver.warmUpEnd); remaining > 0 {
		return lock.Attempt{WarmUp: remaining, RetryAfter: time.Second}, nil
	}
	if time.Now().Before(c.driver.splitVoteEnd) {
		return lock.Attempt{RetryAfter: time.Second}, nil
	}
	return c.Claim.Acquire(ctx)
}

func (c fakeClaim) Release(ctx context.Context) error {
	if c.driver.hangsOnRelease.Load() {
		<-ctx.Done()
		return ctx.Err()
	}
	return c.Claim.Release(ctx)
}

func (c fakeClaim) Renew(ctx context.Context) error {
	if c.driver.isDown.Load() {
		return errors.New("no route to host")
	}
	return c.Claim.Renew(ctx)
}

// runWithFakeClock runs test in a synctest bubble, where time advances only while all goroutines are blocked.
func runWithFakeClock(t *testing.T, test func(*testing.T, *lock.Locker, *fakeDriver)) {
	synctest.Test(t, func(t *testing.T) {
		driver := &fakeDriver{Driver: memlock.New()}
		locker := lock.New(driver)
		defer locker.Close()
		test(t, locker, driver)
	})
}

func newLocker(t *testing.T, driver lock.Driver, options ...lock.Option) *lock.Locker {
	locker := lock.New(driver, options...)
	t.Cleanup(locker.Close)
	return locker
}

func doNothing(context.Context) error { return nil }

// acquireAllSlots requires that every slot of key is free, and returns their leases indexed by slot.
func acquireAllSlots(t require.TestingT, locker *lock.Locker, key string, slotCount int) []*lock.Lease {
	leases := make([]*lock.Lease, slotCount)
	for range slotCount {
		lease, err := locker.TryLock(context.Background(), key, lock.WithSlots(slotCount))
		require.NoError(t, err)
		leases[lease.Slot()] = lease
	}
	return leases
}

// recordWarmUps returns an OnWarmUp option that appends each remaining time to notifications.
func recordWarmUps(notifications *[]time.Duration) lock.Option {
	return lock.OnWarmUp(func(remaining time.Duration) { *notifications = append(*notifications, remaining) })
}

// An eventRecorder stores the events that an observer receives.
type eventRecorder struct {
	mu     sync.Mutex
	events []lock.Event
}

func (r *eventRecorder) asOption() lock.Option {
	return lock.WithObserver(func(_ context.Context, event lock.Event) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.events = append(r.events, event)
	})
}

func (r *eventRecorder) listEvents(kind lock.EventKind) []lock.Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	var matches []lock.Event
	for _, event := range r.events {
		if event.Kind == kind {
			matches = append(matches, event)
		}
	}
	return matches
}
