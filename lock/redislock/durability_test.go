package redislock_test

import (
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers"
	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/lock"
	"example.com/seckill/lock/redislock"
)

// shortTTL shortens the warm-up of a plain lock.
var shortTTL = lock.WithTTL(2 * time.Second)

func setConfig(t *testing.T, server *servers.Redis, name, value string) {
	require.NoError(t, server.Do(t.Context(), "CONFIG", "SET", name, value))
}

func enableEviction(t *testing.T, server *servers.Redis, policy string) {
	setConfig(t, server, "maxmemory", "64mb")
	setConfig(t, server, "maxmemory-policy", policy)
}

// runJobOnce uses a period that does not end during the test.
func runJobOnce(t *testing.T, locker *lock.Locker, name string) (ran bool, err error) {
	return locker.OncePer(t.Context(), name, 10*365*24*time.Hour, doNothing)
}

func requireJobRuns(t *testing.T, locker *lock.Locker, name string) {
	t.Helper()
	ran, err := runJobOnce(t, locker, name)
	require.NoError(t, err)
	require.True(t, ran)
}

func requireUnsupported(t *testing.T, err error, expectedTexts ...string) {
	t.Helper()
	require.ErrorIs(t, err, lock.ErrUnsupported)
	require.NotErrorIs(t, err, lock.ErrUnavailable)
	for _, text := range expectedTexts {
		require.ErrorContains(t, err, text)
	}
}

func TestEveryPolicyThatCanEvictALockIsRefused(t *testing.T) {
	t.Parallel()
	runOnEachVersion(t, func(t *testing.T, server *servers.Redis) {
		locker := newLocker(t, createACLUser(t, server))
		for _, policy := range []string{
			"volatile-lru", "volatile-lfu", "volatile-random", "volatile-ttl",
			"allkeys-lru", "allkeys-lfu", "allkeys-random",
		} {
			enableEviction(t, server, policy)
			_, setErr := locker.TryLockAll(t.Context(), []string{"a", "b"})
			_, tickErr := runJobOnce(t, locker, "job")
			for _, err := range []error{
				setErr,
				tickErr,
				locker.Do(t.Context(), "key", doNothing),
				locker.Do(t.Context(), "key", doNothing, lock.WithSlots(3)),
			} {
				requireUnsupported(t, err, "maxmemory-policy "+policy+" is", "allow_eviction=true")
			}
		}
		assert.Zero(t, serverstest.DeleteKeys(t, "*", server), "a refusal wrote a key")
	})
}

func TestEvictionPolicyIsAcceptedIfItCannotEvictOrTheUserAllowsIt(t *testing.T) {
	t.Parallel()
	server, err := servers.StartRedis(t.Context(), "maxmemory 64mb", "maxmemory-policy noeviction")
	serverstest.StopOnCleanup(server, err)(t)
	strictLocker := newLocker(t, server.URL(), shortTTL)
	require.NoError(t, strictLocker.Do(t.Context(), "key", doNothing))
	setConfig(t, server, "maxmemory", "0")
	setConfig(t, server, "maxmemory-policy", "volatile-lru")
	require.NoError(t, strictLocker.Do(t.Context(), "key", doNothing))

	setConfig(t, server, "maxmemory", "64mb")
	isRefused := func() bool { return strictLocker.Do(t.Context(), "key", doNothing) != nil }
	require.Eventually(t, isRefused, time.Minute, time.Millisecond)
	requireUnsupported(t, strictLocker.Do(t.Context(), "key", doNothing), "maxmemory-policy")
	requireJobRuns(t, newLocker(t, server.TrustedURL()), "job")
	tolerantLocker := newLocker(t, server.URL()+"?allow_eviction=true", shortTTL)
	require.NoError(t, tolerantLocker.Do(t.Context(), "key", doNothing))
	_, err = runJobOnce(t, tolerantLocker, "other job")
	requireUnsupported(t, err, "appendonly")

	client := server.NewClient()
	defer func() { _ = client.Close() }()
	driver := redislock.New(client, redislock.AllowEviction())
	defer func() { _ = driver.Close() }()
	optionLocker := lock.New(driver, shortTTL)
	defer optionLocker.Close()
	require.NoError(t, optionLocker.Do(t.Context(), "key", doNothing))

	_, err = redislock.Open(server.URL() + "?allow_eviction=maybe")
	require.ErrorContains(t, err, "allow_eviction in a Redis URL must be true or false")
}

func TestOncePerIsRefusedWithoutAOFOrReplica(t *testing.T) {
	t.Parallel()
	runOnEachVersion(t, func(t *testing.T, server *servers.Redis) {
		setConfig(t, server, "save", "3600 1 300 100 60 10000")
		_, err := runJobOnce(t, newLocker(t, createACLUser(t, server)), "job")
		requireUnsupported(t, err, "appendonly yes", "replica", "trusted=true")
	})
}

