package lock

import (
	"cmp"
	"time"
)

// A leaseValidity computes, on the local clock, when a grant expires and when it must be renewed.
type leaseValidity struct {
	ttl             time.Duration // how long the server keeps the lock after a confirmed call
	safetyMargin    time.Duration // how long before the expiry the leases are marked lost
	renewalInterval time.Duration
	confirmedAt     time.Time // the start of the last call that the server confirmed
	fixedExpiry     time.Time // set for a fixed or kept lock, which is not extended
	isSessionBound  bool      // see Attempt.TTL
	isBackdated     bool      // the grant has Attempt.Since and no renewal yet, so it has less than a full TTL left
}

// newLeaseValidity returns the validity of a lock that the server granted in a call that began at requestTime.
func newLeaseValidity(options grantOptions, requestTime time.Time, attempt Attempt) leaseValidity {
	validity := leaseValidity{ttl: options.ttl, confirmedAt: requestTime}
	if !attempt.Since.IsZero() && attempt.Since.Before(requestTime) {
		validity.confirmedAt = attempt.Since
		validity.isBackdated = true
	}
	if attempt.TTL > 0 {
		validity.ttl = min(options.ttl, attempt.TTL)
		validity.isSessionBound = true
	}
	// A tenth of the TTL covers clock drift and timer latency, and gives the holder time to stop.
	validity.safetyMargin = validity.ttl/10 + options.grace
	validity.renewalInterval = min((validity.ttl-options.grace)/3, cmp.Or(attempt.RenewEvery, noTimeout))
	if options.isFixed {
		validity.fixedExpiry = requestTime.Add(options.ttl)
	}
	return validity
}

// recordRenewal records a successful renewal that began at requestTime.
func (v *leaseValidity) recordRenewal(requestTime time.Time) {
	v.confirmedAt = requestTime
	v.isBackdated = false
}

func (v *leaseValidity) hasFixedExpiry() bool {
	return !v.fixedExpiry.IsZero()
}

// safeDeadline returns the time until which the holder may rely on the lock.
func (v *leaseValidity) safeDeadline() time.Time {
	expiry := v.confirmedAt.Add(v.ttl)
	if v.hasFixedExpiry() && v.fixedExpiry.Before(expiry) {
		expiry = v.fixedExpiry
	}
	return expiry.Add(-v.safetyMargin)
}

// expiryTime returns the time from which another owner may get the lock, unless it is renewed.
func (v *leaseValidity) expiryTime() time.Time {
	if v.hasFixedExpiry() {
		return v.fixedExpiry
	}
	return v.confirmedAt.Add(v.ttl)
}

func (v *leaseValidity) nextRenewalTime() time.Time {
	if v.isBackdated {
		return time.Now().Add(time.Until(v.safeDeadline()) / 3)
	}
	return v.confirmedAt.Add(v.renewalInterval)
}

// needsRenewal reports whether Claim.Renew must be called, either to extend the lock or to verify its session.
func (v *leaseValidity) needsRenewal() bool {
	return !v.hasFixedExpiry() || v.isSessionBound
}
