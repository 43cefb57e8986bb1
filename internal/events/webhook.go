package events

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v7"
	"golang.org/x/time/rate"

	"example.com/seckill/internal/pause"
	"example.com/seckill/lock"
)

const (
	minRetryDelay = 250 * time.Millisecond
	maxRetryDelay = 30 * time.Second
)

var errEventsLost = errors.New("events were removed before they were sent; going on from the oldest")

// A Webhook is a reader of the feed that posts each page to a receiver, and stores its cursor in the database.
type Webhook struct {
	Feed     *Feed
	Receiver *Receiver
	// Encode returns the request body for a page of events.
	Encode func([]Event) ([]byte, error)
	Log    *slog.Logger
}

// A sender has one instance's delivery state. It outlives the leader lock, so that a database failure does not make
// the instance forget a Retry-After delay that it could not store.
type sender struct {
	*Webhook
	pageSizer     pageSizer
	retryBackoff  *backoff.ExponentialBackOff
	nextAttemptAt time.Time
}

func newSender(webhook *Webhook) *sender {
	retryBackoff := backoff.NewExponentialBackOff()
	retryBackoff.InitialInterval = minRetryDelay
	retryBackoff.MaxInterval = maxRetryDelay
	return &sender{Webhook: webhook, pageSizer: newPageSizer(), retryBackoff: retryBackoff}
}

// Run posts the events in order whenever this instance is the leader, until ctx is cancelled.
func (w *Webhook) Run(ctx context.Context, locker *lock.Locker) {
	defer w.Receiver.client.CloseIdleConnections()
	sender := newSender(w)
	logThrottle := rate.Sometimes{Interval: time.Minute}
	logThrottled := func(cause error) {
		if cause != nil && ctx.Err() == nil {
			logThrottle.Do(func() { w.Log.Warn("the webhook cannot follow the feed", "cause", cause) })
		}
	}
	runAsLeader := func(leaderCtx context.Context) {
		err := sender.deliverFeed(leaderCtx)
		if leaderCtx.Err() == nil { // otherwise the observer logs why the lock was lost
			logThrottled(err)
		}
	}
	observer := lock.WithObserver(func(_ context.Context, event lock.Event) { logThrottled(event.Err) })
	logThrottled(locker.Lead(ctx, "webhook", runAsLeader, observer))
}

// deliverFeed posts pages from the stored cursor on, until ctx is cancelled or the database fails.
func (s *sender) deliverFeed(ctx context.Context) error {
	state, err := s.loadState(ctx)
	if err != nil {
		return err
	}
	if state.retryAfter > 0 {
		s.Log.Info("the webhook waits, as its receiver has asked", "wait", state.retryAfter)
		s.delayNextAttempt(state.retryAfter)
	}
	after := state.lastDelivered
	limit := s.pageSizer.limit
	for pause.Sleep(ctx, time.Until(s.nextAttemptAt)) {
		// A retry reads its page again, because a buyer may have been erased meanwhile.
		page, err := s.Feed.Read(ctx, after, limit, ctx.Done())
		switch {
		case errors.Is(err, ErrCursorExpired):
			// The events were removed while no webhook was configured, or the database was restored from a backup.
			after = nil
			err = s.saveFailure(ctx, errEventsLost, 0)
		case err == nil && len(page.Events) > 0:
			var isDelivered bool
			isDelivered, err = s.deliverPage(ctx, page)
			limit = s.pageSizer.limit
			if isDelivered {
				after = &page.Next
			} else {
				limit = min(limit, len(page.Events)) // a retry gets no newer events, so it keeps its webhook-id
			}
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// deliverPage posts page once, and stores the outcome. A failure of the receiver is not returned as an error.
func (s *sender) deliverPage(ctx context.Context, page Page) (isDelivered bool, err error) {
	body, err := s.Encode(page.Events)
	if err != nil {
		return false, err
	}
	messageID := page.Events[0].ID.String() + "_" + page.Next.String()
	failure := s.Receiver.postMessage(ctx, messageID, body)
	if failure == nil {
		s.pageSizer.recordSuccess(len(page.Events))
		s.retryBackoff.Reset()
		return true, s.saveCursor(ctx, page.Next)
	}
	if ctx.Err() != nil && failure.retryAfter == 0 {
		return false, ctx.Err()
	}
	isReduced := s.pageSizer.recordFailure(failure.kind, len(page.Events), len(body))
	if isReduced && failure.kind == failureTooLarge && failure.retryAfter == 0 {
		return false, nil // the receiver is healthy, so the smaller page is sent immediately
	}
	s.delayNextAttempt(max(failure.retryAfter, s.retryBackoff.NextBackOff()))
	return false, s.saveFailure(ctx, failure.cause, failure.retryAfter)
}

// delayNextAttempt ensures that the next request is sent no sooner than delay from now.
func (s *sender) delayNextAttempt(delay time.Duration) {
	if attemptAt := time.Now().Add(delay); attemptAt.After(s.nextAttemptAt) {
		s.nextAttemptAt = attemptAt
	}
}
