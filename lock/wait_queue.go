package lock

import "slices"

// A waiter is a goroutine that is blocked in a waitQueue.
type waiter struct {
	options lockOptions
	result  chan waitResult // receives one value, when the waiter is dequeued
}

func newWaiter(options lockOptions) *waiter {
	return &waiter{options: options, result: make(chan waitResult, 1)}
}

// A waitResult is what a dequeued waiter receives: a grant, an error, or neither. With neither, the waiter has become
// the head of its localQueue and must acquire the lock at the server.
type waitResult struct {
	grant *grant
	slot  int // the slot of grant, in a semaphoreQueue
	err   error
}

// A waitQueue is a FIFO queue of waiters. It is not safe for concurrent use.
type waitQueue struct {
	waiters []*waiter
}

func (q *waitQueue) isEmpty() bool {
	return len(q.waiters) == 0
}

func (q *waitQueue) addWaiter(added *waiter) {
	q.waiters = append(q.waiters, added)
}

// removeWaiter removes a waiter whose wait has ended. It returns false if the waiter has already been dequeued.
func (q *waitQueue) removeWaiter(removed *waiter) bool {
	index := slices.Index(q.waiters, removed)
	if index < 0 {
		return false
	}
	q.waiters = slices.Delete(q.waiters, index, index+1)
	return true
}

// wakeFirstWaiter dequeues the first waiter and sends it result. The queue must not be empty.
func (q *waitQueue) wakeFirstWaiter(result waitResult) {
	q.waiters[0].result <- result
	q.waiters[0] = nil // allows garbage collection
	q.waiters = q.waiters[1:]
}
