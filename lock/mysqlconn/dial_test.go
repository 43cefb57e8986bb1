package mysqlconn_test

import (
	"context"
	"database/sql"
	"maps"
	"net"
	"strconv"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/lock/mysqlconn"
)

// openPool returns a pool of one connection to the primary at config.
func openPool(t *testing.T, config *mysql.Config, options mysqlconn.Options) *sql.DB {
	return openPoolWithVariables(t, config, options, nil)
}

// openPoolWithVariables is [openPool] with session variables.
func openPoolWithVariables(
	t *testing.T, config *mysql.Config, options mysqlconn.Options, variables map[string]string,
) *sql.DB {
	dsn, err := mysqlconn.ParseDSN(config.FormatDSN())
	require.NoError(t, err)
	primary := mysqlconn.NewPrimary(dsn, options)
	t.Cleanup(primary.Close)
	configure := func(config *mysql.Config) { maps.Copy(config.Params, variables) }
	pool := sql.OpenDB(primary.Connector(configure, func(mysqlconn.Server) []string { return nil }))
	t.Cleanup(func() { _ = pool.Close() })
	pool.SetMaxOpenConns(1)
	return pool
}

func readSessionID(t *testing.T, pool *sql.DB) (sessionID int) {
	require.NoError(t, pool.QueryRowContext(t.Context(), "SELECT CONNECTION_ID()").Scan(&sessionID))
	return sessionID
}

func TestConnectionThatDialHasWrappedIsReused(t *testing.T) {
	serverstest.ForEachServer(t, func(t *testing.T, server serverstest.Database) {
		dial := func(ctx context.Context, network, addr string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, network, addr)
			return struct{ net.Conn }{Conn: conn}, err
		}
		pool := openPool(t, server.MySQL, mysqlconn.Options{Dial: dial})
		firstSessionID := readSessionID(t, pool)
		assert.Equal(t, firstSessionID, readSessionID(t, pool))
	})
}

func TestIdleConnectionThatTheServerClosedIsReplacedBeforeUse(t *testing.T) {
	server := serverstest.Database{MySQL: serverstest.MariaDB(t)}
	pool := openPool(t, server.MySQL, mysqlconn.Options{})
	firstSessionID := readSessionID(t, pool)
	require.Eventually(t, func() bool {
		return server.Exec(t, "KILL "+strconv.Itoa(firstSessionID)) != nil // KILL fails once the session has ended
	}, time.Minute, 10*time.Millisecond)
	assert.NotEqual(t, firstSessionID, readSessionID(t, pool))
}
