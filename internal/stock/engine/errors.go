package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/time/rate"

	"example.com/seckill/internal/stock"
	"example.com/seckill/internal/stock/store"
)

// An errorLog logs the causes of transient errors, at most one per second.
type errorLog struct {
	log      *slog.Logger
	throttle rate.Sometimes
}

func newErrorLog(log *slog.Logger) *errorLog {
	return &errorLog{log: log, throttle: rate.Sometimes{Interval: time.Second}}
}

func (l *errorLog) logThrottled(cause error) {
	if !errors.Is(cause, context.Canceled) {
		l.throttle.Do(func() { l.log.Warn("cannot serve", "cause", cause) })
	}
}

func (l *errorLog) logLockTimeout(lock store.Lock) {
	l.logThrottled(fmt.Errorf("lock wait timeout on %s", lock))
}

func (l *errorLog) translateError(cause error) error {
	l.logThrottled(cause)
	switch {
	case errors.Is(cause, store.ErrConstraint):
		// A constraint violation is a bug, so the client must not get a retryable error.
		return cause
	case errors.Is(cause, stock.ErrBusy), errors.Is(cause, store.ErrBlocked):
		return stock.ErrLockTimeout
	case errors.Is(cause, store.ErrConflict), errors.Is(cause, store.ErrStale):
		return stock.ErrWriteConflict
	case errors.Is(cause, store.ErrLate):
		return stock.ErrQueueTimeout
	default:
		return stock.ErrUnavailable
	}
}

// TranslateError logs a failure of the database or the lock server that changed nothing,
// and returns the error for the caller.
func (e *Engine) TranslateError(cause error) error { return e.errorLog.translateError(cause) }

// LogThrottled logs a failure of background work. The engine logs at most one failure per second.
func (e *Engine) LogThrottled(cause error) { e.errorLog.logThrottled(cause) }
