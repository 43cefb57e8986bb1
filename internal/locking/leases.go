package locking

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"example.com/seckill/internal/stock"
	"example.com/seckill/internal/stock/store"
	"example.com/seckill/lock"
)

// A leaseClient is all that a strategy has to implement.
type leaseClient interface {
	// lock waits for key for up to timeout, which may be 0. If another owner holds it, the error wraps [lock.ErrBusy].
	lock(ctx context.Context, key string, timeout time.Duration) (releaseFunc, error)
	close() error
}

// A setClient is a leaseClient that may be able to take several keys in one round trip.
type setClient interface {
	// tryLockSet takes all keys as one lease, or none.
	tryLockSet(ctx context.Context, keys []string) (release releaseFunc, ok bool)
}

// A releaseFunc releases a lease. Its error wraps [lock.ErrLost] if the lease had already ended.
type releaseFunc func() error

// batchLeases implements [engine.Leases] on a leaseClient.
type batchLeases struct {
	client leaseClient
	// lostCount is the number of leases that ended before their batch did.
	lostCount   atomic.Int64
	log         *slog.Logger
	logThrottle rate.Sometimes
}

func newBatchLeases(client leaseClient, log *slog.Logger) *batchLeases {
	return &batchLeases{client: client, log: log, logThrottle: rate.Sometimes{Interval: time.Second}}
}

// formatKeys returns the names of leases on the lock server.
func formatKeys(leases []store.Lock) []string {
	keys := make([]string, len(leases))
	for i, lease := range leases {
		if lease.Kind == store.SaleLease {
			keys[i] = "sale:" + lease.Name
		} else {
			keys[i] = "item:" + lease.Name
		}
	}
	return keys
}

// Acquire implements [engine.Leases].
func (l *batchLeases) Acquire(ctx context.Context, leases store.LockSet) (func(), []store.Lock, error) {
	held, err := l.await(ctx, formatKeys(leases.Awaited), leases.Timeout)
	if errors.Is(err, lock.ErrBusy) {
		err = fmt.Errorf("%w: %w", stock.ErrBusy, err)
	}
	if err != nil {
		l.release(held)
		return nil, nil, err
	}
	alsoHeld, busy, err := l.try(ctx, leases.Tried)
	held = append(held, alsoHeld...)
	if err != nil {
		l.release(held)
		return nil, nil, err
	}
	return func() { l.release(held) }, busy, nil
}

// await takes the keys in their order, within timeout in total. After an error, it returns those that it holds.
func (l *batchLeases) await(ctx context.Context, keys []string, timeout time.Duration) ([]releaseFunc, error) {
	var held []releaseFunc
	deadline := time.Now().Add(timeout)
	for _, key := range keys {
		release, err := l.client.lock(ctx, key, max(0, time.Until(deadline)))
		if err != nil {
			return held, err
		}
		held = append(held, release)
	}
	return held, nil
}

// try takes the leases that are free. It requests them concurrently, which the drivers batch into one round trip.
func (l *batchLeases) try(ctx context.Context, leases []store.Lock) (held []releaseFunc, busy []store.Lock, err error) {
	keys := formatKeys(leases)
	// Instances with the same traffic release their leases together, so all are usually free. One set costs the
	// server far less than single keys.
	if client, ok := l.client.(setClient); ok && len(keys) > 1 {
		if release, ok := client.tryLockSet(ctx, keys); ok {
			return []releaseFunc{release}, nil, nil
		}
	}

	releases := make([]releaseFunc, len(keys))
	err = runConcurrently(len(keys), func(i int) error {
		release, err := l.client.lock(ctx, keys[i], 0)
		if errors.Is(err, lock.ErrBusy) {
			return nil
		}
		releases[i] = release
		return err
	})
	for i, release := range releases {
		if release == nil {
			busy = append(busy, leases[i])
		} else {
			held = append(held, release)
		}
	}
	return held, busy, err
}

// release only logs a failure, since the version check has already decided whether the write is valid.
func (l *batchLeases) release(held []releaseFunc) {
	err := runConcurrently(len(held), func(i int) error {
		err := held[i]()
		if errors.Is(err, lock.ErrLost) {
			l.lostCount.Add(1)
		}
		return err
	})
	if err != nil {
		l.logThrottle.Do(func() { l.log.Warn("cannot release a lease", "cause", err) })
	}
}

// runConcurrently makes count calls, the last of them on the caller's goroutine. It returns one of their errors.
func runConcurrently(count int, call func(i int) error) error {
	if count == 0 {
		return nil
	}
	var group errgroup.Group
	for i := range count - 1 {
		group.Go(func() error { return call(i) })
	}
	lastErr := call(count - 1)
	return cmp.Or(lastErr, group.Wait())
}
