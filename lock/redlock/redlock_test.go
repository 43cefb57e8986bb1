package redlock_test

import (
	"context"
	"errors"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers"
	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/lock"
	"example.com/seckill/lock/locktest"
	"example.com/seckill/lock/redlock"
)

func TestMain(m *testing.M) {
	serverstest.ExitIfShort()
	serverstest.Main(m)
}

// openTrustedDriver skips the warm-up, since the servers have just started.
func openTrustedDriver(t *testing.T, urls []string) *redlock.Driver {
	return openDriver(t, urls, redlock.Trusted())
}

func openDriver(t *testing.T, urls []string, options ...redlock.Option) *redlock.Driver {
	driver, err := redlock.Open(urls, options...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, driver.Close()) })
	return driver
}

func listURLs(nodes []*servers.Redis) (urls []string) {
	for _, node := range nodes {
		urls = append(urls, node.URL())
	}
	return urls
}

func newLocker(t *testing.T, urls []string, options ...lock.Option) *lock.Locker {
	locker := lock.New(openTrustedDriver(t, urls), options...)
	t.Cleanup(locker.Close)
	return locker
}

func TestConformance(t *testing.T) {
	t.Parallel()
	nodes := serverstest.Redis(t).Nodes
	locktest.Run(t, locktest.Backend{
		TTL: 2 * time.Second,
		Connect: func(t *testing.T) locktest.Client {
			var urls []string
			var proxies []*servers.Proxy
			for i, node := range nodes {
				proxies = append(proxies, serverstest.StartProxy(t, node.Addr))
				urls = append(urls, servers.RedisURL(proxies[i].Addr, node.Password))
			}
			// All tests set up their proxies at once, which can starve the process for longer than a lease.
			driver := openTrustedDriver(t, urls)
			isConnected := func() bool { return driver.Ping(t.Context()) == nil }
			require.Eventually(t, isConnected, time.Minute, time.Millisecond)
			return locktest.Client{Driver: driver, Sever: serverstest.NewPartitionFunc(t, proxies...)}
		},
		Revoke: func(t *testing.T, key string) { serverstest.DeleteKeys(t, "*holder:"+key, nodes...) },
	})
}

func TestConformanceWithOneNodeDeadAndOneUnresponsive(t *testing.T) {
	t.Parallel()
	nodes := serverstest.StopOnCleanup(servers.StartRedisSet(t.Context()))(t).Nodes
	nodes[0].Kill()
	require.NoError(t, nodes[1].Signal(syscall.SIGSTOP))
	locktest.Run(t, locktest.Backend{
		TTL: 2 * time.Second,
		Connect: func(t *testing.T) locktest.Client {
			return locktest.Client{Driver: openTrustedDriver(t, listURLs(nodes))}
		},
	})
}

func TestUnresponsiveNodeAddsNoLatencyAndKeepsNoKeyBeyondTheTTL(t *testing.T) {
	t.Parallel()
	nodes := serverstest.StopOnCleanup(servers.StartRedisSet(t.Context()))(t).Nodes
	locker := newLocker(t, listURLs(nodes), lock.WithTTL(time.Second))
	require.NoError(t, locker.Do(t.Context(), "warm", doNothing))
	require.NoError(t, nodes[0].Signal(syscall.SIGSTOP))

	// Waiting for the node's timeout in each call would take minutes.
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	var contenders sync.WaitGroup
	secondLocker := newLocker(t, listURLs(nodes), lock.WithTTL(time.Second))
	for _, contender := range []*lock.Locker{locker, secondLocker} {
		contenders.Go(func() {
			for range 100 {
				assert.NoError(t, contender.Do(ctx, "key", doNothing))
			}
		})
	}
	contenders.Wait()

	require.NoError(t, nodes[0].Signal(syscall.SIGCONT))
	client := nodes[0].NewClient()
	defer func() { _ = client.Close() }()
	for _, key := range client.Keys(t.Context(), "*").Val() {
		ttl := client.PTTL(t.Context(), key).Val()
		assert.True(t, ttl != -1 && ttl <= time.Second, "key %s has TTL %v", key, ttl)
	}
}

