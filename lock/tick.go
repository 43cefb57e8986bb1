package lock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"
)

// A tick is one period of a scheduled job. It uses two locks: the job lock prevents overlapping runs, and the tick
// marker, a fixed lock that is left to expire, records that the tick has been taken.
const (
	// minClockSkewTolerance is how much the clocks of instances may always differ without a tick running twice.
	minClockSkewTolerance = time.Minute
	day                   = 24 * time.Hour
	// maxZoneDifference is the time from the start of a date in UTC+14 to its start in UTC-12.
	maxZoneDifference = 26 * time.Hour
	// freeLockRetryTimeout bounds the retries of a job lock that is refused although it has no holder.
	// It exceeds the 3 s for which the Redis and MySQL drivers reserve a free lock for a waiter that has died.
	freeLockRetryTimeout  = 5 * time.Second
	freeLockRetryInterval = 50 * time.Millisecond
)

// CurrentTick returns the time, in UTC, that identifies the current tick of period on all instances.
//
// A period of whole days follows the calendar of [WithLocation], and its tick is identified by its first date, at
// 00:00 UTC. The tick of any other period is identified by its start. Both are multiples of period since the zero
// time, which is a Monday.
func (l *Locker) CurrentTick(period time.Duration) time.Time {
	now := time.Now()
	if period%day != 0 {
		return now.UTC().Truncate(period)
	}
	year, month, dayOfMonth := now.In(cmp.Or(l.defaults.location, time.Local)).Date()
	return time.Date(year, month, dayOfMonth, 0, 0, 0, 0, time.UTC).Truncate(period)
}

// LockTick acquires the lock on name if it is free and has not been acquired yet in this tick, and otherwise returns
// [ErrBusy]. The tick is [Locker.CurrentTick] at the time of the call. LockTick waits for a server that is warming
// up, regardless of [WithWait].
//
// The tick stays taken after the release, so an instance whose clock is behind, by up to a period or a minute, cannot
// repeat a short job. A tick whose holder dies is not run again.
// If the server is configured to lose the tick in a crash, the error is [ErrUnsupported].
func (l *Locker) LockTick(ctx context.Context, name string, period time.Duration) (*Lease, error) {
	reporter := l.defaults.observer.reportCall(ctx, name)
	lease, err := l.acquireTick(ctx, name, period)
	reporter.reportOutcome(lease, err)
	return lease, err
}

// OncePer runs fn under [Locker.LockTick]. If another instance has taken the tick, it returns false and no error.
func (l *Locker) OncePer(
	ctx context.Context, name string, period time.Duration, fn func(context.Context) error,
) (ran bool, err error) {
	lease, err := l.LockTick(ctx, name, period)
	switch {
	case errors.Is(err, ErrBusy):
		return false, nil
	case err != nil:
		return false, err
	}
	return true, lease.runAndEnd(fn, releaseLock)
}

// acquireTick acquires the job lock, sets the marker of the current tick, and returns the lease of the job lock.
func (l *Locker) acquireTick(ctx context.Context, name string, period time.Duration) (*Lease, error) {
	if period <= 0 {
		return nil, fmt.Errorf("lock %q: the period is %v; it must be above 0", name, period)
	}
	markerKey := Key(name, "tick", strconv.FormatInt(l.CurrentTick(period).UnixNano(), 10))
	options := l.defaults
	options.waitTimeout = 0
	options.slotCount = 1
	options.isSemaphore = false
	options.isDurable = true
	jobLease, err := l.acquireJobLock(ctx, name, options)
	if err != nil {
		return nil, err
	}
	// The marker has a longer TTL, so it can have a longer warm-up. If the job lock is lost during that wait, its
	// context ends the wait and the tick stays free.
	if err := l.setTickMarker(jobLease.Context(), markerKey, period, options); err != nil {
		_ = jobLease.Release() // if the release fails, the lock expires
		return nil, err
	}
	return jobLease, nil
}

// acquireJobLock acquires the lock on name, and retries a refusal while the lock has no holder. Schedulers make all
// instances call at the same moment, and a split RedLock vote refuses them all, so that none would run the tick.
func (l *Locker) acquireJobLock(ctx context.Context, name string, options lockOptions) (*Lease, error) {
	lease, err := l.acquireAfterWarmUp(ctx, name, options)
	limit := l.newWaitLimit(ctx, freeLockRetryTimeout)
	for errors.Is(err, ErrBusy) && l.isKnownFree(ctx, name) {
		if err := sleepWithin(limit, addJitter(freeLockRetryInterval)); err != nil {
			return nil, wrapWithKey(name, err)
		}
		lease, err = l.acquireAfterWarmUp(ctx, name, options)
	}
	return lease, err
}

// isKnownFree reports whether the server confirms that key has no holder.
func (l *Locker) isKnownFree(ctx context.Context, key string) bool {
	status, err := l.Status(ctx, key)
	return err == nil && !status.Held
}

// setTickMarker acquires markerKey and leaves it to expire. It returns ErrBusy if the tick is already taken.
func (l *Locker) setTickMarker(ctx context.Context, markerKey string, period time.Duration, options lockOptions) error {
	options.isFixed = true
	options.ttl = computeTickMarkerTTL(period)
	options.grace = 0
	marker, err := l.acquireAfterWarmUp(ctx, markerKey, options)
	if err != nil {
		return err
	}
	if err := marker.Keep(); err != nil {
		// Without this release, a retry would find the tick taken although the job never ran.
		_ = marker.grant.handOverOrRelease()
		return err
	}
	return nil
}

// computeTickMarkerTTL returns how long a marker must last so that no instance finds its tick free again.
func computeTickMarkerTTL(period time.Duration) time.Duration {
	ttl := period + max(period, minClockSkewTolerance)
	if period%day == 0 {
		return ttl + maxZoneDifference
	}
	return ttl
}
