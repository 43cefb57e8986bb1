package lock

import (
	"errors"
	"fmt"
)

// The errors of this package wrap these sentinels. Test for them with [errors.Is].
var (
	// ErrBusy means that another owner held the lock until the caller's wait ended.
	ErrBusy = errors.New("lock is busy")
	// ErrUnavailable means that the back end failed, did not respond, or is warming up after its start.
	ErrUnavailable = errors.New("lock server is unavailable")
	// ErrFailingOver means that the server may just have been replaced, which will be known within seconds.
	// A call waits for the outcome, so callers see this error only together with [ErrUnavailable].
	ErrFailingOver = errors.New("a failover may be under way")
	// ErrLost means that a lease ended before its release, so another owner may have held the lock.
	ErrLost = errors.New("lock was lost")
	// ErrReleased is the cancellation cause of the context of a released lease.
	ErrReleased = errors.New("lock was released")
	// ErrUnsupported means that the back end cannot give a requested guarantee.
	ErrUnsupported = errors.New("not supported by this lock back end")
	// ErrClosed means that the Locker was closed.
	ErrClosed = errors.New("locker is closed")
)

var errNoSlotTokens = fmt.Errorf("fencing tokens for the slots of a semaphore are %w", ErrUnsupported)

// wrapWithKey prefixes err with the key of the lock.
func wrapWithKey(key string, err error) error {
	return fmt.Errorf("lock %q: %w", key, err)
}

// wrapWithTruncatedKey is wrapWithKey for a key that has not passed validation, and so may have any length.
func wrapWithTruncatedKey(key string, err error) error {
	return fmt.Errorf("lock %.64q: %w", key, err)
}

// wrapUnavailable returns an error that matches both ErrUnavailable and cause.
func wrapUnavailable(cause error) error {
	return fmt.Errorf("%w: %w", ErrUnavailable, cause)
}
