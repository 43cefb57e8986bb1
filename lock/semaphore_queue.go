package lock

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
)

// A semaphoreQueue holds the goroutines of one Locker that wait for any slot of one semaphore, in FIFO order.
// While it has waiters, one acquireSlotLoop runs for each slot. A loop gives each grant to the first waiter and then
// contends again, so each slot rotates among the waiting processes as a plain lock does.
type semaphoreQueue struct {
	waitQueue // guarded by semaphoreQueues.mu

	key            semaphoreQueueKey
	initialRefusal error         // the error of the tryEachSlot call that preceded the queue
	closed         chan struct{} // closed when the last waiter leaves; a closed queue is never joined again
	runningLoops   atomic.Int64
	loopsExited    chan struct{} // closed when runningLoops reaches 0
}

// A semaphoreQueueKey includes the grant options, so that every grant of a queue suits every waiter in it.
type semaphoreQueueKey struct {
	key       string
	slotCount int
	options   grantOptions
}

// startSemaphoreQueue returns a new queue and starts its loops.
func (l *Locker) startSemaphoreQueue(key semaphoreQueueKey, initialRefusal error) *semaphoreQueue {
	queue := &semaphoreQueue{
		key:            key,
		initialRefusal: initialRefusal,
		closed:         make(chan struct{}),
		loopsExited:    make(chan struct{}),
	}
	queue.runningLoops.Store(int64(key.slotCount))
	for slot := range key.slotCount {
		isStarted := l.lifecycle.startGoroutine(func() { l.acquireSlotLoop(queue, slot) })
		if !isStarted {
			queue.recordLoopExit()
		}
	}
	return queue
}

// acquireSlotLoop acquires one slot repeatedly for the waiters of queue, until queue is closed or an attempt fails.
func (l *Locker) acquireSlotLoop(queue *semaphoreQueue, slot int) {
	defer queue.recordLoopExit()
	slotKey := formatSlotKey(queue.key.key, slot)
	options := lockOptions{grantOptions: queue.key.options}
	// The context is never cancelled, because a cancelled Acquire could reach the server after the claim's Release.
	limit := newWaitLimit(context.Background(), queue.closed, noTimeout)
	for !isClosed(queue.closed) {
		acquired, err := l.acquireGrant(slotKey, options, limit)
		if err != nil {
			l.semaphoreQueues.failAllWaiters(queue, err)
			return
		}
		l.deliverSlot(queue, waitResult{grant: acquired, slot: slot})
	}
}

// deliverSlot gives the grant in result to the first waiter of queue, or gives the slot up if queue is empty.
func (l *Locker) deliverSlot(queue *semaphoreQueue, result waitResult) {
	isDelivered := l.semaphoreQueues.wakeFirstWaiter(queue, result)
	if !isDelivered {
		_ = result.grant.handOverOrRelease() // if the release fails, the lock expires
	}
}

// waitInSemaphoreQueue blocks until caller, which has joined queue, receives a slot or limit ends.
func (l *Locker) waitInSemaphoreQueue(queue *semaphoreQueue, caller *waiter, limit waitLimit) (*grant, int, error) {
	defer queue.waitForLoopsIfClosed()
	result, err := receiveWithin(limit, caller.result, noTimeout)
	if err == nil {
		return result.grant, result.slot, result.err
	}
	if errors.Is(err, ErrBusy) {
		err = limit.addContextError(l.getLatestRefusal(queue))
	}
	isRemoved := l.semaphoreQueues.removeWaiter(queue, caller)
	if !isRemoved {
		// The caller was dequeued just as its wait ended, so it must pass on the slot that it received.
		result = <-caller.result
		if result.grant != nil {
			l.deliverSlot(queue, result)
		}
	}
	return nil, 0, err
}

