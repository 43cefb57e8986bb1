package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/pressly/goose/v3"
	goosedb "github.com/pressly/goose/v3/database"
	"golang.org/x/time/rate"

	"example.com/seckill/internal/pause"
	"example.com/seckill/migrations"
)

const (
	// migrationRetryDelay separates two attempts of a blocked migration. Other statements run unimpeded meanwhile.
	migrationRetryDelay = time.Second
	// waitLogInterval is how often a continuing wait is logged.
	waitLogInterval = 10 * time.Second
)

var errMigrationLockBusy = errors.New("another process holds the migration lock")

// Migrate brings the schema up to date and returns the number of migrations that it applied. Any number of
// processes may call it concurrently. While a dump is running or a table that it must change is in use, it logs
// that and retries until ctx is cancelled.
func (db *DB) Migrate(ctx context.Context, log *slog.Logger) (appliedCount int, err error) {
	appliedCount, err = db.migrateWithRetry(ctx, log)
	if err != nil {
		return 0, fmt.Errorf("migrate the database: %w", err)
	}
	return appliedCount, nil
}

func (db *DB) migrateWithRetry(ctx context.Context, log *slog.Logger) (appliedCount int, err error) {
	pool, err := db.Lookups.DB()
	if err != nil {
		return 0, err
	}
	if err := db.checkBinlogFormat(ctx); err != nil {
		return 0, err
	}
	// An instance with no pending migration must start even while a later release holds the migration lock.
	if version, err := db.readSchemaVersion(ctx); err == nil && version >= migrations.LatestVersion() {
		return 0, db.checkCompatibility(ctx)
	}
	logThrottle := rate.Sometimes{Interval: waitLogInterval}
	for {
		// goose's own lock does not cover the creation of its version table.
		err := db.withMigrationLock(ctx, pool, func() error {
			attemptCount, err := db.attemptMigrations(ctx, pool, log)
			appliedCount += attemptCount
			if blocked, ok := errors.AsType[*blockedError](err); ok {
				logThrottle.Do(func() { db.logBlockedMigration(ctx, log, blocked) })
				// Sleep while holding the lock, so that no other process makes an attempt during the delay.
				pause.Sleep(ctx, migrationRetryDelay)
			}
			return err
		})
		_, isBlocked := errors.AsType[*blockedError](err)
		if errors.Is(err, errMigrationLockBusy) {
			logThrottle.Do(func() { log.Info("waiting for another process that is migrating or dumping the database") })
		} else if !isBlocked {
			return appliedCount, err
		}
	}
}

// attemptMigrations applies migrations until none is pending or one fails. It returns a [blockedError] if the
// failure can be retried.
func (db *DB) attemptMigrations(ctx context.Context, pool *sql.DB, log *slog.Logger) (appliedCount int, err error) {
	if err := db.checkCompatibility(ctx); err != nil {
		return 0, err
	}
	if db.Embedded {
		appliedCount, err = db.applyPendingMigrations(ctx, pool, log)
	} else {
		appliedCount, err = db.migrateOnline(ctx, log)
	}
	if db.isLockWaitAborted(err) || errors.Is(err, errDumpRunning) {
		return appliedCount, &blockedError{error: err}
	}
	return appliedCount, err
}

func (db *DB) applyPendingMigrations(
	ctx context.Context, pool *sql.DB, log *slog.Logger,
) (appliedCount int, err error) {
	versionStore, err := goosedb.NewStore(db.gooseDialect, versionsTable)
	if err != nil {
		return 0, err
	}
	isNewDatabase, err := db.initVersionTable(ctx, pool, versionStore)
	if err != nil {
		return 0, err
	}
	provider, err := goose.NewProvider(db.gooseDialect, pool, migrations.Files,
		goose.WithTableName(versionsTable), goose.WithGoMigrations(db.buildGoMigrations(log)...))
	if err != nil {
		return 0, err
	}
	// A new database has no table that a dump could be reading.
	needsDumpCheck := !db.Embedded && !isNewDatabase
	detector := dumpDetector{pool: pool}
	for {
		if hasPending, err := provider.HasPending(ctx); err != nil || !hasPending {
			return appliedCount, err
		}
		if needsDumpCheck {
			if err := detector.checkNoDump(ctx); err != nil {
				return appliedCount, err
			}
		}
		_, err := provider.UpByOne(ctx)
		partialErr, ok := errors.AsType[*goose.PartialError](err)
		if ok && db.ClassifyError(partialErr.Err) == DuplicateSchemaObject {
			// An earlier process executed the statement, and exited before it recorded the version.
			err = versionStore.Insert(ctx, pool, goosedb.InsertRequest{Version: partialErr.Failed.Source.Version})
		}
		if err != nil {
			return appliedCount, err
		}
		appliedCount++
	}
}

// initVersionTable creates goose's table and the row of version 0 if they are missing, and reports whether no
// migration has been applied. goose can do this itself, but if it creates the table and then cannot insert the
// row, it hides the cause and never retries.
func (db *DB) initVersionTable(ctx context.Context, pool *sql.DB, versionStore goosedb.Store) (isNew bool, err error) {
	records, err := versionStore.ListMigrations(ctx, pool)
	if db.ClassifyError(err) == MissingTable {
		err = versionStore.CreateVersionTable(ctx, pool)
	}
	if err == nil && len(records) == 0 {
		err = versionStore.Insert(ctx, pool, goosedb.InsertRequest{Version: 0})
	}
	return len(records) <= 1, err
}

// buildGoMigrations adapts [migrations.Steps] to goose.
func (db *DB) buildGoMigrations(log *slog.Logger) []*goose.Migration {
	var goMigrations []*goose.Migration
	for version, step := range migrations.Steps {
		runStep := func(ctx context.Context, tx *sql.Tx) error {
			return step.Run(ctx, migrations.Tx{Tx: tx, Embedded: db.Embedded, Clock: db.Clock, Log: log})
		}
		goMigrations = append(goMigrations, goose.NewGoMigration(version, &goose.GoFunc{RunTx: runStep}, nil))
	}
	return goMigrations
}
