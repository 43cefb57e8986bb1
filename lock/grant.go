package lock

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

var errGrantExpired = errors.New("the grant expired before the server's reply arrived")

// A grant is one acquisition at the server. It is pending until the server grants its claim, and then active until
// the claim is released. One owner uses it at a time, with one lease for each level of re-entry.
type grant struct {
	locker  *Locker
	key     string
	options lockOptions
	claim   serialClaim
	renewer renewer

	mu          sync.Mutex
	state       grantState
	lossErr     error // wraps ErrLost once the lock is or may be lost
	handOvers   handOverCounter
	isQueueHead bool     // the grant is still the head of its key's localQueue
	leases      []*Lease // the current owner's leases, outermost first
	endAction   endAction
}

type grantState int

const (
	grantPending grantState = iota
	grantActive
	grantReleased
)

// newGrant returns a pending grant with a new claim. If willWait is set, the claim joins the server's wait queue.
// The driver's wake-ups are sent to wakeUps, which must be buffered.
func newGrant(locker *Locker, key string, options lockOptions, willWait bool, wakeUps chan<- struct{}) *grant {
	pending := &grant{locker: locker, key: key, options: options, isQueueHead: options.usesLocalQueue()}
	onLoss := pending.markLost
	pending.renewer = renewer{claim: &pending.claim, lifecycle: locker.lifecycle, onLoss: onLoss}
	pending.claim.driverClaim = locker.driver.Claim(Request{
		Key:          key,
		Others:       options.otherKeys,
		Owner:        newOwner(locker.ownerPrefix),
		TTL:          options.ttl,
		Wait:         willWait,
		Durable:      options.isDurable,
		AcceptsSince: options.acceptsBackdatedGrant(),
		Lost:         onLoss,
		Wake: func() {
			select {
			case wakeUps <- struct{}{}:
			default: // a wake-up is already pending
			}
		},
	})
	return pending
}

func (g *grant) hasKey(key string) bool {
	return key == g.key || slices.Contains(g.options.otherKeys, key)
}

// activate starts the renewal after the server has granted the claim in a call that began at requestTime.
// After errGrantExpired, the grant is still pending and the caller may retry.
func (g *grant) activate(requestTime time.Time, attempt Attempt) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	validity := newLeaseValidity(g.options.grantOptions, requestTime, attempt)
	if g.options.grace > validity.ttl/2 {
		return fmt.Errorf("a grace of %v, over half of the session timeout of %v, is %w",
			g.options.grace, validity.ttl, ErrUnsupported)
	}
	if g.lossErr != nil || !now.Before(validity.safeDeadline()) {
		g.lossErr = nil
		return errGrantExpired
	}
	isRegistered := g.locker.lifecycle.registerGrant(g)
	if !isRegistered {
		return ErrClosed
	}
	g.state = grantActive
	g.handOvers = handOverCounter{grantTime: now, sequence: attempt.Sequence}
	g.renewer.start(validity)
	return nil
}

// addOwnerLease creates the outermost lease of a new owner.
func (g *grant) addOwnerLease(ctx context.Context, target leaseTarget) *Lease {
	g.renewer.checkExpiry()
	g.mu.Lock()
	defer g.mu.Unlock()
	origin := FromServer
	if g.handOvers.count > 0 {
		origin = HandedOver
	}
	lease := g.appendLeaseLocked(ctx, target, origin)
	lease.isMultiKey = g.options.otherKeys != nil
	return lease
}

// addNestedLease creates a lease that re-enters outer. It returns nil if outer has ended.
func (g *grant) addNestedLease(ctx context.Context, target leaseTarget, outer *Lease) *Lease {
	g.renewer.checkExpiry()
	g.mu.Lock()
	defer g.mu.Unlock()
	if outer.endCause != nil {
		return nil
	}
	return g.appendLeaseLocked(ctx, target, Reentered)
}

