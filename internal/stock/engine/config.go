package engine

import (
	"context"
	"crypto/rand"
	"log/slog"
	"time"

	"example.com/seckill/internal/stock/store"
)

// A Mode selects how the one write path is configured.
type Mode string

const (
	// Batched commits all waiting commands together, with a version check.
	Batched Mode = "batched"
	// Textbook locks, reads and writes once for each request, with no version check, so that only the lock
	// protects the stock. It is for experiments.
	Textbook Mode = "textbook"
)

// A Strategy is the kind of lock that serializes the writers of a sale or an item.
type Strategy struct {
	Name string
	// Leases are acquired before the read. If it is nil, the read locks the rows instead.
	Leases Leases
}

// Leases are locks that are held outside the write transaction, on a lock server.
type Leases interface {
	// Acquire returns as busy those of leases.Tried that another owner holds. If it cannot get leases.Awaited
	// within leases.Timeout, its error wraps [stock.ErrBusy]. After an error, no lease is held.
	Acquire(ctx context.Context, leases store.LockSet) (release func(), busy []store.Lock, err error)
}

// Config describes an Engine. Only Store is required.
type Config struct {
	Store store.Batches
	// Strategy is called before each batch, so its result may change at any time. The default locks rows.
	Strategy func() Strategy
	// Mode is Batched unless it is exactly Textbook.
	Mode Mode

	// QueueLimit is the maximum number of unanswered purchases. The default is 4096.
	QueueLimit int
	// Writers is the maximum number of open transactions: one for the main queue, and one for each isolation queue.
	// The default is 8, and the minimum is 2.
	Writers int
	// RequestTimeout is the time from a request's arrival within which it is decided or rejected. The default is 5 s.
	RequestTimeout time.Duration
	// LockWaitTimeout is how long the main queue waits for a lock before it marks that lock as stuck.
	// The default is 200 ms. Textbook mode uses RequestTimeout instead.
	LockWaitTimeout time.Duration

	// NewSeed returns the seed for a draw that has no seed source. The default is random.
	NewSeed func() string
	// Observe is called for each batch that acquired its locks and is not retried.
	Observe func(BatchReport)
	Log     *slog.Logger
}

func (c Config) withDefaults() Config {
	if c.Mode != Textbook {
		c.Mode = Batched
	}
	if c.Strategy == nil {
		c.Strategy = func() Strategy { return Strategy{} }
	}
	if c.NewSeed == nil {
		c.NewSeed = rand.Text
	}
	if c.Observe == nil {
		c.Observe = func(BatchReport) {}
	}
	if c.Log == nil {
		c.Log = slog.New(slog.DiscardHandler)
	}
	c.QueueLimit = applyDefault(c.QueueLimit, 4096)
	c.Writers = max(2, applyDefault(c.Writers, 8))
	c.RequestTimeout = applyDefault(c.RequestTimeout, 5*time.Second)
	c.LockWaitTimeout = applyDefault(c.LockWaitTimeout, 200*time.Millisecond)
	if c.Mode == Textbook {
		c.LockWaitTimeout = c.RequestTimeout
	}
	return c
}

func applyDefault[N int | time.Duration](value, defaultValue N) N {
	if value <= 0 {
		return defaultValue
	}
	return value
}

// A BatchReport describes one batch of the write path.
type BatchReport struct {
	Strategy string
	Commands int
	LockWait time.Duration
	LockHold time.Duration
}
