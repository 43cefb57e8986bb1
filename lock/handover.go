package lock

import "time"

// A hand-over passes a grant to the next waiting goroutine of the same Locker, which saves the two round trips of a
// release and an acquisition. These limits on one grant prevent the starvation of other processes.
const (
	maxOwnersPerGrant = 64
	handOverWindow    = 10 * time.Millisecond
)

// A handOverCounter counts the hand-overs of one grant, and derives each owner's fencing token from the count.
type handOverCounter struct {
	grantTime time.Time
	sequence  int64 // Attempt.Sequence, which is 0 if the back end has no tokens
	count     int64
}

// currentToken returns the current owner's fencing token, or 0 if the back end has no tokens.
// Each grant has a range of maxOwnersPerGrant tokens.
func (c *handOverCounter) currentToken() int64 {
	if c.sequence == 0 {
		return 0
	}
	return c.sequence*maxOwnersPerGrant + c.count
}

func (c *handOverCounter) isWithinLimits() bool {
	return c.count < maxOwnersPerGrant && time.Since(c.grantTime) < handOverWindow
}

// handOverOrRelease passes a grant that has no lease to the next local waiter, or else releases it at the server.
func (g *grant) handOverOrRelease() error {
	isHandedOver := g.tryHandOver()
	if isHandedOver {
		return nil
	}
	defer g.leaveLocalQueue()
	return g.releaseClaim()
}

func (g *grant) tryHandOver() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.lossErr != nil || !g.options.allowsHandOver() {
		return false
	}
	g.handOvers.count++
	if !g.handOvers.isWithinLimits() {
		return false
	}
	return g.locker.localQueues.handOverGrant(g)
}
