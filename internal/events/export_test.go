package events

import (
	"context"
	"errors"
	"time"
)

// RemoveAll runs retention once, and treats every event as expired.
func (f *Feed) RemoveAll(ctx context.Context, webhook *Webhook) error {
	for {
		hasMore, err := f.removeExpiredBatches(ctx, -1, webhook)
		if err != nil || !hasMore {
			return err
		}
	}
}

// AdvanceSequence makes a gap in the sequence numbers, as an idle period does.
func (f *Feed) AdvanceSequence(ctx context.Context) error {
	snapshot, err := f.readSequence(ctx)
	if err != nil {
		return err
	}
	_, err = f.insertGapMarkers(ctx, snapshot, snapshot.lastSequence+timeToSequence(time.Unix(60, 0)))
	return err
}

// PrepareWrites reads the sequence, and returns a function that makes both kinds of write from that snapshot.
func (f *Feed) PrepareWrites(ctx context.Context) (write func() error, err error) {
	snapshot, err := f.readSequence(ctx)
	return func() error {
		_, assignErr := f.assignSequenceNumbers(ctx, snapshot)
		_, insertErr := f.insertGapMarkers(ctx, snapshot, 0)
		return errors.Join(assignErr, insertErr)
	}, err
}

// QueueLengths returns the number of pending requests in each queue.
func (f *Feed) QueueLengths() (head, backlog int) {
	return f.headQueue.length(), f.backlogQueue.length()
}

func (q *requestQueue) length() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.pending)
}

// SetResponseTimeout replaces the default timeout of 15 s.
func (r *Receiver) SetResponseTimeout(timeout time.Duration) { r.client.Timeout = timeout }
