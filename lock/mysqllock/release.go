package mysqllock

import (
	"context"
	"errors"
	"time"

	"example.com/seckill/lock"
)

// Release returns a failure immediately, and retries in the background if the driver owns the pool. Otherwise a lock
// whose release failed during a failover would block the waiters on the new primary until it expires.
func (c *claim) Release(ctx context.Context) error {
	err := c.releaseRow(ctx)
	if isOutage(err) && c.ownsPool {
		go c.retryRelease()
	}
	return err
}

func isOutage(err error) bool { return err != nil && !errors.Is(err, lock.ErrLost) }

// releaseRow clears the claim's reservation and its ownership of the key's row.
func (c *claim) releaseRow(ctx context.Context) error {
	if c.mayBeNextOwner {
		if _, err := c.executeStatement(ctx, c.statements.cancelReservation, c.key, c.request.Owner); err != nil {
			return err
		}
	}
	if !c.mayHold {
		return lock.ErrLost
	}
	return checkRowChanged(c.executeBatched(ctx, c.statements.release, c.key, c.request.Owner))
}

// retryRelease repeats releaseRow with exponential backoff, until the TTL elapses or the driver is closed.
func (c *claim) retryRelease() {
	ctx, cancel := context.WithTimeout(c.backgroundCtx, c.request.TTL)
	defer cancel()
	for delay := maxPollInterval / 2; ; delay *= 2 {
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return
		}
		if err := c.releaseRow(ctx); !isOutage(err) {
			return
		}
	}
}
