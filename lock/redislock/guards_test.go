package redislock_test

import (
	"errors"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers"
	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/lock"
	"example.com/seckill/lock/locktest"
	"example.com/seckill/lock/redislock"
)

func TestAfterAnEmptyRestartTheHolderIsNotifiedBeforeTheNextGrant(t *testing.T) {
	t.Parallel()
	for _, ttl := range []time.Duration{3 * time.Second, time.Hour} {
		t.Run(ttl.String(), func(t *testing.T) {
			t.Parallel()
			server := serverstest.StopOnCleanup(servers.StartRedis(t.Context()))(t)
			contender := newLocker(t, server.URL(), lock.WithTTL(ttl))
			err := contender.Do(t.Context(), "key", doNothing)
			require.NoError(t, err, "the contender must first see the server warmed up")
			firstLease, err := newLocker(t, server.URL(), lock.WithTTL(ttl)).Lock(t.Context(), "key")
			require.NoError(t, err)
			tokenBefore, _ := firstLease.Token()
			require.NoError(t, server.Restart(t.Context()))

			_, err = contender.TryLock(t.Context(), "key")
			require.ErrorIs(t, err, lock.ErrUnavailable)
			require.ErrorContains(t, err, "has just started")
			secondLease, err := contender.Lock(t.Context(), "key")
			require.NoError(t, err)
			require.ErrorIs(t, firstLease.Err(), lock.ErrLost, "two holders")
			tokenAfter, _ := secondLease.Token()
			assert.Greater(t, tokenAfter, tokenBefore)
		})
	}
}

func TestTrustedServerThatRestartsEmptyHasTwoHolders(t *testing.T) {
	t.Parallel()
	server := serverstest.StopOnCleanup(servers.StartRedis(t.Context()))(t)
	firstLease, err := newLocker(t, server.TrustedURL(), lock.WithTTL(time.Hour)).Lock(t.Context(), "key")
	require.NoError(t, err)
	require.NoError(t, server.Restart(t.Context()))
	_, err = newLocker(t, server.TrustedURL()).TryLock(t.Context(), "key")
	require.NoError(t, err)
	assert.NoError(t, firstLease.Err())
}

func TestGrantFailsIfAReplicaHasJustBecomeUnresponsive(t *testing.T) {
	t.Parallel()
	primary := serverstest.StopOnCleanup(servers.StartRedis(t.Context()))(t)
	locker := newLocker(t, primary.TrustedURL())
	require.NoError(t, locker.Do(t.Context(), "key", doNothing), "the locker must first see no replicas")
	replicationProxy := serverstest.StartProxy(t, primary.Addr)
	replica := serverstest.StopOnCleanup(primary.StartReplica(t.Context(), replicationProxy.Addr))(t)
	_, err := locker.Lock(t.Context(), "held")
	require.NoError(t, err)
	requireHeldOn(t, replica, "held")

	serverstest.NewPartitionFunc(t, replicationProxy)()
	_, err = locker.TryLock(t.Context(), "key")
	require.ErrorIs(t, err, lock.ErrUnavailable)
	require.ErrorContains(t, err, "0 of 1 connected replicas")
	noWaitLocker := newLocker(t, primary.TrustedURL()+"&wait_for_replicas=false")
	require.NoError(t, noWaitLocker.Do(t.Context(), "other", doNothing))
}

func TestClusterConfirmsOnTheReplicaOfTheKeyAndFollowsItsPromotion(t *testing.T) {
	t.Parallel()
	cluster := serverstest.StopOnCleanup(servers.StartRedisCluster(t.Context()))(t)
	primary := cluster.Servers[0]
	replica, err := cluster.AddClusterReplica(t.Context(), primary)
	require.NoError(t, err)
	locker := newLocker(t, cluster.URL+trustedParameter+"&pool_size=2", lock.WithTTL(time.Minute))
	var key string
	for i := 0; serverstest.DeleteKeys(t, "*counter", primary) == 0; i++ {
		key = strconv.Itoa(i)
		require.NoError(t, locker.Do(t.Context(), key, doNothing))
	}

	require.NoError(t, replica.Pause())
	require.ErrorContains(t, locker.Do(t.Context(), key, doNothing), "0 of 1 connected replicas")
	require.NoError(t, replica.Resume())
	lease, err := locker.Lock(t.Context(), key)
	require.NoError(t, err)

	primary.Kill()
	// The client reloads the slot map after its first failed dials, but then only once a minute.
	for outageStart := time.Now(); time.Since(outageStart) < 2*time.Second; {
		_, err := locker.Status(t.Context(), key)
		require.ErrorIs(t, err, lock.ErrUnavailable)
	}
	require.NoError(t, replica.Do(t.Context(), "CLUSTER", "FAILOVER", "TAKEOVER"))
	require.Eventually(t, func() bool {
		status, err := locker.Status(t.Context(), key)
		return err == nil && status.Held
	}, 20*time.Second, 20*time.Millisecond)
	require.NoError(t, lease.Release())
	require.NoError(t, locker.Do(t.Context(), key, doNothing))
}

