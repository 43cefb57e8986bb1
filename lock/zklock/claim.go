package zklock

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/go-zookeeper/zk"

	"example.com/seckill/lock"
)

const (
	// pollInterval is how often a waiter polls in order to detect an outage. Normally a watch wakes it.
	pollInterval = 2 * time.Second
	retryDelay   = 50 * time.Millisecond
	// grantTimeDelay is how long a claim that had to wait must hold the lock before it records its grant time.
	grantTimeDelay = 100 * time.Millisecond
)

// errStaleAttempt means that the queue or the connection changed during an attempt, which must be repeated at once.
var errStaleAttempt = errors.New("the queue or the connection changed during the attempt")

type claim struct {
	*Driver
	request  lock.Request
	keyPath  string        // the path of the key's node, which is the parent of the claim's node
	released chan struct{} // closed by Release

	// mu is needed because a call can still be running after its caller has timed out.
	mu       sync.Mutex
	nodeName string   // the name of the claim's node, or "" if it has none or the name is unknown
	nodeConn *zk.Conn // the client whose session owns that node
	// isCreateOutcomeUnknown is set if a create request may have succeeded although no reply arrived.
	isCreateOutcomeUnknown bool

	watchedNode    string // the name of the predecessor that has an active watch, or ""
	hasWaited      bool
	wasGranted     bool
	grantTimeTimer *time.Timer // runs recordGrantTime
	markerName     string      // the name of the claim's keep marker, or ""
}

func (c *claim) Acquire(ctx context.Context) (lock.Attempt, error) {
	return callWithTimeout(ctx, c.session, func(conn *zk.Conn) (lock.Attempt, error) {
		c.mu.Lock()
		defer c.mu.Unlock()
		for !c.isReleased() {
			attempt, err := c.tryAcquire(conn)
			if !errors.Is(err, errStaleAttempt) {
				return attempt, err
			}
		}
		return lock.Attempt{}, context.Canceled
	})
}

// tryAcquire queues the claim and checks whether it is first. It returns errStaleAttempt if it must be repeated.
func (c *claim) tryAcquire(conn *zk.Conn) (lock.Attempt, error) {
	disconnectCount := c.session.getDisconnectCount()
	keyStat, err := c.ensureQueued(conn)
	if err != nil {
		return lock.Attempt{}, err
	}
	if sessionTimeout := c.session.getTimeout(); sessionTimeout > c.request.TTL {
		return lock.Attempt{}, fmt.Errorf("a TTL of %v, below the ZooKeeper session timeout of %v, is %w",
			c.request.TTL, sessionTimeout, lock.ErrUnsupported)
	}
	if parseSequence(c.nodeName) >= c.sequenceLimit {
		return c.drainQueue(conn)
	}
	if keyStat != nil && keyStat.NumChildren == 1 {
		return c.grantLock(keyStat, disconnectCount)
	}

	queue, err := readQueue(conn, c.keyPath)
	if err != nil {
		return lock.Attempt{}, err
	}
	position := slices.Index(queue.claimNodes, c.nodeName)
	switch {
	case position < 0: // the session expired
		c.nodeName = ""
		return lock.Attempt{}, errStaleAttempt
	case position == 0:
		remainingKeepTime, err := c.checkMarkers(conn, queue.markers)
		if err != nil || remainingKeepTime > 0 {
			return lock.Attempt{RetryAfter: min(remainingKeepTime, pollInterval)}, err
		}
		return c.grantLock(queue.keyStat, disconnectCount)
	case c.request.Wait:
		c.hasWaited = true
		err = c.watchPredecessor(conn, queue.claimNodes[position-1])
		if errors.Is(err, zk.ErrNoNode) {
			return lock.Attempt{}, errStaleAttempt
		}
	}
	return lock.Attempt{RetryAfter: pollInterval}, err
}

// grantLock completes the attempt of a claim that is first in the queue. disconnectCount is the session's count
// from the start of the attempt.
func (c *claim) grantLock(keyStat *zk.Stat, disconnectCount int) (lock.Attempt, error) {
	c.wasGranted = true
	if c.hasWaited {
		c.grantTimeTimer = time.AfterFunc(grantTimeDelay, func() { _ = c.session.startWorker(c.recordGrantTime) })
	}
	// Pzxid is the ID of the last transaction that changed the queue. Unlike a node's sequence number, it keeps
	// growing when the key's node is recreated.
	attempt := lock.Attempt{Granted: true, Sequence: keyStat.Pzxid, TTL: c.session.getTimeout()}
	isRegistered := c.session.addHolder(c, disconnectCount)
	if !isRegistered {
		return lock.Attempt{}, errStaleAttempt
	}
	return attempt, nil
}

// recordGrantTime updates the modification time of the claim's node, so that Inspect does not report the start of the
// wait as the time of the grant.
func (c *claim) recordGrantTime(conn *zk.Conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, _ = c.touchNode(conn) // a failure affects only Inspect
}

// drainQueue removes the claim from a queue that has reached sequenceLimit. The last claim to leave deletes the key's
// node, and the next attempt recreates it.
func (c *claim) drainQueue(conn *zk.Conn) (lock.Attempt, error) {
	if err := c.deleteNode(conn); err != nil && !errors.Is(err, lock.ErrLost) {
		return lock.Attempt{}, err
	}
	err := conn.Delete(c.keyPath, anyVersion)
	switch {
	case errors.Is(err, zk.ErrNotEmpty):
		return lock.Attempt{RetryAfter: retryDelay}, nil
	case err == nil || errors.Is(err, zk.ErrNoNode):
		return lock.Attempt{}, errStaleAttempt
	default:
		return lock.Attempt{}, err
	}
}

// watchPredecessor wakes the claim when the node named predecessor changes or is deleted.
func (c *claim) watchPredecessor(conn *zk.Conn, predecessor string) error {
	if c.watchedNode == predecessor {
		return nil
	}
	// ExistsW would leak a watch if the node has already been deleted.
	_, _, changed, err := conn.GetW(c.getChildPath(predecessor))
	if err != nil {
		return err
	}
	c.watchedNode = predecessor
	return c.session.startWorker(func(*zk.Conn) {
		select {
		case <-changed:
			c.mu.Lock()
			c.watchedNode = ""
			c.mu.Unlock()
			c.request.Wake()
		case <-c.released:
		case <-c.session.closed:
		}
	})
}

// Renew only checks that the claim's node exists, since the node lives as long as the session.
func (c *claim) Renew(ctx context.Context) error {
	isHeld, err := callWithTimeout(ctx, c.session, func(conn *zk.Conn) (bool, error) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.nodeName == "" || conn != c.nodeConn {
			return false, nil
		}
		// Sync needs the leader. A server that is partitioned from its leader keeps serving stale reads for a while.
		if _, err := conn.Sync(c.keyPath); err != nil {
			return false, err
		}
		exists, _, err := conn.Exists(c.getChildPath(c.nodeName))
		return exists, err
	})
	if err == nil && !isHeld {
		return lock.ErrLost
	}
	return err
}
