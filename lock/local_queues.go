package lock

import (
	"cmp"
	"errors"
	"sync"
	"time"
)

// firstReplyPollInterval is how often a waiter whose timeout has expired checks for the server's first reply.
const firstReplyPollInterval = time.Millisecond

// localQueues orders the goroutines of one Locker by key, in FIFO order. Only the head of a queue contacts the server
// or holds the lock, so any number of local waiters cost the server one claim.
type localQueues struct {
	mu    sync.Mutex
	byKey map[string]*localQueue // a key is present while its queue has a head
}

// A localQueue holds the goroutines that wait behind the head. The head itself is not in the waitQueue.
type localQueue struct {
	waitQueue
	lastReply serverReply
}

// A serverReply summarizes the server's latest reply to a queue's head. It selects the error of a waiter that times
// out: ErrBusy is correct only if the server has replied and is not warming up.
type serverReply struct {
	isReceived bool
	warmUpErr  error // nil unless the server is warming up
}

func newLocalQueues() *localQueues {
	return &localQueues{byKey: map[string]*localQueue{}}
}

// waitUntilHead blocks until the caller is the head of the queue of key. It returns the grant if the previous head
// handed one over, and otherwise nil. After a success, the caller must eventually call removeHead or handOverGrant.
func (q *localQueues) waitUntilHead(key string, options lockOptions, limit waitLimit) (*grant, error) {
	q.mu.Lock()
	queue, hasHead := q.byKey[key]
	if !hasHead {
		q.byKey[key] = &localQueue{}
		q.mu.Unlock()
		return nil, nil
	}
	caller := newWaiter(options)
	queue.addWaiter(caller)
	q.mu.Unlock()

	result, waitErr := receiveWithin(limit, caller.result, noTimeout)
	if errors.Is(waitErr, ErrBusy) {
		result, waitErr = q.waitForFirstReply(queue, caller, limit)
	}
	if waitErr == nil {
		return result.grant, result.err
	}
	isRemoved := q.removeWaiter(queue, caller)
	if isRemoved {
		return nil, waitErr
	}

	// The caller was dequeued just as its wait ended, so it must pass on what it received.
	result = <-caller.result
	switch {
	case result.grant != nil:
		_ = result.grant.handOverOrRelease() // if the release fails, the lock expires
	case result.err == nil:
		q.removeHead(key)
	case limit.ctx.Err() == nil:
		return nil, result.err
	}
	return nil, waitErr
}

// waitForFirstReply determines the outcome for a waiter whose limit has ended. Until the server has replied to the
// head, contention and an outage are indistinguishable, so it waits for that reply or for the waiter's own result.
func (q *localQueues) waitForFirstReply(queue *localQueue, caller *waiter, limit waitLimit) (waitResult, error) {
	for {
		q.mu.Lock()
		reply := queue.lastReply
		q.mu.Unlock()
		if reply.isReceived {
			return waitResult{}, limit.addContextError(cmp.Or(reply.warmUpErr, ErrBusy))
		}
		if limit.ctx.Err() != nil {
			return waitResult{}, newNoReplyError(limit.ctx)
		}
		select {
		case result := <-caller.result:
			return result, nil
		case <-time.After(firstReplyPollInterval):
		}
	}
}

func (q *localQueues) removeWaiter(queue *localQueue, removed *waiter) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return queue.removeWaiter(removed)
}

// recordReply records that the server has granted or refused the claim of the head of key's queue.
func (q *localQueues) recordReply(key string, warmUpErr error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.byKey[key].lastReply = serverReply{isReceived: true, warmUpErr: warmUpErr}
}

// getLastReply returns the latest reply for key, or the zero value if key has no queue.
func (q *localQueues) getLastReply(key string) serverReply {
	q.mu.Lock()
	defer q.mu.Unlock()
	if queue, hasHead := q.byKey[key]; hasHead {
		return queue.lastReply
	}
	return serverReply{}
}

// hasHead reports whether a goroutine of the Locker holds key or is requesting it.
func (q *localQueues) hasHead(key string) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.byKey[key] != nil
}

// removeHead makes the first waiter the head of key's queue, or deletes the queue if it has no waiter.
func (q *localQueues) removeHead(key string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	queue := q.byKey[key]
	if queue.isEmpty() {
		delete(q.byKey, key)
		return
	}
	queue.wakeFirstWaiter(waitResult{})
}

// handOverGrant gives offered to the first waiter, which becomes the head. It returns false if there is no waiter,
// or if the first waiter's options do not match the grant.
func (q *localQueues) handOverGrant(offered *grant) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	queue := q.byKey[offered.key]
	if queue.isEmpty() || !queue.waiters[0].options.canReceiveHandOver(offered.options.grantOptions) {
		return false
	}
	queue.wakeFirstWaiter(waitResult{grant: offered})
	return true
}

// failAllWaiters sends err to every waiter for key, so that they need not detect the same outage one after another.
func (q *localQueues) failAllWaiters(key string, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	queue := q.byKey[key]
	for !queue.isEmpty() {
		queue.wakeFirstWaiter(waitResult{err: err})
	}
}
