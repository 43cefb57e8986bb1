package database_test

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers"
	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/migrations"
)

// A cancelingWriter cancels a context when the log says that a migration waits for a dump.
type cancelingWriter struct{ cancel context.CancelFunc }

func (w cancelingWriter) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "waits for a dump") {
		w.cancel()
	}
	return len(line), nil
}

// migrateUnlessDumping returns [context.Canceled] if the migration waits for a dump.
func migrateUnlessDumping(t *testing.T, db serverstest.Database) error {
	pools, err := db.Connect(t.Context())
	require.NoError(t, err)
	defer func() { _ = pools.Close() }()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err = pools.Migrate(ctx, slog.New(slog.NewTextHandler(cancelingWriter{cancel: cancel}, nil)))
	return err
}

// makeMigrationsPending migrates db, and then deletes the records from firstVersion on.
func makeMigrationsPending(t *testing.T, db serverstest.Database, firstVersion int) {
	db.Open(t)
	require.NoError(t, db.Exec(t, fmt.Sprint("DELETE FROM seckill_migrations WHERE version_id >= ", firstVersion)))
}

// openSnapshot starts the transaction of a dump, for the rest of the test.
func openSnapshot(t *testing.T, config *mysql.Config) *sql.Conn {
	pool, err := sql.Open("mysql", config.FormatDSN())
	require.NoError(t, err)
	t.Cleanup(func() { _ = pool.Close() })
	conn, err := pool.Conn(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	for _, statement := range []string{"START TRANSACTION WITH CONSISTENT SNAPSHOT", "SAVEPOINT sp"} {
		_, err = conn.ExecContext(t.Context(), statement)
		require.NoError(t, err)
	}
	return conn
}

// The subtests observe global state of the server, so they run sequentially on a dedicated server.
func TestDumpDetection(t *testing.T) {
	serverstest.SkipIfShort(t)
	t.Parallel()
	server := serverstest.StopOnCleanup(servers.StartMariaDB(t.Context(), serverstest.FastFlags...))(t)

	t.Run("a snapshot in another database does not delay a migration", func(t *testing.T) {
		db := serverstest.Database{MySQL: serverstest.CreateDatabase(t, server)}
		makeMigrationsPending(t, db, migrations.LatestVersion())
		openSnapshot(t, serverstest.CreateDatabase(t, server))
		assert.NoError(t, migrateUnlessDumping(t, db))
	})

	t.Run("a dump that advances between tables is found without PROCESS", func(t *testing.T) {
		db := serverstest.Database{MySQL: serverstest.CreateRestrictedDatabase(t, server)}
		makeMigrationsPending(t, db, migrations.LatestVersion())
		dump := openSnapshot(t, db.MySQL)
		ctx, endDump := context.WithCancel(t.Context())
		var dumping sync.WaitGroup
		dumping.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
				_, _ = dump.ExecContext(t.Context(), "ROLLBACK TO SAVEPOINT sp")
			}
		})
		assert.ErrorIs(t, migrateUnlessDumping(t, db), context.Canceled)
		endDump()
		dumping.Wait()
		assert.NoError(t, migrateUnlessDumping(t, db))
	})

	t.Run("a dump that starts during a slow migration delays the next one", func(t *testing.T) {
		direct := serverstest.CreateDatabase(t, server)
		makeMigrationsPending(t, serverstest.Database{MySQL: direct}, 18)
		proxy := serverstest.StartProxy(t, server.Addr)
		proxy.InterceptRequest("seckill_items_by_sale", func() servers.InterceptAction {
			openSnapshot(t, direct)
			time.Sleep(300 * time.Millisecond) // longer than a passed check stays valid
			return servers.Deliver
		})
		proxied := direct.Clone()
		proxied.Addr = proxy.Addr
		assert.ErrorIs(t, migrateUnlessDumping(t, serverstest.Database{MySQL: proxied}), context.Canceled)
	})
}
