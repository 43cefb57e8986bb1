package database_test

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"example.com/seckill/internal/database"
	"example.com/seckill/internal/lab/servers"
	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/migrations"
)

func TestMain(m *testing.M) { serverstest.Main(m) }

func TestConcurrentInstancesApplyEachMigrationOnce(t *testing.T) {
	serverstest.ForEachDatabase(t, func(t *testing.T, db serverstest.Database) {
		var appliedCount atomic.Int64
		var instances errgroup.Group
		for range 6 {
			instances.Go(func() error {
				pools, err := db.Connect(t.Context())
				if err != nil {
					return err
				}
				defer func() { _ = pools.Close() }()
				count, err := pools.Migrate(t.Context(), slog.Default())
				appliedCount.Add(int64(count))
				return err
			})
		}
		require.NoError(t, instances.Wait())
		assert.EqualValues(t, migrations.LatestVersion(), appliedCount.Load())
	})
}

// MySQL commits a migration's statement before goose records it, so the statement runs again after a crash.
func TestEveryMigrationCanRunTwice(t *testing.T) {
	serverstest.ForEachDatabase(t, func(t *testing.T, db serverstest.Database) {
		pools := db.Open(t)
		require.NoError(t, db.Exec(t, "DELETE FROM seckill_migrations WHERE version_id > 0"))
		appliedCount, err := pools.Migrate(t.Context(), slog.Default())
		require.NoError(t, err)
		assert.Equal(t, migrations.LatestVersion(), appliedCount)
	})
}

func TestCheckConstraintsRejectInvalidCounts(t *testing.T) {
	serverstest.ForEachDatabase(t, func(t *testing.T, db serverstest.Database) {
		db.Open(t)
		require.NoError(t, db.Exec(t, `INSERT INTO seckill_items
			(item_key, sku, name, first_stock, total, available, held, sold, created_at_ms, version)
			VALUES ('a', 'a', '', 1, 1, 1, 0, 0, 0, 1)`))
		err := db.Exec(t, "UPDATE seckill_items SET available = -1, sold = 2")
		assert.ErrorContains(t, err, "seckill_counts_not_negative")
		assert.ErrorContains(t, db.Exec(t, "UPDATE seckill_items SET sold = 1"), "seckill_counts_add_up")
	})
}

func TestMigrateFailsIfSchemaRequiresALaterRelease(t *testing.T) {
	serverstest.ForEachDatabase(t, func(t *testing.T, db serverstest.Database) {
		pools := db.Open(t)
		for versionOffset, isRejected := range []bool{false, true} {
			requiredVersion := migrations.LatestVersion() + versionOffset
			statement := fmt.Sprintf("REPLACE INTO seckill_compatibility VALUES (%d)", requiredVersion)
			require.NoError(t, db.Exec(t, statement))
			_, err := pools.Migrate(t.Context(), slog.Default())
			if isRejected {
				assert.ErrorContains(t, err, "a later release has closed this schema")
			} else {
				assert.NoError(t, err)
			}
		}
	})
}

func TestCancelledLookupIsKilledAndDoesNotBlockOtherClasses(t *testing.T) {
	serverstest.ForEachServer(t, func(t *testing.T, db serverstest.Database) {
		pools := db.Open(t)
		// Unlike SLEEP, a long join does not detect that its client has disconnected.
		const slowQuery = `SELECT COUNT(*) AS endless
			FROM information_schema.collations a, information_schema.collations b, information_schema.collations c,
				information_schema.collations d, information_schema.collations e
			WHERE a.id + b.id + c.id + d.id > e.id`
		const countQuery = `SELECT COUNT(*) FROM information_schema.processlist
			WHERE info LIKE 'SELECT COUNT(*) AS endless%'`
		hasRunningQueries := func(expectedCount int) func() bool {
			return func() bool {
				var actualCount int
				err := pools.Reads.QueryRowContext(t.Context(), countQuery).Scan(&actualCount)
				return err == nil && actualCount == expectedCount
			}
		}
		ctx, cancel := context.WithCancel(t.Context())
		var callers sync.WaitGroup
		for range 8 {
			callers.Go(func() {
				assert.ErrorIs(t, pools.RunLookup(ctx, database.HeavyLookup, func(conn *sql.Conn) error {
					return conn.QueryRowContext(ctx, slowQuery).Scan(new(int))
				}), context.Canceled)
			})
		}
		require.Eventually(t, hasRunningQueries(1), time.Minute, 5*time.Millisecond)
		ping := func(conn *sql.Conn) error { return conn.PingContext(t.Context()) }
		require.NoError(t, pools.RunLookup(t.Context(), database.PagedLookup, ping))
		cancel()
		callers.Wait()
		require.Eventually(t, hasRunningQueries(0), 20*time.Second, 5*time.Millisecond)
	})
}

