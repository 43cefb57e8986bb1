package lock

import (
	"context"
	"errors"
	"slices"
	"time"
)

// maxKeysPerClaim bounds how long one multi-key call blocks the other clients of a server.
const maxKeysPerClaim = 1000

// A Locker acquires locks on one back end. It is safe for concurrent use, and a process needs only one.
type Locker struct {
	driver          Driver
	defaults        lockOptions
	ownerPrefix     string // identifies this process in each Request.Owner
	localQueues     *localQueues
	semaphoreQueues *semaphoreQueues
	slotHints       *slotHints
	lifecycle       *lifecycle
}

// New returns a Locker that applies defaults to every acquisition, before the options of the call.
func New(driver Driver, defaults ...Option) *Locker {
	return &Locker{
		driver:          driver,
		defaults:        newDefaultOptions().withOverrides(defaults),
		ownerPrefix:     getProcessOwnerPrefix(),
		localQueues:     newLocalQueues(),
		semaphoreQueues: newSemaphoreQueues(),
		slotHints:       newSlotHints(),
		lifecycle:       newLifecycle(),
	}
}

// Lock waits for the lock on key until ctx ends or the [WithWait] timeout expires. It waits for a server that is
// warming up, but fails with [ErrUnavailable] in an outage.
//
// If ctx carries an active lease of this Locker on key, Lock re-enters that lease, whose TTL and renewal apply.
// A lease allows one re-entry at a time. A second one waits for the [WithWait] timeout, or by default for one TTL.
func (l *Locker) Lock(ctx context.Context, key string, options ...Option) (*Lease, error) {
	return l.acquireAndReport(ctx, key, l.defaults.withOverrides(options))
}

// TryLock is [Locker.Lock] without the wait: if the lock is held, it returns [ErrBusy].
func (l *Locker) TryLock(ctx context.Context, key string, options ...Option) (*Lease, error) {
	resolved := l.defaults.withOverrides(options)
	resolved.waitTimeout = 0
	return l.acquireAndReport(ctx, key, resolved)
}

// LockAll acquires all keys, or none, as one lease. It acquires them in sorted order, so callers that pass the same
// keys in any order cannot deadlock. The [WithWait] timeout covers the whole call.
func (l *Locker) LockAll(ctx context.Context, keys []string, options ...Option) (*Lease, error) {
	if len(keys) == 0 {
		return nil, errors.New("lock: no keys")
	}
	resolved := l.defaults.withOverrides(options)
	limit := l.newWaitLimit(ctx, resolved.waitTimeout)
	var lastLease *Lease
	hasAllKeys := false
	// The release is deferred, since an observer may panic.
	defer func() {
		if !hasAllKeys && lastLease != nil {
			_ = lastLease.Release() // if the release fails, the locks expire
		}
	}()
	for _, key := range sortUniqueKeys(keys) {
		resolved.waitTimeout = limit.remainingTime()
		lease, err := l.acquireAndReport(ctx, key, resolved)
		if err != nil {
			return nil, err
		}
		lease.previous = lastLease
		lastLease = lease
		// Each lease's context derives from the previous one, so the loss of any key cancels the last context.
		ctx = lease.ctx
	}
	hasAllKeys = true
	return lastLease, nil
}

// TryLockAll makes one attempt to acquire all keys, or none, as one lease. If the driver has [Features.Sets] and ctx
// carries no lease, up to 1,000 keys take one server call. They then count as one lock for re-entry and [Lease.Keep].
func (l *Locker) TryLockAll(ctx context.Context, keys []string, options ...Option) (*Lease, error) {
	keys = sortUniqueKeys(keys)
	resolved := l.defaults.withOverrides(options)
	fitsOneClaim := len(keys) >= 2 && len(keys) <= maxKeysPerClaim && l.driver.Features().Sets
	if !fitsOneClaim || resolved.isSemaphore || FromContext(ctx) != nil {
		return l.LockAll(ctx, keys, append(slices.Clip(options), WithWait(0))...)
	}
	resolved.waitTimeout = 0
	resolved.otherKeys = keys[1:]
	return l.acquireAndReport(ctx, keys[0], resolved)
}

// Do runs fn under the lock on key and releases the lock, also if fn panics. fn receives the lease's context.
// If the lock was lost while fn ran, the error wraps [ErrLost] as well as the error of fn.
func (l *Locker) Do(ctx context.Context, key string, fn func(context.Context) error, options ...Option) error {
	lease, err := l.Lock(ctx, key, options...)
	if err != nil {
		return err
	}
	return lease.runAndEnd(fn, releaseLock)
}

// Close ends all waits and leases and stops the background goroutines. It does not close the driver.
// Locks that are still held are left to expire, because their holders may still be working.
func (l *Locker) Close() {
	for activeGrant := range l.lifecycle.markClosed() {
		activeGrant.markLost(ErrClosed)
	}
	l.lifecycle.waitForGoroutines()
}

// acquireAndReport acquires a lease, and reports the call and its outcome to the observer.
func (l *Locker) acquireAndReport(ctx context.Context, key string, options lockOptions) (*Lease, error) {
	acquire := l.acquireLease
	if options.warmUp.hasOwnTimeout {
		acquire = l.acquireAfterWarmUp
	}
	reporter := options.observer.reportCall(ctx, key)
	lease, err := acquire(ctx, key, options)
	reporter.reportOutcome(lease, err)
	return lease, err
}

// acquireLease re-enters the lease on key that ctx carries, or else acquires a new one.
func (l *Locker) acquireLease(ctx context.Context, key string, options lockOptions) (*Lease, error) {
	if err := options.validate(key, l.driver.Features()); err != nil {
		return nil, wrapWithTruncatedKey(key, err)
	}
	if ctx.Err() != nil {
		return nil, wrapWithKey(key, getContextError(ctx))
	}
	reentered, err := l.reenterLease(ctx, key, options)
	if err != nil {
		return nil, wrapWithKey(key, err)
	}
	if reentered != nil {
		return reentered, nil
	}
	acquired, slot, err := l.acquireSlot(key, options, l.newWaitLimit(ctx, options.waitTimeout))
	if err != nil {
		return nil, wrapWithKey(key, err)
	}
	target := leaseTarget{key: key, slot: slot, isSemaphore: options.isSemaphore}
	return acquired.addOwnerLease(ctx, target), nil
}

// newWaitLimit returns a limit that ends a wait after timeout, with ctx, or when the Locker is closed.
func (l *Locker) newWaitLimit(ctx context.Context, timeout time.Duration) waitLimit {
	return newWaitLimit(ctx, l.lifecycle.closed, timeout)
}

func sortUniqueKeys(keys []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(keys)))
}
