package peers_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-redsync/redsync/v4"
	"github.com/go-redsync/redsync/v4/redis/goredis/v9"
	"github.com/redis/rueidis"
	"github.com/redis/rueidis/rueidislock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers"
	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/internal/locking"
	"example.com/seckill/lock"
	"example.com/seckill/lock/redislock"
	"example.com/seckill/lock/redlock"
)

const (
	faultTTL = 4 * time.Second
	// notificationDelay is how long after the second grant the first holder may still consider the lock held.
	notificationDelay = 100 * time.Millisecond
	// acquireTimeout is how long a client waits for a lock that it is expected to get.
	acquireTimeout = time.Minute
)

// The cells of the table.
const (
	oneHolder  = "one"
	twoHolders = "**two**"
	noRedLock  = "has no RedLock"
)

// An acquireFunc waits for the lock on key, and fails with lock.ErrBusy if that takes longer than wait.
// isHeld reports whether the library still considers the lock held.
type acquireFunc func(key string, wait time.Duration) (isHeld func() bool, err error)

// A target is what a client connects to: nodes, or the Sentinels of group if there are no nodes.
type target struct {
	nodes []*servers.Redis
	group *servers.RedisGroup
}

func newTarget(nodes ...*servers.Redis) target { return target{nodes: nodes} }

// A library runs with its default settings, except for the TTL and one timeout.
type library struct {
	name    string
	connect func(*testing.T, target) acquireFunc
}

var libraries = [...]library{
	{name: "this library", connect: connectThisLibrary},
	{name: "redsync", connect: connectRedsync},
	{name: "rueidislock", connect: connectRueidis},
}

// A resultRow has one table cell for each library.
type resultRow [len(libraries)]string

var faults = []struct {
	name     string
	expected resultRow // the number of holders, as published in the docs
	inject   func(scenario) (hasTwoHolders bool)
}{
	{
		name:     "the holder is cut off from Redis",
		expected: resultRow{oneHolder, oneHolder, twoHolders},
		inject:   scenario.partitionHolder,
	},
	{
		name:     "Redis restarts empty",
		expected: resultRow{oneHolder, twoHolders, oneHolder},
		inject:   func(run scenario) bool { return run.restartNodes(1, 1) },
	},
	{
		name:     "three of five RedLock nodes restart empty",
		expected: resultRow{oneHolder, twoHolders, noRedLock},
		inject:   func(run scenario) bool { return run.restartNodes(3, 5) },
	},
	{
		name:     "`SENTINEL FAILOVER` promotes one of two replicas",
		expected: resultRow{oneHolder, twoHolders, twoHolders},
		inject:   scenario.runPlannedFailover,
	},
	{
		name:     "the primary dies before its connected replica has the lock",
		expected: resultRow{oneHolder, twoHolders, twoHolders},
		inject:   func(run scenario) bool { return run.crashPrimary(func(*servers.Redis) {}) },
	},
	{
		name:     "the primary dies while its replica has been silent for 5 s",
		expected: resultRow{twoHolders, twoHolders, twoHolders},
		inject: func(run scenario) bool {
			return run.crashPrimary(func(*servers.Redis) { time.Sleep(5 * time.Second) })
		},
	},
	{
		name:     "the primary dies while its replica is disconnected",
		expected: resultRow{twoHolders, twoHolders, twoHolders},
		inject: func(run scenario) bool {
			return run.crashPrimary(func(primary *servers.Redis) {
				require.NoError(run, primary.Do(run.Context(), "CLIENT", "KILL", "TYPE", "replica"))
			})
		},
	},
	{
		name:     "the lock's key is deleted",
		expected: resultRow{twoHolders, twoHolders, oneHolder},
		inject:   scenario.deleteKey,
	},
}

