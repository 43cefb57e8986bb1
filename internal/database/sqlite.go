package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	gosqlite "github.com/glebarez/go-sqlite"
	"github.com/glebarez/sqlite"
	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	"gorm.io/gorm"
)

// OpenSQLite opens the database file at path, creating it if it is missing. Every commit is synced.
// SQLite has no row locks: a transaction holds the write lock of the whole file.
func OpenSQLite(ctx context.Context, path string) (*DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	const clock = "CAST(unixepoch('subsec') * 1000 AS INTEGER)"
	db := newDB(&Dialect{
		Embedded:      true,
		gooseDialect:  goose.DialectSQLite3,
		Clock:         clock,
		WritableClock: clock,
		OnConflict:    func(keyColumns string) string { return " ON CONFLICT (" + keyColumns + ") DO UPDATE SET " },
		InsertedValue: func(column string) string { return "excluded." + column },
		// The driver's binding time is quadratic in the number of parameters.
		RowsPerStatement:  16,
		Begin:             beginSQLite,
		withMigrationLock: newFileLockRunner(path + ".lock"),
		classify:          classifySQLite,
		describe:          describeSQLite,
	})
	db.Reads = db.openSQLitePool(path, maxLookupConnections, "")
	db.Writes = db.openSQLitePool(path, 1, "&_pragma=busy_timeout(1)")
	// Two processes that concurrently switch a new file to WAL make each other fail.
	err = db.withMigrationLock(ctx, nil, func() (err error) {
		lookupPool := db.openSQLitePool(path, maxLookupConnections, "&_pragma=journal_mode(WAL)&_txlock=immediate")
		db.Lookups, err = openGORM(sqlite.Dialector{Conn: lookupPool})
		return err
	})
	if err != nil {
		_ = db.Close()
		return nil, fmt.Errorf("open the embedded database %s: %w", path, err)
	}
	return db, nil
}

// openSQLitePool opens a pool of size connections. extraParameters is appended to the query of the file's URL.
func (db *DB) openSQLitePool(path string, size int, extraParameters string) *sql.DB {
	dsn := url.URL{
		Scheme:   "file",
		OmitHost: true,
		Path:     filepath.ToSlash(path),
		RawQuery: "_pragma=synchronous(FULL)" + extraParameters,
	}
	pool, _ := sql.Open(sqlite.DriverName, dsn.String()) // fails only for an unregistered driver
	return db.registerPool(pool, size)
}

// beginSQLite polls for the write lock every millisecond. SQLite's busy handler backs off to 100 ms,
// which lets a busy process starve another.
func beginSQLite(ctx context.Context, conn *sql.Conn) error {
	start := time.Now()
	for {
		_, err := conn.ExecContext(ctx, "BEGIN IMMEDIATE")
		if classifySQLite(err) != LockTimeout || time.Since(start) > lockWaitTimeout {
			return err
		}
	}
}

// newFileLockRunner returns a function that runs its action under an exclusive lock of the file at path.
func newFileLockRunner(path string) func(context.Context, *sql.DB, func() error) error {
	return func(ctx context.Context, _ *sql.DB, action func() error) error {
		file := flock.New(path)
		defer func() { _ = file.Close() }()
		if _, err := file.TryLockContext(ctx, 5*time.Millisecond); err != nil {
			return err
		}
		return action()
	}
}

// SQLite's result codes. The last four are extended codes of SQLITE_CONSTRAINT.
const (
	sqliteBusy       = 5
	sqliteFull       = 13
	sqliteCheck      = 275
	sqliteNotNull    = 1299
	sqlitePrimaryKey = 1555
	sqliteUnique     = 2067
)

func classifySQLite(err error) ErrorKind {
	sqliteErr, ok := errors.AsType[*gosqlite.Error](err)
	if !ok {
		return OtherError
	}
	code := sqliteErr.Code()
	message := sqliteErr.Error()
	switch {
	case code == sqliteNotNull || code == sqliteCheck:
		return ConstraintViolation
	case code == sqliteUnique || code == sqlitePrimaryKey:
		return WriteConflict
	case code&0xff == sqliteBusy: // the low byte is the primary result code
		return LockTimeout
	case code == sqliteFull:
		return StorageFull
	case strings.Contains(message, "no such table"): // this error and the next have no specific code
		return MissingTable
	case strings.Contains(message, "duplicate column name"), strings.Contains(message, "already exists"):
		return DuplicateSchemaObject
	}
	return OtherError
}

func describeSQLite(ctx context.Context, db *gorm.DB) (Description, error) {
	var description Description
	err := db.WithContext(ctx).Raw(`SELECT 'SQLite ' || sqlite_version() AS product,
		'journal_mode=' || journal_mode ||
			', synchronous=' || IIF(synchronous = 2, 'full', synchronous) AS durability
		FROM pragma_journal_mode, pragma_synchronous`).Scan(&description).Error
	return description, err
}
