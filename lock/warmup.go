package lock

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// warmUpPollInterval is the mean delay between the attempts of a call that waits for the end of a warm-up.
const warmUpPollInterval = 200 * time.Millisecond

// A warmUpError is the refusal of a server that has just started. See Attempt.WarmUp.
type warmUpError struct {
	remaining time.Duration
}

func (e warmUpError) Error() string {
	return fmt.Sprintf("the server has just started and may have lost the record of a holder, "+
		"so it grants no lock for another %v, unless it is declared trusted", e.remaining.Round(time.Millisecond))
}

func isWarmUpError(err error) bool {
	_, isWarmUp := errors.AsType[warmUpError](err)
	return isWarmUp
}

// getWarmUpError returns nil unless attempt was refused because of a warm-up. The error wraps ErrUnavailable and not
// ErrBusy, because callers take ErrBusy to mean that another owner does the work.
func getWarmUpError(attempt Attempt) error {
	if attempt.WarmUp == 0 {
		return nil
	}
	return wrapUnavailable(warmUpError{remaining: attempt.WarmUp})
}

// acquireAfterWarmUp repeats acquireLease while the server is warming up, for at most options.warmUp.timeout.
// Each repetition may wait for the whole options.waitTimeout.
func (l *Locker) acquireAfterWarmUp(ctx context.Context, key string, options lockOptions) (*Lease, error) {
	limit := l.newWaitLimit(ctx, options.warmUp.timeout)
	// The callback is called here, once, instead of once by each repetition.
	notify := options.warmUp.notify
	options.warmUp.notify = nil
	for isFirstAttempt := true; ; isFirstAttempt = false {
		lease, acquireErr := l.acquireLease(ctx, key, options)
		warmUp, isWarmingUp := errors.AsType[warmUpError](acquireErr)
		if !isWarmingUp || ctx.Err() != nil || !limit.hasTimeLeft() {
			return lease, acquireErr
		}
		if isFirstAttempt && notify != nil {
			notify(warmUp.remaining)
		}
		err := sleepWithin(limit, addJitter(warmUpPollInterval))
		if errors.Is(err, ErrClosed) {
			return nil, wrapWithKey(key, err)
		}
		if err != nil {
			return nil, limit.addContextError(acquireErr)
		}
	}
}
