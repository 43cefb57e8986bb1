package lock

import (
	"context"
	"errors"
	"fmt"
)

// reenterLease returns a lease nested in the active lease on key that ctx carries, or nil if ctx carries none.
func (l *Locker) reenterLease(ctx context.Context, key string, options lockOptions) (*Lease, error) {
	for outer := FromContext(ctx); outer != nil; outer = outer.outer {
		if outer.grant.locker != l || !outer.hasKey(key) {
			continue
		}
		// Re-entering a slot outside the call's own range would allow more than slotCount such calls at once.
		if outer.target.slot >= options.slotCount {
			continue
		}
		if err := outer.acquireReentryPermit(ctx, options); err != nil {
			return nil, err
		}
		target := leaseTarget{key: key, slot: outer.target.slot, isSemaphore: options.isSemaphore}
		nested := outer.grant.addNestedLease(ctx, target, outer)
		if nested != nil {
			return nested, nil
		}
		if ctx.Err() != nil {
			return nil, getContextError(ctx)
		}
	}
	return nil, nil
}

// acquireReentryPermit waits until no other lease is nested in l, or until l has ended.
func (l *Lease) acquireReentryPermit(ctx context.Context, options lockOptions) error {
	l.grant.mu.Lock()
	permit := l.reentryPermit
	isFirstReentry := permit == nil
	if isFirstReentry && l.endCause == nil {
		l.reentryPermit = make(chan struct{}, 1) // empty, because this call has the permit
	}
	l.grant.mu.Unlock()
	if isFirstReentry {
		return nil
	}
	select {
	case <-permit:
		return nil
	default:
	}

	// The calling goroutine may hold the permit itself, so an unlimited wait could deadlock.
	timeout := options.waitTimeout
	if timeout == noTimeout {
		timeout = l.grant.options.ttl
	}
	_, err := receiveWithin(l.grant.locker.newWaitLimit(ctx, timeout), permit, noTimeout)
	if errors.Is(err, ErrBusy) && ctx.Err() == nil {
		return fmt.Errorf("%w: another call has re-entered the lease of this context; "+
			"to lock again inside that call, use the context of that call's lease", err)
	}
	return err
}

// returnReentryPermitLocked allows the next re-entry after the last lease nested in l has ended.
// The caller holds grant.mu.
func (l *Lease) returnReentryPermitLocked() {
	if l.endCause == nil {
		l.reentryPermit <- struct{}{}
	}
}