func TestOncePerIsRefusedDirectlyAfterAPlainLockWasGranted(t *testing.T) {
	t.Parallel()
	locker := newLocker(t, serverstest.Redis(t).Single.URL())
	for range 10 {
		require.NoError(t, locker.Do(t.Context(), t.Name(), doNothing))
		_, err := runJobOnce(t, locker, t.Name())
		requireUnsupported(t, err, "appendonly")
	}
}

func TestOncePerWaitsForARestartedRedisWithAOFAndIsNotRepeated(t *testing.T) {
	t.Parallel()
	server := serverstest.StopOnCleanup(servers.StartRedis(t.Context(), "appendonly yes"))(t)
	requireJobRuns(t, newLocker(t, server.TrustedURL()), "job")
	require.NoError(t, server.Restart(t.Context()))

	locker := newLocker(t, server.URL(), shortTTL)
	ran, err := runJobOnce(t, locker, "job")
	require.NoError(t, err)
	assert.False(t, ran)
	requireJobRuns(t, locker, "other job")
}

func TestOncePerWaitsForARedisThatIsLoadingItsData(t *testing.T) {
	t.Parallel()
	server := serverstest.StopOnCleanup(servers.StartRedis(t.Context(), "appendonly yes", "enable-debug-command yes",
		"key-load-delay 10000", "loading-process-events-interval-bytes 1024", "rdbcompression no"))(t)
	require.NoError(t, server.Do(t.Context(), "DEBUG", "POPULATE", "200", "filler", "1024"))
	var reload sync.WaitGroup
	defer reload.Wait()
	// Redis finishes the reload even if the client times out.
	reload.Go(func() { _ = server.Do(t.Context(), "DEBUG", "RELOAD") })
	require.Eventually(t, func() bool {
		err := server.Do(t.Context(), "GET", "key")
		return err != nil && strings.HasPrefix(err.Error(), "LOADING")
	}, time.Minute, time.Millisecond)
	requireJobRuns(t, newLocker(t, server.URL()), "job")
}

func TestSentinelPrimaryIsCheckedAndKeepsRunningJobsAfterItsReplicaDies(t *testing.T) {
	t.Parallel()
	group := serverstest.StopOnCleanup(servers.StartSentinelWithDefaultTimeouts(t.Context(), 1))(t)
	locker := newLocker(t, group.URL)
	enableEviction(t, group.Servers[0], "volatile-lru")
	requireUnsupported(t, locker.Do(t.Context(), "key", doNothing), "maxmemory-policy")
	setConfig(t, group.Servers[0], "maxmemory-policy", "noeviction")
	requireJobRuns(t, locker, "job")
	group.Servers[1].Kill()
	requireJobRuns(t, locker, "other job")
}

func TestOneMisconfiguredClusterPrimaryIsRefusedWhateverTheKey(t *testing.T) {
	t.Parallel()
	cluster := serverstest.StopOnCleanup(servers.StartRedisCluster(t.Context()))(t)
	misconfigured := cluster.Servers[2]
	for _, server := range cluster.Servers[:2] {
		setConfig(t, server, "appendonly", "yes")
	}
	locker := newLocker(t, cluster.URL, shortTTL)
	enableEviction(t, misconfigured, "volatile-lru")
	for i := range 10 {
		err := locker.Do(t.Context(), strconv.Itoa(i), doNothing)
		requireUnsupported(t, err, "maxmemory-policy", misconfigured.Addr)
	}
	setConfig(t, misconfigured, "maxmemory-policy", "noeviction")
	require.NoError(t, locker.Do(t.Context(), "key", doNothing))
	for i := range 10 {
		_, err := runJobOnce(t, locker, strconv.Itoa(i))
		requireUnsupported(t, err, "appendonly", misconfigured.Addr)
	}
	setConfig(t, misconfigured, "appendonly", "yes")
	requireJobRuns(t, locker, "job")
}

func TestWithoutWAITTheErrorGivesASettingThatWorks(t *testing.T) {
	t.Parallel()
	const advice = "wait_for_replicas=false"
	followAdvice := func(t *testing.T, server *servers.Redis, url string) {
		serverstest.StopOnCleanup(servers.StartRedis(t.Context(),
			"replicaof "+strings.Replace(server.Addr, ":", " ", 1), "masterauth "+server.Password))(t)
		client := server.NewClient()
		defer func() { _ = client.Close() }()
		require.Eventually(t, func() bool {
			return strings.Contains(client.Info(t.Context(), "replication").Val(), "state=online")
		}, time.Minute, 10*time.Millisecond)
		requireUnsupported(t, newLocker(t, url).Do(t.Context(), "key", doNothing), "allow WAIT", advice)
		_, err := newLocker(t, url+"&"+advice).Lock(t.Context(), "key", lock.WithWait(5*time.Second))
		require.NoError(t, err, "the refused call did not release its lock")
	}
	runOnEachVersion(t, func(t *testing.T, server *servers.Redis) {
		followAdvice(t, server, createACLUser(t, server, "-wait")+trustedParameter)
	})
	t.Run("the provider has removed it", func(t *testing.T) {
		server := serverstest.StopOnCleanup(servers.StartRedis(t.Context(), `rename-command WAIT ""`))(t)
		followAdvice(t, server, server.TrustedURL())
	})
}
