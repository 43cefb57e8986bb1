package lock

import (
	"context"
	"errors"
	"time"
)

// An eventReporter reports the events of one call and its lease. Without an observer it is nil: reportOutcome and
// reportEnd then do nothing, and the clock is not read.
type eventReporter struct {
	observe   observer
	ctx       context.Context
	lastEvent Event
	endTime   time.Time // when the lease ended, which is before its release reaches the server
}

// reportCall reports the Waiting event, and returns the reporter for the later events of the call.
func (o observer) reportCall(ctx context.Context, key string) *eventReporter {
	if o == nil {
		return nil
	}
	event := Event{Kind: Waiting, Key: key, Time: time.Now()}
	o(ctx, event)
	return &eventReporter{observe: o, ctx: ctx, lastEvent: event}
}

// reportOutcome reports Refused if err is set. Otherwise it reports Granted and attaches the reporter to lease.
func (r *eventReporter) reportOutcome(lease *Lease, err error) {
	if r == nil {
		return
	}
	now := time.Now()
	r.lastEvent.Waited = now.Sub(r.lastEvent.Time)
	r.lastEvent.Time = now
	if err != nil {
		r.lastEvent.Kind = Refused
		r.lastEvent.Err = err
		r.observe(r.ctx, r.lastEvent)
		return
	}
	r.reportGrant(lease)

	// The reporter is attached only now, so that Lost cannot be reported before Granted.
	lease.grant.mu.Lock()
	lossErr := lease.endCause
	if lossErr == nil {
		lease.reporter = r
	}
	lease.grant.mu.Unlock()
	if lossErr != nil {
		r.endTime = time.Now()
		r.reportEnd(lossErr)
	}
}

// reportGrant reports Granted. If the observer panics, it releases lease, which the caller never receives and which
// would otherwise be renewed indefinitely.
func (r *eventReporter) reportGrant(lease *Lease) {
	r.lastEvent.Kind = Granted
	r.lastEvent.Origin = lease.origin
	r.lastEvent.Slot = lease.target.slot
	hasReturned := false
	defer func() {
		if !hasReturned {
			_ = lease.Release() // if the release fails, the lock expires
		}
	}()
	r.observe(r.ctx, r.lastEvent)
	hasReturned = true
}

// reportEnd reports Lost if err wraps ErrLost, and otherwise Released.
func (r *eventReporter) reportEnd(err error) {
	if r == nil {
		return
	}
	event := r.lastEvent
	event.Kind = Released
	if errors.Is(err, ErrLost) {
		event.Kind = Lost
	}
	event.Time = r.endTime
	event.Held = r.endTime.Sub(r.lastEvent.Time)
	event.Err = err
	r.observe(r.ctx, event)
}

// detachReporterLocked records the end time of the lease, and removes and returns its reporter, so that the end is
// reported only once. The caller holds grant.mu, and calls reportEnd after unlocking it.
func (l *Lease) detachReporterLocked() *eventReporter {
	reporter := l.reporter
	if reporter != nil {
		reporter.endTime = time.Now()
		l.reporter = nil
	}
	return reporter
}
