package baseline

import (
	"context"
	"database/sql"
	"errors"
	"math/rand/v2"
	"time"

	"example.com/seckill/internal/pause"
	"example.com/seckill/internal/stock"
)

const (
	// Only one of several concurrent attempts can succeed, so more connections reduce the throughput.
	optimisticConnections = 2
	// The delay after a version conflict is random, up to a limit that doubles from minBackoff to maxBackoff.
	minBackoff = 2 * time.Millisecond
	maxBackoff = 64 * time.Millisecond
)

// optimistic reads without a lock, writes if the version is unchanged, and otherwise retries.
type optimistic struct {
	*sqlStore
	itemRowStock
}

const (
	selectStockSQL       = "SELECT available, version FROM seckill_items WHERE item_key = ?"
	updateIfUnchangedSQL = "UPDATE seckill_items SET available = ?, sold = total - ?, version = version + 1 " +
		"WHERE item_key = ? AND version = ?"
)

func (d optimistic) purchase(ctx context.Context, order orderRow) (stock.ID, error) {
	for backoff := minBackoff; ; backoff = min(2*backoff, maxBackoff) {
		var available, version int64
		// The read and the write share a connection, or the version would go stale while the write waited for one.
		err := d.withConnection(ctx, func(conn *sql.Conn) error {
			if err := conn.QueryRowContext(ctx, selectStockSQL, order.SKU).Scan(&available, &version); err != nil {
				return err
			}
			if available == 0 {
				return errNoUnit
			}
			update := newStatement(updateIfUnchangedSQL, available-1, available-1, order.SKU, version)
			return d.commit(ctx, conn, update, d.buildInsertIfRowChanged(order))
		})
		isVersionConflict := errors.Is(err, errNoUnit) && available != 0
		if !isVersionConflict {
			return d.resolveOrderID(ctx, order, err)
		}
		d.rejectedWrites.Add(1)
		pause.Sleep(ctx, rand.N(backoff))
	}
}
