// Package pause provides cancellable sleeps and periodic calls.
package pause

import (
	"context"
	"time"
)

// Sleep waits for duration, or until ctx ends. It reports whether ctx is still active.
func Sleep(ctx context.Context, duration time.Duration) bool {
	return SleepUnlessClosed(ctx.Done(), duration)
}

// SleepUnlessClosed waits for duration, or until done is closed. It reports whether done is still open.
func SleepUnlessClosed(done <-chan struct{}, duration time.Duration) bool {
	select {
	case <-time.After(duration):
	case <-done:
	}
	select {
	case <-done:
		return false
	default:
		return true
	}
}

// Repeat calls task once per interval, until ctx ends. The duration of a call counts towards the next interval.
func Repeat(ctx context.Context, interval time.Duration, task func()) {
	ticks := time.Tick(interval)
	for {
		select {
		case <-ticks:
			task()
		case <-ctx.Done():
			return
		}
	}
}
