package migrations

import (
	"context"
	"database/sql"
	"log/slog"
	"time"
)

// A Tx is the transaction of a step. On MySQL, a DDL statement commits it implicitly.
type Tx struct {
	*sql.Tx
	// Embedded is set for SQLite.
	Embedded bool
	// Clock is the SQL expression for the current time in Unix milliseconds.
	Clock string
	Log   *slog.Logger
}

func (tx Tx) exec(ctx context.Context, statement string, args ...any) error {
	_, err := tx.ExecContext(ctx, statement, args...)
	return err
}

// execAll runs statements that take the same arguments.
func (tx Tx) execAll(ctx context.Context, statements []string, args ...any) error {
	for _, statement := range statements {
		if err := tx.exec(ctx, statement, args...); err != nil {
			return err
		}
	}
	return nil
}

// forEachRow calls scan for each row of query. scan must not run another statement in the transaction.
func (tx Tx) forEachRow(ctx context.Context, scan func(*sql.Rows) error, query string, args ...any) error {
	rows, err := tx.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

func (tx Tx) readClock(ctx context.Context) (time.Time, error) {
	var millis int64
	err := tx.QueryRowContext(ctx, "SELECT "+tx.Clock).Scan(&millis)
	return time.UnixMilli(millis).UTC(), err
}
