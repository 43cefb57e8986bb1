package engine

import (
	"cmp"
	"maps"
	"slices"

	"example.com/seckill/internal/stock/store"
)

// maxIsolatedBatchSize is less than MaxBatchSize, since the main queue may be waiting for a lock of that batch.
const maxIsolatedBatchSize = MaxBatchSize / 8

// isolationQueues are the write queues for requests that would delay the main queue. Their workers run the same code
// as its worker. scheduler.mu guards them.
type isolationQueues struct {
	queues []*workerQueue
	// queueByKey has the queue that is assigned to each key, until that queue is empty.
	queueByKey map[isolationKey]*workerQueue
	// lockDelays has the locks that were not acquired within Config.LockWaitTimeout, until one is again.
	lockDelays map[store.Lock]lockDelay
	// strategyName is that of the strategy under which those delays were measured.
	strategyName string
}

type lockDelay int

const (
	lockOnTime lockDelay = iota
	// lockSlow means that the last wait succeeded, but took longer than Config.LockWaitTimeout.
	lockSlow
	// lockStuck means that the last wait timed out.
	lockStuck
)

type isolationCause int

const (
	causeDelayedLock isolationCause = iota
	causeLockWaitTimeout
	causeRepeatedFailure
	causeLargeSize
)

// An isolationKey groups the isolated requests that should share a queue.
type isolationKey struct {
	cause isolationCause
	// lock is set for causeDelayedLock.
	lock store.Lock
	// sizeMagnitude is set for causeLargeSize, to the decimal logarithm of the size. Large carts thus share batches,
	// and an edit of a small sale does not wait behind the erasure of thousands of orders.
	sizeMagnitude int
}

func newIsolationQueues(count int, runBatch func(*batch)) isolationQueues {
	isolation := isolationQueues{queueByKey: map[isolationKey]*workerQueue{}, lockDelays: map[store.Lock]lockDelay{}}
	for range count {
		isolation.queues = append(isolation.queues, newWorkerQueue(writeQueue, runBatch, maxIsolatedBatchSize))
	}
	return isolation
}

// selectQueue assigns an idle queue to each key. If none is idle, keys share a queue.
// The first queue is never assigned to a delayed lock, so that the other causes need not wait behind one.
func (iso *isolationQueues) selectQueue(key isolationKey) *workerQueue {
	if assigned := iso.queueByKey[key]; assigned != nil {
		return assigned
	}
	candidates := iso.queues
	if key.cause == causeDelayedLock && len(candidates) > 1 {
		candidates = candidates[1:]
	}
	selected := slices.MinFunc(candidates, func(a, b *workerQueue) int {
		return cmp.Or(cmp.Compare(a.workerCount, b.workerCount), cmp.Compare(a.length(), b.length()))
	})
	if selected.workerCount > 0 && key.cause != causeDelayedLock {
		selected = iso.queues[0]
	}
	iso.queueByKey[key] = selected
	return selected
}

// unassign makes an empty queue available for other keys.
func (iso *isolationQueues) unassign(empty *workerQueue) {
	maps.DeleteFunc(iso.queueByKey, func(_ isolationKey, assigned *workerQueue) bool { return assigned == empty })
}

// findDelayingLock returns the first of a request's locks that is stuck or slow.
// A slow lock does not count once the request's own wait has expired, since it may then have to wait for all its locks.
func (iso *isolationQueues) findDelayingLock(r *request) (lock store.Lock, found bool) {
	if len(iso.lockDelays) == 0 {
		return store.Lock{}, false
	}
	for _, lock := range r.footprint.locks {
		delay := iso.lockDelays[lock]
		if delay == lockStuck || (delay == lockSlow && !r.lockWait.hasExceededTimeout) {
			return lock, true
		}
	}
	return store.Lock{}, false
}

func (iso *isolationQueues) isDelayed(r *request) bool {
	_, found := iso.findDelayingLock(r)
	return found
}

func (iso *isolationQueues) markStuck(lock store.Lock) {
	if len(iso.lockDelays) >= maxCacheEntries {
		clear(iso.lockDelays)
	}
	iso.lockDelays[lock] = lockStuck
}

// recordAcquisition updates the delays of the locks that a batch has acquired.
func (iso *isolationQueues) recordAcquisition(acquisition lockAcquisition) {
	for _, lock := range acquisition.requested.Tried {
		if !containsLock(acquisition.busy, lock) {
			delete(iso.lockDelays, lock)
		}
	}
	for _, lock := range acquisition.requested.Awaited {
		if acquisition.wasOnTime {
			delete(iso.lockDelays, lock)
		} else if iso.lockDelays[lock] == lockStuck {
			iso.lockDelays[lock] = lockSlow
		}
	}
}

// setStrategy clears the delays when the strategy changes, since no batch might request those locks again.
func (iso *isolationQueues) setStrategy(name string) {
	if iso.strategyName != name {
		iso.strategyName = name
		clear(iso.lockDelays)
	}
}

func (s *scheduler) findStuckLock(r *request) (lock store.Lock, isStuck bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	lock = r.lockWait.blockingLock
	return lock, s.isolation.lockDelays[lock] == lockStuck
}
