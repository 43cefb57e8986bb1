package redlock_test

import (
	"context"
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
	"example.com/seckill/lock/redlock"
)

// longPeriod does not end during a test.
const longPeriod = 10 * 365 * 24 * time.Hour

func doNothing(context.Context) error { return nil }

func setConfig(t *testing.T, nodes []*servers.Redis, namesAndValues ...string) {
	for _, node := range nodes {
		require.NoError(t, node.Do(t.Context(), append([]string{"CONFIG", "SET"}, namesAndValues...)...))
	}
}

func newUntrustedLocker(t *testing.T, urls []string, options ...redlock.Option) *lock.Locker {
	locker := lock.New(openDriver(t, urls, options...), lock.WithTTL(3*time.Second))
	t.Cleanup(locker.Close)
	return locker
}

func TestANodeThatCanEvictLocksHasNoVote(t *testing.T) {
	t.Parallel()
	nodes := serverstest.StopOnCleanup(servers.StartRedisSet(t.Context()))(t).Nodes
	setConfig(t, nodes[:3], "maxmemory", "64mb", "maxmemory-policy", "volatile-lru")
	locker := newUntrustedLocker(t, listURLs(nodes))
	for range 3 {
		err := locker.Do(t.Context(), "key", doNothing)
		require.ErrorIs(t, err, lock.ErrUnsupported)
		require.ErrorContains(t, err, "3 of 5 nodes have no vote: node 1: a Redis with maxmemory-policy volatile-lru")
	}
	tolerantLocker := newUntrustedLocker(t, listURLs(nodes), redlock.AllowEviction())
	require.NoError(t, tolerantLocker.Do(t.Context(), "allowed", doNothing))

	setConfig(t, nodes[2:3], "maxmemory-policy", "noeviction")
	_, err := locker.Lock(t.Context(), "held")
	require.NoError(t, err)
	assert.Zero(t, serverstest.DeleteKeys(t, "*holder:held", nodes[:2]...))

	nodes[4].Kill()
	err = locker.Do(t.Context(), "key", doNothing)
	require.ErrorIs(t, err, lock.ErrUnavailable)
	require.NotErrorIs(t, err, lock.ErrUnsupported, "the dead node may come back")
	require.ErrorContains(t, err, "maxmemory-policy")
}

func TestOncePerNeedsAMajorityOfPersistentNodesAndWaitsForTheirWarmUp(t *testing.T) {
	t.Parallel()
	nodes := serverstest.StopOnCleanup(servers.StartRedisSet(t.Context()))(t).Nodes
	setConfig(t, nodes[:2], "appendonly", "yes")
	locker := newUntrustedLocker(t, listURLs(nodes))
	_, err := locker.OncePer(t.Context(), "job", longPeriod, doNothing)
	require.ErrorIs(t, err, lock.ErrUnsupported)
	require.ErrorContains(t, err, "appendonly")

	setConfig(t, nodes[2:3], "appendonly", "yes")
	ran, err := locker.OncePer(t.Context(), "job", longPeriod, doNothing)
	require.NoError(t, err)
	assert.True(t, ran)
}

func TestOncePerRunsOnceWhenAllInstancesCallItConcurrently(t *testing.T) {
	t.Parallel()
	urls := listURLs(serverstest.Redis(t).Nodes)
	lockers := make([]*lock.Locker, 5)
	for i := range lockers {
		lockers[i] = newLocker(t, urls)
	}
	for i := range 50 {
		name := t.ArtifactDir() + strconv.Itoa(i)
		var runCount atomic.Int64
		var instances sync.WaitGroup
		for _, locker := range lockers {
			instances.Go(func() {
				_, err := locker.OncePer(t.Context(), name, longPeriod, func(context.Context) error {
					runCount.Add(1)
					return nil
				})
				assert.NoError(t, err)
			})
		}
		instances.Wait()
		assert.EqualValues(t, 1, runCount.Load(), "tick %d", i)
	}
}
