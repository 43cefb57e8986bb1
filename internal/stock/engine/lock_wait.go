package engine

import (
	"slices"
	"time"

	"example.com/seckill/internal/stock/store"
)

// A batch waits for one lock while it holds none, and then only tries the others. So no batch holds a lock while it
// waits for a stuck one.
//
// One exception is a starving request, such as a cart whose locks are never free at the same time.
// Its batch waits briefly for all its locks, in the global lock order. The other is Textbook mode, in which every
// batch waits for all its locks.

const (
	// missesBeforeWaiting is how often a request finds a lock busy before the next batch waits for that lock.
	// Waiting after the first miss would make the instances queue at different locks, and miss more often.
	missesBeforeWaiting = 3
	// isolatedLockTimeout is how long an isolation queue waits for a delayed lock before it tries its other requests.
	isolatedLockTimeout = time.Second
)

// lockWaitState is a request's history of attempts to get its locks. A miss is a lock that was tried and busy.
type lockWaitState struct {
	firstAttemptAt time.Time
	missCount      int
	// alwaysBusy is the intersection of the busy locks of recent attempts. If that is empty, it restarts from the last.
	alwaysBusy []store.Lock
	// blockingLock is the lock that the request last failed to get, or the zero Lock.
	blockingLock store.Lock
	// hasExceededTimeout is set by a miss later than Config.LockWaitTimeout after the first attempt.
	hasExceededTimeout bool
	// isStarving is set when each busy lock has been free in some attempt, but never all in the same one.
	isStarving      bool
	starvationCount int
}

// findBlockingLock returns the lock that the request has failed to get or is waiting for, if any.
func (r *request) findBlockingLock() (lock store.Lock, found bool) {
	if r.lockWait.blockingLock != (store.Lock{}) {
		return r.lockWait.blockingLock, true
	}
	if r.batch != nil && len(r.batch.awaitedLocks) > 0 {
		return r.batch.awaitedLocks[0], true
	}
	return store.Lock{}, false
}

// isPastLockWaitTimeout reports whether Config.LockWaitTimeout had passed at the given time since the first attempt.
func (s *scheduler) isPastLockWaitTimeout(r *request, now time.Time) bool {
	return now.Sub(r.lockWait.firstAttemptAt) >= s.config.LockWaitTimeout
}

// planLockWait sets the batch's awaitedLocks and lockTimeout.
func (s *scheduler) planLockWait(b *batch) {
	b.lockTimeout = s.config.LockWaitTimeout
	locks := b.listLocks(b.requests)
	switch {
	case b.queue.skipNextWait || len(locks) == 0:
		// More locks may be stuck. Waiting for each of them would delay the requests whose locks are free.
		b.queue.skipNextWait = false
	case s.config.Mode == Textbook:
		b.awaitedLocks = locks
	case b.awaitsAllLocks:
		// This batch holds locks while it waits. Its timeout starts at LockWaitTimeout/2, so that other batches do not
		// mark those locks as stuck, and grows with starvationCount.
		starvationCount := b.requests[0].lockWait.starvationCount
		b.awaitedLocks = locks
		b.lockTimeout = min(isolatedLockTimeout, time.Duration(starvationCount)*s.config.LockWaitTimeout/2)
		for _, r := range b.requests {
			r.lockWait.isStarving = false
		}
	default:
		lock := s.selectLockToAwait(b, locks)
		b.awaitedLocks = []store.Lock{lock}
		if b.queue != s.mainQueue && s.isolation.lockDelays[lock] != lockOnTime {
			b.lockTimeout = isolatedLockTimeout
		}
	}
}

// selectLockToAwait normally returns the first of the batch's locks. Instances with the same traffic then queue at
// the same lock, and alternate with large batches.
func (s *scheduler) selectLockToAwait(b *batch, locks []store.Lock) store.Lock {
	stuckLocks := slices.DeleteFunc(slices.Clone(locks), func(lock store.Lock) bool {
		return s.isolation.lockDelays[lock] != lockStuck
	})
	if len(stuckLocks) > 0 {
		// The stuck locks that share a queue are awaited in round robin.
		index := slices.IndexFunc(
			stuckLocks,
			func(lock store.Lock) bool { return lock.Compare(b.queue.lastStuckLock) > 0 },
		)
		b.queue.lastStuckLock = stuckLocks[max(0, index)]
		return b.queue.lastStuckLock
	}

	index := slices.IndexFunc(b.requests, func(r *request) bool {
		return r.lockWait.missCount >= missesBeforeWaiting && containsLock(locks, r.lockWait.alwaysBusy[0])
	})
	if index < 0 {
		return locks[0]
	}
	// Resetting all counts makes the next batches wait for the first lock again. Otherwise instances that have
	// collided once would keep waiting for different locks, and keep missing the others.
	for _, r := range b.requests {
		r.lockWait.missCount = 0
	}
	return b.requests[index].lockWait.alwaysBusy[0]
}

// recordMiss narrows down which lock a later batch should wait for on the request's behalf.
//
// For example, a cart finds A and B busy. A batch waits for A, gets it and misses B, so the next one waits for B.
// If B is stuck, the cart keeps waiting for B and holds nothing. If it gets B and misses A, it is starving.
func (s *scheduler) recordMiss(r *request, b *batch, busyLocks []store.Lock, missedAt time.Time) {
	state := &r.lockWait
	state.missCount++
	state.blockingLock = busyLocks[0]
	state.hasExceededTimeout = s.isPastLockWaitTimeout(r, missedAt)

	hadMissed := len(state.alwaysBusy) > 0
	state.alwaysBusy = slices.DeleteFunc(state.alwaysBusy, func(lock store.Lock) bool {
		return !containsLock(busyLocks, lock)
	})
	if len(state.alwaysBusy) == 0 {
		state.alwaysBusy = busyLocks
		if hadMissed && state.hasExceededTimeout {
			state.isStarving = true
			state.starvationCount++
		}
	}
	if b.locksAllRows && busyLocks[0].IsRow() {
		r.retry.locksAllRows = true
	}
}

// recordLockTimeout handles a batch whose wait for its awaitedLocks has timed out.
func (s *scheduler) recordLockTimeout(b *batch) {
	b.queue.skipNextWait = true
	if len(b.awaitedLocks) == 0 {
		return
	}
	if len(b.awaitedLocks) == 1 && !b.awaitsAllLocks {
		s.isolation.markStuck(b.awaitedLocks[0])
	}
	if b.queue != s.mainQueue {
		s.errorLog.logLockTimeout(b.awaitedLocks[0])
	}
	for _, r := range b.requests {
		index := slices.IndexFunc(
			r.footprint.locks,
			func(lock store.Lock) bool { return containsLock(b.awaitedLocks, lock) },
		)
		if index >= 0 {
			r.lockWait.blockingLock = r.footprint.locks[index]
		}
	}
}