// appendLeaseLocked creates the innermost lease, which ends at once if the lock is lost. The caller holds g.mu.
func (g *grant) appendLeaseLocked(ctx context.Context, target leaseTarget, origin Origin) *Lease {
	lease := &Lease{
		grant:  g,
		target: target,
		token:  g.handOvers.currentToken(),
		origin: origin,
		outer:  FromContext(ctx),
	}
	lease.ctx, lease.cancel = context.WithCancelCause(context.WithValue(ctx, leaseContextKey{}, lease))
	if g.lossErr != nil {
		lease.markEndedLocked(g.lossErr)
	}
	g.leases = append(g.leases, lease)
	return lease
}

// endLease ends one lease, and with the owner's last lease the ownership. A repeated call does nothing.
func (g *grant) endLease(lease *Lease, action endAction) error {
	g.renewer.checkExpiry()
	g.mu.Lock()
	index := slices.Index(g.leases, lease)
	if index < 0 {
		g.mu.Unlock()
		return nil
	}
	g.leases = slices.Delete(g.leases, index, index+1)
	lease.markEndedLocked(ErrReleased)
	wasInnermost := index == len(g.leases)
	if wasInnermost && index > 0 {
		g.leases[index-1].returnReentryPermitLocked()
	}
	if action == keepLock {
		g.endAction = keepLock
	}
	lossErr := g.lossErr
	finalAction := g.endAction
	wasLastLease := len(g.leases) == 0
	reporter := lease.detachReporterLocked()
	g.mu.Unlock()

	err := lossErr
	if wasLastLease {
		err = g.endOwnership(finalAction, lossErr)
	}
	reporter.reportEnd(err)
	return err
}

// endOwnership keeps, hands over or releases the lock after the owner's last lease has ended.
func (g *grant) endOwnership(action endAction, lossErr error) error {
	switch {
	case lossErr != nil:
		_ = g.handOverOrRelease() // if the release fails, the lock expires
		return lossErr
	case action == keepLock:
		return g.translateDriverError("keep", g.renewer.keepUntilExpiry(g.options.ttl))
	default:
		return g.handOverOrRelease()
	}
}

// releaseClaim stops the renewal and releases the claim at the server.
func (g *grant) releaseClaim() error {
	g.mu.Lock()
	g.state = grantReleased
	g.mu.Unlock()
	g.locker.lifecycle.unregisterGrant(g)
	g.renewer.stop()
	return g.translateDriverError("release", g.claim.release())
}

// translateDriverError wraps the error of a driver operation so that it matches ErrLost or ErrUnavailable.
func (g *grant) translateDriverError(operation string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, ErrLost):
		return wrapWithKey(g.key, err)
	default:
		return fmt.Errorf("%s %q: %w", operation, g.key, wrapUnavailable(err))
	}
}

// markLost records that the lock is or may be lost, ends all leases, and lets the next local waiter contend.
func (g *grant) markLost(cause error) {
	g.mu.Lock()
	if g.lossErr != nil || g.state == grantReleased {
		g.mu.Unlock()
		return
	}
	if !errors.Is(cause, ErrLost) {
		cause = fmt.Errorf("%w: %w", ErrLost, cause)
	}
	lossErr := wrapWithKey(g.key, cause)
	g.lossErr = lossErr
	if g.state == grantPending {
		// There is no lease yet. activate checks g.lossErr.
		g.mu.Unlock()
		return
	}
	var reporters []*eventReporter
	for _, lease := range g.leases {
		reporters = append(reporters, lease.detachReporterLocked())
		lease.markEndedLocked(lossErr)
	}
	g.renewer.releaseAtExpiry(func() { _ = g.releaseClaim() })
	g.mu.Unlock()

	g.leaveLocalQueue()
	for _, reporter := range reporters {
		reporter.reportEnd(lossErr)
	}
}

// leaveLocalQueue lets the next local waiter contend at the server. A repeated call does nothing.
func (g *grant) leaveLocalQueue() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.isQueueHead {
		g.isQueueHead = false
		g.locker.localQueues.removeHead(g.key)
	}
}
