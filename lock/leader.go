package lock

import (
	"context"
	"errors"
	"time"
)

// electionRetryDelay is the mean delay after a leadership ends or an attempt fails. It lets another process become
// the leader, and prevents a busy loop if the leader's function returns immediately.
const electionRetryDelay = 500 * time.Millisecond

// Lead runs fn whenever this process is the leader, which is the holder of the lock on key.
//
// fn receives the lease's context, and must return when that ends, because the lock is or may be lost. Whenever fn
// returns, Lead releases the lock and contends again about half a second later. It retries through any outage, and
// reports each refusal and loss only to the observer ([WithObserver]). [WithWait] has no effect.
//
// Lead returns only when ctx has ended, the Locker is closed, or the key or the options are invalid or unsupported.
// By then fn has returned and the lock has been released. The error gives the reason, and is never nil.
func (l *Locker) Lead(ctx context.Context, key string, fn func(context.Context), options ...Option) error {
	resolved := l.defaults.withOverrides(options)
	resolved.waitTimeout = noTimeout
	runAsLeader := func(leaseCtx context.Context) error {
		fn(leaseCtx)
		return nil
	}
	for {
		lease, err := l.acquireAndReport(ctx, key, resolved)
		isTransient := errors.Is(err, ErrUnavailable) || errors.Is(err, ErrBusy)
		switch {
		case err == nil:
			_ = lease.runAndEnd(runAsLeader, releaseLock) // fn learns of a loss from its context
		case !isTransient && ctx.Err() == nil:
			return err
		}
		select {
		case <-time.After(addJitter(electionRetryDelay)):
		case <-ctx.Done():
			return wrapWithKey(key, getContextError(ctx))
		case <-l.lifecycle.closed:
			return wrapWithKey(key, ErrClosed)
		}
	}
}
