package lock

import (
	"context"
	"errors"
	"fmt"
)

// A Lease is one owner's hold on a lock. It is safe for concurrent use.
// It lasts until [Lease.Release], even if its context ends earlier, so always release it.
type Lease struct {
	grant      *grant
	target     leaseTarget
	token      int64 // 0 if the back end has no fencing tokens
	origin     Origin
	isMultiKey bool // the lease is the outermost one of a grant with Request.Others
	ctx        context.Context
	cancel     context.CancelCauseFunc
	outer      *Lease // the innermost lease in the caller's context, on any key
	previous   *Lease // the lease on the preceding key of the same LockAll call

	// The following fields are guarded by grant.mu.

	// endCause wraps ErrReleased or ErrLost. It is nil while the lease is active.
	endCause error
	// reporter is nil without an observer, and after the end of the lease has been reported.
	reporter *eventReporter
	// reentryPermit is a binary semaphore that the first re-entry creates. It holds a value while no lease is nested
	// in this one, and is closed when this one ends.
	reentryPermit chan struct{}
}

// A leaseTarget is the key that the caller passed and the slot that it got. For a slot above 0, key differs from the
// key of the grant; see formatSlotKey.
type leaseTarget struct {
	key         string
	slot        int
	isSemaphore bool
}

// An endAction is what happens to the lock when its owner's last lease ends.
type endAction int

const (
	releaseLock endAction = iota
	keepLock              // leave the lock held until it expires
)

type leaseContextKey struct{}

// FromContext returns the innermost lease that ctx carries, or nil.
func FromContext(ctx context.Context) *Lease {
	lease, _ := ctx.Value(leaseContextKey{}).(*Lease)
	return lease
}

// Context returns the context for the work under the lock. It derives from the context of the acquiring call, and is
// also cancelled with the cause [ErrLost] or [ErrReleased].
//
// The context carries the ownership: goroutines that receive it can re-enter the lock, one at a time.
func (l *Lease) Context() context.Context {
	return l.ctx
}

// Err returns nil while the lock is held, and afterwards an error that wraps [ErrLost] or [ErrReleased].
// It checks the expiry against the clock, so it is correct immediately after a pause of the process.
func (l *Lease) Err() error {
	for lease := l; lease != nil; lease = lease.previous {
		lease.grant.renewer.checkExpiry()
		lease.grant.mu.Lock()
		err := lease.endCause
		lease.grant.mu.Unlock()
		if err != nil {
			return err
		}
	}
	return nil
}

// Slot returns the index of the lease's slot, from 0 to one less than the [WithSlots] count. No concurrent holder of
// the key has the same index. For a lease on several keys, it is the slot of the last key in sorted order.
func (l *Lease) Slot() int {
	return l.target.slot
}

// Token returns the fencing token, which is greater than that of every earlier holder of the key. A re-entered lease
// has the token of its outer lease. On a back end without tokens, or with [WithSlots], the error is [ErrUnsupported].
// For a lease on several keys, use [Lease.TokenFor].
func (l *Lease) Token() (int64, error) {
	if l.previous != nil || l.isMultiKey {
		return 0, errors.New("lock: a lease on several keys has a token for each key; use TokenFor")
	}
	return l.TokenFor(l.target.key)
}

// TokenFor returns the fencing token of one of the lease's keys.
func (l *Lease) TokenFor(key string) (int64, error) {
	lease := l
	for lease != nil && !lease.hasKey(key) {
		lease = lease.previous
	}
	switch {
	case lease == nil:
		return 0, fmt.Errorf("lock %q: not a key of this lease", key)
	case lease.target.isSemaphore:
		return 0, wrapWithKey(key, errNoSlotTokens)
	case lease.token == 0:
		return 0, fmt.Errorf("lock %q: fencing tokens are %w", key, ErrUnsupported)
	}
	return lease.token, nil
}

// Release ends the lease, and frees the lock if this is the owner's last lease. It takes no context, so that a
// cancelled request still releases its lock. A second call does nothing.
//
// It returns [ErrLost] if the lock was lost before, and [ErrUnavailable] if the release did not reach the server,
// in which case the lock expires.
func (l *Lease) Release() error {
	return l.endAllKeys(releaseLock)
}

// Keep ends the lease like [Lease.Release], but leaves the lock held until it expires, one TTL after its grant or
// last renewal. Use it for work that must not be repeated too soon.
// On a re-entered lease, it takes effect when the owner's last lease ends.
func (l *Lease) Keep() error {
	return l.endAllKeys(keepLock)
}

// hasKey reports whether the lease holds key, or a slot of key. It ignores l.previous.
func (l *Lease) hasKey(key string) bool {
	return key == l.target.key || (l.target.slot == 0 && l.grant.hasKey(key))
}

// endAllKeys ends this lease and the leases on the preceding keys of its LockAll call.
func (l *Lease) endAllKeys(action endAction) error {
	var err error
	for lease := l; lease != nil; lease = lease.previous {
		err = errors.Join(err, lease.grant.endLease(lease, action))
	}
	return err
}

// runAndEnd calls fn and then ends the lease with action, or with releaseLock if fn panics. An error from ending the
// lease is returned only if it is ErrLost, because a failed release does not invalidate the work of fn.
func (l *Lease) runAndEnd(fn func(context.Context) error, action endAction) (err error) {
	finalAction := releaseLock
	defer func() {
		endErr := l.endAllKeys(finalAction)
		if errors.Is(endErr, ErrLost) && !errors.Is(err, ErrLost) {
			err = errors.Join(err, endErr)
		}
	}()
	err = fn(l.ctx)
	finalAction = action
	return err
}

// markEndedLocked records the first cause, cancels the context and wakes waiting re-entries.
// The caller holds grant.mu.
func (l *Lease) markEndedLocked(cause error) {
	if l.endCause != nil {
		return
	}
	l.endCause = cause
	l.cancel(cause)
	if l.reentryPermit != nil {
		close(l.reentryPermit)
	}
}
