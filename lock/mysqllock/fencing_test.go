package mysqllock_test

import (
	"context"
	"database/sql"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/lock"
	"example.com/seckill/lock/mysqllock"
)

var errStaleToken = errors.New("the row has a newer fencing token")

// deposit shows how a table enforces fencing tokens, from any back end that has them. The row
// stores the greatest token so far. A holder writes its token to the row before it reads, so from then
// on no earlier holder can write. stall simulates a delay between the read and the write.
func deposit(ctx context.Context, db *sql.DB, lease *lock.Lease, amount int64, stall func()) error {
	token, err := lease.Token()
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, "UPDATE accounts SET fence = GREATEST(fence, ?) WHERE id = 1", token)
	if err != nil {
		return err
	}
	var balance int64
	if err := db.QueryRowContext(ctx, "SELECT balance FROM accounts WHERE id = 1").Scan(&balance); err != nil {
		return err
	}
	stall()
	balance += amount
	result, err := db.ExecContext(ctx, "UPDATE accounts SET balance = ? WHERE id = 1 AND fence = ?", balance, token)
	if err != nil {
		return err
	}
	if rowCount, err := result.RowsAffected(); err != nil || rowCount == 0 {
		return errors.Join(errStaleToken, err)
	}
	return nil
}

func TestFencingTokenStopsAHolderThatOutlivedItsLease(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	database := serverstest.Database{MySQL: serverstest.MySQL(t)}
	require.NoError(t, database.Exec(t, "CREATE TABLE accounts (id INT PRIMARY KEY, balance BIGINT, fence BIGINT) "+
		"SELECT 1 id, 0 balance, 0 fence"))
	db, err := sql.Open("mysql", database.MySQL.FormatDSN())
	require.NoError(t, err)
	defer func() { _ = db.Close() }()
	driver, err := mysqllock.New(db)
	require.NoError(t, err)
	locker := lock.New(driver, lock.Fenced())
	defer locker.Close()

	staleLease, err := locker.Lock(ctx, "account:1", lock.Fixed(), lock.WithTTL(500*time.Millisecond))
	require.NoError(t, err)
	err = deposit(ctx, db, staleLease, 5, func() {
		nextLease, err := locker.Lock(ctx, "account:1")
		require.NoError(t, err)
		require.NoError(t, deposit(ctx, db, nextLease, 100, func() {}))
		require.NoError(t, nextLease.Release())
	})
	require.ErrorIs(t, err, errStaleToken)
	var balance int64
	require.NoError(t, db.QueryRowContext(ctx, "SELECT balance FROM accounts").Scan(&balance))
	assert.EqualValues(t, 100, balance)
}
