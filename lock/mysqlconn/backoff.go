package mysqlconn

import (
	"context"
	"fmt"
	"sync"
	"time"
)

const (
	// handshakeBurst is the number of handshakes of a streak that may begin without a delay.
	handshakeBurst = 4
	// maxImmediateRetries is how often per streak an unanswered handshake is retried without a delay. A server that
	// closes the connection after a long period without a response has often just been restarted.
	maxImmediateRetries = 3
	minHandshakeDelay   = time.Second
)

// A handshakeBackoff rate-limits the handshakes with one host while they keep failing. MySQL blocks a client's host
// after max_connect_errors consecutive interrupted handshakes, 100 by default, and a proxy or the network can
// interrupt any handshake. Each delay is half the duration of the outage so far, which allows fewer than
// 40 handshakes in a day.
type handshakeBackoff struct {
	mu     sync.Mutex
	streak *attemptStreak
}

// An attemptStreak tracks the handshakes that have begun since the last outcome of [handshakeNotCounted].
type attemptStreak struct {
	firstAttemptAt time.Time
	lastAttemptAt  time.Time
	// remainingBurst starts at handshakeBurst, and remainingRetries at maxImmediateRetries.
	remainingBurst   int
	remainingRetries int
	// pendingCount is the number of handshakes in progress.
	pendingCount int
	// lastErr is the error of the handshake that ended most recently.
	lastErr error
	// attemptEnded is closed and replaced whenever a handshake ends.
	attemptEnded chan struct{}
}

// A handshakeOutcome says whether the server may have counted a handshake towards max_connect_errors.
type handshakeOutcome int

const (
	// handshakeNotCounted means that the server accepted or denied the login, or that no server was reached.
	handshakeNotCounted handshakeOutcome = iota
	// handshakeUnanswered means that the connection was closed with no greeting, after proxyCloseThreshold.
	handshakeUnanswered
	// handshakeInterrupted means that the server sent its greeting, but the handshake did not complete.
	handshakeInterrupted
)

func newAttemptStreak(now time.Time) *attemptStreak {
	return &attemptStreak{
		firstAttemptAt:   now,
		remainingBurst:   handshakeBurst,
		remainingRetries: maxImmediateRetries,
		attemptEnded:     make(chan struct{}),
	}
}

// nextAttemptAt returns the earliest time for a handshake once the burst is used up.
func (s *attemptStreak) nextAttemptAt() time.Time {
	outageDuration := s.lastAttemptAt.Sub(s.firstAttemptAt)
	return s.lastAttemptAt.Add(max(minHandshakeDelay, outageDuration/2))
}

// beginAttempt waits until a handshake may begin. If a delay applies and no handshake is in progress, it returns
// the last handshake's error instead. The caller must pass the result to [handshakeBackoff.endAttempt].
func (b *handshakeBackoff) beginAttempt(ctx context.Context) (*attemptStreak, error) {
	for ctx.Err() == nil {
		b.mu.Lock()
		now := time.Now()
		if b.streak == nil {
			b.streak = newAttemptStreak(now)
		}
		streak := b.streak
		delay := streak.nextAttemptAt().Sub(now)
		if streak.remainingBurst > 0 || delay <= 0 {
			streak.remainingBurst = max(streak.remainingBurst-1, 0)
			streak.pendingCount++
			streak.lastAttemptAt = now
			b.mu.Unlock()
			return streak, nil
		}
		snapshot := *streak
		b.mu.Unlock()

		if snapshot.pendingCount == 0 {
			return nil, fmt.Errorf("%w; the next attempt is in %v, since MySQL blocks a host after max_connect_errors",
				snapshot.lastErr, delay.Round(time.Second/10))
		}
		select {
		case <-snapshot.attemptEnded:
		case <-time.After(delay):
		case <-ctx.Done():
		}
	}
	return nil, ctx.Err()
}

// endAttempt records the outcome and the error of a handshake that began in streak.
func (b *handshakeBackoff) endAttempt(streak *attemptStreak, outcome handshakeOutcome, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	streak.pendingCount--
	streak.lastErr = err
	if b.streak == nil {
		return
	}
	close(b.streak.attemptEnded)
	b.streak.attemptEnded = make(chan struct{})
	switch {
	case outcome == handshakeNotCounted:
		b.streak = nil
	case outcome == handshakeUnanswered && streak.pendingCount == 0 && streak.remainingRetries > 0:
		streak.remainingBurst++
		streak.remainingRetries--
	}
}
