// Package peers_test measures this library against other Go lock libraries, on real servers:
//
//	go test ./lock/peers -bench . -benchtime 1x -run '^$'
//	go test ./lock/peers -v -run Faults
package peers_test

import (
	"context"
	"io"
	"log"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-redsync/redsync/v4"
	redsyncredis "github.com/go-redsync/redsync/v4/redis"
	"github.com/go-redsync/redsync/v4/redis/goredis/v9"
	"github.com/go-zookeeper/zk"
	"github.com/redis/go-redis/v9"
	"github.com/redis/rueidis"
	"github.com/redis/rueidis/rueidislock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers"
	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/internal/locking"
	"example.com/seckill/lock"
)

func TestMain(m *testing.M) {
	serverstest.ExitIfShort()
	serverstest.Main(m)
}

// A lockFunc waits for the lock on key without a timeout, and returns the function that releases it.
type lockFunc func(key string) (release func() error, err error)

// A connectFunc creates one client.
type connectFunc func(*testing.B) lockFunc

type benchmarkedLibrary struct {
	name    string
	connect connectFunc
}

func listLibraries() []benchmarkedLibrary {
	getSingleNode := func(b *testing.B) []*servers.Redis { return []*servers.Redis{serverstest.Redis(b).Single} }
	getFiveNodes := func(b *testing.B) []*servers.Redis { return serverstest.Redis(b).Nodes }
	shortRetryDelay := redsync.WithRetryDelay(time.Millisecond)
	return []benchmarkedLibrary{
		{name: "redis/lock", connect: newLockerConnector(locking.Redis)},
		{name: "redis/lock-fair", connect: newLockerConnector(locking.Redis, lock.Fair())},
		{name: "redis/redsync", connect: newRedsyncConnector(getSingleNode)},
		{name: "redis/redsync-1ms", connect: newRedsyncConnector(getSingleNode, shortRetryDelay)},
		{name: "redis/rueidislock", connect: connectTunedRueidis},
		{name: "redlock/lock", connect: newLockerConnector(locking.RedLock)},
		{name: "redlock/redsync", connect: newRedsyncConnector(getFiveNodes)},
		{name: "redlock/redsync-1ms", connect: newRedsyncConnector(getFiveNodes, shortRetryDelay)},
		{name: "zookeeper/lock", connect: newLockerConnector(locking.ZooKeeper)},
		{name: "zookeeper/lock-fair", connect: newLockerConnector(locking.ZooKeeper, lock.Fair())},
		{name: "zookeeper/go-zookeeper", connect: connectGoZooKeeper},
		{name: "mysql-table/lock", connect: newLockerConnector(locking.MySQLTable)},
	}
}

func BenchmarkUncontended(b *testing.B)  { compareLibraries(b, 1, 1, 0) }
func BenchmarkContended(b *testing.B)    { compareLibraries(b, 4, 16, 0) }
func BenchmarkHoldingOneMs(b *testing.B) { compareLibraries(b, 4, 16, time.Millisecond) }

// With one goroutine in each client, every hand-over goes through the server.
func BenchmarkOneGoroutineEach(b *testing.B) { compareLibraries(b, 4, 1, time.Millisecond) }

func compareLibraries(b *testing.B, clientCount, goroutinesPerClient int, holdTime time.Duration) {
	for _, library := range listLibraries() {
		b.Run(library.name, func(b *testing.B) {
			warmUpServer(b, library.name)
			measureLibrary(b, library, clientCount, goroutinesPerClient, holdTime)
		})
	}
}

// warmUpServer warms up the JIT compiler of ZooKeeper, which would otherwise slow down the first library measured.
func warmUpServer(b *testing.B, name string) {
	if strings.HasPrefix(name, locking.ZooKeeper) {
		zooKeeperWarmUp.Do(func() {
			warmUpClient(b, connectGoZooKeeper(b), 5000)
			warmUpClient(b, newLockerConnector(locking.ZooKeeper)(b), 5000)
		})
	}
}

const measurementWindow = 1500 * time.Millisecond