// A server reuses session IDs after a restart.
func TestCancelledLookupDoesNotKillASessionThatReusesItsID(t *testing.T) {
	serverstest.SkipIfShort(t)
	t.Parallel()
	server := serverstest.StopOnCleanup(servers.StartMariaDB(t.Context(), serverstest.FastFlags...))(t)
	config := serverstest.CreateDatabase(t, server)
	otherPool, err := sql.Open("mysql", config.FormatDSN())
	require.NoError(t, err)
	defer func() { _ = otherPool.Close() }()
	for range 20 { // consumes more session IDs than the restart will
		require.NoError(t, server.Exec(t.Context(), "DO 1"))
	}
	pools, err := serverstest.Database{MySQL: config}.Connect(t.Context())
	require.NoError(t, err)
	defer func() { _ = pools.Close() }()

	var otherConn *sql.Conn
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	require.ErrorIs(t, pools.RunLookup(ctx, database.LightLookup, func(conn *sql.Conn) error {
		lookupSessionID := readSessionID(t, conn)
		server.Kill()
		require.NoError(t, server.Start(ctx))
		for otherConn == nil || readSessionID(t, otherConn) < lookupSessionID {
			if otherConn != nil {
				database.DiscardConn(otherConn)
			}
			otherConn, err = otherPool.Conn(ctx)
			require.NoError(t, err)
		}
		require.Eventually(t, func() bool { return pools.Ping(ctx) == nil }, time.Minute, 10*time.Millisecond)
		cancel()
		return ctx.Err()
	}), context.Canceled)
	assert.NoError(t, otherConn.PingContext(t.Context()))
	assert.NoError(t, otherConn.Close())
}

// ProxySQL interprets a literal ID after KILL as one of its own sessions, not as one of the server's.
func TestCancelledLookupIsNotKilledByALiteralSessionID(t *testing.T) {
	t.Parallel()
	config := serverstest.MySQL(t)
	proxy := serverstest.StartProxy(t, config.Addr)
	config.Addr = proxy.Addr
	pools, err := serverstest.Database{MySQL: config}.Connect(t.Context())
	require.NoError(t, err)
	defer func() { _ = pools.Close() }()
	for _, killFormat := range []string{"KILL %d", "KILL QUERY %d", "KILL CONNECTION %d"} {
		var isSent atomic.Bool
		ctx, cancel := context.WithCancel(t.Context())
		require.ErrorIs(t, pools.RunLookup(ctx, database.LightLookup, func(conn *sql.Conn) error {
			proxy.InterceptRequest(fmt.Sprintf(killFormat, readSessionID(t, conn)), func() servers.InterceptAction {
				isSent.Store(true)
				return servers.Deliver
			})
			cancel()
			return ctx.Err()
		}), context.Canceled)
		assert.False(t, isSent.Load(), killFormat)
	}
}

func readSessionID(t *testing.T, conn *sql.Conn) (id int) {
	require.NoError(t, conn.QueryRowContext(t.Context(), "SELECT CONNECTION_ID()").Scan(&id))
	return id
}

// The minimum of lock_wait_timeout is one second, which is too long to block purchases.
func TestBlockedMigrationIsKilledBeforeLockWaitTimeout(t *testing.T) {
	serverstest.ForEachServer(t, func(t *testing.T, db serverstest.Database) {
		db.Open(t)
		require.NoError(t, db.Exec(t, "DROP INDEX seckill_items_by_sale ON seckill_items"))
		require.NoError(t, db.Exec(t, "DELETE FROM seckill_migrations WHERE version_id >= 18"))
		endDump := db.ExecUncommitted(t, "SELECT COUNT(*) FROM seckill_items")
		proxy := serverstest.StartProxy(t, db.MySQL.Addr)
		config := db.MySQL.Clone()
		config.Addr = proxy.Addr
		proxy.InterceptRequest("KILL QUERY", func() servers.InterceptAction {
			endDump()
			return servers.Deliver
		})
		migrator, err := serverstest.Database{MySQL: config}.Connect(t.Context())
		require.NoError(t, err)
		defer func() { _ = migrator.Close() }()
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
		defer cancel()
		appliedCount, err := migrator.Migrate(ctx, slog.Default())
		require.NoError(t, err)
		assert.Equal(t, migrations.LatestVersion()-17, appliedCount)
	})
}

func TestInstanceThatNeedsNoMigrationDoesNotWaitForAnother(t *testing.T) {
	db := serverstest.Database{MySQL: serverstest.MySQL(t)}
	pools := db.Open(t)
	db.ExecUncommitted(t, "DO GET_LOCK(CONCAT('seckill:', CRC32(DATABASE())), 60)")
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	_, err := pools.Migrate(ctx, slog.Default())
	assert.NoError(t, err)
}
