package engine_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/stock"
	"example.com/seckill/internal/stock/store"
)

// roundTripTime is the duration of each call to a fake server.
const roundTripTime = 2 * time.Millisecond

// A lockTable grants locks in FIFO order. The zero value is ready to use.
type lockTable struct {
	mu sync.Mutex
	// queues has the owner of each lock, followed by its waiters.
	queues map[store.Lock][]*lockOwner
	// waitLog has the awaited locks of each call of acquireSet.
	waitLog [][]store.Lock
}

// A lockOwner is a transaction, or a client of the lock server.
type lockOwner struct {
	// granted receives a value when the lock that the owner waits for passes to it.
	granted chan struct{}
}

func newLockOwner() *lockOwner { return &lockOwner{granted: make(chan struct{}, 1)} }

// acquire reports whether owner got the lock within timeout. After a timeout, it stays queued until releaseAll.
func (table *lockTable) acquire(owner *lockOwner, lock store.Lock, timeout time.Duration) bool {
	if lock.Kind == store.SaleItemRow {
		// Both kinds name the same row.
		lock.Kind = store.ItemRow
	}
	table.mu.Lock()
	if table.queues == nil {
		table.queues = map[store.Lock][]*lockOwner{}
	}
	queue := table.queues[lock]
	isFree := len(queue) == 0
	isOwned := isFree || queue[0] == owner
	mustWait := !isOwned && timeout > 0
	if isFree || mustWait {
		table.queues[lock] = append(queue, owner)
	}
	table.mu.Unlock()
	if !mustWait {
		return isOwned
	}

	select {
	case <-owner.granted:
		return true
	case <-time.After(timeout):
		return false
	}
}

// acquireSet waits for locks.Awaited, and then tries locks.Tried, as [engine.Leases] specifies.
func (table *lockTable) acquireSet(owner *lockOwner, locks store.LockSet) (busy []store.Lock, err error) {
	if len(locks.Awaited) > 0 {
		table.mu.Lock()
		table.waitLog = append(table.waitLog, locks.Awaited)
		table.mu.Unlock()
	}
	for _, lock := range locks.Awaited {
		isAcquired := table.acquire(owner, lock, locks.Timeout)
		if !isAcquired {
			table.releaseAll(owner)
			return nil, stock.ErrBusy
		}
	}
	for _, lock := range locks.Tried {
		isAcquired := table.acquire(owner, lock, 0)
		if !isAcquired {
			busy = append(busy, lock)
		}
	}
	return busy, nil
}

// releaseAll passes each lock of owner to its next waiter, and removes owner from all queues.
func (table *lockTable) releaseAll(owner *lockOwner) {
	table.mu.Lock()
	defer table.mu.Unlock()
	for lock, queue := range table.queues {
		if len(queue) > 1 && queue[0] == owner {
			queue[1].granted <- struct{}{}
		}
		remaining := slices.DeleteFunc(queue, func(other *lockOwner) bool { return other == owner })
		table.queues[lock] = remaining
		if len(remaining) == 0 {
			delete(table.queues, lock)
		}
	}
}

// takeWaitLog returns the wait log, and clears it.
func (table *lockTable) takeWaitLog() [][]store.Lock {
	table.mu.Lock()
	defer table.mu.Unlock()
	waitLog := table.waitLog
	table.waitLog = nil
	return waitLog
}

// holdLocks acquires locks as an owner outside the service. It keeps them until release is called or the test ends.
func (table *lockTable) holdLocks(t *testing.T, locks ...store.Lock) (release func()) {
	owner := newLockOwner()
	for _, lock := range locks {
		require.True(t, table.acquire(owner, lock, time.Minute))
	}
	release = func() { table.releaseAll(owner) }
	t.Cleanup(release)
	return release
}

// fakeLeases is a correct lock server in memory.
type fakeLeases struct {
	lockTable
	// releaseDelay is added to the duration of each release. It must be set before the first use.
	releaseDelay time.Duration
}

func (l *fakeLeases) Acquire(_ context.Context, leases store.LockSet) (func(), []store.Lock, error) {
	time.Sleep(roundTripTime)
	owner := newLockOwner()
	busy, err := l.acquireSet(owner, leases)
	release := func() {
		time.Sleep(roundTripTime + l.releaseDelay)
		l.releaseAll(owner)
	}
	return release, busy, err
}

// brokenLeases grants every request, and so provides no mutual exclusion.
type brokenLeases struct{}

func (brokenLeases) Acquire(context.Context, store.LockSet) (func(), []store.Lock, error) {
	return func() {}, nil, nil
}

// unreachableLeases is a lock server that is down.
type unreachableLeases struct{}

func (unreachableLeases) Acquire(context.Context, store.LockSet) (func(), []store.Lock, error) {
	return nil, nil, errors.New("connection refused")
}

func newOrderRowLock(id stock.ID) store.Lock {
	return store.Lock{Kind: store.OrderRow, Name: string(id[:])}
}

func newItemRowLock(key stock.ItemKey) store.Lock {
	return store.Lock{Kind: store.ItemRow, Name: string(key)}
}

func newSaleRowLock(key stock.SaleKey) store.Lock {
	return store.Lock{Kind: store.SaleRow, Name: string(key)}
}
