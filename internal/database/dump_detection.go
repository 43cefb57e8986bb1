package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/seckill/internal/pause"
	"example.com/seckill/migrations"
)

const (
	// dumpSampleInterval separates the two samples of one check. InnoDB refreshes innodb_trx only after
	// 100 ms in which no session has read it.
	dumpSampleInterval = 250 * time.Millisecond
)

// errDumpRunning means that a dump of the database is, or may be, in progress.
var errDumpRunning = errors.New("a dump is in progress")

// A snapshotError names the session of a transaction that may be a dump's.
type snapshotError struct{ snapshot }

func (e *snapshotError) Error() string {
	return fmt.Sprintf("%v in session %d of %s", errDumpRunning, e.sessionID, e.client)
}

func (e *snapshotError) Unwrap() error { return errDumpRunning }

// A snapshot is an open REPEATABLE READ transaction that has neither locked nor changed a row.
type snapshot struct {
	sessionID int64
	client    string
	startedAt string
}

// A dumpDetector finds a running `mysqldump --single-transaction` or `mariadb-dump --single-transaction`.
// Metadata locks do not protect such a dump, since it locks only the table that it is reading. A schema change
// of a later table aborts it, or gives it a schema on which the binary log cannot be replayed.
type dumpDetector struct {
	// pool has the migration's session, whose waits for a metadata lock are killed.
	pool      *sql.DB
	checkedAt time.Time
}

// checkNoDump returns [errDumpRunning] or the error of a lock wait while a dump is running.
// It skips the check if one has passed within dumpSampleInterval.
func (d *dumpDetector) checkNoDump(ctx context.Context) error {
	if time.Since(d.checkedAt) < dumpSampleInterval {
		return nil
	}
	err := d.checkNoSnapshot(ctx)
	if hasMySQLCode(err, codeMissingPrivilege) {
		err = d.checkNoTableReader(ctx)
	}
	if err == nil {
		d.checkedAt = time.Now()
	}
	return err
}

// checkNoSnapshot fails if a snapshot stays open for dumpSampleInterval. It needs the PROCESS privilege.
func (d *dumpDetector) checkNoSnapshot(ctx context.Context) error {
	before, err := d.listSnapshots(ctx)
	if err != nil || len(before) == 0 {
		return err
	}
	pause.Sleep(ctx, dumpSampleInterval)
	after, err := d.listSnapshots(ctx)
	if err != nil {
		return err
	}
	for _, candidate := range after {
		if slices.Contains(before, candidate) {
			return &snapshotError{snapshot: candidate}
		}
	}
	return nil
}

// A dump selects its database after it has opened the snapshot. A dump of several databases may have selected
// another one, and is then recognised by the statement with which it reads rows.
const snapshotsQuery = `SELECT p.id, CONCAT(p.user, '@', p.host), t.trx_started
	FROM information_schema.innodb_trx t JOIN information_schema.processlist p ON p.id = t.trx_mysql_thread_id
	WHERE t.trx_isolation_level = 'REPEATABLE READ' AND t.trx_rows_locked = 0 AND t.trx_rows_modified = 0
		AND t.trx_autocommit_non_locking = 0
		AND (p.db = DATABASE() OR p.db IS NULL OR p.info LIKE 'SELECT /*!40001 SQL_NO_CACHE */%')
	ORDER BY t.trx_started`

func (d *dumpDetector) listSnapshots(ctx context.Context) ([]snapshot, error) {
	rows, err := d.pool.QueryContext(ctx, snapshotsQuery)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	var snapshots []snapshot
	for rows.Next() {
		var found snapshot
		if err := rows.Scan(&found.sessionID, &found.client, &found.startedAt); err != nil {
			return nil, err
		}
		snapshots = append(snapshots, found)
	}
	return snapshots, rows.Err()
}

// checkNoTableReader is the check for an account that cannot see other sessions. A dump either stays on one table,
// whose metadata lock it holds, or advances to the next with ROLLBACK TO SAVEPOINT, which the server counts.
// The tables are locked twice, since a dump holds no lock while it reads the definition of the next table.
func (d *dumpDetector) checkNoTableReader(ctx context.Context) error {
	rollbacksBefore, err := d.countSavepointRollbacks(ctx)
	if err != nil {
		return err
	}
	if err := d.lockEachTable(ctx); err != nil {
		return err
	}
	pause.Sleep(ctx, dumpSampleInterval)
	if err := d.lockEachTable(ctx); err != nil {
		return err
	}
	rollbacksAfter, err := d.countSavepointRollbacks(ctx)
	if err == nil && rollbacksAfter != rollbacksBefore {
		return errDumpRunning
	}
	return err
}

func (d *dumpDetector) countSavepointRollbacks(ctx context.Context) (count int64, err error) {
	row := d.pool.QueryRowContext(ctx, "SHOW GLOBAL STATUS LIKE 'Com_rollback_to_savepoint'")
	err = row.Scan(new(string), &count)
	return count, err
}

// lockEachTable takes and releases the exclusive metadata lock of each table. ENABLE KEYS does nothing else on
// InnoDB, and unlike LOCK TABLES it needs no privilege beyond those of a migration.
func (d *dumpDetector) lockEachTable(ctx context.Context) error {
	tables, err := d.listTables(ctx)
	if err != nil {
		return err
	}
	for _, table := range tables {
		if _, err := d.pool.ExecContext(ctx, "ALTER TABLE "+table+" ENABLE KEYS"); err != nil {
			return &migrations.TableError{Table: table, Err: err}
		}
	}
	return nil
}

const tablesQuery = `SELECT table_name FROM information_schema.tables
	WHERE table_schema = DATABASE() AND table_type = 'BASE TABLE' AND engine = 'InnoDB'
		AND table_name REGEXP '^seckill_[a-z0-9_]+$'`

func (d *dumpDetector) listTables(ctx context.Context) ([]string, error) {
	rows, err := d.pool.QueryContext(ctx, tablesQuery)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	var tables []string
	for rows.Next() {
		var table string
		if err := rows.Scan(&table); err != nil {
			return nil, err
		}
		tables = append(tables, table)
	}
	return tables, rows.Err()
}
