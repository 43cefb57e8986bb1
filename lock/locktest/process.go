package locktest

import (
	"context"
	"errors"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/seckill/lock"
)

// A process simulates an operating-system process: a Locker with its own client.
type process struct {
	*lock.Locker
	*instrumentedDriver
	suite *suite
}

// A lockResult is the result of a Lock call on another goroutine.
type lockResult struct {
	lease *lock.Lease
	err   error
}

// newProcess returns a process whose TTL is longer than the test.
func (s *suite) newProcess() process {
	return s.newProcessWithTTL(s.ConnectSteady(s.T), longTTL)
}

// newShortTTLProcess returns a process that uses Backend.TTL. A stall can end its leases at any time.
func (s *suite) newShortTTLProcess() process {
	return s.newProcessWithTTL(s.Connect(s.T), s.TTL)
}

func (s *suite) newProcessWithTTL(client Client, ttl time.Duration) process {
	driver := &instrumentedDriver{Client: client, tracker: &s.claims}
	locker := lock.New(driver, lock.WithTTL(ttl), lock.WithWait(waitTimeout))
	s.Cleanup(locker.Close)
	return process{Locker: locker, instrumentedDriver: driver, suite: s}
}

// lockKey calls Lock and retries ErrUnavailable, because a stall can exceed a driver's timeout or a short TTL.
func (p process) lockKey(key string, options ...lock.Option) (*lock.Lease, error) {
	start := time.Now()
	for {
		lease, err := p.Lock(p.suite.Context(), key, options...)
		if !errors.Is(err, lock.ErrUnavailable) || time.Since(start) > waitTimeout {
			return lease, err
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// tryLockKey is lockKey without waiting for a busy lock.
func (p process) tryLockKey(key string, options ...lock.Option) (*lock.Lease, error) {
	return p.lockKey(key, append(options, lock.WithWait(0))...)
}

// requireLock acquires the test's key.
func (p process) requireLock(options ...lock.Option) *lock.Lease {
	p.suite.Helper()
	return p.suite.requireLease(p.lockKey(p.suite.key, options...))
}

// requireAllSlots acquires the test's key slotCount times.
func (p process) requireAllSlots(slotCount int, options ...lock.Option) []*lock.Lease {
	p.suite.Helper()
	var leases []*lock.Lease
	for range slotCount {
		leases = append(leases, p.requireLock(options...))
	}
	return leases
}

// requireLockWithRetries acquires key with a few non-waiting attempts. It limits their count and not their duration,
// so that a stall does not exhaust the limit.
func (p process) requireLockWithRetries(key string, options ...lock.Option) *lock.Lease {
	p.suite.Helper()
	for retriesLeft := 20; ; retriesLeft-- {
		lease, err := p.tryLockKey(key, options...)
		if !errors.Is(err, lock.ErrBusy) || retriesLeft == 0 {
			return p.suite.requireLease(lease, err)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// startWaiter calls Lock for the test's key on a new goroutine, and returns once the server has queued the claim.
func (p process) startWaiter(ctx context.Context, options ...lock.Option) <-chan lockResult {
	p.suite.Helper()
	return p.startSlotWaiter(ctx, 1, options...)
}

// startSlotWaiter is startWaiter for a call that waits in the server's queues of slotCount slots.
func (p process) startSlotWaiter(ctx context.Context, slotCount int, options ...lock.Option) <-chan lockResult {
	p.suite.Helper()
	expectedCount := p.queuedClaimCount.Load() + int64(slotCount)
	result := make(chan lockResult, 1)
	go func() {
		lease, err := p.Lock(ctx, p.suite.key, options...)
		result <- lockResult{lease: lease, err: err}
	}()
	p.suite.waitUntil(func() bool { return p.queuedClaimCount.Load() >= expectedCount || len(result) > 0 })
	return result
}

func (p process) requireBusy(options ...lock.Option) {
	p.suite.Helper()
	_, err := p.tryLockKey(p.suite.key, options...)
	require.ErrorIs(p.suite, err, lock.ErrBusy)
}

func (p process) requireFree() {
	p.suite.Helper()
	p.requireAllFree(p.suite.key)
}

// requireAllFree requires that each key can be acquired. It waits for releases that are in flight, but not long
// enough for a leaked lock or queue entry to expire.
func (p process) requireAllFree(keys ...string) {
	p.suite.Helper()
	for _, key := range keys {
		p.suite.waitUntil(func() bool { return p.suite.claims.countOpenClaims(key) == 0 })
		require.NoError(p.suite, p.requireLockWithRetries(key).Release())
	}
}
