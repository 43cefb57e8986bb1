package redlock

import (
	"context"
	"math"
	"sync"

	"example.com/seckill/lock"
	"example.com/seckill/lock/internal/redisnode"
)

// A nodeClaim serializes the operations of one claim on one node. A round returns as soon as it has a majority, so on
// a slow node the operations of several rounds can be pending, and they can start in any order.
type nodeClaim struct {
	redisnode.NodeClaim
	node *node

	mu sync.Mutex
	// lastAbortedAttempt is the highest attempt number that must no longer acquire the lock.
	lastAbortedAttempt int
	value              string // the value that the node may have stored, or "" if there is none
	valueAttempt       int    // the number of the attempt that sent value
	isHeld             bool   // the node has granted the lock to value, and has not reported it lost since
}

func (c *nodeClaim) acquire(driver *Driver, attemptNumber int, value string) (lock.Attempt, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if attemptNumber <= c.lastAbortedAttempt {
		return lock.Attempt{}, nil
	}
	if err := c.rollBackLocked(driver, attemptNumber-1); err != nil {
		return lock.Attempt{}, err
	}
	value = c.ResolveValue(value)
	var attempt lock.Attempt
	err := driver.callNode(c.node, func(ctx context.Context) (err error) {
		attempt, err = c.Acquire(ctx, value)
		if attempt.Granted || err != nil {
			c.value = value
			c.valueAttempt = attemptNumber
			c.isHeld = attempt.Granted
		}
		return err
	})
	if attempt.WarmUp > 0 {
		return attempt, warmUpError{remaining: attempt.WarmUp}
	}
	return attempt, err
}

// rollBack aborts all attempts up to attemptNumber, and frees the lock if one of them acquired it on the node.
func (c *nodeClaim) rollBack(driver *Driver, attemptNumber int) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.rollBackLocked(driver, attemptNumber)
}

// rollBackLocked is rollBack for a caller that holds c.mu.
func (c *nodeClaim) rollBackLocked(driver *Driver, attemptNumber int) error {
	c.lastAbortedAttempt = max(c.lastAbortedAttempt, attemptNumber)
	if c.value == "" || c.valueAttempt > attemptNumber {
		return nil
	}
	err := driver.callNode(c.node, func(ctx context.Context) error { return c.ReleaseAndStayQueued(ctx, c.value) })
	if err == nil {
		c.value = ""
	}
	return err
}

func (c *nodeClaim) renew(driver *Driver, attemptNumber int) (isRenewed bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// A node that did not grant the lock votes against the renewal, even if it is unreachable now.
	if !c.isHeld || c.value == "" || c.valueAttempt != attemptNumber {
		return false, nil
	}
	err = driver.callNode(c.node, func(ctx context.Context) (err error) {
		isRenewed, err = c.Renew(ctx, c.value)
		return err
	})
	c.isHeld = isRenewed || err != nil
	return isRenewed, err
}

func (c *nodeClaim) release(driver *Driver) (wasHeld bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastAbortedAttempt = math.MaxInt
	c.StopListening()
	if !c.MayHaveServerState() {
		return false, nil // callNode would mark the node as up without having contacted it
	}
	err = driver.callNode(c.node, func(ctx context.Context) (err error) {
		wasHeld, err = c.Release(ctx, c.value)
		return err
	})
	return wasHeld, err
}
