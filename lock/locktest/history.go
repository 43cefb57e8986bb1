package locktest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"example.com/seckill/lock"
)

const (
	// minStallDuration is less than the timeout of any driver and than any long TTL. A call that fails sooner cannot
	// have failed because of a stall.
	minStallDuration = 400 * time.Millisecond
	// leasePollInterval is how often recordHold checks that the lease is still held.
	leasePollInterval = 5 * time.Millisecond
)

// A holdInterval is a time range throughout which a lease reported that it was held. A stall can only shorten it.
type holdInterval struct {
	start time.Time
	end   time.Time
	slot  int
	token int64 // 0 if the lease has no token
}

// A history records the hold intervals of one key. The simulated processes share one clock, so times are comparable.
type history struct {
	mu        sync.Mutex
	intervals []holdInterval
}

// recordHold runs work, and records for how much of that time the lease in ctx was held.
func (h *history) recordHold(ctx context.Context, work func(context.Context)) {
	lease := lock.FromContext(ctx)
	interval := holdInterval{start: time.Now(), slot: lease.Slot()}
	interval.token, _ = lease.Token()
	wasHeld := false
	extendIfHeld := func() {
		now := time.Now()
		if lease.Err() == nil {
			interval.end = now
			wasHeld = true
		}
	}
	extendIfHeld()
	done := make(chan struct{})
	go func() {
		defer close(done)
		work(ctx)
	}()
	for isWorking := true; isWorking; {
		select {
		case <-done:
			isWorking = false
		case <-time.After(leasePollInterval):
		}
		extendIfHeld()
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if wasHeld {
		h.intervals = append(h.intervals, interval)
	}
}

func (h *history) countIntervals() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.intervals)
}

// verifyExclusion checks that only slots below slotCount were held, each by one holder at a time, and that the tokens
// of each slot increased.
func (h *history) verifyExclusion(slotCount int) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.intervals) == 0 {
		return errors.New("nobody held the lock")
	}
	slices.SortFunc(h.intervals, func(left, right holdInterval) int { return left.start.Compare(right.start) })
	previousBySlot := make([]holdInterval, slotCount)
	for _, interval := range h.intervals {
		if interval.slot < 0 || interval.slot >= slotCount {
			return fmt.Errorf("a holder had slot %d of %d", interval.slot, slotCount)
		}
		previous := previousBySlot[interval.slot]
		if interval.start.Before(previous.end) {
			return fmt.Errorf("slot %d had two holders: the second started %v before the first ended",
				interval.slot, previous.end.Sub(interval.start))
		}
		if previous.token != 0 && interval.token <= previous.token {
			return fmt.Errorf("token %d followed %d", interval.token, previous.token)
		}
		previousBySlot[interval.slot] = interval
	}
	return nil
}

// lockAndRecord runs work under the test's lock, and records the hold in holds. An error fails the test, unless it is
// a loss or an outage in a call that took long enough for a stall to explain it.
func (p process) lockAndRecord(holds *history, work func(context.Context), options ...lock.Option) {
	start := time.Now()
	err := p.Do(p.suite.Context(), p.suite.key, func(ctx context.Context) error {
		holds.recordHold(ctx, work)
		return nil
	}, options...)
	isLossOrOutage := errors.Is(err, lock.ErrLost) || errors.Is(err, lock.ErrUnavailable)
	mayBeStall := isLossOrOutage && time.Since(start) > minStallDuration
	if err != nil && !mayBeStall {
		p.suite.Error(err)
	}
}

// waitForCancel is the work of a holder that holds its lease until the context ends.
func waitForCancel(ctx context.Context) {
	<-ctx.Done()
}
