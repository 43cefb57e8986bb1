package database

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"log/slog"
	"regexp"
	"sync"
	"time"

	"github.com/pressly/goose/v3"

	"example.com/seckill/internal/pause"
	"example.com/seckill/lock/mysqlconn"
	"example.com/seckill/migrations"
)

const (
	// The migration's session is polled every lockWaitPollInterval. Its statement is killed once maxLockWaitPolls
	// consecutive polls find it waiting for a metadata lock. That is long enough for stock transactions to commit.
	lockWaitPollInterval = 50 * time.Millisecond
	maxLockWaitPolls     = 3
)

// A blockedError means that a migration detected a dump or did not get the metadata lock of its table.
// The migration can be retried.
type blockedError struct{ error }

// migrateOnline applies the pending migrations on MySQL without stalling other statements. A DDL statement waits for
// every open transaction that has used its table, such as a dump's, and all later statements on that table queue
// behind it. So the DDL statement is killed if it does not get its metadata lock quickly.
func (db *DB) migrateOnline(ctx context.Context, log *slog.Logger) (appliedCount int, err error) {
	tag := newSessionTag()
	initStatements := func(server mysqlconn.Server) []string {
		// One second is the minimum of lock_wait_timeout. It ends the wait if this process is suspended.
		return append(buildInitStatements(server), "SET SESSION lock_wait_timeout = 1", "DO "+tag.acquireSQL())
	}
	pool := sql.OpenDB(db.primary.Connector(lookupPoolSettings.configure, initStatements))
	defer func() { _ = pool.Close() }()
	pool.SetMaxOpenConns(1)

	monitorCtx, stopMonitor := context.WithCancel(ctx)
	var monitor sync.WaitGroup
	monitor.Go(func() { db.killMetadataLockWaits(monitorCtx, tag) })
	appliedCount, err = db.applyPendingMigrations(ctx, pool, log)
	stopMonitor()
	monitor.Wait()
	return appliedCount, err
}

// isLockWaitAborted reports whether a statement failed because its lock wait timed out, was killed or deadlocked.
func (db *DB) isLockWaitAborted(err error) bool {
	return db.ClassifyError(err) == LockTimeout || hasMySQLCode(err, codeQueryInterrupted, codeDeadlock)
}

// killMetadataLockWaits kills each statement of the tagged session that waits for a metadata lock for
// maxLockWaitPolls polls. It returns when ctx is cancelled.
func (db *DB) killMetadataLockWaits(ctx context.Context, tag sessionTag) {
	query := "SELECT COUNT(*) FROM information_schema.processlist " +
		"WHERE state = 'Waiting for table metadata lock' AND id = " + tag.sessionIDSQL()
	waitingPolls := 0
	for ctx.Err() == nil {
		var isWaiting bool
		err := db.Reads.QueryRowContext(ctx, query).Scan(&isWaiting)
		if err == nil && isWaiting {
			waitingPolls++
		} else {
			waitingPolls = 0
		}
		if waitingPolls >= maxLockWaitPolls {
			db.killQuery(ctx, tag)
		}
		pause.Sleep(ctx, lockWaitPollInterval)
	}
}

// changedTablePattern captures the table that the statement of a migration file changes.
var changedTablePattern = regexp.MustCompile(`(?:TABLE|EXISTS|ON|UPDATE) (seckill_\w+)`)

// findFileAndTable returns the file name and the table of the blocked migration. Either is "" if it is unknown.
func (e *blockedError) findFileAndTable() (file, table string) {
	partialErr, ok := errors.AsType[*goose.PartialError](e.error)
	if !ok { // the blocked statement ran between two migrations
		if tableErr, ok := errors.AsType[*migrations.TableError](e.error); ok {
			return "", tableErr.Table
		}
		return "", versionsTable
	}
	source := partialErr.Failed.Source
	statement, _ := fs.ReadFile(migrations.Files, source.Path) // a Go migration has no file here
	if match := changedTablePattern.FindSubmatch(statement); match != nil {
		return source.Path, string(match[1])
	}
	if tableErr, ok := errors.AsType[*migrations.TableError](partialErr.Err); ok {
		table = tableErr.Table
	}
	return migrations.Steps[source.Version].Name, table
}

// oldestTransactionQuery needs the PROCESS privilege. It omits the transaction's statement, which may name a buyer.
const oldestTransactionQuery = `SELECT p.id, CONCAT(p.user, '@', p.host)
	FROM information_schema.innodb_trx t JOIN information_schema.processlist p ON p.id = t.trx_mysql_thread_id
	ORDER BY t.trx_started LIMIT 1`

// logBlockedMigration logs the migration, its table and, if the account can see it, the session that most likely
// blocks it.
func (db *DB) logBlockedMigration(ctx context.Context, log *slog.Logger, blocked *blockedError) {
	const consequence = "; retrying, and requests are served meanwhile"
	if errors.Is(blocked.error, errDumpRunning) {
		if dump, ok := errors.AsType[*snapshotError](blocked.error); ok {
			log = log.With("session", dump.sessionID, "client", dump.client)
		}
		log.Warn("a migration waits for a dump or another open snapshot to end" + consequence)
		return
	}
	file, table := blocked.findFileAndTable()
	log = log.With("migration", file, "table", table)

	var sessionID int64
	var client string
	if err := db.Reads.QueryRowContext(ctx, oldestTransactionQuery).Scan(&sessionID, &client); err == nil {
		log = log.With("oldest_transaction_session", sessionID, "oldest_transaction_client", client)
	}
	log.Warn("a migration waits for a dump or an open transaction that uses its table" + consequence)
}
