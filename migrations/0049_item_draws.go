package migrations

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"time"

	"github.com/oklog/ulid/v2"
)

// Before migration 49, a draw entry got its rank on insertion, from a keyed hash of the buyer. The bits in
// entryNumberMask held its sequence number within the item. Ranks by arrival started at firstArrivalRank.
const (
	firstArrivalRank = 1 << 62
	entryNumberMask  = 1<<24 - 1
)

// A migratedWaitlist decodes a waitlist of schema version 32, and encodes it without the secret of the keyed hash.
type migratedWaitlist struct {
	ID       int64            `json:"id,omitzero"`
	Sale     string           `json:"sale,omitzero"`
	Demand   []quantityDemand `json:"demand,omitempty"`
	Arrivals int64            `json:"arrivals,omitzero"`
	Closed   jsontext.Value   `json:"closed,omitzero"`
	ClearAt  jsontext.Value   `json:"clear_at,omitzero"`
	// Drawn and Draws exist only in the old format, and the fields after them only in the new one.
	Drawn int64 `json:"drawn,omitzero"`
	Draws int64 `json:"draws,omitzero"`

	AwaitsDraw bool      `json:"awaits,omitzero"`
	Cutoff     int64     `json:"cutoff,omitzero"`
	Early      [10]int64 `json:"early,omitzero"`
	Entries    int64     `json:"entries,omitzero"`
}

// A pendingDraw is a draw that accepts entries, as stored in seckill_draws and in its sale or item.
type pendingDraw struct {
	ID       ulid.ULID `json:"id"`
	Sale     string    `json:"sale,omitzero"`
	SKU      string    `json:"sku,omitzero"`
	StartsAt int64     `json:"starts"`
}

func (d pendingDraw) insert(ctx context.Context, tx Tx) (body []byte, err error) {
	if body, err = json.Marshal(d); err != nil {
		return nil, err
	}
	return body, tx.exec(ctx, "INSERT INTO seckill_draws (id, body) VALUES (?, ?)", d.ID[:], body)
}

// createItemDraws creates a draw for each unopened item with a future start, and converts its entries to tickets.
// Other waitlists keep their order. Migration 50 stores the draws of sales, once their names are final.
func createItemDraws(ctx context.Context, tx Tx) error {
	now, err := tx.readClock(ctx)
	if err != nil {
		return err
	}
	// Older releases left opened unset for items with orders. Waiting and cancelled orders do not open an item.
	err = tx.exec(ctx, `UPDATE seckill_items SET opened = TRUE WHERE ordered AND NOT opened
		AND (SELECT 1 FROM seckill_order_lines
		WHERE sku = seckill_items.sku AND COALESCE(sale, '') = COALESCE(seckill_items.sale, '')
		AND status <> 'waiting' AND status <> 'cancelled' LIMIT 1) IS NOT NULL`)
	if err != nil {
		return err
	}
	if err := assignDraws(ctx, tx, now); err != nil {
		return err
	}
	return migrateWaitlists(ctx, tx)
}

func assignDraws(ctx context.Context, tx Tx, now time.Time) error {
	const unopenedCondition = "draw_id IS NULL AND NOT opened AND NOT archived AND starts_at_ms > ?"
	var draws []pendingDraw
	var keys []string
	err := tx.forEachRow(ctx, func(rows *sql.Rows) error {
		draw, key := pendingDraw{ID: ulid.MustNew(ulid.Timestamp(now), rand.Reader)}, ""
		err := rows.Scan(&draw.Sale, &draw.StartsAt, &draw.SKU, &key)
		draws, keys = append(draws, draw), append(keys, key)
		return err
	}, "SELECT COALESCE(sale, ''), starts_at_ms, sku, item_key FROM seckill_items WHERE "+unopenedCondition,
		now.UnixMilli())
	if err != nil {
		return err
	}
	drawIDsByStart := map[pendingDraw]ulid.ULID{}
	for i, draw := range draws {
		var body []byte
		saleAndStart := pendingDraw{Sale: draw.Sale, StartsAt: draw.StartsAt}
		if draw.Sale == "" {
			if body, err = draw.insert(ctx, tx); err != nil {
				return err
			}
		} else if id, exists := drawIDsByStart[saleAndStart]; exists {
			draw.ID = id
		} else {
			drawIDsByStart[saleAndStart] = draw.ID
		}
		const update = "UPDATE seckill_items SET draw_id = ?, draw = ? WHERE item_key = ?"
		if err := tx.exec(ctx, update, draw.ID[:], sql.Null[[]byte]{V: body, Valid: body != nil}, keys[i]); err != nil {
			return err
		}
	}
	return nil
}

