package service

import (
	"context"
	"sync"
	"time"

	"example.com/seckill/internal/database"
	"example.com/seckill/internal/locking"
	"example.com/seckill/lock/mysqlconn"
)

// lockTableCheckInterval limits how often readiness probes, which are unauthenticated, acquire a lock.
const lockTableCheckInterval = time.Second

// A readinessChecker reports whether the instance can store an order. It ignores the lock servers: while they are
// down, an operator must still reach the instance to switch the strategy.
type readinessChecker struct {
	db         *database.DB
	strategies *locking.StrategyManager

	mu           sync.Mutex
	checkedAt    time.Time
	lockTableErr error
}

func (r *readinessChecker) checkReady(ctx context.Context) error {
	if err := r.db.CheckWritable(ctx); err != nil || r.strategies.Current().Name != locking.MySQLTable {
		return err
	}
	return r.checkLockTable(ctx)
}

// checkLockTable fails if MySQL has no connection left for the lock table, which has a pool of its own.
func (r *readinessChecker) checkLockTable(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.checkedAt) >= lockTableCheckInterval {
		r.checkedAt = time.Now()
		r.lockTableErr = r.strategies.Check(ctx)
	}
	if mysqlconn.IsOutOfConnections(r.lockTableErr) {
		return r.lockTableErr
	}
	return nil
}
