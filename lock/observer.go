package lock

import (
	"context"
	"time"
)

// WithObserver calls observe for each [Event], with the context of the call that the event belongs to.
// It adds to the observers that the Locker already has.
//
// Each call reports [Waiting], and then either [Granted] or [Refused]. Each grant is followed by either [Released] or
// [Lost]. Events of different calls are reported concurrently and in any order. observe is called synchronously, so
// it must be fast and safe for concurrent use, and must not call the Locker.
func WithObserver(observe func(context.Context, Event)) Option {
	return func(options *lockOptions) { options.observer = chainObservers(options.observer, observe) }
}

// An Event is one state change of a call or its lease.
type Event struct {
	Kind EventKind
	// Key is the key that the caller passed. Keys acquired in one server call are reported under the first key.
	Key  string
	Time time.Time
	// Waited is the time from the call to its grant or refusal.
	Waited time.Duration
	// Held is the time from the grant to the release or loss.
	Held time.Duration
	// Origin and Slot describe the lease. They are set from the Granted event on.
	Origin Origin
	Slot   int
	// Err is the cause of a refusal or a loss, or the error of a release that did not reach the server.
	Err error
}

// An EventKind is the type of an [Event]. Its value is suitable as a metric label or a log field.
type EventKind string

// The kinds of [Event].
const (
	// Waiting is reported at the start of every call, even if the call does not block.
	Waiting EventKind = "waiting"
	// Granted is reported when a call gets its lease.
	Granted EventKind = "granted"
	// Refused is reported when a call fails for any reason, such as [ErrBusy] or [ErrUnavailable].
	Refused EventKind = "refused"
	// Released is reported for [Lease.Release] and [Lease.Keep].
	Released EventKind = "released"
	// Lost is reported as soon as the loss is detected. Releasing that lease reports no further event.
	Lost EventKind = "lost"
)

// An Origin says how a lease was acquired. Its value is suitable as a metric label or a log field.
type Origin string

// The origins of a lease.
const (
	// FromServer means that the server granted the lock.
	FromServer Origin = "server"
	// HandedOver means that another goroutine of the Locker passed the lock on, without a server call.
	HandedOver Origin = "hand-over"
	// Reentered means that the call's context already carried a lease on the key.
	Reentered Origin = "re-entry"
)

type observer func(context.Context, Event)

// chainObservers returns an observer that calls first and then second. Either may be nil.
func chainObservers(first, second observer) observer {
	switch {
	case first == nil:
		return second
	case second == nil:
		return first
	}
	return func(ctx context.Context, event Event) {
		first(ctx, event)
		second(ctx, event)
	}
}
