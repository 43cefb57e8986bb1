package lock

import (
	"context"
	"sync"
	"time"

	"example.com/seckill/lock/internal/batch"
)

// driverCallTimeout bounds the driver calls that do not run under a caller's context.
const driverCallTimeout = 5 * time.Second

// A serialClaim serializes the calls on a granted Claim, and skips all calls after the release. So a renewal can
// neither overlap nor follow the release.
type serialClaim struct {
	driverClaim Claim

	mu         sync.Mutex
	isReleased bool
}

func (c *serialClaim) renew(timeout time.Duration) error {
	return c.callUnlessReleased(timeout, c.driverClaim.Renew)
}

func (c *serialClaim) release() error {
	return c.callUnlessReleased(driverCallTimeout, func(ctx context.Context) error {
		c.isReleased = true
		return c.driverClaim.Release(batch.MarkShareable(ctx))
	})
}

// callUnlessReleased runs call under c.mu. The timeout includes the wait for c.mu.
func (c *serialClaim) callUnlessReleased(timeout time.Duration, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.isReleased {
		return nil
	}
	return call(ctx)
}
