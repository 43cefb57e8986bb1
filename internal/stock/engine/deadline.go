package engine

import (
	"sync"
	"time"

	"example.com/seckill/internal/stock"
)

// Each request has a timer that answers it, whatever its worker is doing:
//
//	state                     answered at                                 with
//	in a worker queue         expiresAt                                   stock.ErrBusy
//	in a batch, not decided   expiresAt + sizeAllowance                   stock.ErrBusy or stock.ErrUnavailable
//	being committed           expiresAt + sizeAllowance + commitGrace     stock.ErrOutcomeUnknown
//
// In the first two states the request is never decided afterwards, so nothing is stored.
const (
	// commitGrace is how long after a request's deadline its write may still commit.
	commitGrace = 2 * time.Second
	// allowancePerRow extends the deadline of a large request, so that it has time to read and write all its rows.
	allowancePerRow = time.Millisecond
)

type requestPhase int

const (
	phasePending requestPhase = iota
	// phaseCommitting lasts from the start of a decision until the reply, another read or a retry.
	phaseCommitting
	phaseAnswered
)

// A replyState decides who answers a request: its batch, its timer or its cancellation.
// Whoever gets true from one of the claim methods must reply.
type replyState struct {
	// expiresAt never changes.
	expiresAt time.Time

	mu            sync.Mutex
	phase         requestPhase
	sizeAllowance time.Duration
	timer         *time.Timer
}

func (s *replyState) startTimer(onTimeout func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timer = time.AfterFunc(time.Until(s.expiresAt), onTimeout)
}

// enterBatch extends the deadline for a request of the given size.
func (s *replyState) enterBatch(size int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sizeAllowance = time.Duration(size-1) * allowancePerRow
}

// leaveBatch undoes enterBatch and beginCommit.
func (s *replyState) leaveBatch() {
	s.mu.Lock()
	s.sizeAllowance = 0
	s.mu.Unlock()
	s.abortCommit()
}

// beginCommit reports whether the request may still be decided. If so, it can no longer be answered as unchanged.
func (s *replyState) beginCommit(now time.Time) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.phase != phasePending || !now.Before(s.computePhaseDeadline()) {
		return false
	}
	s.phase = phaseCommitting
	return true
}

// abortCommit records that nothing was stored for the request, so that its earlier timeout applies again.
func (s *replyState) abortCommit() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.phase != phaseAnswered {
		s.phase = phasePending
		s.timer.Reset(time.Until(s.computePhaseDeadline()))
	}
}

// computeCommitDeadline returns the time after which the request's write must not commit.
func (s *replyState) computeCommitDeadline() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.expiresAt.Add(s.sizeAllowance + commitGrace)
}

// computePhaseDeadline returns when the request times out in its current phase. It needs s.mu to be held.
func (s *replyState) computePhaseDeadline() time.Time {
	if s.phase == phaseCommitting {
		return s.expiresAt.Add(s.sizeAllowance + commitGrace)
	}
	return s.expiresAt.Add(s.sizeAllowance)
}

func (s *replyState) isAnswered() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.phase == phaseAnswered
}

// claimUpToPhase succeeds unless the request is in a later phase than the given one.
func (s *replyState) claimUpToPhase(phase requestPhase) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.phase > phase {
		return false
	}
	s.phase = phaseAnswered
	s.timer.Stop()
	return true
}

// claimIfExpired succeeds if the request has timed out, and also returns the phase that it was in.
// Otherwise it sets the timer to the extended timeout.
func (s *replyState) claimIfExpired() (phase requestPhase, isClaimed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	phase = s.phase
	if phase == phaseAnswered {
		return phase, false
	}
	if remaining := time.Until(s.computePhaseDeadline()); remaining > 0 {
		s.timer.Reset(remaining)
		return phase, false
	}
	s.phase = phaseAnswered
	return phase, true
}

// handleTimeout runs when a request's timer fires.
func (s *scheduler) handleTimeout(r *request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if phase, isClaimed := r.reply.claimIfExpired(); isClaimed {
		s.fail(r, s.explainTimeout(r, phase))
	}
}

// explainTimeout logs why a request has timed out, and returns the error for its caller.
func (s *scheduler) explainTimeout(r *request, phase requestPhase) error {
	// A batch that has run this much longer than its lock wait is waiting for a server that does not answer.
	isBatchStalled := r.batch != nil && time.Since(r.batch.startedAt) > r.batch.lockTimeout+s.config.RequestTimeout/2
	lock, isBlocked := r.findBlockingLock()

	err := stock.ErrQueueTimeout
	switch {
	case phase == phaseCommitting:
		err = stock.ErrOutcomeUnknown
	case isBatchStalled:
		err = stock.ErrUnavailable
	case isBlocked:
		s.errorLog.logLockTimeout(lock)
		return stock.ErrLockTimeout
	}
	s.errorLog.logThrottled(err)
	return err
}
