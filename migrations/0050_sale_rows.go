package migrations

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/oklog/ulid/v2"
)

// A saleBuilder collects what items and order lines record about one sale name.
type saleBuilder struct {
	saleRecord
	// isCanonical is set if seckill_sale_names lists this spelling of the name.
	isCanonical bool
	// formerSKUs were ordered in the sale and are no longer in it.
	formerSKUs map[string]bool
	// skusWithTickets have entries in a pending draw. drawStarts has the start time of each pending draw.
	skusWithTickets []string
	drawStarts      map[ulid.ULID]time.Time
}

// saleBuilders is keyed by the stored spelling of the sale name.
type saleBuilders map[string]*saleBuilder

// recordUse returns the builder for name, which it creates if needed, and lowers its CreatedAt to usedAt.
func (builders saleBuilders) recordUse(name string, usedAt time.Time) *saleBuilder {
	builder := builders[name]
	if builder == nil {
		builder = &saleBuilder{
			ID: 1 + rand.Int64N(1<<62), Name: name, CreatedAt: usedAt,
			formerSKUs: map[string]bool{}, drawStarts: map[ulid.ULID]time.Time{},
		}
		builders[name] = builder
	}
	if usedAt.Before(builder.CreatedAt) {
		builder.CreatedAt = usedAt
	}
	return builder
}

// sortNames returns the canonical spellings first, and each group from oldest to newest.
func (builders saleBuilders) sortNames() []string {
	return slices.SortedFunc(maps.Keys(builders), func(a, b string) int {
		switch {
		case builders[a].isCanonical == builders[b].isCanonical:
			return cmp.Or(builders[a].CreatedAt.Compare(builders[b].CreatedAt), strings.Compare(a, b))
		case builders[a].isCanonical:
			return -1
		}
		return +1
	})
}

// createSaleRows creates a sale for each name in an item or an order line. Before migration 50, the rows of
// seckill_sales served only as locks.
func createSaleRows(ctx context.Context, tx Tx) error {
	var isApplied bool
	const query = "SELECT EXISTS (SELECT 1 FROM seckill_sales WHERE sale_key IS NOT NULL)"
	if err := tx.QueryRowContext(ctx, query).Scan(&isApplied); err != nil || isApplied {
		return err
	}
	builders := saleBuilders{}
	readers := []func(context.Context, Tx) error{builders.readOrders, builders.readItems, builders.readCanonicalNames}
	for _, read := range readers {
		if err := read(ctx, tx); err != nil {
			return err
		}
	}
	names := builders.sortNames()
	renamed := resolveNameConflicts(names, isValidSaleName)
	if err := renameSales(ctx, tx, renamed); err != nil {
		return err
	}
	if err := tx.execAll(ctx, []string{"DELETE FROM seckill_sales", "DELETE FROM seckill_sale_names"}); err != nil {
		return err
	}
	now, err := tx.readClock(ctx)
	if err != nil {
		return err
	}
	for _, name := range names {
		builder := builders[name]
		builder.Name = cmp.Or(renamed[name], name)
		builder.Milestone = builder.computeMilestone(now) // milestones before the upgrade produce no event
		builder.DueAt = builder.computeDueTime(now)
		if len(builder.skusWithTickets) > 0 {
			builder.DueAt = now // the start may have passed since migration 49
		}
		if err := builder.insert(ctx, tx); err != nil {
			return err
		}
	}
	return nil
}

// readOrders forces one table scan, because an index scan would fetch each row separately.
func (builders saleBuilders) readOrders(ctx context.Context, tx Tx) error {
	indexHint := "USE INDEX ()"
	if tx.Embedded {
		indexHint = "NOT INDEXED"
	}
	return tx.forEachRow(ctx, func(rows *sql.Rows) error {
		var name, sku string
		var firstOrderMillis, held, sold int64
		err := rows.Scan(&name, &sku, &firstOrderMillis, &held, &sold)
		builder := builders.recordUse(name, time.UnixMilli(firstOrderMillis))
		builder.Ordered = true
		builder.Held += held
		builder.Sold += sold
		builder.formerSKUs[sku] = true
		return err
	}, `SELECT sale, sku, MIN(created_at_ms), SUM(CASE WHEN status = 'held' THEN quantity ELSE 0 END),
		SUM(CASE WHEN status = 'confirmed' THEN quantity - COALESCE(returned, 0) ELSE 0 END)
		FROM seckill_order_lines `+indexHint+` WHERE sale <> '' GROUP BY sale, sku`)
}

