package zklock_test

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"log"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers"
	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/lock"
	"example.com/seckill/lock/locktest"
	"example.com/seckill/lock/zklock"
)

func TestMain(m *testing.M) {
	serverstest.ExitIfShort()
	serverstest.Main(m)
}

const shortSessionTimeout = 2 * time.Second

// withLongSession is for sessions that no test needs to expire, so that they survive a busy machine.
var withLongSession = zklock.WithSessionTimeout(lock.DefaultTTL)

func openDriver(t *testing.T, addresses []string, options ...zklock.Option) *zklock.Driver {
	options = append([]zklock.Option{zklock.WithSessionTimeout(shortSessionTimeout)}, options...)
	driver, err := zklock.Open(addresses, options...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, driver.Close()) })
	return driver
}

func newLocker(t *testing.T, address string, options ...zklock.Option) *lock.Locker {
	locker := lock.New(openDriver(t, []string{address}, options...), lock.WithWait(20*time.Second))
	t.Cleanup(locker.Close)
	return locker
}

func connectClient(t *testing.T) *zk.Conn {
	discardLogger := log.New(io.Discard, "", 0)
	conn, _, err := zk.Connect([]string{serverstest.ZooKeeper(t)}, time.Minute, zk.WithLogger(discardLogger))
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	return conn
}

func waitForQueueLength(t *testing.T, conn *zk.Conn, key string, expectedLength int) {
	t.Helper()
	require.Eventually(t, func() bool {
		children, _, err := conn.Children("/lock/" + key)
		return err == nil && len(children) == expectedLength
	}, 20*time.Second, time.Millisecond)
}

func doNothing(context.Context) error { return nil }

func TestConformance(t *testing.T) {
	t.Parallel()
	conn := connectClient(t)
	locktest.Run(t, locktest.Backend{
		TTL: shortSessionTimeout,
		Connect: func(t *testing.T) locktest.Client {
			proxy := serverstest.StartProxy(t, serverstest.ZooKeeper(t))
			return locktest.Client{
				Driver: openDriver(t, []string{proxy.Addr}),
				Sever:  serverstest.NewPartitionFunc(t, proxy),
			}
		},
		ConnectSteady: func(t *testing.T) locktest.Client {
			return locktest.Client{Driver: openDriver(t, []string{serverstest.ZooKeeper(t)}, withLongSession)}
		},
		Revoke: func(t *testing.T, key string) {
			children, _, err := conn.Children("/lock/" + key)
			require.NoError(t, err)
			for _, node := range children {
				require.NoError(t, conn.Delete("/lock/"+key+"/"+node, -1))
			}
		},
	})
}

func TestCreateWhoseReplyWasLostLeavesNoOrphan(t *testing.T) {
	t.Parallel()
	for _, isCancelled := range []bool{false, true} {
		conn := connectClient(t)
		proxy := serverstest.StartProxy(t, serverstest.ZooKeeper(t))
		locker := newLocker(t, proxy.Addr, withLongSession)
		require.NoError(t, locker.Do(t.Context(), "lost-reply", doNothing))

		require.NoError(t, proxy.Drop(servers.Responses))
		ctx, cancel := context.WithCancel(t.Context())
		done := make(chan error, 1)
		go func() {
			done <- locker.Do(ctx, "lost-reply", func(context.Context) error {
				waitForQueueLength(t, conn, "lost-reply", 1)
				return nil
			})
		}()
		waitForQueueLength(t, conn, "lost-reply", 1)
		if isCancelled {
			cancel()
			require.ErrorIs(t, <-done, context.Canceled)
		}
		proxy.ClearFaults()
		if !isCancelled {
			require.NoError(t, <-done)
		}
		waitForQueueLength(t, conn, "lost-reply", 0) // the session is still open
		cancel()
	}
}

func TestWaiterWhoseSessionExpiredIsNotGranted(t *testing.T) {
	t.Parallel()
	conn := connectClient(t)
	proxy := serverstest.StartProxy(t, serverstest.ZooKeeper(t))
	holder, err := newLocker(t, serverstest.ZooKeeper(t), withLongSession).Lock(t.Context(), "expired")
	require.NoError(t, err)
	waiter := newLocker(t, proxy.Addr)
	done := make(chan error, 1)
	go func() {
		_, err := waiter.Lock(t.Context(), "expired", lock.WithWait(3*shortSessionTimeout))
		done <- err
	}()
	waitForQueueLength(t, conn, "expired", 2)
	serverstest.NewPartitionFunc(t, proxy)()
	waitForQueueLength(t, conn, "expired", 1)

	// Before the waiter reconnects, its predecessor is deleted and another client acquires the lock.
	require.NoError(t, holder.Release())
	next, err := newLocker(t, serverstest.ZooKeeper(t), withLongSession).Lock(t.Context(), "expired")
	require.NoError(t, err)
	proxy.ClearFaults()
	require.Error(t, <-done)
	require.NoError(t, next.Release())
	canLock := func() bool { return waiter.Do(t.Context(), "expired", doNothing) == nil }
	require.Eventually(t, canLock, 20*time.Second, 10*time.Millisecond)
}

