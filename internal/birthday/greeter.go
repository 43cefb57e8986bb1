package birthday

import (
	"cmp"
	"context"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// maxCooldownMinutes limits the delay between two passes that attempt the same greeting.
	maxCooldownMinutes = 30
	// maxCatchUpPeriod limits how far back a pass searches for missed greetings.
	maxCatchUpPeriod = 365 * day
)

// A Greeter sends the greetings that are due.
type Greeter struct {
	Store    Store
	Schedule Schedule
	Message  Message
	Gateway  *Gateway
	// Concurrency limits the sends in flight, and therefore the unknown outcomes that one crash leaves.
	Concurrency int
	// Idempotent states that the gateway deduplicates by Idempotency-Key, so [Unknown] greetings may be sent again.
	Idempotent bool
	// Backoff is the retry delay after the first failed attempt. It doubles with each attempt.
	Backoff time.Duration

	// caughtUpTo is the start of the last complete pass. Greetings missed before it are already recorded.
	caughtUpTo time.Time
}

// RunPass sends the greetings that are due, and records those that were missed. It returns the number of greetings
// that got each status. When ctx ends, it starts no more sends and finishes those in flight.
func (g *Greeter) RunPass(ctx context.Context) (map[Status]int, error) {
	now, err := g.Store.Now(ctx)
	if err != nil {
		return nil, err
	}
	current := &pass{Greeter: g, storeStart: now, localStart: time.Now(), counts: map[Status]int{}}
	current.pausedUntil, err = g.Store.readPausedUntil(ctx, now)
	if err != nil {
		return nil, err
	}
	if err := g.Store.deleteExpiredClaims(ctx, now); err != nil {
		return nil, err
	}
	if g.caughtUpTo.IsZero() {
		g.caughtUpTo, err = g.Store.readFirstImportTime(ctx, now)
		if err != nil {
			return nil, err
		}
	}
	catchUpPeriod := min(max(now.Sub(g.caughtUpTo), day), maxCatchUpPeriod)
	if err := g.processPending(ctx, current, now.Add(-catchUpPeriod)); err != nil {
		return current.counts, err
	}
	g.caughtUpTo = now
	return current.counts, current.checkRecipientErrors()
}

// processPending processes the greetings that became due between since and the start of the current pass.
func (g *Greeter) processPending(ctx context.Context, current *pass, since time.Time) error {
	start := current.storeStart
	sends, ctx := errgroup.WithContext(ctx)
	sends.SetLimit(g.Concurrency)
	startSends := func(matches func(Greeting) bool) error {
		for greeting, readErr := range g.Store.listPending(ctx, g.Schedule, since, start) {
			if err := cmp.Or(readErr, ctx.Err()); err != nil {
				return err
			}
			if matches(greeting) && g.shouldProcess(greeting, start) {
				sends.Go(func() error { return current.processGreeting(ctx, greeting) })
			}
		}
		return nil
	}
	isUnattempted := func(greeting Greeting) bool { return greeting.Attempts == 0 }
	isFromEarlierPass := func(greeting Greeting) bool {
		return greeting.Attempts > 0 && greeting.UpdatedAtMs < start.UnixMilli()
	}

	// First attempts precede retries, so that numbers that the gateway keeps rejecting cannot starve the others.
	err := startSends(isUnattempted)
	if err == nil {
		err = startSends(isFromEarlierPass)
	}
	return cmp.Or(sends.Wait(), err)
}

// shouldProcess reports whether greeting must be sent, or marked as [Missed], at now.
func (g *Greeter) shouldProcess(greeting Greeting, now time.Time) bool {
	if greeting.isExpired(now) {
		return greeting.Status != Unknown && greeting.Status != Missed
	}
	if greeting.Status == Unknown && !g.Idempotent {
		return false
	}
	// The cooldown grows by a minute with each failed pass after the first, which leaves capacity for other greetings.
	cooldown := time.Duration(min(greeting.Attempts/maxAttemptsPerPass-1, maxCooldownMinutes)) * time.Minute
	return now.Sub(time.UnixMilli(greeting.UpdatedAtMs)) >= cooldown
}
