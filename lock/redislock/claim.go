package redislock

import (
	"context"
	"time"

	"example.com/seckill/lock"
	"example.com/seckill/lock/internal/redisnode"
)

// Claim implements [lock.Driver].
func (d *Driver) Claim(request lock.Request) lock.Claim {
	keys := d.settings.BuildKeys(request.Key, request.Others)
	return &claim{nodeClaim: d.node.NewClaim(request, keys), owner: request.Owner}
}

type claim struct {
	nodeClaim redisnode.NodeClaim
	owner     string
	value     string // the value that the claim stores in the lock
	// mayHold is set once the server may have stored value. From then on value must not change.
	mayHold bool
}

func (c *claim) Acquire(ctx context.Context) (lock.Attempt, error) {
	if !c.mayHold {
		c.value = c.nodeClaim.ResolveValue(redisnode.FormatValue(c.owner, time.Now()))
	}
	attempt, err := c.nodeClaim.Acquire(ctx, c.value)
	if attempt.Granted || err != nil {
		c.mayHold = true
	}
	return attempt, err
}

func (c *claim) Renew(ctx context.Context) error {
	return checkHeld(c.nodeClaim.Renew(ctx, c.value))
}

func (c *claim) Release(ctx context.Context) error {
	return checkHeld(c.nodeClaim.Release(ctx, c.value))
}

// checkHeld returns err, or [lock.ErrLost] if the call succeeded and the claim did not hold the lock.
func checkHeld(isHeld bool, err error) error {
	if err == nil && !isHeld {
		return lock.ErrLost
	}
	return err
}
