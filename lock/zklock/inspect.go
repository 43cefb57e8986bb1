package zklock

import (
	"context"
	"errors"
	"time"

	"github.com/go-zookeeper/zk"

	"example.com/seckill/lock"
)

// Inspect implements [lock.Inspector].
func (d *Driver) Inspect(ctx context.Context, key string) (lock.Holder, error) {
	return callWithTimeout(ctx, d.session, func(conn *zk.Conn) (lock.Holder, error) {
		for {
			holder, err := readHolder(conn, d.buildKeyPath(key))
			// ErrNoNode means that the holder's node was deleted between two reads, so the queue is read again.
			if !errors.Is(err, zk.ErrNoNode) {
				return holder, err
			}
		}
	})
}

// readHolder returns the owner of an unexpired keep marker, or else that of the first claim in the queue.
func readHolder(conn *zk.Conn, keyPath string) (lock.Holder, error) {
	if _, err := conn.Sync(keyPath); err != nil {
		return lock.Holder{}, err
	}
	queue, err := readQueue(conn, keyPath)
	if err != nil {
		return lock.Holder{}, err
	}
	for _, marker := range queue.markers {
		if time.Now().Before(marker.expiresAt) {
			owner, stat, err := conn.Get(keyPath + "/" + marker.name)
			if err != nil {
				return lock.Holder{}, err
			}
			return lock.Holder{Owner: string(owner), Since: time.UnixMilli(stat.Ctime)}, nil
		}
	}
	if len(queue.claimNodes) == 0 {
		return lock.Holder{}, nil
	}
	firstNode := queue.claimNodes[0]
	_, stat, err := conn.Get(keyPath + "/" + firstNode)
	if err != nil {
		return lock.Holder{}, err
	}
	return lock.Holder{Owner: parseOwner(firstNode), Since: time.UnixMilli(stat.Mtime)}, nil
}
