package engine

import (
	"crypto/rand"
	"sync/atomic"
	"time"

	"github.com/oklog/ulid/v2"

	"example.com/seckill/internal/stock"
)

// An Engine executes commands. It is safe for concurrent use.
type Engine struct {
	config    Config
	scheduler *scheduler
	hints     *hints
	errorLog  *errorLog

	idEntropy *ulid.LockedMonotonicReader
	// rejectedWrites counts the batches that the version check has stopped under a lease.
	rejectedWrites atomic.Int64
}

// New returns an Engine that is ready for commands.
func New(config Config) *Engine {
	config = config.withDefaults()
	e := &Engine{
		config:    config,
		hints:     newHints(),
		errorLog:  newErrorLog(config.Log),
		idEntropy: &ulid.LockedMonotonicReader{MonotonicReader: ulid.Monotonic(rand.Reader, 0)},
	}
	e.scheduler = newScheduler(config, e.errorLog, e.runReadBatch, e.runWriteBatch)
	return e
}

// Config returns the engine's configuration, with the defaults filled in.
func (e *Engine) Config() Config { return e.config }

// Status describes an Engine at one moment.
type Status struct {
	Mode Mode
	// RejectedWrites counts the batches under a lease whose rows another writer changed.
	// It stays 0 while all instances use the same working lock.
	RejectedWrites int64
	// Queued counts the requests that have been accepted and not yet answered.
	Queued int
}

// Status returns the engine's mode and counters.
func (e *Engine) Status() Status {
	return Status{Mode: e.config.Mode, RejectedWrites: e.rejectedWrites.Load(), Queued: e.scheduler.countPending()}
}

// Close refuses new commands, finishes those that were accepted, and releases their locks.
func (e *Engine) Close() { e.scheduler.close() }

// newID returns IDs that also increase within a millisecond, so that inserts append to the primary key.
func (e *Engine) newID(now time.Time) stock.ID {
	for {
		// The only error is an overflow of the random part. The next call starts from a new random value.
		if id, err := ulid.New(ulid.Timestamp(now), e.idEntropy); err == nil {
			return id
		}
	}
}
