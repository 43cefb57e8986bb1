package mysqllock_test

import (
	"context"
	"database/sql"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers"
	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/lock"
	"example.com/seckill/lock/locktest"
	"example.com/seckill/lock/mysqllock"
)

func TestMain(m *testing.M) {
	serverstest.ExitIfShort()
	serverstest.Main(m)
}

func TestConformance(t *testing.T) {
	t.Parallel()
	serverstest.ForEachServer(t, func(t *testing.T, db serverstest.Database) {
		locktest.Run(t, locktest.Backend{
			Polls: true,
			TTL:   2 * time.Second,
			Connect: func(t *testing.T) locktest.Client {
				proxy := serverstest.StartProxy(t, db.MySQL.Addr)
				config := db.MySQL.Clone()
				config.Addr = proxy.Addr
				driver, err := mysqllock.Open(config.FormatDSN())
				require.NoError(t, err)
				t.Cleanup(func() { assert.NoError(t, driver.Close()) })
				return locktest.Client{Driver: driver, Sever: serverstest.NewPartitionFunc(t, proxy)}
			},
			Revoke: func(t *testing.T, key string) {
				require.NoError(t, db.Exec(t, "DELETE FROM distributed_locks WHERE name = '"+key+"'"))
			},
		})
	})
}

func TestIdleRowsAreDeletedAndTokensStillGrowOnACallerPool(t *testing.T) {
	t.Parallel()
	config := serverstest.MySQL(t)
	config.ClientFoundRows = true
	config.Params = map[string]string{"time_zone": "'+08:00'"}
	db, err := sql.Open("mysql", config.FormatDSN())
	require.NoError(t, err)
	defer func() { _ = db.Close() }()
	driver, err := mysqllock.New(db, mysqllock.WithTable("custom_locks"))
	require.NoError(t, err)
	locker := lock.New(driver)
	defer locker.Close()
	acquireToken := func(key string) (token int64) {
		require.NoError(t, locker.Do(t.Context(), key, func(ctx context.Context) (err error) {
			token, err = lock.FromContext(ctx).Token()
			return err
		}))
		return token
	}

	tokenBefore := acquireToken("idle")
	heldLease, err := locker.Lock(t.Context(), "held")
	require.NoError(t, err)
	_, err = db.ExecContext(t.Context(), "UPDATE custom_locks SET created = 1, expires = IF(owner = '', 1, expires)")
	require.NoError(t, err)
	oldRowCount := 2
	for i := 0; oldRowCount == 2; i++ {
		require.Less(t, i, 2000, "no idle row was deleted")
		acquireToken(strconv.Itoa(i))
		row := db.QueryRowContext(t.Context(), "SELECT COUNT(*) FROM custom_locks WHERE created = 1")
		require.NoError(t, row.Scan(&oldRowCount))
	}
	assert.NoError(t, heldLease.Release())
	assert.Greater(t, acquireToken("idle"), tokenBefore)
}

func TestReleaseIsRetriedAfterAConnectionLoss(t *testing.T) {
	t.Parallel()
	config := serverstest.MySQL(t)
	proxy := serverstest.StartProxy(t, config.Addr)
	config.Addr = proxy.Addr
	driver, err := mysqllock.Open(config.FormatDSN())
	require.NoError(t, err)
	defer func() { _ = driver.Close() }()
	locker := lock.New(driver, lock.WithTTL(time.Hour))
	defer locker.Close()
	lease, err := locker.Lock(t.Context(), "key")
	require.NoError(t, err)
	proxy.InterceptRequest("SET owner = ''", func() servers.InterceptAction { return servers.Disconnect })
	require.ErrorIs(t, lease.Release(), lock.ErrUnavailable)
	doNothing := func(context.Context) error { return nil }
	require.NoError(t, locker.Do(t.Context(), "key", doNothing, lock.WithWait(30*time.Second)))
}

func TestInvalidSettingsAreRejected(t *testing.T) {
	t.Parallel()
	_, err := mysqllock.Open("mysql://root:hunter2@db/shop")
	require.Error(t, err)
	assert.NotContains(t, err.Error(), "hunter2")
	_, err = mysqllock.Open("root@tcp(127.0.0.1:1)/shop", mysqllock.WithTable("a`; DROP TABLE b"))
	assert.ErrorContains(t, err, "table name")
}
