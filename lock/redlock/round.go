package redlock

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/go-redsync/redsync/v4"
	redsyncredis "github.com/go-redsync/redsync/v4/redis"

	"example.com/seckill/lock"
)

// A round is one redsync operation on all nodes. redsync calls the nodes concurrently, counts the majority and checks
// the elapsed time. The operation on each node is replaced by this package's own, which adds the wait queue.
type round struct {
	mutex      *redsync.Mutex
	operations nodeOperations

	mu         sync.Mutex
	nodeErrors []error // indexed by node
}

// A nodeOperation runs on one node and returns that node's vote.
type nodeOperation func(*nodeClaim) (bool, error)

// nodeOperations replace the two commands that redsync sends to a node.
type nodeOperations struct {
	setNX nodeOperation // replaces SET NX, with which redsync acquires
	eval  nodeOperation // replaces the script with which redsync extends or releases
}

func (c *claim) newRound(value string, operations nodeOperations) *round {
	nodeCount := len(c.nodeClaims)
	created := &round{operations: operations, nodeErrors: make([]error, nodeCount)}
	pools := make([]redsyncredis.Pool, nodeCount)
	connections := make([]connectionAdapter, nodeCount)
	for i := range connections {
		connections[i] = connectionAdapter{round: created, nodeClaim: &c.nodeClaims[i], nodeIndex: i}
		pools[i] = poolAdapter{connection: &connections[i]}
	}
	created.mutex = redsync.New(pools...).NewMutex(c.request.Key,
		redsync.WithExpiry(c.request.TTL),
		redsync.WithFailFast(true),
		redsync.WithValue(value),
		redsync.WithGenValueFunc(func() (string, error) { return value, nil }),
	)
	return created
}

// tryLock reports whether a majority granted the lock within its TTL. It returns ctx.Err() if ctx ends first.
func (r *round) tryLock(ctx context.Context) (bool, error) {
	if ctx.Done() == nil {
		return r.mutex.TryLock() == nil, nil
	}
	result := make(chan bool, 1)
	go func() { result <- r.mutex.TryLock() == nil }() // bounded by the node timeouts
	select {
	case isGranted := <-result:
		return isGranted, nil
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

// runAsHolder runs operation, which succeeds if a majority confirms that the claim holds the lock. It returns
// [lock.ErrLost] if a majority denies that. The node timeouts bound its duration.
func (r *round) runAsHolder(operation func(*redsync.Mutex) (bool, error)) error {
	isHeld, cause := operation(r.mutex)
	if isHeld {
		return nil
	}
	if _, isDenied := errors.AsType[*redsync.ErrTaken](cause); isDenied {
		return lock.ErrLost
	}
	// Too few nodes responded for a majority either way.
	return errors.Join(append(r.copyNodeErrors(), errors.New("no majority confirmed the lock"))...)
}

// copyNodeErrors returns the error of each node. It is nil for a node that has succeeded or is still running.
func (r *round) copyNodeErrors() []error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.nodeErrors)
}

// A poolAdapter is a redsync pool with one connection.
type poolAdapter struct{ connection *connectionAdapter }

func (p poolAdapter) Get(context.Context) (redsyncredis.Conn, error) { return p.connection, nil }

// A connectionAdapter presents one node to redsync as a connection. It implements only the three methods that
// TryLock, Extend and Unlock call. The embedded interface is nil.
type connectionAdapter struct {
	redsyncredis.Conn
	round     *round
	nodeClaim *nodeClaim
	nodeIndex int
}

func (a *connectionAdapter) SetNX(string, string, time.Duration) (bool, error) {
	return a.runOperation(a.round.operations.setNX)
}

func (a *connectionAdapter) Eval(*redsyncredis.Script, ...any) (any, error) {
	succeeded, err := a.runOperation(a.round.operations.eval)
	if succeeded {
		return int64(1), err
	}
	return int64(0), err
}

func (*connectionAdapter) Close() error { return nil }

// runOperation runs operation on the node, and records its error in the round.
func (a *connectionAdapter) runOperation(operation nodeOperation) (bool, error) {
	succeeded, err := operation(a.nodeClaim)
	if err != nil {
		a.round.mu.Lock()
		defer a.round.mu.Unlock()
		a.round.nodeErrors[a.nodeIndex] = err
	}
	return succeeded, err
}
