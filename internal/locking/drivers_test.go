package locking_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers"
	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/internal/locking"
	"example.com/seckill/lock"
)

func TestMain(m *testing.M) { serverstest.Main(m) }

func TestOnlyLocksThatTheDatabaseBacksMayUseAnEvictingRedisWithoutPersistence(t *testing.T) {
	serverstest.SkipIfShort(t)
	var urls []string
	for range 3 {
		server, err := servers.StartRedis(t.Context(), "maxmemory 8mb", "maxmemory-policy volatile-lru")
		serverstest.StopOnCleanup(server, err)(t)
		urls = append(urls, server.URL())
	}
	addresses := locking.Servers{RedisURL: urls[0], RedlockURLs: strings.Join(urls, ",")}
	for _, name := range []string{locking.Redis, locking.RedLock} {
		runJob := func(namespace locking.Namespace) (ran bool, err error) {
			backend, err := locking.OpenBackend(name, addresses, namespace, lock.DefaultTTL)
			require.NoError(t, err)
			defer func() { _ = backend.Close() }()
			locker := lock.New(backend)
			defer locker.Close()
			return locker.OncePer(t.Context(), name, time.Hour, func(context.Context) error { return nil })
		}
		ran, err := runJob(locking.ServiceNamespace("seckill:"))
		require.NoError(t, err, name)
		assert.True(t, ran, name)
		_, err = runJob(locking.LibraryNamespace())
		assert.ErrorIs(t, err, lock.ErrUnsupported, name)
	}
}
