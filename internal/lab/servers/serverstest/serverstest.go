// Package serverstest gives tests real servers. A server that is not installed fails the test.
package serverstest

import (
	"context"
	"os"
	"sync"
	"testing"

	"github.com/redis/go-redis/v9/logging"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers"
	"example.com/seckill/internal/testmain"
)

var (
	// sharedServers maps the name of each shared server that has been started to its stopper.
	sharedServers sync.Map

	getSharedMySQL = newSharedServer("mysql", func(ctx context.Context) (*servers.MySQL, error) {
		return servers.StartMySQL(ctx, FastFlags...)
	})
	getSharedDurableMySQL = newSharedServer("durable mysql", func(ctx context.Context) (*servers.MySQL, error) {
		return servers.StartMySQL(ctx)
	})
	getSharedMariaDB = newSharedServer("mariadb", func(ctx context.Context) (*servers.MySQL, error) {
		return servers.StartMariaDB(ctx, FastFlags...)
	})
	getSharedRedisSet  = newSharedServer("redis", servers.StartRedisSet)
	getSharedZooKeeper = newSharedServer("zookeeper", func(ctx context.Context) (servers.Ensemble, error) {
		return servers.StartZooKeeper(ctx, 1)
	})
)

// FastFlags disable disk syncs and shorten the startup of a database server. A test must not kill such a server.
var FastFlags = []string{
	"--innodb-flush-log-at-trx-commit=2", "--innodb-flush-method=nosync", "--sync-binlog=0",
	"--performance-schema=OFF",
	"--loose-innodb-redo-log-capacity=32M", "--loose-innodb-log-writer-threads=OFF", "--innodb-log-file-size=8M",
}

type stopper interface{ Stop() }

// newSharedServer returns a getter that starts a server on its first call. All tests of a package share that server.
func newSharedServer[S stopper](name string, start func(context.Context) (S, error)) func(testing.TB) S {
	startOnce := sync.OnceValues(func() (S, error) {
		server, err := start(context.Background())
		if err == nil {
			sharedServers.Store(name, server)
		}
		return server, err
	})
	return func(t testing.TB) S {
		t.Helper()
		SkipIfShort(t)
		server, err := startOnce()
		require.NoError(t, err)
		return server
	}
}

// Main runs the tests with [testmain.Run], stops the shared servers and exits.
func Main(m *testing.M) { os.Exit(runTests(m)) }

func runTests(m *testing.M) int {
	logging.Disable()
	return testmain.Run(m, func() {
		for _, server := range sharedServers.Range {
			server.(stopper).Stop()
		}
	})
}

// StopOnCleanup takes the results of a start function. The function that it returns fails the test if err is not
// nil, and otherwise returns server and stops it when the test ends.
func StopOnCleanup[S stopper](server S, err error) func(testing.TB) S {
	return func(t testing.TB) S {
		t.Helper()
		require.NoError(t, err)
		t.Cleanup(server.Stop)
		return server
	}
}

// Redis returns the package's shared Redis servers. Tests that break one start their own.
func Redis(t testing.TB) *servers.RedisSet { return getSharedRedisSet(t) }

// DeleteKeys deletes the keys that match a pattern, and returns how many there were.
func DeleteKeys(t testing.TB, pattern string, redisServers ...*servers.Redis) (deletedCount int) {
	for _, server := range redisServers {
		client := server.NewClient()
		keys, err := client.Keys(t.Context(), pattern).Result()
		require.NoError(t, err)
		for _, key := range keys {
			require.NoError(t, client.Del(t.Context(), key).Err())
		}
		deletedCount += len(keys)
		require.NoError(t, client.Close())
	}
	return deletedCount
}

// ZooKeeper returns the address of the package's shared ZooKeeper.
func ZooKeeper(t testing.TB) string { return getSharedZooKeeper(t)[0].Addr }

// StartProxy starts a proxy to addr that runs until the test ends.
func StartProxy(t testing.TB, addr string) *servers.Proxy {
	return StopOnCleanup(servers.StartProxy(addr))(t)
}

// NewPartitionFunc returns a function that makes proxies drop all data in both directions.
func NewPartitionFunc(t testing.TB, proxies ...*servers.Proxy) func() {
	return func() {
		for _, proxy := range proxies {
			require.NoError(t, proxy.Drop(servers.Requests, servers.Responses))
		}
	}
}
