package mysqlconn_test

import (
	"context"
	"database/sql"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers"
	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/lock"
	"example.com/seckill/lock/mysqlconn"
	"example.com/seckill/lock/mysqllock"
)

func TestMain(m *testing.M) { serverstest.Main(m) }

// A remoteServer is reached from a client address to which max_connect_errors applies.
type remoteServer struct {
	*servers.MySQL
	account *mysql.Config
}

// newProxiedLocker returns a client behind a proxy, which turns a TCP reset from the client into a normal close.
func (r remoteServer) newProxiedLocker(t *testing.T) (*lock.Locker, *serverstest.Relay) {
	proxy := serverstest.NewRelay(t, serverstest.NewAlternateSourceDialer(), r.Addr)
	config := r.account.Clone()
	config.Addr = proxy.Addr
	config.ReadTimeout = 500 * time.Millisecond
	driver, err := mysqllock.Open(config.FormatDSN())
	require.NoError(t, err)
	locker := lock.New(driver)
	t.Cleanup(func() {
		locker.Close()
		assert.NoError(t, driver.Close())
	})
	return locker, proxy
}

// connectOnce simulates a program that connects directly, and exits after the response or after timeout.
func (r remoteServer) connectOnce(t *testing.T, timeout time.Duration) error {
	dsn, err := mysqlconn.ParseDSN(r.account.FormatDSN())
	require.NoError(t, err)
	primary := mysqlconn.NewPrimary(dsn, mysqlconn.Options{Dial: serverstest.NewAlternateSourceDialer().DialContext})
	defer primary.Close()
	ctx, cancel := context.WithTimeout(t.Context(), timeout)
	defer cancel()
	_, err = primary.Server(ctx)
	return err
}

func tryLock(ctx context.Context, locker *lock.Locker, key string, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return locker.Do(ctx, key, func(context.Context) error { return nil })
}

// retryLocksConcurrently requests locks from eight goroutines, with short timeouts, for duration.
func retryLocksConcurrently(t *testing.T, locker *lock.Locker, duration time.Duration) {
	ctx, cancel := context.WithTimeout(t.Context(), duration)
	defer cancel()
	var callers sync.WaitGroup
	for key := range strings.SplitSeq("abcdefgh", "") {
		callers.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
				_ = tryLock(ctx, locker, key, 50*time.Millisecond)
			}
		})
	}
	callers.Wait()
}

func awaitLock(t *testing.T, locker *lock.Locker) {
	require.EventuallyWithT(t, func(collect *assert.CollectT) {
		assert.NoError(collect, tryLock(t.Context(), locker, "after", 5*time.Second))
	}, 20*time.Second, 50*time.Millisecond)
}

func TestRetriesDoNotGetTheHostBlocked(t *testing.T) {
	for name, startServer := range map[string]func(context.Context, ...string) (*servers.MySQL, error){
		"mysql":   servers.StartMySQL,
		"mariadb": servers.StartMariaDB,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var server remoteServer
			server.MySQL, server.account = serverstest.StartHostBlockingServer(t, startServer, 10)
			require.NoError(t, server.connectOnce(t, time.Minute))

			t.Run("by a proxy that interrupts each handshake", func(t *testing.T) {
				locker, proxy := server.newProxiedLocker(t)
				proxy.AbortHandshakes.Store(true)
				retryLocksConcurrently(t, locker, 2*time.Second)
				proxy.AbortHandshakes.Store(false)
				awaitLock(t, locker)
			})

			// A suspended server must count no handshake at all, so the limit is lowered below handshakeBurst.
			require.NoError(t, server.Exec(t.Context(), "SET GLOBAL max_connect_errors = 3"))
			resumeServer := func(t *testing.T) {
				require.NoError(t, server.Resume())
				require.NoError(t, server.Exec(t.Context(), "DO SLEEP(0.2)")) // lets it drain its accept queue
			}
			t.Run("by a server that is suspended", func(t *testing.T) {
				locker, _ := server.newProxiedLocker(t)
				awaitLock(t, locker)
				require.NoError(t, server.Pause())
				retryLocksConcurrently(t, locker, 2*time.Second)
				resumeServer(t)
				awaitLock(t, locker)
				require.NoError(t, server.connectOnce(t, time.Minute))
			})
			t.Run("by programs that time out on a suspended server", func(t *testing.T) {
				require.NoError(t, server.Pause())
				for range 5 {
					require.ErrorIs(t, server.connectOnce(t, 100*time.Millisecond), context.DeadlineExceeded)
				}
				resumeServer(t)
				require.NoError(t, server.connectOnce(t, time.Minute))
			})

			t.Run("control: the server blocks a host that aborts handshakes", func(t *testing.T) {
				require.Eventually(t, func() bool {
					conn, err := serverstest.NewAlternateSourceDialer().Dial("tcp", server.Addr)
					if err != nil {
						return false
					}
					defer func() { _ = conn.Close() }()
					greeting := make([]byte, 1024)
					byteCount, _ := conn.Read(greeting)
					return strings.Contains(string(greeting[:byteCount]), "is blocked")
				}, 20*time.Second, 10*time.Millisecond)
			})
		})
	}
}

// No MariaDB 12 is installed, so the test substitutes its values for the variable in the condition.
func TestWritableHandlesNumericAndEnumValuesOfReadOnly(t *testing.T) {
	serverstest.ForEachServer(t, func(t *testing.T, server serverstest.Database) {
		db, err := sql.Open("mysql", server.MySQL.FormatDSN())
		require.NoError(t, err)
		defer func() { _ = db.Close() }()
		for value, expected := range map[string]bool{
			"0": true, "1": false, "'OFF'": true, "'ON'": false, "'NO_LOCK'": false, "'NO_LOCK_NO_ADMIN'": false,
		} {
			var writable bool
			condition := strings.Replace(mysqlconn.Writable, "@@global.read_only", value, 1)
			require.NoError(t, db.QueryRowContext(t.Context(), "SELECT "+condition).Scan(&writable))
			assert.Equal(t, expected, writable, value)
		}
	})
}
