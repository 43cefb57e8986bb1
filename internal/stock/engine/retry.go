package engine

import (
	"errors"
	"time"

	"example.com/seckill/internal/stock/store"
)

// When a write fails and has stored nothing, its requests are decided again:
//
//  1. The next batch locks all their rows as it reads, so no other writer can get between its read and its write.
//  2. If that fails too, they move to an isolation queue, where each failure halves the size of the batch.
//  3. A request that has failed maxSingleRequestFailures times in a batch of one gets the error.
//
// A request whose first attempt was at least Config.LockWaitTimeout ago starts at step 2.
const maxSingleRequestFailures = 5

// retryState is a request's history of failed writes.
type retryState struct {
	hasFailed bool
	// locksAllRows is set after a failed write, and when a locked row has blocked the request.
	locksAllRows bool
	// maxBatchRequests bounds the number of requests in its batch. It is 0 before step 2.
	maxBatchRequests          int
	singleRequestFailureCount int
}

// isBeingBisected reports whether the request may be the reason why a write keeps failing.
func (s *retryState) isBeingBisected() bool { return s.maxBatchRequests > 0 }

// isRetryable reports whether err is from a write that the database rejected, so that nothing was stored.
func isRetryable(err error) bool {
	return errors.Is(err, store.ErrStale) ||
		errors.Is(err, store.ErrLate) ||
		errors.Is(err, store.ErrConflict) ||
		errors.Is(err, store.ErrBlocked) ||
		errors.Is(err, store.ErrConstraint)
}

// recordFailedWrite records that a write of requestCount requests has failed, and reports whether r may be retried.
func (s *scheduler) recordFailedWrite(r *request, requestCount int) bool {
	state := &r.retry
	if requestCount == 1 {
		state.singleRequestFailureCount++
		if state.singleRequestFailureCount == maxSingleRequestFailures {
			return false
		}
	}
	if state.hasFailed || s.isPastLockWaitTimeout(r, time.Now()) {
		state.maxBatchRequests = (requestCount + 1) / 2
	}
	state.hasFailed = true
	state.locksAllRows = true
	return true
}
