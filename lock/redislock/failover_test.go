package redislock_test

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers"
	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/lock"
	"example.com/seckill/lock/redislock"
)

// waitTimeout is how long a test waits for an expected event.
const waitTimeout = 30 * time.Second

// longFixedLease gives a lease that outlasts its test and is never renewed.
var longFixedLease = []lock.Option{lock.WithTTL(time.Hour), lock.Fixed()}

func promoteReplica(t *testing.T, replica *servers.Redis) {
	require.NoError(t, replica.Do(context.Background(), "REPLICAOF", "NO", "ONE"))
}

func requireHeldOn(t *testing.T, server *servers.Redis, keys ...string) {
	t.Helper()
	observer := newLocker(t, server.URL())
	for _, key := range keys {
		status, err := observer.Status(t.Context(), key)
		require.NoError(t, err)
		require.True(t, status.Held, "the server would grant %q to a second holder", key)
	}
}

func newLockerOnCallerClient(t *testing.T, group *servers.RedisGroup) *lock.Locker {
	client := group.NewFailoverClient()
	driver := redislock.New(client, redislock.Trusted())
	locker := lock.New(driver, longFixedLease...)
	t.Cleanup(func() {
		locker.Close()
		assert.NoError(t, driver.Close())
		assert.NoError(t, client.Close())
	})
	return locker
}

func startSteadySentinel(t *testing.T, replicaCount int) *servers.RedisGroup {
	return serverstest.StopOnCleanup(servers.StartSentinelWithDefaultTimeouts(t.Context(), replicaCount))(t)
}

func TestLocksRequestedDuringASentinelFailoverAreHeldOnTheNewPrimary(t *testing.T) {
	t.Parallel()
	for _, replicaCount := range []int{1, 2} {
		for _, wasUsed := range []bool{true, false} {
			t.Run(fmt.Sprintf("%d replicas, used before: %t", replicaCount, wasUsed), func(t *testing.T) {
				t.Parallel()
				group := startSteadySentinel(t, replicaCount)
				urlLocker := newLocker(t, group.URL+trustedParameter, longFixedLease...)
				callerClientLocker := newLockerOnCallerClient(t, group)
				if wasUsed {
					require.NoError(t, urlLocker.Do(t.Context(), "before", doNothing))
					require.NoError(t, callerClientLocker.Do(t.Context(), "before", doNothing))
				}
				promoted, err := group.BeginFailover(t.Context())
				require.NoError(t, err)

				var callers sync.WaitGroup
				tryLockAsync := func(locker *lock.Locker, keys ...string) {
					callers.Go(func() {
						_, err := locker.TryLockAll(t.Context(), keys)
						assert.NoError(t, err)
					})
				}
				tryLockAsync(urlLocker, "url")
				tryLockAsync(urlLocker, "set-1", "set-2")
				tryLockAsync(callerClientLocker, "caller-client")
				tryLockAsync(newLocker(t, group.URL+trustedParameter, longFixedLease...), "new-client")
				callers.Wait()
				requireHeldOn(t, promoted, "url", "set-1", "set-2", "caller-client", "new-client")
			})
		}
	}
}

func TestClientThatWasIdleDuringAFailoverDoesNotUseTheOldPrimary(t *testing.T) {
	t.Parallel()
	group := startSteadySentinel(t, 2)
	// The leading Sentinel announces the failover only after the other replica has resynchronized.
	for _, replica := range group.Servers[1:] {
		require.NoError(t, replica.Do(t.Context(), "CONFIG", "SET", "repl-diskless-sync-delay", "60"))
	}
	idleLocker := newLockerOnCallerClient(t, group)
	require.NoError(t, idleLocker.Do(t.Context(), "before", doNothing))
	promoted, err := group.BeginFailover(t.Context())
	require.NoError(t, err)
	// This call returns when the failover pause of the old primary has ended.
	oldPrimaryLocker := newLocker(t, group.Servers[0].TrustedURL())
	require.NoError(t, oldPrimaryLocker.Do(t.Context(), "after-pause", doNothing))

	_, err = idleLocker.TryLock(t.Context(), "key")
	require.NoError(t, err)
	requireHeldOn(t, promoted, "key")
}

func TestAHolderKeepsItsLockThroughASentinelFailover(t *testing.T) {
	t.Parallel()
	group := startSteadySentinel(t, 1)
	lease, err := newLocker(t, group.URL+trustedParameter).Lock(t.Context(), "key")
	require.NoError(t, err)
	promoted, err := group.BeginFailover(t.Context())
	require.NoError(t, err)
	require.NoError(t, group.WaitForPrimary(t.Context(), promoted))

	_, err = newLocker(t, group.URL+trustedParameter).Lock(t.Context(), "key", lock.WithWait(lock.DefaultTTL))
	require.ErrorIs(t, err, lock.ErrBusy)
	require.NoError(t, lease.Release())
}

