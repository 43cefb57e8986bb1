package locktest

import (
	"sync"
	"sync/atomic"

	"example.com/seckill/lock"
)

// A claimTracker records the claims of all processes of one test.
type claimTracker struct {
	mu         sync.Mutex
	openCounts map[string]int // by key, the number of claims that have not been released
	// stallErr is set once a waiter has been idle for so long that it may have lost its queue position.
	stallErr atomic.Pointer[error]
}

// adjustOpenCounts adds delta to the count of each key of request.
func (c *claimTracker) adjustOpenCounts(request lock.Request, delta int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.openCounts == nil {
		c.openCounts = map[string]int{}
	}
	for _, key := range append([]string{request.Key}, request.Others...) {
		c.openCounts[key] += delta
	}
}

func (c *claimTracker) countOpenClaims(key string) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.openCounts[key]
}

func (c *claimTracker) countAllOpenClaims() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	total := 0
	for _, count := range c.openCounts {
		total += count
	}
	return total
}
