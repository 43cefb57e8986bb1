package redlock

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"example.com/seckill/lock"
	"example.com/seckill/lock/internal/redisnode"
)

const (
	// nodeTimeout limits how long an unresponsive minority can delay a round.
	nodeTimeout = 500 * time.Millisecond
	// coldStartTimeout is long enough to connect, authenticate and send a script's source.
	coldStartTimeout = 3 * time.Second
	probeInterval    = 100 * time.Millisecond
)

var errNodeSkipped = errors.New("node skipped: it has not responded since its last failure")

// A node is one Redis server and its health.
type node struct {
	*redisnode.Node
	// isUp and isDown record the result of the last call. Both are false before the first call.
	isUp, isDown  atomic.Bool
	nextProbeTime atomic.Int64 // Unix nanoseconds
}

// callNode runs operation on target. The operation has its own timeout instead of the caller's context, because it
// must still reach a slow node after the other nodes have formed a majority.
//
// A node that has failed is skipped until a probe succeeds. Otherwise every split vote among the other nodes would
// wait for its timeout. Skipping requires a majority that is known to be up. Without one, as at startup, the client
// machine itself may be slow, so every node is called, with coldStartTimeout.
func (d *Driver) callNode(target *node, operation func(context.Context) error) error {
	switch {
	case !d.isMajorityUp():
		return target.runWithTimeout(operation, coldStartTimeout)
	case target.isDown.Load():
		d.startProbeIfDue(target)
		return errNodeSkipped
	}
	return target.runWithTimeout(operation, nodeTimeout)
}

// callAllNodes runs operation on all nodes concurrently, and returns the error of each node.
func (d *Driver) callAllNodes(operation func(nodeIndex int, target *node) error) []error {
	nodeErrors := make([]error, len(d.nodes))
	var calls sync.WaitGroup
	for i, target := range d.nodes {
		calls.Go(func() { nodeErrors[i] = operation(i, target) })
	}
	calls.Wait()
	return nodeErrors
}

// runWithTimeout runs operation, and records whether the node responded.
func (n *node) runWithTimeout(operation func(context.Context) error, timeout time.Duration) error {
	err := operation(socketDeadlineContext{Context: context.Background(), deadline: time.Now().Add(timeout)})
	hasResponded := err == nil || errors.Is(err, lock.ErrUnsupported)
	n.isUp.Store(hasResponded)
	n.isDown.Store(!hasResponded)
	return err
}

// A socketDeadlineContext reports a deadline, which go-redis sets on its socket, but has no timer and is never
// cancelled. The client's other blocking steps have their own timeouts.
type socketDeadlineContext struct {
	context.Context
	deadline time.Time
}

func (c socketDeadlineContext) Deadline() (time.Time, bool) { return c.deadline, true }

func (d *Driver) isMajorityUp() bool {
	upCount := 0
	for _, node := range d.nodes {
		if node.isUp.Load() {
			upCount++
		}
	}
	return upCount >= d.quorum()
}

func (d *Driver) getMaxRenewalInterval() time.Duration {
	var interval time.Duration
	for _, node := range d.nodes {
		interval = max(interval, node.MaxRenewalInterval())
	}
	return interval
}

// startProbeIfDue pings target in the background, at most once per probeInterval.
func (d *Driver) startProbeIfDue(target *node) {
	now := time.Now()
	dueTime := target.nextProbeTime.Load()
	if now.UnixNano() < dueTime {
		return
	}
	isScheduled := target.nextProbeTime.CompareAndSwap(dueTime, now.Add(probeInterval).UnixNano())
	if !isScheduled {
		return // another goroutine starts this probe
	}
	isTracked := d.trackBackgroundCalls(1)
	if !isTracked {
		return
	}
	go func() {
		defer d.backgroundCalls.Done()
		_ = target.runWithTimeout(target.Ping, coldStartTimeout)
	}()
}
