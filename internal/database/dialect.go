package database

import (
	"context"
	"database/sql"
	"time"

	"github.com/pressly/goose/v3"
	"gorm.io/gorm"

	"example.com/seckill/lock/mysqlconn"
)

// A Dialect has everything that differs between MySQL and SQLite.
type Dialect struct {
	// Embedded is set for SQLite.
	Embedded bool
	// Clock is the SQL expression for the current time in Unix milliseconds.
	Clock string
	// WritableClock is Clock, but NULL on a read-only server. It is scanned into a [Timestamp].
	WritableClock string
	// OnConflict returns the clause that makes an INSERT an upsert on keyColumns. The assignments follow it.
	OnConflict func(keyColumns string) string
	// InsertedValue returns the SQL expression for the value that an upsert tried to insert into column.
	InsertedValue func(column string) string
	// RowsPerStatement is the maximum number of rows in a multi-row statement.
	RowsPerStatement int
	// Begin opens a transaction on a connection of [DB.Writes].
	Begin func(context.Context, *sql.Conn) error

	classify     func(error) ErrorKind
	gooseDialect goose.Dialect
	// withMigrationLock runs action under a lock that all processes share. It may return errMigrationLockBusy.
	withMigrationLock func(ctx context.Context, pool *sql.DB, action func() error) error
	describe          func(context.Context, *gorm.DB) (Description, error)
}

// A Timestamp scans [Dialect.WritableClock]. NULL is an error, so that a query on a read-only server fails.
type Timestamp time.Time

// Scan implements [sql.Scanner].
func (m *Timestamp) Scan(value any) error {
	var millis sql.NullInt64
	if err := millis.Scan(value); err != nil {
		return err
	}
	if !millis.Valid {
		return mysqlconn.ErrReadOnly
	}
	*m = Timestamp(time.UnixMilli(millis.Int64).UTC())
	return nil
}
