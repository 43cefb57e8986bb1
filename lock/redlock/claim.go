package redlock

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-redsync/redsync/v4"

	"example.com/seckill/lock"
	"example.com/seckill/lock/internal/redisnode"
)

// directGrantTimeout is how long a claim waits, after the first direct grant, for the direct grants of a majority.
const directGrantTimeout = 2 * time.Millisecond

type claim struct {
	driver     *Driver
	request    lock.Request
	nodeClaims []nodeClaim

	attemptNumber int
	attemptTime   time.Time // strictly increases with each attempt
	// value differs for each attempt, so that the delayed rollback of one attempt cannot release the next.
	value string

	directGrantCount atomic.Int64
}

// Claim implements [lock.Driver].
func (d *Driver) Claim(request lock.Request) lock.Claim {
	created := &claim{driver: d, request: request, nodeClaims: make([]nodeClaim, len(d.nodes))}
	keys := d.settings.BuildKeys(request.Key, request.Others)
	arrivalTime := time.Now()
	onDirectGrant := created.countDirectGrant // one method value for all nodes
	for i, node := range d.nodes {
		created.nodeClaims[i].node = node
		created.nodeClaims[i].NodeClaim = node.NewOrderedClaim(request, keys, arrivalTime, onDirectGrant)
	}
	return created
}

// countDirectGrant wakes the claim once a majority has granted it the lock directly, so that its next attempt needs
// no round trip, or after directGrantTimeout.
func (c *claim) countDirectGrant() {
	grantCount := int(c.directGrantCount.Add(1))
	switch grantCount {
	case 1:
		time.AfterFunc(directGrantTimeout, c.request.Wake)
	case c.driver.quorum():
		c.request.Wake()
	}
}

func (c *claim) startAttempt() {
	c.attemptNumber++
	c.attemptTime = time.UnixMicro(max(time.Now().UnixMicro(), c.attemptTime.UnixMicro()+1))
	c.value = redisnode.FormatValue(c.request.Owner, c.attemptTime)
}

func (c *claim) Acquire(ctx context.Context) (lock.Attempt, error) {
	c.startAttempt()
	// The operations use copies, because on a slow node they can still be running during the next attempt.
	attemptNumber := c.attemptNumber
	value := c.value
	var voteCount atomic.Int64
	var grantedSince earliestTime
	round := c.newRound(value, nodeOperations{
		setNX: func(nodeClaim *nodeClaim) (bool, error) {
			nodeAttempt, err := nodeClaim.acquire(c.driver, attemptNumber, value)
			if nodeAttempt.Granted {
				voteCount.Add(1)
				grantedSince.add(nodeAttempt.Since)
			}
			return nodeAttempt.Granted, err
		},
		// redsync releases on all nodes after a failed attempt. The claim stays in their wait queues.
		eval: func(nodeClaim *nodeClaim) (bool, error) { return true, nodeClaim.rollBack(c.driver, attemptNumber) },
	})

	startTime := time.Now()
	isGranted, err := round.tryLock(ctx)
	attempt := lock.Attempt{
		Granted:    isGranted,
		Since:      grantedSince.get(),
		RetryAfter: redisnode.GetPollInterval(c.request),
		RenewEvery: c.driver.getMaxRenewalInterval(),
	}
	if isGranted || err != nil {
		return attempt, err
	}
	if int(voteCount.Load()) >= c.driver.quorum() && time.Since(startTime) > c.request.TTL/2 {
		return attempt, fmt.Errorf("the nodes took longer than the TTL of %v to grant the lock", c.request.TTL)
	}
	attempt.WarmUp, err = c.driver.classifyRefusal(round.copyNodeErrors(), int(voteCount.Load()))
	return attempt, err
}

func (c *claim) Renew(context.Context) error {
	attemptNumber := c.attemptNumber
	renewOnNode := func(nodeClaim *nodeClaim) (bool, error) { return nodeClaim.renew(c.driver, attemptNumber) }
	return c.newRound(c.value, nodeOperations{eval: renewOnNode}).runAsHolder((*redsync.Mutex).Extend)
}

func (c *claim) Release(context.Context) error {
	isTracked := c.driver.trackBackgroundCalls(len(c.nodeClaims))
	releaseOnNode := func(nodeClaim *nodeClaim) (bool, error) {
		if isTracked {
			defer c.driver.backgroundCalls.Done()
		}
		return nodeClaim.release(c.driver)
	}
	return c.newRound(c.value, nodeOperations{eval: releaseOnNode}).runAsHolder((*redsync.Mutex).Unlock)
}

// An earliestTime keeps the minimum of the non-zero times added to it. It is safe for concurrent use.
type earliestTime struct {
	mu       sync.Mutex
	earliest time.Time
}

func (e *earliestTime) add(candidate time.Time) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.earliest.IsZero() || (!candidate.IsZero() && candidate.Before(e.earliest)) {
		e.earliest = candidate
	}
}

func (e *earliestTime) get() time.Time {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.earliest
}