func migrateWaitlists(ctx context.Context, tx Tx) error {
	type item struct {
		key, sku string
		hasDraw  bool
		migratedWaitlist
	}
	var items []item
	err := tx.forEachRow(ctx, func(rows *sql.Rows) error {
		var it item
		var encoded []byte
		if err := rows.Scan(&it.key, &it.sku, &it.hasDraw, &encoded); err != nil {
			return err
		}
		err := json.Unmarshal(encoded, &it.migratedWaitlist)
		items = append(items, it)
		return err
	}, "SELECT item_key, sku, draw_id IS NOT NULL, waitlist FROM seckill_items WHERE waitlist IS NOT NULL")
	if err != nil {
		return err
	}
	for _, it := range items {
		w := &it.migratedWaitlist
		var orderCount int64
		for _, demand := range w.Demand {
			orderCount += demand.Orders
		}
		switch {
		case orderCount == 0:
			w.ID = 0
		case it.hasDraw:
			w.AwaitsDraw, w.Early[0], w.Entries, w.Arrivals = true, orderCount, orderCount, max(w.Arrivals, w.Draws)
			err = convertEntriesToTickets(ctx, tx, it.key, it.sku, w.ID)
		default:
			w.Cutoff, w.Early[0], w.Entries = firstArrivalRank, w.Drawn, w.Drawn
			err = tx.exec(ctx, "UPDATE seckill_items SET opened = TRUE WHERE item_key = ?", it.key)
		}
		if err != nil {
			return err
		}
		w.Drawn, w.Draws = 0, 0
		encoded, err := json.Marshal(w)
		if err != nil {
			return err
		}
		const update = "UPDATE seckill_items SET waitlist = ? WHERE item_key = ?"
		if err := tx.exec(ctx, update, encoded, it.key); err != nil {
			return err
		}
	}
	return nil
}

// convertEntriesToTickets reduces each drawn rank to its sequence number, so that no rank derives from a buyer.
func convertEntriesToTickets(ctx context.Context, tx Tx, key, sku string, waitlist int64) error {
	const renumberClause = " SET place = ? + (place & ?) WHERE waitlist = ? AND place < ?"
	args := []any{int64(firstArrivalRank), entryNumberMask, waitlist, int64(firstArrivalRank)}
	if err := tx.exec(ctx, "UPDATE seckill_waiting"+renumberClause, args...); err != nil {
		return err
	}
	const updateLines = "UPDATE seckill_order_lines" + renumberClause + " AND sku = ?"
	if err := tx.exec(ctx, updateLines, append(args, sku)...); err != nil {
		return err
	}
	// A sale schedules its own draws. An item without a sale is due at its start, even if it has no stock.
	return tx.exec(ctx, `UPDATE seckill_waitlists SET due_at_ms =
		(SELECT CASE WHEN draw IS NOT NULL AND NOT paused THEN starts_at_ms ELSE closes_at_ms END
		FROM seckill_items WHERE item_key = ?)
		WHERE item_key = ? AND (due_at_ms IS NULL OR due_at_ms > `+tx.Clock+" + 1000)", key, key)
}