func TestTTLBelowTheNegotiatedSessionIsRefused(t *testing.T) {
	t.Parallel()
	locker := newLocker(t, serverstest.ZooKeeper(t), zklock.WithSessionTimeout(60*time.Millisecond))
	var err error
	require.Eventually(t, func() bool { // such a short session can expire on a busy machine
		_, err = locker.Lock(t.Context(), "..", lock.WithTTL(100*time.Millisecond))
		return !errors.Is(err, lock.ErrUnavailable)
	}, 30*time.Second, time.Millisecond)
	require.ErrorIs(t, err, lock.ErrUnsupported)
	assert.ErrorContains(t, err, "session timeout of 200ms")
	assert.NoError(t, newLocker(t, serverstest.ZooKeeper(t)).Do(t.Context(), "..", doNothing))
}

// requireGrowingTokens contends for a key, and checks mutual exclusion and the order of tokens.
func requireGrowingTokens(t *testing.T, lastToken *atomic.Int64, lockers ...*lock.Locker) {
	var holderCount atomic.Int64
	var workers sync.WaitGroup
	for _, locker := range lockers {
		workers.Go(func() {
			for range 20 {
				assert.NoError(t, locker.Do(t.Context(), "key", func(ctx context.Context) error {
					assert.EqualValues(t, 1, holderCount.Add(1))
					defer holderCount.Add(-1)
					token, err := lock.FromContext(ctx).Token()
					assert.Greater(t, token, lastToken.Swap(token))
					return err
				}))
			}
		})
	}
	workers.Wait()
}

func TestKeyNodeIsRecreatedBeforeItsSequenceNumbersOverflow(t *testing.T) {
	t.Parallel()
	options := []zklock.Option{zklock.WithSequenceLimit(7), zklock.WithRoot("/a/b/c"), withLongSession}
	var lockers []*lock.Locker
	for range 3 {
		lockers = append(lockers, newLocker(t, serverstest.ZooKeeper(t), options...))
	}
	requireGrowingTokens(t, new(atomic.Int64), lockers...)
	_, stat, err := connectClient(t).Exists("/a/b/c/key")
	require.NoError(t, err)
	assert.Less(t, stat.Cversion, int32(60), "the key's node was never recreated")
}

func TestTokensSurviveAChangeOfLeader(t *testing.T) {
	t.Parallel()
	ensemble := serverstest.StopOnCleanup(servers.StartZooKeeper(t.Context(), 3))(t)
	locker := lock.New(openDriver(t, ensemble.Addrs(), zklock.WithSessionTimeout(5*time.Second)))
	defer locker.Close()
	var lastToken atomic.Int64
	requireGrowingTokens(t, &lastToken, locker)
	lease, err := locker.Lock(t.Context(), "key")
	require.NoError(t, err)

	leader, err := ensemble.FindLeader(t.Context())
	require.NoError(t, err)
	leader.Kill()
	<-lease.Context().Done()
	require.ErrorIs(t, lease.Release(), lock.ErrLost)
	canLock := func() bool { return locker.Do(t.Context(), "key", doNothing) == nil }
	require.Eventually(t, canLock, 30*time.Second, 10*time.Millisecond)
	requireGrowingTokens(t, &lastToken, locker)
}

func TestKeptLockFreesAfterItsLockerIsClosed(t *testing.T) {
	t.Parallel()
	locker := newLocker(t, serverstest.ZooKeeper(t))
	lease, err := locker.Lock(t.Context(), "kept", lock.WithTTL(shortSessionTimeout))
	require.NoError(t, err)
	require.NoError(t, lease.Keep())
	locker.Close()
	waitForQueueLength(t, connectClient(t), "kept", 0)
}

