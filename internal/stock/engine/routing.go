package engine

import (
	"math"

	"example.com/seckill/internal/stock/rules"
)

// A queueKind says which work a worker queue does. A request that a read queue cannot answer moves on to a write queue.
type queueKind int

const (
	// readQueue takes no lock. It answers reads and likely refusals, and finds out which locks a command needs.
	readQueue queueKind = iota
	// pageQueue is a read queue for pages of a sale's items, which are larger than other reads.
	pageQueue
	// buyerHistoryQueue is a read queue for commands that read very many orders of one buyer.
	buyerHistoryQueue
	// writeQueue is the kind of the main queue, and of the isolation queues.
	writeQueue
)

// maxMainQueueSize is the size of the largest request that runs in the main queue.
const maxMainQueueSize = 16

// selectQueueKind returns the kind of the first queue for a new request.
func (e *Engine) selectQueueKind(r *request, isOrderKnown bool) queueKind {
	reads := &r.footprint.reads
	needsLookup := len(reads.ItemsOfSales) > 0 || (len(reads.Orders) > 0 && !isOrderKnown)
	switch {
	case len(reads.OrdersOfBuyers) > 0:
		return buyerHistoryQueue
	case len(reads.ItemPages) > 0:
		return pageQueue
	case r.class == rules.ClassRead || needsLookup:
		return readQueue
	case r.class == rules.ClassPurchase && e.config.Mode == Batched:
		return e.hints.selectPurchaseQueue(r)
	default:
		return writeQueue
	}
}

func (s *scheduler) selectQueue(r *request, kind queueKind) *workerQueue {
	if kind == writeQueue {
		return s.selectWriteQueue(r)
	}
	return s.readQueues[kind]
}

// selectWriteQueue returns the main queue, or an isolation queue if the request would delay the main queue.
func (s *scheduler) selectWriteQueue(r *request) *workerQueue {
	if s.config.Mode == Textbook {
		return s.mainQueue
	}
	if lock, isDelayed := s.isolation.findDelayingLock(r); isDelayed {
		r.lockWait.blockingLock = lock
		if lock.IsRow() {
			r.retry.locksAllRows = true
		}
		return s.isolation.selectQueue(isolationKey{cause: causeDelayedLock, lock: lock})
	}
	size := r.footprint.size()
	switch {
	case r.lockWait.hasExceededTimeout:
		return s.isolation.selectQueue(isolationKey{cause: causeLockWaitTimeout})
	case r.retry.isBeingBisected():
		return s.isolation.selectQueue(isolationKey{cause: causeRepeatedFailure})
	case size > maxMainQueueSize:
		return s.isolation.selectQueue(
			isolationKey{cause: causeLargeSize, sizeMagnitude: int(math.Log10(float64(size)))},
		)
	default:
		return s.mainQueue
	}
}