func TestSafetyChecksAddNoRoundTripAndFewINFOCallsOnAWarmServerWithoutReplicas(t *testing.T) {
	t.Parallel()
	server := serverstest.StopOnCleanup(servers.StartRedis(t.Context()))(t)
	locker := newLocker(t, server.URL())
	require.NoError(t, locker.Do(t.Context(), "key", doNothing))
	require.NoError(t, server.Do(t.Context(), "CONFIG", "RESETSTAT"))
	const grantCount = 1000
	start := time.Now()
	for range grantCount {
		require.NoError(t, locker.Do(t.Context(), "key", doNothing))
	}
	maxCheckCount := int(time.Since(start)/(5*time.Millisecond)) + 1

	client := server.NewClient()
	defer func() { _ = client.Close() }()
	stats := client.InfoMap(t.Context(), "commandstats").Val()["Commandstats"]
	assert.Contains(t, stats["cmdstat_evalsha"], "calls="+strconv.Itoa(2*grantCount)+",")
	assert.NotContains(t, stats, "cmdstat_wait")
	infoCallCount, err := strconv.Atoi(regexp.MustCompile(`\d+`).FindString(stats["cmdstat_info"]))
	require.NoError(t, err)
	assert.LessOrEqual(t, infoCallCount, 3*maxCheckCount)
}

// createACLUser creates a user with the ACL rules from the docs plus extraRules, and returns its URL.
func createACLUser(t *testing.T, server *servers.Redis, extraRules ...string) string {
	docs, err := os.ReadFile("../../docs/lock-back-ends.md")
	require.NoError(t, err)
	rules := strings.Fields(regexp.MustCompile("ACL SETUSER locks [^`]+").FindString(string(docs)))
	require.NoError(t, server.Do(t.Context(), append(rules, extraRules...)...))
	return "redis://locks:SECRET@" + server.Addr + "?"
}

// runOnEachVersion runs test on the installed Redis version and on the oldest supported one.
func runOnEachVersion(t *testing.T, test func(*testing.T, *servers.Redis)) {
	t.Run("current", func(t *testing.T) {
		t.Parallel()
		test(t, serverstest.StopOnCleanup(servers.StartRedis(t.Context()))(t))
	})
	t.Run("6.2", func(t *testing.T) {
		t.Parallel()
		server, err := servers.StartOldestRedis(t.Context())
		if errors.Is(err, servers.ErrNotInstalled) && os.Getenv("CI") == "" {
			t.Skip(err)
		}
		test(t, serverstest.StopOnCleanup(server, err)(t))
	})
}

func TestDocumentedACLIsSufficient(t *testing.T) {
	t.Parallel()
	runOnEachVersion(t, testDocumentedACL)
}

func testDocumentedACL(t *testing.T, server *servers.Redis) {
	serverstest.StopOnCleanup(server.StartReplica(t.Context(), server.Addr))(t)
	url := createACLUser(t, server)
	require.NoError(t, openDriver(t, url).Ping(t.Context()))
	require.NoError(t, newLocker(t, url, lock.WithTTL(time.Second)).Do(t.Context(), "key", doNothing))
	backend := newBackend(url+trustedParameter, server)
	backend.TTL = 2 * time.Second
	t.Run("suite", func(t *testing.T) { locktest.Run(t, backend) })

	client := server.NewClient()
	defer func() { _ = client.Close() }()
	deniedCommands, err := client.Do(t.Context(), "ACL", "LOG").Slice()
	require.NoError(t, err)
	assert.Empty(t, deniedCommands)
}

func TestWithoutINFOTheErrorGivesSettingsThatWork(t *testing.T) {
	t.Parallel()
	const advice = "trusted=true&wait_for_replicas=false"
	followAdvice := func(t *testing.T, url string) {
		for _, checkedURL := range []string{url, url + trustedParameter, url + "wait_for_replicas=false"} {
			err := newLocker(t, checkedURL).Do(t.Context(), "key", doNothing)
			require.ErrorIs(t, err, lock.ErrUnsupported)
			require.ErrorContains(t, err, "allow INFO")
			require.ErrorContains(t, err, advice)
		}
		require.NoError(t, newLocker(t, url+advice).Do(t.Context(), "key", doNothing))
	}
	runOnEachVersion(t, func(t *testing.T, server *servers.Redis) {
		followAdvice(t, createACLUser(t, server, "-info"))
	})
	t.Run("the provider has removed it", func(t *testing.T) {
		followAdvice(
			t,
			serverstest.StopOnCleanup(servers.StartRedis(t.Context(), `rename-command INFO ""`))(t).URL()+"?",
		)
	})
}

func TestMiniredisWorksWithTheTrustedOption(t *testing.T) {
	t.Parallel()
	url := "redis://" + miniredis.RunT(t).Addr()
	require.ErrorContains(t, newLocker(t, url).Do(t.Context(), "key", doNothing), "trusted=true")
	driver, err := redislock.Open(url, redislock.Trusted())
	require.NoError(t, err)
	defer func() { _ = driver.Close() }()
	claim := driver.Claim(lock.Request{Key: "key", Owner: "me", TTL: time.Minute})
	attempt, err := claim.Acquire(t.Context())
	require.NoError(t, err)
	assert.True(t, attempt.Granted)
	assert.NoError(t, claim.Renew(t.Context()))
	assert.NoError(t, claim.Release(t.Context()))
}