// runAsProcess runs work on a new session and then closes the session, as a process does when it exits.
func runAsProcess(t *testing.T, root string, ttl time.Duration, work func(*lock.Locker)) {
	driver := openDriver(t, []string{serverstest.ZooKeeper(t)}, zklock.WithRoot(root), zklock.WithSessionTimeout(ttl))
	locker := lock.New(driver, lock.WithTTL(ttl), lock.WithWait(20*time.Second))
	work(locker)
	locker.Close()
	require.NoError(t, driver.Close())
}

func TestTickRunsOnceEvenIfItsProcessExits(t *testing.T) {
	t.Parallel()
	const century = 100 * 365 * 24 * time.Hour
	root := "/" + rand.Text()
	for _, expected := range []bool{true, false} {
		runAsProcess(t, root, lock.DefaultTTL, func(locker *lock.Locker) {
			ran, err := locker.OncePer(t.Context(), "job", century, doNothing)
			require.NoError(t, err)
			assert.Equal(t, expected, ran)
		})
	}
}

func TestKeptLocksOutliveTheirProcessUntilTheTTLAndAreThenDeleted(t *testing.T) {
	t.Parallel()
	keepLock := func(locker *lock.Locker, key string, ttl time.Duration) {
		lease, err := locker.Lock(t.Context(), key, lock.WithTTL(ttl))
		require.NoError(t, err)
		require.NoError(t, lease.Keep())
	}
	const ttl = 2 * shortSessionTimeout
	root := "/" + rand.Text()
	var start time.Time
	runAsProcess(t, root, ttl, func(locker *lock.Locker) {
		keepLock(locker, "never-requested", ttl)
		keepLock(locker, "long", time.Hour)
		start = time.Now()
		keepLock(locker, "requested", ttl)
	})
	runAsProcess(t, root, ttl, func(locker *lock.Locker) {
		require.NoError(t, locker.Do(t.Context(), "requested", doNothing))
		assert.GreaterOrEqual(t, time.Since(start), ttl)
		keepLock(locker, "other", ttl)
		status, err := locker.Status(t.Context(), "long")
		require.NoError(t, err)
		assert.Equal(t, os.Getpid(), status.PID)
	})
	remainingMarkers, _, _ := connectClient(t).Children(root + "/never-requested")
	assert.Empty(t, remainingMarkers)
}

func TestStatusSinceIsTheGrantTimeAndNotTheStartOfTheWait(t *testing.T) {
	t.Parallel()
	conn := connectClient(t)
	locker := newLocker(t, serverstest.ZooKeeper(t), withLongSession)
	first, err := locker.Lock(t.Context(), "since", lock.Fair())
	require.NoError(t, err)
	waiterResult := make(chan error, 1)
	go func() {
		_, err := locker.Lock(t.Context(), "since", lock.Fair())
		waiterResult <- err
	}()
	waitForQueueLength(t, conn, "since", 2)
	// ZooKeeper keeps whole milliseconds, so the wait and the grant must be in different milliseconds.
	releaseTime := time.Now().Truncate(time.Millisecond).Add(time.Millisecond)
	time.Sleep(time.Until(releaseTime))
	require.NoError(t, first.Release())
	require.NoError(t, <-waiterResult)
	require.Eventually(t, func() bool {
		status, _ := locker.Status(t.Context(), "since")
		return !status.Since.Before(releaseTime)
	}, 20*time.Second, 10*time.Millisecond)
}

// This test is not parallel, because two JVM starts would delay the lease renewals of the other tests.
func TestServerThatRestartsEmptyGetsANewSession(t *testing.T) {
	server := serverstest.StopOnCleanup(servers.StartZooKeeper(t.Context(), 1))(t)
	locker := newLocker(t, server[0].Addr)
	canLock := func() bool { return locker.Do(t.Context(), "key", doNothing) == nil }
	require.Eventually(t, canLock, 30*time.Second, 10*time.Millisecond)
	require.NoError(t, server.RestartEmpty(t.Context()))
	require.Eventually(t, canLock, 30*time.Second, 10*time.Millisecond)
}

func TestUnresponsiveServerIsSkipped(t *testing.T) {
	t.Parallel()
	frozenProxy := serverstest.StartProxy(t, serverstest.ZooKeeper(t))
	serverstest.NewPartitionFunc(t, frozenProxy)()
	var clients sync.WaitGroup
	for i := range 8 { // each picks its first server at random
		locker := lock.New(openDriver(t, []string{frozenProxy.Addr, serverstest.ZooKeeper(t)}, withLongSession))
		t.Cleanup(locker.Close)
		clients.Go(func() { assert.NoError(t, locker.Do(t.Context(), "frozen"+strconv.Itoa(i), doNothing)) })
	}
	clients.Wait()
}
