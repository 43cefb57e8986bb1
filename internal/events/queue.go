package events

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
)

// A pageRequest is one reader's request for a page.
type pageRequest struct {
	after *Cursor
	limit int
	// results is buffered, so that sending to a reader that has returned does not block.
	results     chan pageResult
	isCancelled atomic.Bool
}

type pageResult struct {
	page Page
	err  error
}

func (r *pageRequest) startSequence() int64 { return getStartSequence(r.after) }

// cancel removes r from queues, so that the requests of readers that have returned do not accumulate.
func (r *pageRequest) cancel(queues ...*requestQueue) {
	r.isCancelled.Store(true)
	for _, queue := range queues {
		queue.mu.Lock()
		delete(queue.pending, r)
		queue.mu.Unlock()
	}
}

// splitRequests splits sorted requests into those that start below sequence, and the rest.
func splitRequests(requests []*pageRequest, sequence int64) (below, rest []*pageRequest) {
	index, _ := slices.BinarySearchFunc(requests, sequence, func(request *pageRequest, sequence int64) int {
		return cmp.Compare(request.startSequence(), sequence)
	})
	return requests[:index], requests[index:]
}

func failRequests(requests []*pageRequest, err error) {
	for _, request := range requests {
		request.results <- pageResult{err: err}
	}
}

// A requestQueue collects the requests that arrive during one call of serve, and passes them all to the next call.
// serve runs on the queue's own goroutine, so that one reader's cancellation does not fail the others. That
// goroutine exits when the queue is empty.
type requestQueue struct {
	// serve receives the requests sorted by startSequence.
	serve func([]*pageRequest)

	mu        sync.Mutex
	pending   map[*pageRequest]struct{}
	isServing bool
}

func (q *requestQueue) enqueue(requests ...*pageRequest) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.pending == nil {
		q.pending = map[*pageRequest]struct{}{}
	}
	for _, request := range requests {
		if !request.isCancelled.Load() {
			q.pending[request] = struct{}{}
		}
	}
	if !q.isServing && len(q.pending) > 0 {
		q.isServing = true
		go q.serveUntilEmpty()
	}
}

func (q *requestQueue) serveUntilEmpty() {
	for {
		requests := q.dequeueAll()
		if len(requests) == 0 {
			return
		}
		slices.SortFunc(requests, func(left, right *pageRequest) int {
			return cmp.Compare(left.startSequence(), right.startSequence())
		})
		q.serve(requests)
	}
}

// dequeueAll empties the queue. If it was empty already, it clears isServing.
func (q *requestQueue) dequeueAll() []*pageRequest {
	q.mu.Lock()
	defer q.mu.Unlock()
	requests := slices.Collect(maps.Keys(q.pending))
	q.pending = nil
	q.isServing = len(requests) > 0
	return requests
}
