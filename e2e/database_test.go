package e2e

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers"
	"example.com/seckill/internal/lab/servers/serverstest"
)

// The subtests change global server variables, so they run sequentially on a dedicated server.
func TestGlobalServerSettings(t *testing.T) {
	runInParallel(t)
	// The server is a single-member replication group, so GTIDs are enabled.
	server := startDedicatedGroup(t, 1)[0]
	for _, test := range []struct {
		name string
		run  func(*testing.T, dedicatedServer)
	}{
		{name: "a failed first start reports its cause and can be retried", run: testFailedFirstStart},
		{name: "unusual settings allow startup and unsafe ones are logged", run: testUnusualSettings},
		{name: "an instance that cannot write is not ready", run: testUnwritableDatabase},
		{name: "the advice on TLS works", run: testTLSAdvice},
		{name: "a multi-primary group is refused", run: testMultiPrimaryGroup},
	} {
		t.Run(test.name, func(t *testing.T) {
			test.run(t, dedicatedServer{MySQL: server, t: t, database: serverstest.CreateDatabase(t, server)})
		})
	}
}

type dedicatedServer struct {
	*servers.MySQL
	t        *testing.T
	database *mysql.Config
}

func (s dedicatedServer) execSQL(statements string) {
	s.t.Helper()
	require.NoError(s.t, s.Exec(s.t.Context(), "USE "+s.database.DBName+"; "+statements))
}

func (s dedicatedServer) startService(settings ...string) deployment {
	return startStandalone(s.t, findProgram(s.t),
		append([]string{"SECKILL_MYSQL_DSN=" + s.database.FormatDSN()}, settings...)...)
}

func testFailedFirstStart(t *testing.T, server dedicatedServer) {
	server.execSQL("SET GLOBAL binlog_format = STATEMENT")
	assert.Contains(t, requireStartupError(t, server.database), "binlog_format=STATEMENT")
	server.execSQL("SET GLOBAL binlog_format = ROW; CREATE USER restricted IDENTIFIED BY 'hunter2'; " +
		"GRANT CREATE, ALTER, INDEX, SELECT, UPDATE, DELETE ON * TO restricted")
	server.database.User = "restricted"
	server.database.Passwd = "hunter2"
	server.execSQL(extractGrant(t, requireStartupError(t, server.database)))
	assert.Contains(t, requireStartupError(t, server.database), "INSERT command denied")
	server.execSQL("GRANT INSERT ON * TO restricted")
	service := server.startService()
	service.createItem("item", 1, "")
	assert.Equal(t, 201, service.purchase(0, "item", "ada").StatusCode)

	server.execSQL("REVOKE SELECT ON * FROM restricted")
	assert.Contains(t, runCommand(t, "seckill", "audit", "--mysql-dsn", server.database.FormatDSN()).Stderr,
		"SELECT command denied")
}

func testUnusualSettings(t *testing.T, server dedicatedServer) {
	server.execSQL("SET GLOBAL sql_safe_updates = 1, GLOBAL sql_select_limit = 1, GLOBAL sync_binlog = 0, " +
		"GLOBAL innodb_flush_log_at_trx_commit = 2")
	defer server.execSQL("SET GLOBAL sql_safe_updates = 0, GLOBAL sql_select_limit = DEFAULT")
	service := server.startService("SECKILL_LOCK_STRATEGY=mysql-table")
	service.createItem("a", 1, "")
	service.createItem("b", 1, "")
	service.assertCall(200, "POST /v1/orders/"+service.placeHold("a", "ada", 1, 60).ID+"/confirm", "")
	assert.Len(t, service.listEntries("/v1/items"), 2)
	assert.Contains(t, service.cluster[0].Output(),
		`can lose confirmed orders" settings="innodb_flush_log_at_trx_commit=2 sync_binlog=0"`)
}

// On a full disk, MySQL either makes a commit wait for space or fails the statement.
func testUnwritableDatabase(t *testing.T, server dedicatedServer) {
	service := server.startService()
	service.createItem("item", 5, "")
	unlock := serverstest.Database{MySQL: server.database}.LockRows(t, "SELECT * FROM seckill_probes")
	service.waitForReadyStatus(503)
	unlock()
	service.waitForReadyStatus(200)

	server.execSQL("CREATE TRIGGER no_space BEFORE INSERT ON seckill_order_lines FOR EACH ROW SIGNAL SQLSTATE " +
		"'HY000' SET MYSQL_ERRNO = 1114")
	assert.Equal(t, "unavailable", service.purchase(0, "item", "ada").Code)
	assert.Equal(t, 503, service.call(0, "GET /readyz", "").StatusCode)
}

func testTLSAdvice(t *testing.T, server dedicatedServer) {
	server.execSQL("CREATE USER private IDENTIFIED BY 'hunter2' REQUIRE SSL; GRANT ALL ON *.* TO private")
	server.database.User = "private"
	server.database.Passwd = "hunter2"
	server.database.TLSConfig = "true"
	assert.Contains(t, requireStartupError(t, server.database), "use tls=skip-verify")
	server.database.TLSConfig = "skip-verify"
	server.startService().createItem("stock", 1, "")

	file := writeTestCertificate(t)
	server.execSQL(buildCertificateSQL(file))
	server.database.TLSConfig = "true"
	server.startService("SSL_CERT_FILE="+file).createItem("own", 1, "")
}

// writeTestCertificate writes the certificate and private key of httptest to a PEM file, and returns its path. The
// certificate is self-signed and valid for 127.0.0.1.
func writeTestCertificate(t *testing.T) string {
	tlsServer := httptest.NewTLSServer(nil)
	tlsServer.Close()
	key, err := x509.MarshalPKCS8PrivateKey(tlsServer.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "server.pem")
	require.NoError(t, os.WriteFile(file, slices.Concat(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: tlsServer.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})), 0o600))
	return file
}

func buildCertificateSQL(file string) string {
	return fmt.Sprintf("SET GLOBAL ssl_ca = '%[1]s', GLOBAL ssl_cert = '%[1]s', GLOBAL ssl_key = '%[1]s'; "+
		"ALTER INSTANCE RELOAD TLS", file)
}

func testMultiPrimaryGroup(t *testing.T, server dedicatedServer) {
	service := server.startService()
	service.createItem("item", 5, "")
	server.execSQL("SELECT group_replication_switch_to_multi_primary_mode()")
	assert.Contains(t, requireStartupError(t, server.database), "this is a multi-primary group")
	service.waitForReadyStatus(503)
	assert.Equal(t, "unavailable", service.purchase(0, "item", "ada").Code, "an instance that was running already")
}