// getLatestRefusal returns the error for a waiter that timed out, from the latest replies to the loops of queue:
// a warm-up error if any slot has one, otherwise ErrBusy, or the initial refusal if there is no reply yet.
func (l *Locker) getLatestRefusal(queue *semaphoreQueue) error {
	refusal := queue.initialRefusal
	for slot := range queue.key.slotCount {
		reply := l.localQueues.getLastReply(formatSlotKey(queue.key.key, slot))
		if reply.warmUpErr != nil {
			return reply.warmUpErr
		}
		if reply.isReceived {
			refusal = ErrBusy
		}
	}
	return refusal
}

func (q *semaphoreQueue) recordLoopExit() {
	remainingLoops := q.runningLoops.Add(-1)
	if remainingLoops == 0 {
		close(q.loopsExited)
	}
}

// waitForLoopsIfClosed delays the last waiter, for at most cleanupTimeout, until the loops have released their
// claims. Otherwise those claims could make that goroutine's next call fail with ErrBusy.
func (q *semaphoreQueue) waitForLoopsIfClosed() {
	if isClosed(q.closed) {
		waitForCleanup(q.loopsExited)
	}
}

// semaphoreQueues holds the open semaphore queues of one Locker.
type semaphoreQueues struct {
	mu    sync.Mutex
	byKey map[semaphoreQueueKey]*semaphoreQueue
}

func newSemaphoreQueues() *semaphoreQueues {
	return &semaphoreQueues{byKey: map[semaphoreQueueKey]*semaphoreQueue{}}
}

// joinExistingQueue adds caller to the queue of key and returns that queue, or nil if there is none.
func (s *semaphoreQueues) joinExistingQueue(key semaphoreQueueKey, caller *waiter) *semaphoreQueue {
	s.mu.Lock()
	defer s.mu.Unlock()
	queue := s.byKey[key]
	if queue != nil {
		queue.addWaiter(caller)
	}
	return queue
}

// joinOrCreateQueue adds caller to the queue of key and returns that queue. If there is none, it calls createQueue
// under s.mu, so that the new loops cannot find the queue empty.
func (s *semaphoreQueues) joinOrCreateQueue(
	key semaphoreQueueKey, caller *waiter, createQueue func() *semaphoreQueue,
) *semaphoreQueue {
	s.mu.Lock()
	defer s.mu.Unlock()
	queue := s.byKey[key]
	if queue == nil {
		queue = createQueue()
		s.byKey[key] = queue
	}
	queue.addWaiter(caller)
	return queue
}

// wakeFirstWaiter sends result to the first waiter of queue. It returns false if queue is empty.
func (s *semaphoreQueues) wakeFirstWaiter(queue *semaphoreQueue, result waitResult) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if queue.isEmpty() {
		return false
	}
	// Close the queue before the last waiter wakes, because that waiter checks it in waitForLoopsIfClosed.
	if len(queue.waiters) == 1 {
		s.closeQueueLocked(queue)
	}
	queue.wakeFirstWaiter(result)
	return true
}

// failAllWaiters sends err to every waiter of queue, as localQueues.failAllWaiters does for a plain lock.
func (s *semaphoreQueues) failAllWaiters(queue *semaphoreQueue, err error) {
	for {
		hadWaiter := s.wakeFirstWaiter(queue, waitResult{err: err})
		if !hadWaiter {
			return
		}
	}
}

// removeWaiter removes a waiter whose wait has ended. It returns false if the waiter has already been dequeued.
func (s *semaphoreQueues) removeWaiter(queue *semaphoreQueue, removed *waiter) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	isRemoved := queue.removeWaiter(removed)
	if isRemoved && queue.isEmpty() {
		s.closeQueueLocked(queue)
	}
	return isRemoved
}

// closeQueueLocked unregisters queue and stops its loops. The caller holds s.mu.
func (s *semaphoreQueues) closeQueueLocked(queue *semaphoreQueue) {
	delete(s.byKey, queue.key)
	close(queue.closed)
}
