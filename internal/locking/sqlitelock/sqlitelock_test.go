package sqlitelock_test

import (
	"net/url"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/database"
	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/internal/locking/sqlitelock"
	"example.com/seckill/lock/locktest"
)

func TestMain(m *testing.M) { serverstest.Main(m) }

func TestConformance(t *testing.T) {
	// SQLite's write lock is not fair. On one file, parallel tests would starve each other's renewals.
	directory := t.TempDir()
	openDatabase := func(t *testing.T) *database.DB {
		db, err := database.OpenSQLite(t.Context(), filepath.Join(directory, url.PathEscape(t.Name())))
		require.NoError(t, err)
		t.Cleanup(func() { _ = db.Close() })
		return db
	}
	locktest.Run(t, locktest.Backend{
		Polls: true,
		TTL:   2 * time.Second,
		Connect: func(t *testing.T) locktest.Client {
			driver, err := sqlitelock.New(t.Context(), openDatabase(t))
			require.NoError(t, err)
			return locktest.Client{Driver: driver}
		},
		Revoke: func(t *testing.T, key string) {
			require.NoError(t, openDatabase(t).Lookups.Exec("DELETE FROM seckill_locks WHERE name = ?", key).Error)
		},
	})
}
