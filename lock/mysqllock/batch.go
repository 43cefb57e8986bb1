package mysqllock

import (
	"bytes"
	"context"
	"database/sql"
	"database/sql/driver"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"example.com/seckill/lock/internal/batch"
)

// A rowUpdate is a statement on the row of one key. After its batch has run, it is also that statement's [sql.Result].
type rowUpdate struct {
	key       []byte
	statement string
	args      []any

	rowsAffected int64
	lastInsertID int64
	err          error
}

func (u *rowUpdate) RowsAffected() (int64, error) { return u.rowsAffected, nil }

func (u *rowUpdate) LastInsertId() (int64, error) { return u.lastInsertID, nil }

// executeBatched runs statement in one round trip and one transaction with the concurrent updates of other keys.
// Batching needs multi-statement support, which only the driver's own pool is known to have.
func (c *claim) executeBatched(ctx context.Context, statement string, args ...any) (sql.Result, error) {
	if !c.ownsPool || !batch.IsShareable(ctx) {
		return c.executeStatement(ctx, statement, args...)
	}
	update := &rowUpdate{key: c.key, statement: statement, args: args}
	c.batcher.Send(ctx, update, c.executeBatch)
	return update, update.err
}

// executeBatch stores the result or the error in each of updates.
func (d *Driver) executeBatch(ctx context.Context, updates []*rowUpdate) {
	err := d.commitUpdates(ctx, updates)
	// A sweep locks rows in a different order. The server rolls back the whole transaction of a deadlock's victim.
	if hasErrorCode(err, codeDeadlock) {
		err = d.commitUpdates(ctx, updates)
	}
	for _, update := range updates {
		update.err = err
	}
}

func (d *Driver) commitUpdates(ctx context.Context, updates []*rowUpdate) error {
	// All clients lock rows in key order, so that two batches cannot deadlock.
	slices.SortFunc(updates, func(left, right *rowUpdate) int { return bytes.Compare(left.key, right.key) })
	query, args := buildTransaction(updates)

	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	conn, err := d.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	var executeErr error
	// Raw is needed because only the MySQL driver's own result type has the result of each statement.
	_ = conn.Raw(func(driverConn any) error {
		result, err := driverConn.(driver.ExecerContext).ExecContext(ctx, query, args)
		if err != nil {
			executeErr = err
			return driver.ErrBadConn // closes the connection, whose transaction may still be open
		}
		rowCounts := result.(mysql.Result).AllRowsAffected()
		insertIDs := result.(mysql.Result).AllLastInsertIds()
		for i, update := range updates { // index 0 is the result of BEGIN
			update.rowsAffected = rowCounts[1+i]
			update.lastInsertID = insertIDs[1+i]
		}
		return nil
	})
	d.primary.HandleError(executeErr)
	return executeErr
}

// buildTransaction returns one multi-statement query that runs updates between BEGIN and COMMIT.
func buildTransaction(updates []*rowUpdate) (query string, args []driver.NamedValue) {
	statements := []string{"BEGIN"}
	for _, update := range updates {
		statements = append(statements, update.statement)
		for _, arg := range update.args {
			args = append(args, driver.NamedValue{Ordinal: len(args) + 1, Value: arg})
		}
	}
	statements = append(statements, "COMMIT")
	return strings.Join(statements, ";"), args
}
