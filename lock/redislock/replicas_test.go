package redislock_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers"
	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/lock"
)

// longerThanMaxLag exceeds the lag from which the driver no longer waits for a replica.
const longerThanMaxLag = 5 * time.Second

func startWithReplicas(t *testing.T, replicaCount int) (primary *servers.Redis, replicas []*servers.Redis) {
	primary = serverstest.StopOnCleanup(servers.StartRedis(t.Context()))(t)
	for range replicaCount {
		replicas = append(replicas, serverstest.StopOnCleanup(primary.StartReplica(t.Context(), primary.Addr))(t))
	}
	return primary, replicas
}

func TestLockingResumesWhileAReplicaIsFrozen(t *testing.T) {
	t.Parallel()
	for name, replicaCount := range map[string]int{"the only one": 1, "one of two": 2} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			primary, replicas := startWithReplicas(t, replicaCount)
			locker := newLocker(t, primary.TrustedURL())
			heldLease, err := locker.Lock(t.Context(), "held")
			require.NoError(t, err)

			require.NoError(t, replicas[0].Pause())
			canLock := func() bool { return locker.Do(t.Context(), "key", doNothing) == nil }
			require.Eventually(t, canLock, 10*time.Second, 10*time.Millisecond)
			require.NoError(t, heldLease.Release())

			// Once the replica responds again, grants wait for it again.
			require.NoError(t, replicas[0].Resume())
			client := primary.NewClient()
			defer func() { _ = client.Close() }()
			require.NoError(t, client.Set(t.Context(), "catch-up", "", 0).Err())
			require.EqualValues(t, replicaCount, client.Wait(t.Context(), replicaCount, waitTimeout).Val())
			require.NoError(t, replicas[0].Pause())
			require.ErrorContains(t, locker.Do(t.Context(), "key", doNothing), "connected replicas")
		})
	}
}

func TestPrimaryWithTwoUnresponsiveReplicasGrantsNothing(t *testing.T) {
	t.Parallel()
	primary, replicas := startWithReplicas(t, 2)
	for _, replica := range replicas {
		require.NoError(t, replica.Pause())
	}
	time.Sleep(longerThanMaxLag)
	err := newLocker(t, primary.TrustedURL()).Do(t.Context(), "key", doNothing)
	require.ErrorContains(t, err, "0 of 1 connected replicas")
}

func TestStalledPrimaryDoesNotSkipItsReplicaAsUnresponsive(t *testing.T) {
	t.Parallel()
	primary, replicas := startWithReplicas(t, 1)
	driver := openDriver(t, primary.TrustedURL()+"&read_timeout=1m")
	acquire := func(key string) error {
		_, err := driver.Claim(lock.Request{Key: key, Owner: "me", TTL: time.Hour}).Acquire(t.Context())
		return err
	}
	require.NoError(t, acquire("before"))

	require.NoError(t, primary.Pause())
	// The request is the first input that the primary reads when it resumes.
	acquireResult := make(chan error, 1)
	go func() { acquireResult <- acquire("key") }()
	time.Sleep(longerThanMaxLag)
	promoteReplica(t, replicas[0])
	require.NoError(t, primary.Resume())
	require.Error(t, <-acquireResult)
}

func TestReplicaCrashFailsNoCallAndEndsNoLease(t *testing.T) {
	t.Parallel()
	primary, replicas := startWithReplicas(t, 1)
	locker := newLocker(t, primary.TrustedURL())
	heldLease, err := locker.Lock(t.Context(), "held")
	require.NoError(t, err)
	replicas[0].Kill()

	_, err = locker.TryLock(t.Context(), "key")
	require.NoError(t, err)
	require.NoError(t, heldLease.Release())
}
