package lock

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"
)

// noTimeout is the timeout of an unlimited wait.
const noTimeout = time.Duration(math.MaxInt64)

// A waitLimit holds the three conditions that end a wait: the context, a close signal and the timeout.
type waitLimit struct {
	ctx       context.Context
	closed    <-chan struct{} // closing it fails the wait with ErrClosed
	timeout   time.Duration
	startTime time.Time
}

// newWaitLimit returns a limit whose timeout starts now.
func newWaitLimit(ctx context.Context, closed <-chan struct{}, timeout time.Duration) waitLimit {
	limit := waitLimit{ctx: ctx, closed: closed, timeout: timeout}
	if timeout != noTimeout {
		limit.startTime = time.Now()
	}
	return limit
}

// remainingTime returns the unused part of the timeout. It is negative after the timeout has expired.
func (l waitLimit) remainingTime() time.Duration {
	if l.timeout == noTimeout {
		return noTimeout
	}
	return l.timeout - time.Since(l.startTime)
}

func (l waitLimit) hasTimeLeft() bool {
	return l.remainingTime() > 0
}

// addContextError returns err, joined with the error of the context if the context has ended.
func (l waitLimit) addContextError(err error) error {
	if l.ctx.Err() == nil {
		return err
	}
	return fmt.Errorf("%w: %w", err, getContextError(l.ctx))
}

// receiveWithin receives a value from channel, or returns the zero value and no error after maxDelay.
// If limit ends first, it returns ErrBusy for the timeout or the context, and ErrClosed for the close signal.
func receiveWithin[T any](limit waitLimit, channel <-chan T, maxDelay time.Duration) (T, error) {
	var zero T
	remaining := limit.remainingTime()
	if remaining <= 0 {
		return zero, ErrBusy
	}
	var timerFired <-chan time.Time
	if delay := min(remaining, maxDelay); delay != noTimeout {
		timer := time.NewTimer(delay)
		defer timer.Stop()
		timerFired = timer.C
	}
	select {
	case value := <-channel:
		return value, nil
	case <-timerFired:
		if remaining <= maxDelay {
			return zero, ErrBusy
		}
		return zero, nil
	case <-limit.ctx.Done():
		return zero, limit.addContextError(ErrBusy)
	case <-limit.closed:
		return zero, ErrClosed
	}
}

// sleepWithin sleeps for delay. If limit ends first, it fails like receiveWithin.
func sleepWithin(limit waitLimit, delay time.Duration) error {
	_, err := receiveWithin[struct{}](limit, nil, delay)
	return err
}

// addJitter returns a random delay from 0.5 to 1.5 times mean, so that processes do not retry at the same moment.
func addJitter(mean time.Duration) time.Duration {
	return mean/2 + rand.N(mean)
}

// newNoReplyError returns the error of a call whose context ended before the server replied.
// An expired deadline counts as ErrUnavailable, and a cancellation does not.
func newNoReplyError(ctx context.Context) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return getContextError(ctx)
	}
	return wrapUnavailable(getContextError(ctx))
}

// getContextError returns ctx.Err(), joined with the cancellation cause if that is a different error.
func getContextError(ctx context.Context) error {
	if cause := context.Cause(ctx); !errors.Is(cause, ctx.Err()) {
		return fmt.Errorf("%w: %w", ctx.Err(), cause)
	}
	return ctx.Err()
}
