package sqlhistory

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json/v2"
	"errors"
	"math"
	"time"

	"example.com/seckill/internal/database"
	"example.com/seckill/internal/history"
	"example.com/seckill/internal/stock"
)

// A Filter selects the rows that match all of its non-empty fields.
type Filter struct {
	// Sale selects the sale that most recently had this name, including its rows from before a rename.
	Sale stock.SaleKey
	Item stock.ItemKey
}

// An Entry is a stored row. A later one has a higher ID.
type Entry struct {
	ID int64
	history.Row
}

// A Reader lists the history.
type Reader struct{ db *database.DB }

// NewReader returns a reader of the history in db, which must be migrated.
func NewReader(db *database.DB) *Reader { return &Reader{db: db} }

// List returns a page of entries, newest first. It reads only the rows that it returns.
func (r *Reader) List(ctx context.Context, filter Filter, page stock.Page[int64]) (entries []Entry, err error) {
	err = r.db.RunLookup(ctx, database.LightLookup, func(conn *sql.Conn) error {
		var saleID int64
		if filter.Sale != "" {
			err := conn.QueryRowContext(ctx, saleIDQuery, string(filter.Sale)).Scan(&saleID)
			switch {
			case errors.Is(err, sql.ErrNoRows):
				return nil
			case err != nil:
				return err
			}
		}
		query, args := filter.buildQuery(saleID, page)
		rows, err := conn.QueryContext(ctx, query, args...)
		if err != nil {
			return err
		}
		defer func() { _ = rows.Close() }()
		for rows.Next() {
			entry, err := scanEntry(rows)
			if err != nil {
				return err
			}
			entries = append(entries, entry)
		}
		return rows.Err()
	})
	r.db.HandleError(err)
	return entries, err
}

// buildFromClause forces index, because MySQL would often scan the primary key to avoid a sort. SQLite parses the
// hint as a comment.
func buildFromClause(index string) string {
	return " FROM " + Table + " /*! FORCE INDEX (" + index + ") */"
}

// saleIDQuery is a separate query. As a subquery, it would make MariaDB scan all rows before the cursor.
var saleIDQuery = "SELECT sale_id" + buildFromClause("seckill_history_by_sale_name") +
	" WHERE sale_key = ? ORDER BY id DESC LIMIT 1"

const entryColumns = "id, at_ms, COALESCE(made_by, ''), action, COALESCE(sale_id, 0), COALESCE(sale, ''), " +
	"COALESCE(sku, ''), COALESCE(key_name, ''), changes"

// buildQuery returns the query for one page. saleID is the ID of f.Sale, if that is set.
func (f Filter) buildQuery(saleID int64, page stock.Page[int64]) (query string, args []any) {
	var index, conditions string
	switch {
	case f.Sale != "" && f.Item != "":
		index = "seckill_history_by_item_in_sale"
		conditions = "item_key = ? AND sale_id = ? AND "
		args = []any{string(f.Item), saleID}
	case f.Sale != "":
		index = "seckill_history_by_sale"
		conditions = "sale_id = ? AND "
		args = []any{saleID}
	case f.Item != "":
		index = "seckill_history_by_item"
		conditions = "item_key = ? AND "
		args = []any{string(f.Item)}
	default:
		index = "PRIMARY"
	}
	query = "SELECT " + entryColumns + buildFromClause(index) +
		" WHERE " + conditions + "id < ? ORDER BY id DESC LIMIT ?"
	return query, append(args, cmp.Or(page.After, math.MaxInt64), page.Limit)
}

func scanEntry(rows *sql.Rows) (entry Entry, err error) {
	var atMillis int64
	var changes sql.RawBytes
	err = rows.Scan(&entry.ID, &atMillis, &entry.By, &entry.Action,
		&entry.SaleID, &entry.Sale, &entry.SKU, &entry.Key, &changes)
	if err != nil {
		return entry, err
	}
	entry.At = time.UnixMilli(atMillis).UTC()
	err = json.Unmarshal(changes, &entry.Changes)
	return entry, err
}
