package zklock

import (
	"context"
	"errors"
	"time"

	"github.com/go-zookeeper/zk"

	"example.com/seckill/lock"
)

// Release keeps retrying in the background after a transient failure, because an orphaned node would block its key
// until the session ends.
func (c *claim) Release(ctx context.Context) error {
	if !c.isReleased() {
		close(c.released)
	}
	return runWithTimeout(ctx, c.session, c.releaseNodes)
}

func (c *claim) isReleased() bool {
	select {
	case <-c.released:
		return true
	default:
		return false
	}
}

// releaseNodes deletes the claim's keep marker and its node, and schedules a retry after a transient failure.
func (c *claim) releaseNodes(conn *zk.Conn) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.session.removeHolder(c)
	if c.grantTimeTimer != nil {
		c.grantTimeTimer.Stop()
	}
	if c.markerName != "" {
		_ = conn.Delete(c.getChildPath(c.markerName), anyVersion) // a marker that is not deleted expires
		c.markerName = ""
	}
	err := c.deleteNode(conn)
	if isTransient(err) {
		time.AfterFunc(retryDelay, func() {
			// The retries end when the session is closed, which deletes the node and makes startWorker fail.
			_ = c.session.startWorker(func(conn *zk.Conn) { _ = c.releaseNodes(conn) })
		})
	}
	if err == nil && !c.wasGranted {
		return lock.ErrLost
	}
	return err
}

func isTransient(err error) bool {
	return err != nil && !errors.Is(err, lock.ErrLost) && !errors.Is(err, zk.ErrNoAuth)
}