// TestFaults checks how many holders each library has after each fault, and prints the table.
func TestFaults(t *testing.T) {
	actual := make([]resultRow, len(faults))
	t.Cleanup(func() {
		names := []string{"fault"}
		for _, library := range libraries {
			names = append(names, library.name)
		}
		t.Logf("| %s |", strings.Join(names, " | "))
		for i, cells := range actual {
			t.Logf("| %s | %s |", faults[i].name, strings.Join(cells[:], " | "))
		}
	})
	for i, fault := range faults {
		for j, library := range libraries {
			if fault.expected[j] == noRedLock {
				actual[i][j] = noRedLock
				continue
			}
			t.Run(fault.name+"/"+library.name, func(t *testing.T) {
				t.Parallel()
				hasTwoHolders := fault.inject(scenario{T: t, library: library})
				actual[i][j] = oneHolder
				if hasTwoHolders {
					actual[i][j] = twoHolders
				}
				assert.Equal(t, fault.expected[j], actual[i][j])
			})
		}
	}
}

// A scenario tests one library on dedicated servers.
type scenario struct {
	*testing.T
	library
}

func (s scenario) startRedis() *servers.Redis {
	return serverstest.StopOnCleanup(servers.StartRedis(s.Context()))(s)
}

func (s scenario) acquireLock(destination target) (isHeld func() bool) {
	isHeld, err := s.connect(s.T, destination)("key", acquireTimeout)
	require.NoError(s, err)
	return isHeld
}

// hasSecondHolder acquires the lock with a new client, and reports whether the first client still holds it too.
func (s scenario) hasSecondHolder(isHeld func() bool, destination target) bool {
	s.acquireLock(destination)
	return isHeldAfterDelay(isHeld)
}

func isHeldAfterDelay(isHeld func() bool) bool {
	time.Sleep(notificationDelay)
	return isHeld()
}

func (s scenario) partitionHolder() bool {
	server := s.startRedis()
	proxy := serverstest.StartProxy(s, server.Addr)
	proxiedServer := &servers.Redis{Process: &servers.Process{Addr: proxy.Addr}, Password: server.Password}
	isHeld := s.acquireLock(newTarget(proxiedServer))
	serverstest.NewPartitionFunc(s, proxy)()
	return s.hasSecondHolder(isHeld, newTarget(server))
}

func (s scenario) deleteKey() bool {
	server := s.startRedis()
	isHeld := s.acquireLock(newTarget(server))
	require.NoError(s, server.Do(s.Context(), "FLUSHALL"))
	return s.hasSecondHolder(isHeld, newTarget(server))
}

func (s scenario) restartNodes(restartCount, nodeCount int) bool {
	var nodes []*servers.Redis
	for range nodeCount {
		nodes = append(nodes, s.startRedis())
	}
	isHeld := s.acquireLock(newTarget(nodes...))
	for _, node := range nodes[:restartCount] {
		require.NoError(s, node.Restart(s.Context()))
	}
	return s.hasSecondHolder(isHeld, newTarget(nodes...))
}

// runPlannedFailover requests the lock after a replica has been promoted and before Sentinel announces it.
func (s scenario) runPlannedFailover() bool {
	group := serverstest.StopOnCleanup(servers.StartSentinelWithDefaultTimeouts(s.Context(), 2))(s)
	for _, replica := range group.Servers[1:] {
		// 5 seconds is the Redis default.
		require.NoError(s, replica.Do(s.Context(), "CONFIG", "SET", "repl-diskless-sync-delay", "5"))
	}
	acquire := s.connect(s.T, target{group: group})
	_, err := acquire("warm-up", acquireTimeout)
	require.NoError(s, err)

	promoted, err := group.BeginFailover(s.Context())
	require.NoError(s, err)
	isHeld, err := acquire("key", acquireTimeout)
	require.NoError(s, err)
	require.NoError(s, group.WaitForPrimary(s.Context(), promoted))
	_, err = s.connect(s.T, target{group: group})("key", time.Second)
	if errors.Is(err, lock.ErrBusy) {
		return false
	}
	require.NoError(s, err)
	return isHeldAfterDelay(isHeld)
}

