package lock

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// retriesPerRenewalInterval is how often a failed renewal is retried within one renewal interval.
const retriesPerRenewalInterval = 6

var errLeaseExpired = errors.New("the lease expired")

// A renewer renews a claim until its release, and calls onLoss if the claim is lost or expires.
type renewer struct {
	claim     *serialClaim
	lifecycle *lifecycle
	onLoss    func(cause error) // never called under mu

	mu           sync.Mutex
	validity     leaseValidity
	renewalErr   error // the result of the last renewal
	isStopped    bool
	renewalTimer *time.Timer
	expiryTimer  *time.Timer
	releaseTimer *time.Timer
}

// start schedules the first renewal.
func (r *renewer) start(validity leaseValidity) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.validity = validity
	r.renewalTimer = time.AfterFunc(time.Until(validity.nextRenewalTime()), func() {
		r.lifecycle.startGoroutine(r.renewAndReschedule)
	})
}

// stop cancels all timers.
func (r *renewer) stop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.isStopped = true
	for _, timer := range []*time.Timer{r.renewalTimer, r.expiryTimer, r.releaseTimer} {
		if timer != nil {
			timer.Stop()
		}
	}
}

// renewAndReschedule renews the claim, and schedules the next renewal or a retry.
func (r *renewer) renewAndReschedule() {
	r.checkExpiry()
	validity, isRunning := r.startExpiryTimer()
	if !isRunning || !validity.needsRenewal() {
		return
	}
	requestTime := time.Now()
	// Use at most half of the remaining time, so that a hung connection leaves time for a retry on another.
	timeout := min(time.Until(validity.safeDeadline())/2, driverCallTimeout)
	err := r.claim.renew(timeout)
	if errors.Is(err, ErrLost) {
		r.onLoss(err)
		return
	}
	r.checkExpiry()

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.isStopped {
		return
	}
	r.renewalErr = err
	if err != nil {
		r.renewalTimer.Reset(r.validity.renewalInterval / retriesPerRenewalInterval)
		return
	}
	r.validity.recordRenewal(requestTime)
	r.expiryTimer.Reset(time.Until(r.validity.safeDeadline()))
	r.renewalTimer.Reset(time.Until(r.validity.nextRenewalTime()))
}

// startExpiryTimer schedules checkExpiry for the safe deadline, on a separate timer that a hung renewal cannot delay.
// The timer is created lazily, because most leases end before their first renewal.
func (r *renewer) startExpiryTimer() (validity leaseValidity, isRunning bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.isStopped {
		return r.validity, false
	}
	delay := time.Until(r.validity.safeDeadline())
	if r.expiryTimer == nil {
		r.expiryTimer = time.AfterFunc(delay, r.checkExpiry)
	} else {
		r.expiryTimer.Reset(delay)
	}
	return r.validity, true
}

// checkExpiry calls onLoss if the safe deadline has passed. Lease operations call it too, because a process that was
// paused can resume before its timers fire.
func (r *renewer) checkExpiry() {
	r.mu.Lock()
	isExpired := time.Until(r.validity.safeDeadline()) <= 0
	renewalErr := r.renewalErr
	r.mu.Unlock()
	switch {
	case isExpired && renewalErr != nil:
		r.onLoss(fmt.Errorf("%w because its renewal failed: %w", errLeaseExpired, renewalErr))
	case isExpired:
		r.onLoss(errLeaseExpired)
	}
}

// keepUntilExpiry stops extending the lock, so that it expires ttl after its grant or last renewal.
func (r *renewer) keepUntilExpiry(ttl time.Duration) error {
	renewalErr := r.renewIfBackdated()
	r.mu.Lock()
	if !r.validity.hasFixedExpiry() {
		r.validity.fixedExpiry = r.validity.confirmedAt.Add(ttl)
	}
	expiry := r.validity.fixedExpiry
	r.mu.Unlock()
	return r.claim.callUnlessReleased(driverCallTimeout, func(ctx context.Context) error {
		if keeper, isKeeper := r.claim.driverClaim.(Keeper); isKeeper {
			// Keep sets the expiry at the server, so a failed renewal does not matter.
			return keeper.Keep(ctx, time.Until(expiry))
		}
		return renewalErr
	})
}

// renewIfBackdated extends a backdated grant to a full TTL.
func (r *renewer) renewIfBackdated() error {
	r.mu.Lock()
	isBackdated := r.validity.isBackdated
	r.mu.Unlock()
	if !isBackdated {
		return nil
	}
	requestTime := time.Now()
	if err := r.claim.renew(driverCallTimeout); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.validity.recordRenewal(requestTime)
	return nil
}

// releaseAtExpiry stops renewing a lost lock and schedules release for the expiry time. An earlier release would be
// unsafe, because the holder may need the safety margin to stop its work.
func (r *renewer) releaseAtExpiry(release func()) {
	r.stop()
	r.mu.Lock()
	defer r.mu.Unlock()
	isSessionBound := r.validity.isSessionBound
	r.releaseTimer = time.AfterFunc(time.Until(r.validity.expiryTime()), func() {
		isStarted := r.lifecycle.startGoroutine(release)
		// A session-bound lock never expires, so it must be released even after the Locker is closed.
		if !isStarted && isSessionBound {
			release()
		}
	})
}
