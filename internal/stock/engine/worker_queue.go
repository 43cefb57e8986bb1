package engine

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"example.com/seckill/internal/stock/store"
)

// A workerQueue is a list of requests, with the worker that runs them one batch at a time.
// scheduler.mu guards it.
type workerQueue struct {
	kind     queueKind
	runBatch func(*batch)
	// maxSize bounds the total size of a batch's high-priority requests, and separately that of its other requests.
	maxSize int
	// Textbook mode has several workers, and one request in each batch.
	maxRequests int
	maxWorkers  int
	workerCount int

	// Both lists are sorted by sequence, so a request that is queued again keeps its position.
	highPriority   []*request
	normalPriority []*request
	// lastBatch is the batch that was dequeued last, or nil if no worker is running.
	lastBatch *batch

	// skipNextWait is set when a lock wait times out. The next batch then only tries its locks.
	skipNextWait bool
	// lastStuckLock is the cursor of the round robin over stuck locks.
	lastStuckLock store.Lock
	fill          batchFill
}

func newWorkerQueue(kind queueKind, runBatch func(*batch), maxSize int) *workerQueue {
	return &workerQueue{kind: kind, runBatch: runBatch, maxSize: maxSize, maxRequests: math.MaxInt, maxWorkers: 1}
}

func (w *workerQueue) length() int { return len(w.highPriority) + len(w.normalPriority) }

// selectPriorityList returns the list for the request's priority.
func (w *workerQueue) selectPriorityList(r *request) *[]*request {
	if r.isHighPriority() {
		return &w.highPriority
	}
	return &w.normalPriority
}

func (w *workerQueue) insert(r *request) {
	list := w.selectPriorityList(r)
	index, _ := slices.BinarySearchFunc(*list, r.sequence, func(other *request, sequence uint64) int {
		return cmp.Compare(other.sequence, sequence)
	})
	*list = slices.Insert(*list, index, r)
	r.queue = w
	w.fill.signalIfReached(w.length())
}

func (w *workerQueue) containsFunc(matches func(*request) bool) bool {
	return slices.ContainsFunc(w.highPriority, matches) || slices.ContainsFunc(w.normalPriority, matches)
}

// removeFunc removes the requests that match, and returns them.
func (w *workerQueue) removeFunc(matches func(*request) bool) []*request {
	var removed []*request
	remove := func(r *request) bool {
		if !matches(r) {
			return false
		}
		r.queue = nil
		removed = append(removed, r)
		return true
	}
	w.highPriority = slices.DeleteFunc(w.highPriority, remove)
	w.normalPriority = slices.DeleteFunc(w.normalPriority, remove)
	return removed
}

// countWithPriorityOf returns the number of requests that have r's priority, plus those of the running batch.
func (w *workerQueue) countWithPriorityOf(r *request) int {
	count := len(*w.selectPriorityList(r))
	if w.lastBatch != nil {
		count += len(w.lastBatch.requests)
	}
	return count
}

// iterateNewestFirst yields the requests that countWithPriorityOf counts.
func (w *workerQueue) iterateNewestFirst(r *request) iter.Seq[*request] {
	return func(yield func(*request) bool) {
		for _, queued := range slices.Backward(*w.selectPriorityList(r)) {
			if !yield(queued) {
				return
			}
		}
		if w.lastBatch == nil {
			return
		}
		for _, running := range slices.Backward(w.lastBatch.requests) {
			if running.batch == w.lastBatch && !yield(running) {
				return
			}
		}
	}
}