// crashPrimary blocks replication, calls beforeAcquire, requests the lock, kills the primary and promotes the replica.
func (s scenario) crashPrimary(beforeAcquire func(primary *servers.Redis)) bool {
	primary := s.startRedis()
	replicationProxy := serverstest.StartProxy(s, primary.Addr)
	replica := serverstest.StopOnCleanup(primary.StartReplica(s.Context(), replicationProxy.Addr))(s)
	acquire := s.connect(s.T, newTarget(primary))
	_, err := acquire("warm-up", acquireTimeout)
	require.NoError(s, err)
	// Let the replica's warm-up advance, so that it is not what delays the second client.
	time.Sleep(time.Second)

	serverstest.NewPartitionFunc(s, replicationProxy)()
	beforeAcquire(primary)
	isHeld, err := acquire("key", acquireTimeout)
	if err != nil {
		require.ErrorContains(s, err, "replicas")
		return false
	}
	primary.Kill()
	require.NoError(s, replica.Do(s.Context(), "REPLICAOF", "NO", "ONE"))
	return s.hasSecondHolder(isHeld, newTarget(replica))
}

func connectThisLibrary(t *testing.T, destination target) acquireFunc {
	var driver locking.Backend
	var err error
	switch len(destination.nodes) {
	case 0:
		driver, err = redislock.Open(destination.group.URL)
	case 1:
		driver, err = redislock.Open(destination.nodes[0].URL())
	default:
		var urls []string
		for _, node := range destination.nodes {
			urls = append(urls, node.URL())
		}
		driver, err = redlock.Open(urls)
	}
	require.NoError(t, err)
	locker := lock.New(driver, lock.WithTTL(faultTTL))
	t.Cleanup(func() {
		locker.Close()
		assert.NoError(t, driver.Close())
	})
	return func(key string, wait time.Duration) (func() bool, error) {
		lease, err := locker.Lock(t.Context(), key, lock.WithWait(wait))
		return func() bool { return lease.Err() == nil }, err
	}
}

// redsync does not renew, and reports only the lock's expiry time.
func connectRedsync(t *testing.T, destination target) acquireFunc {
	var locks *redsync.Redsync
	if destination.group == nil {
		locks = newRedsync(t, destination.nodes)
	} else {
		client := destination.group.NewFailoverClient()
		t.Cleanup(func() { _ = client.Close() })
		locks = redsync.New(goredis.NewPool(client))
	}
	return func(key string, wait time.Duration) (func() bool, error) {
		mutex := locks.NewMutex(key, redsync.WithExpiry(faultTTL))
		err := retryUntilAcquired(wait, func() error { return mutex.TryLockContext(t.Context()) })
		return func() bool { return time.Now().Before(mutex.Until()) }, err
	}
}

// rueidislock can miss an expiry and then wait forever, so the waiter polls.
func connectRueidis(t *testing.T, destination target) acquireFunc {
	var clientOption rueidis.ClientOption
	if destination.group == nil {
		node := destination.nodes[0]
		clientOption = rueidis.ClientOption{InitAddress: []string{node.Addr}, Password: node.Password}
	} else {
		sentinel := destination.group.Sentinels[0]
		clientOption = rueidis.ClientOption{
			InitAddress: []string{sentinel.Addr},
			Password:    sentinel.Password,
			Sentinel:    rueidis.SentinelOption{MasterSet: servers.SentinelMaster, Password: sentinel.Password},
		}
	}
	// By default rueidislock abandons a call after 20 ms. On a busy machine, the keys that abandoned calls have set
	// would change its results.
	locker, err := rueidislock.NewLocker(rueidislock.LockerOption{
		ClientOption: clientOption,
		KeyValidity:  faultTTL,
		TryNextAfter: time.Second,
	})
	require.NoError(t, err)
	t.Cleanup(locker.Close)
	return func(key string, wait time.Duration) (func() bool, error) {
		var lockCtx context.Context
		err := retryUntilAcquired(wait, func() (err error) {
			lockCtx, _, err = locker.TryWithContext(t.Context(), key)
			return err
		})
		return func() bool { return lockCtx.Err() == nil }, err
	}
}

func retryUntilAcquired(wait time.Duration, tryAcquire func() error) error {
	start := time.Now()
	for {
		err := tryAcquire()
		if err == nil {
			return nil
		}
		if time.Since(start) > wait {
			return fmt.Errorf("%w: %w", lock.ErrBusy, err)
		}
		time.Sleep(10 * time.Millisecond)
	}
}