func TestRenewalFailsIfThePromotedReplicaMissesIt(t *testing.T) {
	t.Parallel()
	runOnEachVersion(t, func(t *testing.T, primary *servers.Redis) {
		replica := serverstest.StopOnCleanup(primary.StartReplica(t.Context(), primary.Addr))(t)
		lease, err := newLocker(t, primary.TrustedURL()).Lock(t.Context(), "key", lock.WithTTL(2*time.Second))
		require.NoError(t, err)
		promoteReplica(t, replica)

		_, err = newLocker(t, replica.TrustedURL()).Lock(t.Context(), "key")
		require.NoError(t, err)
		require.ErrorIs(t, lease.Err(), lock.ErrLost, "two holders")
	})
}

func TestReplicaThatConnectedAndWasPromotedBetweenTwoCallsIsDetected(t *testing.T) {
	t.Parallel()
	primary := serverstest.StopOnCleanup(servers.StartRedis(t.Context()))(t)
	serverstest.StopOnCleanup(primary.StartReplica(t.Context(), primary.Addr))(t)
	require.NoError(t, newLocker(t, primary.TrustedURL()).Do(t.Context(), "key", doNothing))
	secondReplica := serverstest.StopOnCleanup(primary.StartReplica(t.Context(), primary.Addr))(t)
	time.Sleep(time.Second) // max_observation_gap_ms in replicas.lua: no real failover follows a first sync sooner
	promoteReplica(t, secondReplica)

	request := lock.Request{Key: "key", Owner: "me", TTL: time.Hour}
	_, err := openDriver(t, primary.TrustedURL()).Claim(request).Acquire(t.Context())
	require.ErrorIs(t, err, lock.ErrFailingOver)
	assert.ErrorContains(t, err, "lost contact with a replica")
}

// lockDuringFailover calls tryLock with one new key after another while failOver runs, and returns the granted keys.
// It stops after the first grant that was requested after failOver had returned.
func lockDuringFailover(t *testing.T, tryLock func(key string) error, failOver func()) []string {
	var grantedKeys []string
	var isFailoverDone atomic.Bool
	firstGrant := make(chan struct{})
	var worker sync.WaitGroup
	worker.Go(func() {
		for i := 0; t.Context().Err() == nil; i++ {
			isAfterFailover := isFailoverDone.Load()
			key := strconv.Itoa(i)
			if err := tryLock(key); err != nil {
				continue
			}
			grantedKeys = append(grantedKeys, key)
			if len(grantedKeys) == 1 {
				close(firstGrant)
			}
			if isAfterFailover {
				return
			}
		}
	})
	<-firstGrant
	failOver()
	isFailoverDone.Store(true)
	worker.Wait()
	return grantedKeys
}

func waitForPromotion(t *testing.T, replica *servers.Redis) {
	require.Eventually(t, func() bool { return replica.IsPrimary(t.Context()) }, waitTimeout, 10*time.Millisecond)
}

func TestTheFAILOVERCommandLosesNoLock(t *testing.T) {
	t.Parallel()
	// A writable replica must not grant locks either.
	primary := serverstest.StopOnCleanup(servers.StartRedis(t.Context(), "replica-read-only no"))(t)
	replica := serverstest.StopOnCleanup(primary.StartReplica(t.Context(), primary.Addr))(t)
	oldPrimaryLocker := newLocker(t, primary.TrustedURL(), longFixedLease...)
	newPrimaryLocker := newLocker(t, replica.TrustedURL(), longFixedLease...)
	grantedKeys := lockDuringFailover(t, func(key string) error {
		_, err := oldPrimaryLocker.TryLock(t.Context(), key)
		if err != nil {
			_, err = newPrimaryLocker.TryLock(t.Context(), key)
		}
		return err
	}, func() {
		require.NoError(t, primary.Do(t.Context(), "FAILOVER"))
		waitForPromotion(t, replica)
	})
	requireHeldOn(t, replica, grantedKeys...)
}

func TestAClusterFailoverLosesNoLock(t *testing.T) {
	t.Parallel()
	for _, command := range [][]string{{"CLUSTER", "FAILOVER"}, {"CLUSTER", "FAILOVER", "TAKEOVER"}} {
		t.Run(fmt.Sprint(command), func(t *testing.T) {
			t.Parallel()
			cluster := serverstest.StopOnCleanup(servers.StartRedisCluster(t.Context()))(t)
			primary := cluster.Servers[0]
			replica, err := cluster.AddClusterReplica(t.Context(), primary)
			require.NoError(t, err)
			locker := newLocker(t, cluster.URL+trustedParameter, longFixedLease...)
			grantedKeys := lockDuringFailover(t, func(key string) error {
				_, err := locker.TryLock(t.Context(), key)
				return err
			}, func() {
				// A node that does not know the replica yet does not vote for it, so the command is repeated.
				require.Eventually(t, func() bool {
					_ = replica.Do(t.Context(), command...) // fails once the replica has been promoted
					return !primary.IsPrimary(t.Context())
				}, waitTimeout, 250*time.Millisecond)
			})
			observer := newLocker(t, cluster.URL)
			for _, key := range grantedKeys {
				status, err := observer.Status(t.Context(), key)
				require.NoError(t, err)
				require.True(t, status.Held, key)
			}
		})
	}
}
