package baseline

import (
	"context"
	"database/sql"

	"example.com/seckill/internal/stock"
)

// conditionalConnections saturates the item row, even across a network. More would only wait for the row lock.
const conditionalConnections = 16

// conditional checks the stock inside the UPDATE statement.
type conditional struct {
	*sqlStore
	itemRowStock
}

// decrementIfAvailableSQL is the usual `WHERE available > 0` in a form that aborts the transaction: with no stock
// it assigns NULL to a NOT NULL column.
const decrementIfAvailableSQL = "UPDATE seckill_items " +
	"SET available = CASE WHEN available > 0 THEN available - 1 END, sold = sold + 1 WHERE item_key = ?"

func (d conditional) purchase(ctx context.Context, order orderRow) (stock.ID, error) {
	err := d.withConnection(ctx, func(conn *sql.Conn) error {
		// The UPDATE comes last, so that the row is locked for little more than the commit.
		return d.commit(ctx, conn, order.buildInsert("1"), newStatement(decrementIfAvailableSQL, order.SKU))
	})
	return d.resolveOrderID(ctx, order, err)
}