func TestAfterEmptyRestartsTheHolderIsNotifiedBeforeTheNextGrant(t *testing.T) {
	t.Parallel()
	testCases := map[string]struct{ reachableCount, restartedCount int }{
		"three of five":             {reachableCount: 5, restartedCount: 3},
		"one of a minimal majority": {reachableCount: 3, restartedCount: 1},
	}
	for name, testCase := range testCases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			nodes := serverstest.StopOnCleanup(servers.StartRedisSet(t.Context()))(t).Nodes
			unreachableURLs := []string{"redis://127.0.0.1:1", "redis://127.0.0.1:2"}
			holderURLs := append(listURLs(nodes[:testCase.reachableCount]), unreachableURLs...)[:5]
			firstLease, err := newUntrustedLocker(t, holderURLs).Lock(t.Context(), "key")
			require.NoError(t, err)
			for _, node := range nodes[:testCase.restartedCount] {
				require.NoError(t, node.Restart(t.Context()))
			}

			contender := newUntrustedLocker(t, listURLs(nodes))
			if testCase.restartedCount == 3 {
				_, err = contender.TryLock(t.Context(), "key")
				require.ErrorIs(t, err, lock.ErrUnavailable)
				require.ErrorContains(t, err, "has just started")
			}
			_, err = contender.Lock(t.Context(), "key")
			require.NoError(t, err)
			assert.ErrorIs(t, firstLease.Err(), lock.ErrLost, "two holders")
		})
	}
}

func TestTrustedNodesThatRestartEmptyAllowTwoHolders(t *testing.T) {
	t.Parallel()
	nodes := serverstest.StopOnCleanup(servers.StartRedisSet(t.Context()))(t).Nodes
	firstLease, err := newLocker(t, listURLs(nodes), lock.WithTTL(time.Hour)).Lock(t.Context(), "key")
	require.NoError(t, err)
	for _, node := range nodes[:3] {
		require.NoError(t, node.Restart(t.Context()))
	}
	_, err = newLocker(t, listURLs(nodes)).TryLock(t.Context(), "key")
	require.NoError(t, err)
	assert.NoError(t, firstLease.Err())
}

func TestFailedAttemptIsReleasedOnAllNodes(t *testing.T) {
	t.Parallel()
	nodes := serverstest.StopOnCleanup(servers.StartRedisSet(t.Context()))(t).Nodes
	for _, node := range nodes[:3] {
		node.Kill()
	}
	_, err := newLocker(t, listURLs(nodes)).Lock(t.Context(), "key")
	require.ErrorIs(t, err, lock.ErrUnavailable)
	assert.ErrorContains(t, err, "3 of 5 nodes failed")
	assert.Zero(t, serverstest.DeleteKeys(t, "*", nodes[3:]...))
}

func TestDirectGrantByAMajorityHasAShortValidityAndCanBeRenewed(t *testing.T) {
	t.Parallel()
	urls := listURLs(serverstest.StopOnCleanup(servers.StartRedisSet(t.Context()))(t).Nodes)
	holder := newLocker(t, urls)
	driver := openTrustedDriver(t, urls)
	// Each new subscription wakes the waiter early, so repeat until the driver has subscribed to all nodes.
	require.EventuallyWithT(t, func(collect *assert.CollectT) {
		lease, err := holder.Lock(t.Context(), "key")
		require.NoError(collect, err)
		woken := make(chan struct{}, 2*len(urls)+2)
		waiter := driver.Claim(lock.Request{
			Key:          "key",
			Owner:        "next",
			TTL:          lock.DefaultTTL,
			Wait:         true,
			AcceptsSince: true,
			Wake:         func() { woken <- struct{}{} },
		})
		defer func() { _ = waiter.Release(t.Context()) }()
		_, err = waiter.Acquire(t.Context())
		require.NoError(collect, errors.Join(err, lease.Release()))
		select {
		case <-woken:
		case <-time.After(time.Second):
		}
		attempt, err := waiter.Acquire(t.Context())
		require.NoError(collect, err)
		require.True(collect, attempt.Granted)
		require.WithinRange(collect, attempt.Since.Add(lock.DefaultTTL), time.Now(), time.Now().Add(3*time.Second))
		require.NoError(collect, waiter.Renew(t.Context()))
	}, time.Minute, time.Millisecond)
}

func TestNodesMustBeOddInNumberAndDistinct(t *testing.T) {
	t.Parallel()
	for expected, urls := range map[string][]string{
		"odd number":      {"redis://a", "redis://b", "redis://c", "redis://d"},
		"the same server": {"redis://a:6379/0", "redis://b", "redis://A/1"},
		"standalone":      {"redis://a", "redis://b", "redis://c?cluster=true"},
		"node 2":          {"redis://a", "b", "redis://c"},
	} {
		_, err := redlock.Open(urls)
		assert.ErrorContains(t, err, expected)
	}
}

// A first call also connects, authenticates and sends its script, which together take longer than nodeTimeout.
func TestSlowStartIsNotAnOutage(t *testing.T) {
	t.Parallel()
	var urls []string
	for _, node := range serverstest.StopOnCleanup(servers.StartRedisSet(t.Context()))(t).Nodes {
		proxy := serverstest.StartProxy(t, node.Addr)
		require.NoError(t, proxy.Delay(260*time.Millisecond))
		urls = append(urls, servers.RedisURL(proxy.Addr, node.Password))
	}
	_, err := newLocker(t, urls).TryLock(t.Context(), "key")
	assert.NoError(t, err)
}