func (builders saleBuilders) readItems(ctx context.Context, tx Tx) error {
	return tx.forEachRow(ctx, func(rows *sql.Rows) error {
		var (
			saleName, sku                 string
			key                           aggregateKey
			availableUnits, perBuyerLimit int64
			createdAt                     int64
			startsAt, endsAt              sql.NullInt64
			encoded, drawID               []byte
			waitlist                      migratedWaitlist
		)
		err := rows.Scan(&saleName, &sku, &createdAt, &availableUnits, &perBuyerLimit,
			&startsAt, &endsAt, &key.Paused, &key.Archived, &encoded, &drawID)
		if err == nil && encoded != nil {
			err = json.Unmarshal(encoded, &waitlist)
		}
		key.StartsAt, key.EndsAt = fromNullableMillis(startsAt), fromNullableMillis(endsAt)
		key.Limited = perBuyerLimit > 0
		builder := builders.recordUse(saleName, time.UnixMilli(createdAt))
		if copy(key.DrawID[:], drawID) > 0 {
			builder.drawStarts[key.DrawID] = key.StartsAt
		}
		if waitlist.AwaitsDraw {
			builder.skusWithTickets = append(builder.skusWithTickets, sku)
		}
		builder.addItem(key, availableUnits, waitlist)
		builder.Arrivals = max(builder.Arrivals, waitlist.Arrivals)
		delete(builder.formerSKUs, sku)
		return err
	}, `SELECT sale, sku, created_at_ms, available, COALESCE(per_buyer_limit, 0), starts_at_ms, closes_at_ms,
		paused, archived, waitlist, draw_id FROM seckill_items WHERE sale <> ''`)
}

func (builders saleBuilders) readCanonicalNames(ctx context.Context, tx Tx) error {
	return tx.forEachRow(ctx, func(rows *sql.Rows) error {
		var name string
		err := rows.Scan(&name)
		if builder := builders[name]; builder != nil {
			builder.isCanonical = true
		}
		return err
	}, "SELECT sale FROM seckill_sale_names")
}

func renameSales(ctx context.Context, tx Tx, renamed map[string]string) error {
	for _, from := range slices.Sorted(maps.Keys(renamed)) {
		tx.Log.Warn("renamed a sale because its folded name is too long or collides with an older sale's",
			"from", from, "to", renamed[from])
		statements := []string{
			"UPDATE seckill_order_lines SET sale = ? WHERE sale = ?",
			"UPDATE seckill_items SET sale = ? WHERE sale = ?",
		}
		if err := tx.execAll(ctx, statements, renamed[from], from); err != nil {
			return err
		}
	}
	return renameSalesOfWaitlists(ctx, tx, renamed)
}

// renameSalesOfWaitlists updates the sale name in each waitlist. The service closes a waitlist whose sale differs
// from its item's.
func renameSalesOfWaitlists(ctx context.Context, tx Tx, renamed map[string]string) error {
	updatedWaitlists := map[string][]byte{}
	err := tx.forEachRow(ctx, func(rows *sql.Rows) (err error) {
		var (
			key, sale string
			encoded   []byte
			waitlist  map[string]jsontext.Value
		)
		if err := rows.Scan(&key, &encoded); err != nil {
			return err
		}
		if err := json.Unmarshal(encoded, &waitlist); err != nil || waitlist["sale"] == nil {
			return err
		}
		if err := json.Unmarshal(waitlist["sale"], &sale); err != nil || renamed[sale] == "" {
			return err
		}
		if waitlist["sale"], err = json.Marshal(renamed[sale]); err == nil {
			updatedWaitlists[key], err = json.Marshal(waitlist)
		}
		return err
	}, "SELECT item_key, waitlist FROM seckill_items WHERE waitlist IS NOT NULL")
	if err != nil {
		return err
	}
	for key, encoded := range updatedWaitlists {
		if err := tx.exec(ctx, "UPDATE seckill_items SET waitlist = ? WHERE item_key = ?", encoded, key); err != nil {
			return err
		}
	}
	return nil
}

func (builder *saleBuilder) insert(ctx context.Context, tx Tx) error {
	var draws []pendingDraw
	for id, start := range builder.drawStarts {
		draws = append(draws, pendingDraw{ID: id, Sale: builder.Name, StartsAt: start.UnixMilli()})
		if _, err := draws[len(draws)-1].insert(ctx, tx); err != nil {
			return err
		}
	}
	body, err := encodeSaleBody(&builder.saleRecord, draws)
	if err != nil {
		return err
	}
	err = tx.exec(ctx, "INSERT INTO seckill_sales (sale_key, sale, body, put_away, due_at_ms) VALUES (?, ?, ?, ?, ?)",
		foldName(builder.Name), builder.Name, body, builder.isEffectivelyArchived(), toNullableMillis(builder.DueAt))
	if err != nil {
		return err
	}
	for sku := range builder.formerSKUs {
		const statement = "INSERT INTO seckill_stays (sale_id, sku, opened) VALUES (?, ?, TRUE)"
		if err := tx.exec(ctx, statement, builder.ID, sku); err != nil {
			return err
		}
	}
	for _, sku := range builder.skusWithTickets {
		const statement = "INSERT INTO seckill_stays (sale_id, sku, cutoff) VALUES (?, ?, ?)"
		if err := tx.exec(ctx, statement, builder.ID, sku, int64(math.MaxInt64)); err != nil {
			return err
		}
	}
	return nil
}
