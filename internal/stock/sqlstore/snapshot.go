package sqlstore

import (
	"context"
	"database/sql"
	"time"

	"example.com/seckill/internal/database"
	"example.com/seckill/internal/stock"
	"example.com/seckill/internal/stock/store"
)

// A snapshot runs statements that all see the database as it was at the first. It locks no row.
type snapshot struct {
	*statementBatch
	tx *sql.Tx
}

// flush runs the statements that have been added since the last flush.
func (s *snapshot) flush(ctx context.Context) error { return s.run(ctx, s.tx) }

// runInSnapshot is runLookup for reads that must be consistent with each other. It flushes once more after read.
func (s *Store) runInSnapshot(ctx context.Context, class database.LookupClass, read func(*snapshot) error) error {
	err := s.db.RunLookup(ctx, class, func(conn *sql.Conn) error {
		// Cancelling ctx stops the statement. The rollback is here, so that it ends before the connection is reused.
		options := &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}
		tx, err := conn.BeginTx(context.WithoutCancel(ctx), options)
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }()
		view := &snapshot{statementBatch: s.newStatementBatch(), tx: tx}
		view.sendsSingly = true
		if err := read(view); err != nil {
			return err
		}
		return view.flush(ctx)
	})
	return s.translateError("read", err)
}

// runInSaleSnapshot reads a sale and the clock, and then calls read in the same snapshot.
func (s *Store) runInSaleSnapshot(
	ctx context.Context, key stock.SaleKey, read func(view *snapshot, sale stock.Sale, now time.Time) error,
) error {
	var result store.ReadResult
	err := s.runInSnapshot(ctx, database.HeavyLookup, func(view *snapshot) error {
		view.selectSales([]stock.SaleKey{key}, noLock, &result)
		if err := view.flush(ctx); err != nil || len(result.Sales) == 0 {
			return err
		}
		return read(view, result.Sales[0], result.Now)
	})
	if err == nil && len(result.Sales) == 0 {
		return stock.ErrNoSale
	}
	return err
}
