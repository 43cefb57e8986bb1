package lock

import (
	"context"
	"errors"
	"time"
)

// NoWait is the [Spec.Wait] value that makes one attempt.
const NoWait time.Duration = -1

// A Spec declares how calls with a request of type R are locked. Locker and Name are required.
type Spec[R any] struct {
	// Locker selects the back end.
	Locker *Locker
	// Name is the first part of the key.
	Name string
	// Key returns the other parts of the key. Calls with equal parts exclude each other. If Key is nil, all calls do.
	Key func(R) []string
	// TTL and Wait are the values for [WithTTL] and [WithWait]. Zero keeps the Locker's default.
	TTL  time.Duration
	Wait time.Duration
	// Keep leaves the lock held until it expires, as [Lease.Keep] does, unless the call panics.
	Keep bool
	// OnBusy returns the error of a call that could not get the lock, instead of [ErrBusy].
	// If it returns nil, the call is skipped silently.
	OnBusy func(context.Context, R) error
	// Options are additional options, such as [Fair].
	Options []Option
}

// Do runs fn under the lock that the spec declares for request, as [Locker.Do] does.
func (s Spec[R]) Do(ctx context.Context, request R, fn func(context.Context) error) error {
	if s.Locker == nil || s.Name == "" {
		return errors.New("lock: a Spec needs a Locker and a Name")
	}
	var keyParts []string
	if s.Key != nil {
		keyParts = s.Key(request)
	}
	lease, err := s.Locker.acquireAndReport(ctx, Key(s.Name, keyParts...), s.resolveOptions())
	switch {
	case errors.Is(err, ErrBusy) && s.OnBusy != nil && ctx.Err() == nil:
		return s.OnBusy(ctx, request)
	case err != nil:
		return err
	case s.Keep:
		return lease.runAndEnd(fn, keepLock)
	default:
		return lease.runAndEnd(fn, releaseLock)
	}
}

func (s Spec[R]) resolveOptions() lockOptions {
	options := s.Locker.defaults.withOverrides(s.Options)
	options.willBeKept = s.Keep
	if s.TTL != 0 {
		options.ttl = s.TTL
	}
	if s.Wait != 0 {
		options.waitTimeout = s.Wait
	}
	return options
}

// Wrap returns a function that calls fn under the lock that spec declares.
func Wrap[R, T any](spec Spec[R], fn func(context.Context, R) (T, error)) func(context.Context, R) (T, error) {
	return func(ctx context.Context, request R) (T, error) {
		var result T
		err := spec.Do(ctx, request, func(leaseCtx context.Context) error {
			var callErr error
			result, callErr = fn(leaseCtx, request)
			return callErr
		})
		return result, err
	}
}
