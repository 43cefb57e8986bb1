package redislock_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers"
	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/lock"
	"example.com/seckill/lock/locktest"
	"example.com/seckill/lock/redislock"
)

func TestMain(m *testing.M) {
	serverstest.ExitIfShort()
	serverstest.Main(m)
}

const trustedParameter = "&trusted=true"

func doNothing(context.Context) error { return nil }

func openDriver(t *testing.T, url string) *redislock.Driver {
	driver, err := redislock.Open(url)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, driver.Close()) })
	return driver
}

func newLocker(t *testing.T, url string, options ...lock.Option) *lock.Locker {
	locker := lock.New(openDriver(t, url), options...)
	t.Cleanup(locker.Close)
	return locker
}

func newBackend(url string, nodes ...*servers.Redis) locktest.Backend {
	return locktest.Backend{
		Connect: func(t *testing.T) locktest.Client { return locktest.Client{Driver: openDriver(t, url)} },
		Revoke:  func(t *testing.T, key string) { serverstest.DeleteKeys(t, "*holder:"+key, nodes...) },
	}
}

func TestStandalone(t *testing.T) {
	t.Parallel()
	server := serverstest.StopOnCleanup(servers.StartRedis(t.Context(), "appendonly yes", "appendfsync no"))(t)
	// The other suites trust their servers, to skip the warm-up.
	require.NoError(t, newLocker(t, server.URL()).Do(t.Context(), "warm-up", doNothing))
	backend := newBackend(server.URL(), server)
	backend.Connect = func(t *testing.T) locktest.Client {
		proxy := serverstest.StartProxy(t, server.Addr)
		driver := openDriver(t, servers.RedisURL(proxy.Addr, server.Password))
		return locktest.Client{Driver: driver, Sever: serverstest.NewPartitionFunc(t, proxy)}
	}
	locktest.Run(t, backend)
}

func TestCluster(t *testing.T) {
	t.Parallel()
	cluster := serverstest.StopOnCleanup(servers.StartRedisCluster(t.Context()))(t)
	var url string
	for _, server := range cluster.Servers {
		url = createACLUser(t, server, "+cluster|shards", "+cluster|slots", "+command")
	}
	locktest.Run(t, newBackend(url+"cluster=true"+trustedParameter, cluster.Servers...))
}

func TestSentinel(t *testing.T) {
	t.Parallel()
	group := serverstest.StopOnCleanup(servers.StartSentinel(t.Context()))(t)
	t.Run("suite", func(t *testing.T) { locktest.Run(t, newBackend(group.URL+trustedParameter, group.Servers[0])) })

	t.Run("follows a failover, and tokens keep growing", func(t *testing.T) {
		locker := newLocker(t, group.URL, lock.WithTTL(time.Second))
		before, err := acquireToken(t, locker)
		require.NoError(t, err)
		group.Servers[0].Kill()
		require.EventuallyWithT(t, func(collect *assert.CollectT) {
			after, err := acquireToken(t, locker)
			require.NoError(collect, err)
			assert.Greater(t, after, before)
		}, 30*time.Second, 50*time.Millisecond)
	})
}

func acquireToken(t *testing.T, locker *lock.Locker) (token int64, err error) {
	err = locker.Do(t.Context(), "key", func(ctx context.Context) (err error) {
		token, err = lock.FromContext(ctx).Token()
		return err
	})
	return token, err
}

func TestWaiterSurvivesTheLossOfItsSubscription(t *testing.T) {
	t.Parallel()
	server := serverstest.StopOnCleanup(servers.StartRedis(t.Context()))(t)
	admin := server.NewClient()
	defer func() { _ = admin.Close() }()
	holder, err := newLocker(t, server.TrustedURL()).Lock(t.Context(), "key")
	require.NoError(t, err)
	waiter := newLocker(t, server.TrustedURL(), lock.WithWait(5*time.Second))
	waiterResult := make(chan error)
	go func() {
		_, err := acquireToken(t, waiter)
		waiterResult <- err
	}()
	require.Eventually(t, func() bool {
		return admin.ClientKillByFilter(t.Context(), "TYPE", "pubsub").Val() > 0
	}, 5*time.Second, time.Millisecond)
	require.NoError(t, holder.Release())
	require.NoError(t, <-waiterResult)
}

func TestDeadlineIsHonouredOnAnUnresponsiveServer(t *testing.T) {
	t.Parallel()
	server := serverstest.Redis(t).Single
	proxy := serverstest.StartProxy(t, server.Addr)
	serverstest.NewPartitionFunc(t, proxy)()
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := newLocker(t, servers.RedisURL(proxy.Addr, server.Password)).Lock(ctx, "key")
	assert.ErrorIs(t, err, context.DeadlineExceeded)
	assert.ErrorIs(t, err, lock.ErrUnavailable)
}

func TestErrorForAnInvalidURLOmitsThePassword(t *testing.T) {
	t.Parallel()
	for _, url := range []string{
		"",
		"hunter2@host:6379",
		"http://:hunter2@host",
		"redis://:hunter2/x@host",
		"redis://:1#hunter2@host",
		"redis://host?hunter2=1",
	} {
		_, err := redislock.Open(url)
		require.Error(t, err, url)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestErrorForAnUnsupportedURLNamesTheParameter(t *testing.T) {
	t.Parallel()
	for query, expected := range map[string]string{
		"master_name=m&route_by_latency=true": "route_by_latency",
		"master_name=m&route_randomly=true":   "route_randomly",
		"master_name=m&replica_only=true":     "replica_only",
		"trusted=maybe":                       "trusted in a Redis URL must be true or false",
	} {
		_, err := redislock.Open("redis://127.0.0.1:1?" + query)
		assert.ErrorContains(t, err, expected)
	}
}

func TestLeaderIsReelectedAfterAServerOutage(t *testing.T) {
	t.Parallel()
	server := serverstest.StopOnCleanup(servers.StartRedis(t.Context()))(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var termCount, outageCount int
	err := newLocker(t, server.URL()+"?trusted=true").Lead(ctx, "key", func(ctx context.Context) {
		termCount++
		if termCount == 2 {
			cancel()
			return
		}
		server.Kill()
		<-ctx.Done()
		assert.ErrorIs(t, context.Cause(ctx), lock.ErrLost)
	}, lock.WithTTL(2*time.Second), lock.WithObserver(func(_ context.Context, event lock.Event) {
		if event.Kind == lock.Refused && termCount == 1 {
			outageCount++
			if outageCount == 2 {
				require.NoError(t, server.Restart(t.Context()))
			}
		}
	}))
	assert.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, 2, termCount)
}
