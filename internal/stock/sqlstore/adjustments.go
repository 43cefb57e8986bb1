package sqlstore

import (
	"context"
	"database/sql"
	"slices"

	"example.com/seckill/internal/database"
	"example.com/seckill/internal/stock"
)

const (
	adjustmentsTable  = "seckill_adjustments"
	adjustmentColumns = "id, sku, delta, reason, idempotency_key, created_at_ms, request, sale_id, made_by"
)

func (b *statementBatch) selectAdjustments(conditions string, args []any, result *[]*stock.Adjustment) {
	b.query(
		"SELECT "+adjustmentColumns+" FROM "+adjustmentsTable+" WHERE "+conditions,
		args,
		func(rows *sql.Rows) error {
			adjustment := new(stock.Adjustment)
			*result = append(*result, adjustment)
			return rows.Scan(
				&adjustment.ID,
				&adjustment.SKU,
				&adjustment.Delta,
				&adjustment.Reason,
				scanOrZero(
					&adjustment.Key,
				),
				scanMillis(&adjustment.CreatedAt),
				scanBytesOrZero(&adjustment.RequestDigest),
				scanOrZero(&adjustment.SaleID),
				scanOrZero(&adjustment.By),
			)
		},
	)
}

// selectAdjustmentsByKey reads every combination of item and key, which may be more than the commands need.
func (b *statementBatch) selectAdjustmentsByKey(items []stock.ItemKey, keys []string, result *[]*stock.Adjustment) {
	for keyChunk := range chunkStrings(keys) {
		for itemChunk := range chunkStrings(items) {
			conditions := "sku IN (SELECT sku" + fromItems + " WHERE item_key IN " + placeholders(
				len(itemChunk),
			) + ")" +
				" AND idempotency_key IN " + placeholders(
				len(keyChunk),
			)
			b.selectAdjustments(conditions, slices.Concat(itemChunk, keyChunk), result)
		}
	}
}

// ListAdjustments implements [store.Queries].
func (s *Store) ListAdjustments(
	ctx context.Context, sku, reason string, page stock.Page[stock.ID],
) ([]*stock.Adjustment, error) {
	conditions := "sku = ?"
	args := []any{sku}
	if reason != "" {
		conditions += " AND reason = ?"
		args = append(args, reason)
	}
	if !page.After.IsZero() {
		conditions += " AND id < ?"
		args = append(args, page.After[:])
	}
	var adjustments []*stock.Adjustment
	batch := s.newStatementBatch()
	batch.selectAdjustments(conditions+" ORDER BY id DESC LIMIT ?", append(args, page.Limit), &adjustments)
	err := s.runLookup(ctx, database.LightLookup, batch)
	return adjustments, err
}

func (b *statementBatch) insertAdjustments(adjustments []*stock.Adjustment) {
	var values []any
	for _, adjustment := range adjustments {
		values = append(values, adjustment.ID[:], adjustment.SKU, adjustment.Delta, adjustment.Reason,
			nullIfZero(adjustment.Key), adjustment.CreatedAt.UnixMilli(), bytesOrNull(adjustment.RequestDigest),
			nullIfZero(adjustment.SaleID), nullIfZero(adjustment.By))
	}
	b.insert(adjustmentsTable, adjustmentColumns, values, "")
}
