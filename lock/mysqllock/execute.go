package mysqllock

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/go-sql-driver/mysql"

	"example.com/seckill/lock"
)

const callTimeout = 3 * time.Second

// MySQL error numbers.
const (
	codeNoSuchTable = 1146
	codeDeadlock    = 1213
)

// executeStatement runs statement in its own round trip and transaction.
func (d *Driver) executeStatement(ctx context.Context, statement string, args ...any) (sql.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	result, err := d.db.ExecContext(ctx, statement, args...)
	if d.ownsPool {
		d.primary.HandleError(err)
	}
	return result, err
}

func hasErrorCode(err error, code uint16) bool {
	mysqlErr, isMySQLError := errors.AsType[*mysql.MySQLError](err)
	return isMySQLError && mysqlErr.Number == code
}

// extractToken returns the fencing token from the result of an acquire or insert statement, or 0 if no row changed.
func extractToken(result sql.Result, err error) (int64, error) {
	err = checkRowChanged(result, err)
	if errors.Is(err, lock.ErrLost) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	return result.LastInsertId()
}

// checkRowChanged returns err, or [lock.ErrLost] if the statement succeeded and changed no row.
func checkRowChanged(result sql.Result, err error) error {
	if err != nil {
		return err
	}
	rowCount, err := result.RowsAffected()
	if err == nil && rowCount == 0 {
		return lock.ErrLost
	}
	return err
}
