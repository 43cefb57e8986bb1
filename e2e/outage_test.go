package e2e

import (
	"database/sql"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers"
	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/internal/locking"
)

func TestSellingResumesOnAHostThatMySQLWouldBlock(t *testing.T) {
	runInParallel(t)
	// The store's pools and the lock table's pool can each have four handshakes in progress when an outage begins.
	server, account := serverstest.StartHostBlockingServer(t, servers.StartMySQL, 10)
	certificate := writeTestCertificate(t)
	require.NoError(t, server.Exec(t.Context(), buildCertificateSQL(certificate)))
	account.Addr = serverstest.NewRelay(t, serverstest.NewAlternateSourceDialer(), server.Addr).Addr
	account.TLSConfig = "true"
	service := startStandalone(t, findProgram(t), "SECKILL_MYSQL_DSN="+account.FormatDSN(),
		"SECKILL_LOCK_STRATEGY="+locking.MySQLTable, "SSL_CERT_FILE="+certificate)
	service.createItem("item", 1000, "")
	service.waitForPurchase("item")

	// Without backoff, the primary monitor would abort about two handshakes per second, and so would the lock table's
	// monitor.
	require.NoError(t, server.Pause())
	time.Sleep(6 * time.Second)
	require.NoError(t, server.Resume())
	service.waitForPurchase("item")

	// After a restart, the server uses its auto-generated certificate again.
	server.Kill()
	require.NoError(t, server.Start(t.Context()))
	for start := time.Now(); time.Since(start) < 8*time.Second; {
		require.Equal(t, 503, service.purchase(0, "item", "ada").StatusCode)
		time.Sleep(100 * time.Millisecond)
	}
	require.NoError(t, server.Exec(t.Context(), buildCertificateSQL(certificate)))
	service.waitForPurchase("item")
}

func TestInstanceThatCannotOpenAWriteConnectionIsNotReady(t *testing.T) {
	t.Parallel()
	// Background jobs keep the read connections in use, but idle connections close: write connections after a few
	// seconds, and lock table connections at the server's wait_timeout.
	for strategy, idleTime := range map[string]time.Duration{
		locking.MySQL: 5 * time.Second, locking.MySQLTable: 2 * time.Second,
	} {
		t.Run(strategy, func(t *testing.T) {
			runInParallel(t)
			server := startDedicatedMariaDB(t, "--wait-timeout=1")
			account := serverstest.CreateRestrictedDatabase(t, server)
			otherClients := serverstest.Database{MySQL: server.Config()}
			service := startStandalone(t, findProgram(t), "SECKILL_MYSQL_DSN="+account.FormatDSN(),
				"SECKILL_LOCK_STRATEGY="+strategy)
			service.createItem("item", 1000, "")
			// These clients keep the connection count above max_connections, so closing a connection does not allow a
			// new one.
			otherClients.MySQL.Params = map[string]string{"wait_timeout": "600"}
			for range 10 {
				otherClients.ExecUncommitted(t, "DO 1")
			}
			admin, err := sql.Open("mysql", otherClients.MySQL.FormatDSN())
			require.NoError(t, err)
			defer func() { _ = admin.Close() }()
			setMaxConnections := func(connections int) {
				_, err := admin.ExecContext(t.Context(), "SET GLOBAL max_connections = "+strconv.Itoa(connections))
				require.NoError(t, err)
			}

			setMaxConnections(10)
			time.Sleep(idleTime)
			assert.Equal(t, 503, service.call(0, "GET /readyz", "").StatusCode)
			assert.Equal(t, 503, service.purchase(0, "item", "ada").StatusCode)
			setMaxConnections(100)
			service.waitForReadyStatus(200)
			service.waitForPurchase("item")
		})
	}
}
