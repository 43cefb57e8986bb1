package zklock

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/go-zookeeper/zk"

	"example.com/seckill/lock"
)

const (
	markerPrefix = "kept."
	// markerFormat takes the expiry time in Unix milliseconds. Its suffix is greater than any sequence number, so a
	// client version without marker support sorts a marker last in the queue, and is not blocked by it forever.
	markerFormat = markerPrefix + "%d.9999999999"
	// keysPerSweep is the number of keys whose expired markers each Keep call deletes.
	keysPerSweep = 4
)

// A keepMarker is a persistent child of a key's node. The key is not granted before expiresAt, by the server's clock.
// Markers are used because ZooKeeper's own TTL nodes are disabled by default.
type keepMarker struct {
	name      string
	expiresAt time.Time
}

func parseMarker(nodeName string) (marker keepMarker, isMarker bool) {
	if !strings.HasPrefix(nodeName, markerPrefix) { // avoids the cost of Sscanf for each claim of a long queue
		return keepMarker{}, false
	}
	var expiryMilliseconds int64
	_, err := fmt.Sscanf(nodeName, markerFormat, &expiryMilliseconds)
	return keepMarker{name: nodeName, expiresAt: time.UnixMilli(expiryMilliseconds)}, err == nil
}

// Keep implements [lock.Keeper].
func (c *claim) Keep(ctx context.Context, duration time.Duration) error {
	serverTime, err := callWithTimeout(ctx, c.session, func(conn *zk.Conn) (time.Time, error) {
		return c.createMarker(conn, duration)
	})
	if errors.Is(err, zk.ErrNoNode) {
		return lock.ErrLost
	}
	if err != nil {
		return err
	}
	// The error is ignored, because a later sweep deletes the same markers.
	_ = runWithTimeout(ctx, c.session, func(conn *zk.Conn) error { return c.sweeper.sweep(conn, c.root, serverTime) })
	return nil
}

// createMarker creates a marker that expires after duration, if the claim's node still exists.
// It returns the server's time.
func (c *claim) createMarker(conn *zk.Conn, duration time.Duration) (time.Time, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	serverTime, err := c.touchNode(conn)
	if err != nil {
		return time.Time{}, err
	}
	if c.markerName == "" {
		c.markerName = fmt.Sprintf(markerFormat, serverTime.Add(duration).UnixMilli()+1)
	}
	_, err = conn.Multi(
		&zk.CheckVersionRequest{Path: c.getChildPath(c.nodeName), Version: anyVersion},
		&zk.CreateRequest{
			Path: c.getChildPath(c.markerName),
			Data: []byte(c.request.Owner),
			Acl:  zk.WorldACL(zk.PermAll),
		},
	)
	if errors.Is(err, zk.ErrNodeExists) {
		return serverTime, nil
	}
	return serverTime, err
}

// checkMarkers deletes the expired markers, and returns how much longer the others block the key.
func (c *claim) checkMarkers(conn *zk.Conn, markers []keepMarker) (time.Duration, error) {
	if len(markers) == 0 {
		return 0, nil
	}
	serverTime, err := c.touchNode(conn)
	if err != nil {
		return 0, err
	}
	return deleteExpiredMarkers(conn, c.keyPath, markers, serverTime)
}

// deleteExpiredMarkers deletes the markers that have expired at now, and returns the time until the last one expires.
func deleteExpiredMarkers(conn *zk.Conn, keyPath string, markers []keepMarker, now time.Time) (time.Duration, error) {
	var remaining time.Duration
	for _, marker := range markers {
		if marker.expiresAt.After(now) {
			remaining = max(remaining, marker.expiresAt.Sub(now))
			continue
		}
		if err := conn.Delete(keyPath+"/"+marker.name, anyVersion); err != nil && !errors.Is(err, zk.ErrNoNode) {
			return 0, err
		}
	}
	return remaining, nil
}

// A markerSweeper deletes the expired markers of all keys, keysPerSweep keys at a time. The key of a past tick is
// never requested again, so nothing else would delete its marker after its process has exited.
type markerSweeper struct {
	mu          sync.Mutex
	pendingKeys []string // node names under the root that the current pass has not visited
}

func (s *markerSweeper) sweep(conn *zk.Conn, root string, now time.Time) error {
	keys, err := s.takeNextKeys(conn, root)
	for _, key := range keys {
		keyPath := root + "/" + key
		queue, readErr := readQueue(conn, keyPath)
		_, deleteErr := deleteExpiredMarkers(conn, keyPath, queue.markers, now)
		err = errors.Join(err, readErr, deleteErr)
	}
	return err
}

func (s *markerSweeper) takeNextKeys(conn *zk.Conn, root string) ([]string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.pendingKeys) == 0 {
		allKeys, _, err := conn.Children(root)
		if err != nil {
			return nil, err
		}
		// Shuffle, so that short-lived processes do not all sweep the same keys.
		rand.Shuffle(len(allKeys), func(i, j int) { allKeys[i], allKeys[j] = allKeys[j], allKeys[i] })
		s.pendingKeys = allKeys
	}
	keyCount := min(keysPerSweep, len(s.pendingKeys))
	keys := s.pendingKeys[:keyCount]
	s.pendingKeys = s.pendingKeys[keyCount:]
	return keys, nil
}
