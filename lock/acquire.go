package lock

import (
	"cmp"
	"context"
	"errors"
	"time"
)

const (
	// maxConsecutiveFailures failed attempts count as an outage. A single failure may be one broken connection.
	maxConsecutiveFailures = 2
	// failoverTimeout is how long a call repeats an attempt that fails with ErrFailingOver.
	failoverTimeout      = 10 * time.Second
	failoverPollInterval = 250 * time.Millisecond
	// cleanupTimeout is how long a call waits for the release of its unused claims before it returns.
	cleanupTimeout = 100 * time.Millisecond
)

// acquireGrant returns a grant on key that has no lease yet. It comes from the server, or by hand-over from another
// goroutine of the Locker.
func (l *Locker) acquireGrant(key string, options lockOptions, limit waitLimit) (*grant, error) {
	if isClosed(l.lifecycle.closed) {
		return nil, ErrClosed
	}
	willWait := limit.hasTimeLeft()
	if options.usesLocalQueue() {
		handedOver, err := l.localQueues.waitUntilHead(key, options, limit)
		if handedOver != nil || err != nil {
			return handedOver, err
		}
	}

	wakeUps := make(chan struct{}, 1)
	pending := newGrant(l, key, options, willWait, wakeUps)
	err := pending.acquireAtServer(wakeUps, limit)
	if err == nil {
		return pending, nil
	}
	isOutage := errors.Is(err, ErrUnavailable) && !isWarmUpError(err) && limit.ctx.Err() == nil
	if isOutage && options.usesLocalQueue() {
		l.localQueues.failAllWaiters(key, err)
	}
	l.discardGrant(pending)
	return nil, err
}

// discardGrant releases the claim of a grant that has no lease. A failed claim needs this too: it may be in the
// server's wait queue, or hold the lock after a lost reply. If the server does not respond within cleanupTimeout,
// the release continues in the background.
func (l *Locker) discardGrant(unused *grant) {
	released := make(chan struct{})
	release := func() {
		defer close(released)
		_ = unused.releaseClaim() // if the release fails, the claim expires
	}
	isStarted := l.lifecycle.startGoroutine(release)
	if !isStarted {
		release()
	}
	waitForCleanup(released)
	unused.leaveLocalQueue()
}

// waitForCleanup waits until done is closed, for at most cleanupTimeout.
func waitForCleanup(done <-chan struct{}) {
	select {
	case <-done:
	case <-time.After(cleanupTimeout):
	}
}

// acquireAtServer makes attempts until the server grants the lock, limit ends, or there is an outage.
func (g *grant) acquireAtServer(wakeUps <-chan struct{}, limit waitLimit) error {
	var lastRefusal error // ErrBusy or a warm-up error; nil before the first refusal
	failureCount := 0
	for {
		attempt, err := g.makeAttempt(limit)
		switch {
		case err == nil && attempt.Granted:
			return nil

		case err == nil:
			startsWarmUpWait := attempt.WarmUp > 0 && !isWarmUpError(lastRefusal) && limit.hasTimeLeft()
			if startsWarmUpWait && g.options.warmUp.notify != nil {
				g.options.warmUp.notify(attempt.WarmUp)
			}
			lastRefusal = cmp.Or(getWarmUpError(attempt), ErrBusy)
			failureCount = 0
			if err := waitBeforeRetry(limit, wakeUps, attempt); err != nil {
				return err
			}

		case errors.Is(err, ErrUnsupported), errors.Is(err, ErrClosed):
			return err

		case errors.Is(err, ErrFailingOver):
			return limit.addContextError(wrapUnavailable(err))

		case hasContextEnded(limit.ctx):
			if lastRefusal == nil {
				return newNoReplyError(limit.ctx)
			}
			return limit.addContextError(lastRefusal)

		default:
			failureCount++
			if failureCount == maxConsecutiveFailures {
				return wrapUnavailable(err)
			}
		}
	}
}

// makeAttempt requests the lock once, and activates the grant if the server grants it.
func (g *grant) makeAttempt(limit waitLimit) (Attempt, error) {
	attempt, requestTime, err := acquireWithFailoverRetry(g.claim.driverClaim, limit)
	if err != nil {
		return attempt, err
	}
	if g.options.usesLocalQueue() {
		g.locker.localQueues.recordReply(g.key, getWarmUpError(attempt))
	}
	if !attempt.Granted {
		return attempt, nil
	}
	return attempt, g.activate(requestTime, attempt)
}

// acquireWithFailoverRetry calls claim.Acquire, and repeats the call for up to failoverTimeout while it fails with
// ErrFailingOver. It returns the result and the start time of the last call. It ignores the timeout of limit, so
// that a job that makes only one attempt is not skipped because a replica has died.
func acquireWithFailoverRetry(claim Claim, limit waitLimit) (Attempt, time.Time, error) {
	firstRequestTime := time.Now()
	requestTime := firstRequestTime
	for {
		attempt, err := claim.Acquire(limit.ctx)
		if !errors.Is(err, ErrFailingOver) || requestTime.Sub(firstRequestTime) > failoverTimeout {
			return attempt, requestTime, err
		}
		select {
		case <-time.After(failoverPollInterval):
			requestTime = time.Now()
		case <-limit.ctx.Done():
			return attempt, requestTime, err
		case <-limit.closed:
			return attempt, requestTime, ErrClosed
		}
	}
}

// waitBeforeRetry waits for a wake-up or for refusal.RetryAfter. During a warm-up it ignores wake-ups, and reports
// the end of limit as the warm-up error instead of ErrBusy.
func waitBeforeRetry(limit waitLimit, wakeUps <-chan struct{}, refusal Attempt) error {
	if refusal.WarmUp == 0 {
		_, err := receiveWithin(limit, wakeUps, refusal.RetryAfter)
		return err
	}
	err := sleepWithin(limit, min(refusal.RetryAfter, refusal.WarmUp))
	if errors.Is(err, ErrBusy) {
		return limit.addContextError(getWarmUpError(refusal))
	}
	return err
}

// hasContextEnded reports whether ctx has ended. A socket can time out just before the context's own timer fires,
// so if the deadline has passed, it first waits for that timer.
func hasContextEnded(ctx context.Context) bool {
	if deadline, hasDeadline := ctx.Deadline(); hasDeadline && !time.Now().Before(deadline) {
		<-ctx.Done()
	}
	return ctx.Err() != nil
}
