// Package memlock is an in-memory [lock.Driver] for tests of code that acquires locks.
// Lockers that share one Driver exclude each other as processes would.
//
// It is also a short example of a driver with fair order, fencing tokens and [lock.Inspector].
package memlock

import (
	"context"
	"slices"
	"sync"
	"time"

	"example.com/seckill/lock"
)

// A Driver simulates a lock server.
type Driver struct {
	mu       sync.Mutex
	queues   map[string][]*claim // by key: the holder first, then the waiters in FIFO order
	sequence int64
}

// New returns a Driver with no locks.
func New() *Driver {
	return &Driver{queues: map[string][]*claim{}}
}

// Features implements [lock.Driver].
func (*Driver) Features() lock.Features {
	return lock.Features{Fair: true, Tokens: true}
}

// Claim implements [lock.Driver].
func (d *Driver) Claim(request lock.Request) lock.Claim {
	return &claim{Request: request, driver: d}
}

// Inspect implements [lock.Inspector].
func (d *Driver) Inspect(_ context.Context, key string) (lock.Holder, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	holder := d.findHolder(key)
	if holder == nil {
		return lock.Holder{}, nil
	}
	return lock.Holder{Owner: holder.Owner, Since: holder.grantTime}, nil
}

// Revoke removes the lock on key and notifies its holder immediately. Use it to test how your code handles the loss
// of a lock.
func (d *Driver) Revoke(key string) {
	d.mu.Lock()
	holder := d.findHolder(key)
	if holder != nil {
		d.removeClaim(holder)
	}
	d.mu.Unlock()
	if holder != nil {
		holder.Lost(lock.ErrLost)
	}
}

// findHolder returns the claim that holds key, or nil. The caller holds d.mu.
func (d *Driver) findHolder(key string) *claim {
	queue := d.pruneQueue(key)
	if len(queue) == 0 || !queue[0].isGranted {
		return nil
	}
	return queue[0]
}

// pruneQueue removes the expired claims from the queue of key, and returns the queue. The caller holds d.mu.
func (d *Driver) pruneQueue(key string) []*claim {
	now := time.Now()
	isExpired := func(queued *claim) bool { return now.After(queued.expiryTime) }
	d.storeQueue(key, slices.DeleteFunc(d.queues[key], isExpired))
	return d.queues[key]
}

// removeClaim removes a claim from its queue, and wakes the first remaining claim. The caller holds d.mu.
func (d *Driver) removeClaim(removed *claim) {
	isRemoved := func(queued *claim) bool { return queued == removed }
	d.storeQueue(removed.Key, slices.DeleteFunc(d.queues[removed.Key], isRemoved))
	queue := d.pruneQueue(removed.Key)
	if len(queue) > 0 {
		queue[0].Wake()
	}
}

// storeQueue sets the queue of key, or deletes it if it is empty. The caller holds d.mu.
func (d *Driver) storeQueue(key string, queue []*claim) {
	if len(queue) == 0 {
		delete(d.queues, key)
		return
	}
	d.queues[key] = queue
}

type claim struct {
	lock.Request
	driver     *Driver
	expiryTime time.Time
	isGranted  bool
	grantTime  time.Time
}

func (c *claim) Acquire(context.Context) (lock.Attempt, error) {
	c.driver.mu.Lock()
	defer c.driver.mu.Unlock()
	queue := c.driver.pruneQueue(c.Key)
	if !slices.Contains(queue, c) && (c.Wait || len(queue) == 0) {
		queue = append(queue, c)
		c.driver.storeQueue(c.Key, queue)
	}
	c.expiryTime = time.Now().Add(c.TTL)
	c.isGranted = queue[0] == c
	if !c.isGranted {
		// Retry before this claim's queue entry expires, and as soon as the first claim has expired.
		return lock.Attempt{RetryAfter: min(c.TTL/3, time.Until(queue[0].expiryTime)+time.Millisecond)}, nil
	}
	c.grantTime = time.Now()
	c.driver.sequence++
	return lock.Attempt{Granted: true, Sequence: c.driver.sequence}, nil
}

func (c *claim) Renew(context.Context) error {
	c.driver.mu.Lock()
	defer c.driver.mu.Unlock()
	if !c.isHolder() {
		return lock.ErrLost
	}
	c.expiryTime = time.Now().Add(c.TTL)
	return nil
}

func (c *claim) Release(context.Context) error {
	c.driver.mu.Lock()
	defer c.driver.mu.Unlock()
	wasHolder := c.isHolder()
	c.driver.removeClaim(c)
	if !wasHolder {
		return lock.ErrLost
	}
	return nil
}

// isHolder reports whether c was granted and has neither expired nor been removed. The caller holds driver.mu.
func (c *claim) isHolder() bool {
	return c.isGranted && slices.Contains(c.driver.pruneQueue(c.Key), c)
}
