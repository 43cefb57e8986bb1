package zklock

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"

	"example.com/seckill/lock"
)

const (
	// sequenceDigits is the length of the number that ZooKeeper appends to the name of a sequential node.
	sequenceDigits = 10
	// ownerSeparator is between the owner and the sequence number in the name of a claim's node.
	ownerSeparator = "-"
	// anyVersion disables the version check of a write.
	anyVersion = -1
)

// A lockQueue is a snapshot of the children of a key's node.
type lockQueue struct {
	claimNodes []string // node names in sequence order
	markers    []keepMarker
	keyStat    *zk.Stat // of the key's node
}

// readQueue returns an empty queue if the node at keyPath does not exist.
func readQueue(conn *zk.Conn, keyPath string) (lockQueue, error) {
	children, keyStat, err := conn.Children(keyPath)
	if err != nil && !errors.Is(err, zk.ErrNoNode) {
		return lockQueue{}, err
	}
	queue := lockQueue{keyStat: keyStat}
	for _, child := range children {
		if marker, isMarker := parseMarker(child); isMarker {
			queue.markers = append(queue.markers, marker)
		} else {
			queue.claimNodes = append(queue.claimNodes, child)
		}
	}
	slices.SortFunc(queue.claimNodes, func(left, right string) int {
		return cmp.Compare(parseSequence(left), parseSequence(right))
	})
	return queue, nil
}

func parseSequence(nodeName string) int {
	sequence, _ := strconv.Atoi(nodeName[max(0, len(nodeName)-sequenceDigits):])
	return sequence
}

func parseOwner(nodeName string) string {
	return nodeName[:max(0, len(nodeName)-sequenceDigits-len(ownerSeparator))]
}

func (c *claim) getNodePrefix() string { return c.request.Owner + ownerSeparator }

func (c *claim) getChildPath(name string) string { return c.keyPath + "/" + name }

// ensureQueued makes sure that the claim has exactly one node in the queue. If it creates that node, it returns the
// stat of the key's node immediately afterwards, and otherwise nil.
func (c *claim) ensureQueued(conn *zk.Conn) (*zk.Stat, error) {
	if conn != c.nodeConn {
		// A node of an abandoned session can expire at any time.
		if err := c.deleteNode(conn); err != nil && !errors.Is(err, lock.ErrLost) {
			return nil, err
		}
		c.nodeConn = conn
	}
	if err := c.recoverNodeName(conn); err != nil {
		return nil, err
	}
	if c.nodeName != "" {
		return nil, nil
	}
	create := &zk.CreateRequest{
		Path:  c.getChildPath(c.getNodePrefix()),
		Acl:   zk.WorldACL(zk.PermAll),
		Flags: zk.FlagEphemeral | zk.FlagSequence,
	}
	// This write changes no data. Its reply contains the length of the queue, which saves a round trip.
	statKey := &zk.SetDataRequest{Path: c.keyPath, Version: anyVersion}
	for {
		replies, err := conn.Multi(create, statKey)
		if err == nil {
			c.nodeName = path.Base(replies[0].String)
			return replies[1].Stat, nil
		}
		if !errors.Is(err, zk.ErrNoNode) {
			c.isCreateOutcomeUnknown = !errors.Is(err, zk.ErrNoServer)
			return nil, err
		}
		if err := c.createAncestor(conn, c.keyPath); err != nil {
			return nil, err
		}
	}
}

// recoverNodeName sets nodeName if a create request succeeded and its reply was lost.
func (c *claim) recoverNodeName(conn *zk.Conn) error {
	if !c.isCreateOutcomeUnknown {
		return nil
	}
	// After a reconnection, this server may lag behind the server that handled the create request.
	if _, err := conn.Sync(c.keyPath); err != nil {
		return err
	}
	children, _, err := conn.Children(c.keyPath)
	if err != nil && !errors.Is(err, zk.ErrNoNode) {
		return err
	}
	for _, child := range children {
		if strings.HasPrefix(child, c.getNodePrefix()) {
			c.nodeName = child
		}
	}
	c.isCreateOutcomeUnknown = false
	return nil
}

// createAncestor creates the topmost missing node on nodePath. The key's node is a container, which the server deletes
// some time after its last child. The root and its ancestors are persistent.
func (c *claim) createAncestor(conn *zk.Conn, nodePath string) error {
	var err error
	if nodePath == c.keyPath {
		_, err = conn.CreateContainer(nodePath, nil, zk.FlagContainer, zk.WorldACL(zk.PermAll))
	} else {
		_, err = conn.Create(nodePath, nil, zk.FlagPersistent, zk.WorldACL(zk.PermAll))
	}
	switch {
	case errors.Is(err, zk.ErrNoNode):
		return c.createAncestor(conn, path.Dir(nodePath))
	case errors.Is(err, zk.ErrNodeExists):
		return nil
	}
	return err
}

// deleteNode removes the claim from the queue. It returns [lock.ErrLost] if the claim has no node.
func (c *claim) deleteNode(conn *zk.Conn) error {
	if err := c.recoverNodeName(conn); err != nil {
		return err
	}
	if c.nodeName == "" {
		return lock.ErrLost
	}
	err := conn.Delete(c.getChildPath(c.nodeName), anyVersion)
	if errors.Is(err, zk.ErrNoNode) {
		err = lock.ErrLost
	}
	if !isTransient(err) {
		c.nodeName = ""
	}
	return err
}

// touchNode updates the modification time of the claim's node, and returns that time, which is the server's.
func (c *claim) touchNode(conn *zk.Conn) (time.Time, error) {
	if c.nodeName == "" {
		return time.Time{}, zk.ErrNoNode
	}
	stat, err := conn.Set(c.getChildPath(c.nodeName), nil, anyVersion)
	if err != nil {
		return time.Time{}, err
	}
	return time.UnixMilli(stat.Mtime), nil
}
