// Package sqlhistory stores and lists the rows of the history.
package sqlhistory

import (
	"context"
	"database/sql"
	"encoding/json/v2"
	"strings"

	"example.com/seckill/internal/database"
	"example.com/seckill/internal/history"
	"example.com/seckill/internal/stock"
)

// Table, Columns and [BuildInsertArgs] are the parts of an INSERT, for a store that builds its own statements.
// Rows are listed in insertion order, so the store should insert them after it has locked their items and sales.
const (
	Table   = "seckill_history"
	Columns = "at_ms, made_by, action, sale_id, sale, sale_key, sku, item_key, key_name, changes"
)

// BuildInsertArgs returns the arguments for [Columns], one row after another.
func BuildInsertArgs(rows ...history.Row) (values []any) {
	for _, row := range rows {
		changes, _ := json.Marshal(row.Changes, json.Deterministic(true)) // its values are JSON already
		values = append(values, row.At.UnixMilli(), nullIfEmpty(row.By), string(row.Action),
			sql.NullInt64{Int64: row.SaleID, Valid: row.Sale != ""},
			nullIfEmpty(row.Sale), nullIfEmpty(stock.Fold(row.Sale)),
			nullIfEmpty(row.SKU), nullIfEmpty(stock.Fold(row.SKU)), nullIfEmpty(row.Key), changes)
	}
	return values
}

func nullIfEmpty(text string) sql.NullString { return sql.NullString{String: text, Valid: text != ""} }

// Append stores a row in the transaction of its change, with the transaction's time and the caller of ctx.
func Append(ctx context.Context, tx database.Tx, row history.Row) error {
	row.At = tx.Now
	row.By = history.CallerFromContext(ctx)
	values := BuildInsertArgs(row)
	statement := "INSERT INTO " + Table + " (" + Columns + ") VALUES (?" + strings.Repeat(", ?", len(values)-1) + ")"
	_, err := tx.ExecContext(ctx, statement, values...)
	return err
}