// measureLibrary counts the grants of one key during measurementWindow. The waiters that remain afterwards are served
// outside the measurement, so a library's sleep between retries does not reduce its rate.
func measureLibrary(
	b *testing.B, library benchmarkedLibrary, clientCount, goroutinesPerClient int, holdTime time.Duration,
) {
	var grantCount, holderCount atomic.Int64
	var workers sync.WaitGroup
	waitTimes := make([][]time.Duration, clientCount*goroutinesPerClient)
	clients := make([]lockFunc, clientCount)
	for i := range clients {
		clients[i] = library.connect(b)
		warmUpClient(b, clients[i], 10)
	}
	start := time.Now()
	for i := range waitTimes {
		workers.Go(func() {
			for time.Since(start) < measurementWindow {
				requestTime := time.Now()
				release, err := clients[i%clientCount]("key")
				if !assert.NoError(b, err) {
					return
				}
				waitTimes[i] = append(waitTimes[i], time.Since(requestTime))
				currentHolders := holderCount.Add(1)
				if currentHolders != 1 {
					b.Error("two holders")
				}
				time.Sleep(holdTime)
				if time.Since(start) < measurementWindow {
					grantCount.Add(1)
				}
				holderCount.Add(-1)
				if err := release(); err != nil {
					b.Error(err)
				}
			}
		})
	}
	workers.Wait()
	sortedWaits := slices.Sorted(slices.Values(slices.Concat(waitTimes...)))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(grantCount.Load())/measurementWindow.Seconds(), "grants/s")
	b.ReportMetric(sortedWaits[len(sortedWaits)*99/100].Seconds()*1000, "p99-wait-ms")
	b.ReportMetric(sortedWaits[len(sortedWaits)-1].Seconds()*1000, "max-wait-ms")
}

func warmUpClient(b *testing.B, acquire lockFunc, grantCount int) {
	for range grantCount {
		release, err := acquire("warm")
		require.NoError(b, err)
		require.NoError(b, release())
	}
}

var (
	zooKeeperWarmUp sync.Once
	sharedDSN       string
)

func newLocker(b *testing.B, name string, options ...lock.Option) *lock.Locker {
	addresses := serverstest.Redis(b).Servers()
	if name == locking.ZooKeeper {
		addresses.ZooKeeperAddrs = serverstest.ZooKeeper(b)
	}
	if name == locking.MySQLTable && sharedDSN == "" {
		sharedDSN = serverstest.MySQL(b).FormatDSN()
	}
	addresses.MySQLDSN = sharedDSN
	backend, err := locking.OpenBackend(name, addresses, locking.LibraryNamespace(), lock.DefaultTTL)
	require.NoError(b, err)
	locker := lock.New(backend, options...)
	b.Cleanup(func() {
		locker.Close()
		assert.NoError(b, backend.Close())
	})
	return locker
}

func newLockerConnector(name string, options ...lock.Option) connectFunc {
	return func(b *testing.B) lockFunc {
		locker := newLocker(b, name, options...)
		return func(key string) (func() error, error) {
			lease, err := locker.Lock(context.Background(), key)
			return lease.Release, err
		}
	}
}

func newRedsync(t testing.TB, nodes []*servers.Redis) *redsync.Redsync {
	var pools []redsyncredis.Pool
	for _, node := range nodes {
		redisClient := redis.NewClient(&redis.Options{Addr: node.Addr, Password: node.Password})
		t.Cleanup(func() { _ = redisClient.Close() })
		pools = append(pools, goredis.NewPool(redisClient))
	}
	return redsync.New(pools...)
}

func newRedsyncConnector(getNodes func(*testing.B) []*servers.Redis, options ...redsync.Option) connectFunc {
	return func(b *testing.B) lockFunc {
		locks := newRedsync(b, getNodes(b))
		options := append(options, redsync.WithTries(1<<30))
		return func(key string) (func() error, error) {
			mutex := locks.NewMutex("redsync:"+key, options...)
			release := func() error {
				_, err := mutex.Unlock()
				return err
			}
			return release, mutex.Lock()
		}
	}
}

// connectTunedRueidis uses one key and NoLoopTracking, its fastest settings on one server.
// rueidislock can miss a release and then wait forever, so a waiter retries every second.
func connectTunedRueidis(b *testing.B) lockFunc {
	server := serverstest.Redis(b).Single
	locker, err := rueidislock.NewLocker(rueidislock.LockerOption{
		ClientOption:   rueidis.ClientOption{InitAddress: []string{server.Addr}, Password: server.Password},
		KeyMajority:    1,
		NoLoopTracking: true,
	})
	require.NoError(b, err)
	b.Cleanup(locker.Close)
	return func(key string) (func() error, error) {
		for {
			ctx, cancel := context.WithCancel(context.Background())
			retryTimer := time.AfterFunc(time.Second, cancel)
			_, release, err := locker.WithContext(ctx, key)
			isInTime := retryTimer.Stop()
			if isInTime {
				return func() error {
					release()
					cancel()
					return nil
				}, err
			}
			if err == nil {
				release()
			}
		}
	}
}

func connectGoZooKeeper(b *testing.B) lockFunc {
	discardLogger := log.New(io.Discard, "", 0)
	conn, _, err := zk.Connect([]string{serverstest.ZooKeeper(b)}, lock.DefaultTTL, zk.WithLogger(discardLogger))
	require.NoError(b, err)
	b.Cleanup(conn.Close)
	return func(key string) (func() error, error) {
		zkLock := zk.NewLock(conn, "/peer/"+key, zk.WorldACL(zk.PermAll))
		return zkLock.Unlock, zkLock.Lock()
	}
}
