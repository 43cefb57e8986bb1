package migrations

import (
	"context"
	"database/sql"
	"slices"
)

const buyersPerPage = 10_000

// foldBuyers replaces each stored buyer with its folded form. It scans only the buyer index.
func foldBuyers(ctx context.Context, tx Tx) error {
	var changedCount, tooLongCount, clearedKeyCount int
	for cursor, hasMore := "", true; hasMore; {
		var page []string
		err := tx.forEachRow(ctx, func(rows *sql.Rows) error {
			err := rows.Scan(&cursor)
			page = append(page, cursor)
			return err
		}, "SELECT buyer FROM seckill_order_lines /*! FORCE INDEX (seckill_lines_by_buyer) */ "+
			"WHERE buyer > ? ORDER BY buyer LIMIT ?", cursor, buyersPerPage)
		if err != nil {
			return err
		}
		hasMore = len(page) == buyersPerPage
		for _, buyer := range slices.Compact(page) {
			switch folded := foldBuyer(buyer); {
			case folded == buyer:
			case len(folded) > maxTextBytes: // truncation would lose the buyer's identity
				tooLongCount++
			default:
				cleared, err := mergeBuyer(ctx, tx, buyer, folded)
				if err != nil {
					return err
				}
				changedCount, clearedKeyCount = changedCount+1, clearedKeyCount+cleared
			}
		}
	}
	if changedCount > 0 {
		tx.Log.Info("folded the stored buyers", "buyers", changedCount, "orders_that_lost_their_key", clearedKeyCount)
	}
	if tooLongCount > 0 {
		tx.Log.Warn("left buyers unchanged that are too long after folding; look up their orders by ID",
			"buyers", tooLongCount)
	}
	return nil
}

// mergeBuyer moves the orders of buyer from to buyer to. If two orders then have the same idempotency key, it
// clears the key of the newer one.
func mergeBuyer(ctx context.Context, tx Tx, from, to string) (clearedKeyCount int, err error) {
	var newerOrderIDs [][]byte
	err = tx.forEachRow(ctx, func(rows *sql.Rows) error {
		var id []byte
		err := rows.Scan(&id)
		newerOrderIDs = append(newerOrderIDs, id)
		return err
	}, `SELECT CASE WHEN (a.created_at_ms, a.order_id) > (b.created_at_ms, b.order_id)
		THEN a.order_id ELSE b.order_id END
		FROM seckill_order_lines a JOIN seckill_order_lines b ON b.idempotency_key = a.idempotency_key
		WHERE a.buyer = ? AND b.buyer = ?`, from, to)
	if err != nil {
		return 0, err
	}
	for _, id := range newerOrderIDs {
		const statement = "UPDATE seckill_order_lines SET idempotency_key = NULL WHERE order_id = ?"
		if err := tx.exec(ctx, statement, id); err != nil {
			return 0, err
		}
	}
	return len(newerOrderIDs), tx.exec(ctx, "UPDATE seckill_order_lines SET buyer = ? WHERE buyer = ?", to, from)
}
