package birthday

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"example.com/seckill/internal/pause"
)

const (
	// maxAttemptsPerPass limits the sends of one greeting in one pass. Later passes retry until its window ends.
	maxAttemptsPerPass = 3
	// maxConsecutiveFailures is the number of failed greetings that aborts a pass, so that an unresponsive gateway
	// does not make every greeting [Unknown].
	maxConsecutiveFailures = 5
	// maxInlineDelay is the longest retry delay that a pass waits for. A longer one aborts the pass.
	maxInlineDelay = time.Minute
)

var errGatewayUnavailable = errors.New("the gateway is not accepting messages")

// A pass is the state of one call of [Greeter.RunPass].
type pass struct {
	*Greeter
	// storeStart and localStart are the start of the pass on the store's clock and on the local monotonic clock.
	storeStart time.Time
	localStart time.Time

	mu sync.Mutex
	// pausedUntil is the earliest time of the next request to the gateway.
	pausedUntil         time.Time
	consecutiveFailures int
	counts              map[Status]int
	// recipientErrorCount counts the outcomes with mayBeRecipientError. They leave their greetings due, so they do
	// not abort the pass.
	recipientErrorCount int
	lastRecipientError  string
}

// now estimates the time on the store's clock without a query.
func (p *pass) now() time.Time { return p.storeStart.Add(time.Since(p.localStart)) }

// processGreeting sends greeting, with retries, and stores its status. An error aborts the pass.
func (p *pass) processGreeting(ctx context.Context, greeting Greeting) error {
	// Once a send has started, neither the request nor the write of its outcome may be cancelled.
	detachedCtx := context.WithoutCancel(ctx)
	text, err := p.Message.Render(greeting)
	if err != nil {
		return p.finishUnsent(detachedCtx, &greeting, outcome{status: Failed, detail: fmt.Sprintf("%.200s", err)})
	}
	var result outcome
	for attempt := range maxAttemptsPerPass {
		if !greeting.isExpired(p.now()) {
			if err := p.waitForGateway(ctx); err != nil {
				return err
			}
		}
		if greeting.isExpired(p.now()) {
			missed := outcome{status: Missed, detail: cmp.Or(result.detail, greeting.Detail)}
			return p.finishUnsent(detachedCtx, &greeting, missed)
		}
		wasUnknown := greeting.Status == Unknown
		maySend, err := p.beginAttempt(detachedCtx, &greeting)
		if err != nil || !maySend {
			return err
		}
		result = p.Gateway.sendMessage(detachedCtx, greeting, text)
		shouldRetry := p.isRetryable(result)
		if shouldRetry {
			result.retryDelay = max(result.retryDelay, p.Backoff<<attempt)
		}
		// An earlier attempt may have delivered the message, so only a success replaces Unknown.
		if wasUnknown && result.status != Sent {
			result.status = Unknown
		}
		p.extendPause(result.retryDelay)
		if _, err := p.Store.swapStatus(detachedCtx, &greeting, result, p.now()); err != nil {
			return err
		}
		if !shouldRetry {
			break
		}
	}
	return p.countOutcome(result)
}

// beginAttempt stores outcomeSending, and reports whether the caller may send. That is false if the customer is no
// longer eligible, if another customer owns the claim, or if another instance has changed the greeting.
func (p *pass) beginAttempt(ctx context.Context, greeting *Greeting) (bool, error) {
	isEligible, err := p.Store.isStillEligible(ctx, *greeting)
	if err != nil || !isEligible {
		return false, err
	}
	ownsClaim, err := p.Store.acquireClaim(ctx, *greeting, p.now())
	if err != nil {
		return false, err
	}
	if !ownsClaim {
		return false, p.finishUnsent(ctx, greeting, outcomeShared)
	}
	return p.Store.swapStatus(ctx, greeting, outcomeSending, p.now())
}

// isRetryable reports whether this pass may send the message again after result.
func (p *pass) isRetryable(result outcome) bool {
	return (result.status == Retrying && !result.mayBeRecipientError) || (result.status == Unknown && p.Idempotent)
}

// finishUnsent stores and counts the final outcome of a greeting that will not be sent. An [Unknown] greeting keeps
// its status, because its message may have been delivered.
func (p *pass) finishUnsent(ctx context.Context, greeting *Greeting, final outcome) error {
	if greeting.Status == Unknown {
		return nil
	}
	_, err := p.Store.swapStatus(ctx, greeting, final, p.now())
	return cmp.Or(err, p.countOutcome(final))
}

// extendPause blocks all requests to the gateway for at least delay.
func (p *pass) extendPause(delay time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if end := p.now().Add(delay); end.After(p.pausedUntil) {
		p.pausedUntil = end
	}
}

// waitForGateway waits until pausedUntil. It returns an error if that is more than maxInlineDelay away.
func (p *pass) waitForGateway(ctx context.Context) error {
	for ctx.Err() == nil {
		p.mu.Lock()
		delay := p.pausedUntil.Sub(p.now())
		p.mu.Unlock()
		if delay <= 0 {
			return nil
		}
		if delay > maxInlineDelay {
			return fmt.Errorf("%w: its retry delay ends in %v", errGatewayUnavailable, delay.Round(time.Second))
		}
		pause.Sleep(ctx, delay)
	}
	return context.Cause(ctx)
}

// countOutcome counts the last outcome of a greeting. It returns an error from maxConsecutiveFailures on.
func (p *pass) countOutcome(result outcome) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.counts[result.status]++
	switch {
	case result.status == Shared:
		// No request was sent, so the gateway's health is unchanged.
	case result.mayBeRecipientError:
		p.recipientErrorCount++
		p.lastRecipientError = result.detail
	case result.status == Retrying, result.status == Unknown:
		p.consecutiveFailures++
		if p.consecutiveFailures >= maxConsecutiveFailures {
			return fmt.Errorf("%w: %s", errGatewayUnavailable, result.detail)
		}
	default:
		p.consecutiveFailures = 0
	}
	return nil
}

// checkRecipientErrors returns an error if a finished pass had many recipient errors and sent nothing. The cause is
// then probably the account or the URL.
func (p *pass) checkRecipientErrors() error {
	if p.recipientErrorCount < maxConsecutiveFailures || p.counts[Sent] > 0 {
		return nil
	}
	return fmt.Errorf("%w: it refused all %d, the last with %s",
		errGatewayUnavailable, p.recipientErrorCount, p.lastRecipientError)
}
