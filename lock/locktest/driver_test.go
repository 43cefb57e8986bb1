package locktest_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"example.com/seckill/lock"
	"example.com/seckill/lock/locktest"
)

// A minimalDriver has only what a driver needs to pass the suite. Its mutex simulates the atomicity of a real server.
type minimalDriver struct {
	mu      sync.Mutex
	holders leaseTable
	// successors reserves each key for one waiter, so that a busy process cannot starve the others.
	successors leaseTable
}

func (*minimalDriver) Features() lock.Features { return lock.Features{} }

func (d *minimalDriver) Claim(request lock.Request) lock.Claim {
	return claim{minimalDriver: d, Request: request}
}

// A leaseTable maps each key to an owner and an expiry time.
type leaseTable map[string]leaseRow

type leaseRow struct {
	owner      string
	expiryTime time.Time
}

func (t leaseTable) isFree(key string) bool { return !time.Now().Before(t[key].expiryTime) }

func (t leaseTable) isOwner(key, owner string) bool { return !t.isFree(key) && t[key].owner == owner }

func (t leaseTable) setOwner(key, owner string, ttl time.Duration) {
	t[key] = leaseRow{owner: owner, expiryTime: time.Now().Add(ttl)}
}

type claim struct {
	*minimalDriver
	lock.Request
}

func (c claim) Acquire(context.Context) (lock.Attempt, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	isNext := c.successors.isFree(c.Key) || c.successors.isOwner(c.Key, c.Owner)
	switch {
	case c.holders.isOwner(c.Key, c.Owner), isNext && c.holders.isFree(c.Key):
		c.holders.setOwner(c.Key, c.Owner, c.TTL)
		c.cancelReservation()
	case isNext && c.Wait:
		c.successors.setOwner(c.Key, c.Owner, min(c.TTL, 3*time.Second))
	}
	return lock.Attempt{Granted: c.holders.isOwner(c.Key, c.Owner), RetryAfter: 5 * time.Millisecond}, nil
}

func (c claim) Renew(context.Context) error { return c.setTTL(c.TTL) }

func (c claim) Release(context.Context) error { return c.setTTL(0) }

func (c claim) setTTL(ttl time.Duration) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cancelReservation()
	if !c.holders.isOwner(c.Key, c.Owner) {
		return lock.ErrLost
	}
	c.holders.setOwner(c.Key, c.Owner, ttl)
	return nil
}

func (c claim) cancelReservation() {
	if c.successors.isOwner(c.Key, c.Owner) {
		delete(c.successors, c.Key)
	}
}

func TestMinimalDriver(t *testing.T) {
	driver := &minimalDriver{holders: leaseTable{}, successors: leaseTable{}}
	locktest.Run(t, locktest.Backend{
		Polls:   true,
		Connect: func(*testing.T) locktest.Client { return locktest.Client{Driver: driver} },
	})
}
