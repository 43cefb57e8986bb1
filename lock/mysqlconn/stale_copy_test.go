package mysqlconn_test

import (
	"net"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers"
	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/lock/mysqlconn"
)

func TestMariaDBThatIsBehindByItsGTIDIsRejectedUntilItCatchesUp(t *testing.T) {
	serverstest.SkipIfShort(t)
	t.Parallel()
	startServer := func() *servers.MySQL {
		flags := slices.Concat(serverstest.FastFlags, []string{"--log-bin=binlog"})
		server := serverstest.StopOnCleanup(servers.StartMariaDB(t.Context(), flags...))(t)
		require.NoError(t, server.Exec(t.Context(), "CREATE USER shop IDENTIFIED BY 'secret'"))
		return server
	}
	source, stale := startServer(), startServer()
	const missedTransaction = "CREATE DATABASE missed"
	require.NoError(t, source.Exec(t.Context(), missedTransaction))
	relay := serverstest.NewRelay(t, new(net.Dialer), source.Addr)
	config := source.Config()
	config.User = "shop"
	config.Passwd = "secret"
	config.Addr = relay.Addr
	pool := openPool(t, config, mysqlconn.Options{})
	require.NoError(t, pool.PingContext(t.Context()))

	relay.SetTarget(stale.Addr)
	source.Kill()
	require.EventuallyWithT(t, func(collect *assert.CollectT) {
		assert.ErrorContains(collect, pool.PingContext(t.Context()), "lacks transactions")
	}, 30*time.Second, 20*time.Millisecond)
	require.NoError(t, stale.Exec(t.Context(), missedTransaction))
	require.Eventually(t, func() bool { return pool.PingContext(t.Context()) == nil }, time.Minute, 20*time.Millisecond)
}

func TestOnlyADurableWatermarkIsRequiredOfAServer(t *testing.T) {
	serverstest.ForEachServer(t, func(t *testing.T, server serverstest.Database) {
		require.NoError(t, server.Exec(t, "CREATE TABLE watermark SELECT 5 AS counter, 4 AS durable"))
		pool := openPool(t, server.MySQL, mysqlconn.Options{WatermarkQuery: "SELECT counter, durable FROM watermark"})
		pool.SetMaxIdleConns(0) // each ping checks a new connection
		require.NoError(t, pool.PingContext(t.Context()))

		require.NoError(t, server.Exec(t, "UPDATE watermark SET counter = 4"))
		assert.NoError(t, pool.PingContext(t.Context()))
		require.NoError(t, server.Exec(t, "UPDATE watermark SET counter = 3, durable = 3"))
		assert.ErrorContains(t, pool.PingContext(t.Context()), "its watermark is 3, expected at least 4")
		require.NoError(t, server.Exec(t, "DROP TABLE watermark"))
		assert.ErrorContains(t, pool.PingContext(t.Context()), "lacks transactions")
	})
}

func TestWatermarkQueryLeavesNoSnapshotOnANewConnection(t *testing.T) {
	serverstest.ForEachServer(t, func(t *testing.T, server serverstest.Database) {
		require.NoError(t, server.Exec(t, "CREATE TABLE watermark SELECT 1 AS counter, 1 AS durable"))
		options := mysqlconn.Options{WatermarkQuery: "SELECT counter, durable FROM watermark"}
		pool := openPoolWithVariables(t, server.MySQL, options, map[string]string{"autocommit": "OFF"})
		require.NoError(t, pool.PingContext(t.Context()))

		require.NoError(t, server.Exec(t, "UPDATE watermark SET counter = 2"))
		var counter int
		require.NoError(t, pool.QueryRowContext(t.Context(), "SELECT counter FROM watermark").Scan(&counter))
		assert.Equal(t, 2, counter)
	})
}
