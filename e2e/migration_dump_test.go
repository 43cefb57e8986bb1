package e2e

import (
	"database/sql"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers"
	"example.com/seckill/internal/lab/servers/serverstest"
)

// A dumpCase stops a dump just before it sends pauseAt, and runs a migration meanwhile.
type dumpCase struct {
	name, pauseAt string
	// hasProcessPrivilege grants PROCESS to the migration's account.
	hasProcessPrivilege bool
	// takesMigrationLock adds the --init-command that the manual gives.
	takesMigrationLock bool
	// usesServe migrates with `seckill serve` instead of `seckill migrate`.
	usesServe   bool
	expectedLog string
}

var dumpCases = []dumpCase{
	{name: "before the first table", pauseAt: "SAVEPOINT sp", hasProcessPrivilege: true, expectedLog: "session="},
	{
		name: "after the last table", pauseAt: "RELEASE SAVEPOINT", hasProcessPrivilege: true, usesServe: true,
		expectedLog: "session=",
	},
	{name: "in a table, without PROCESS", pauseAt: "ROLLBACK TO SAVEPOINT", expectedLog: "table=seckill_adjustments"},
}

func TestMigrationWaitsForTheWholeMysqldump(t *testing.T) {
	runInParallel(t)
	server := serverstest.StopOnCleanup(servers.StartMySQL(t.Context(), serverstest.FastFlags...))(t)
	// The proxy must be able to read the statements, so TLS is off.
	argv := []string{"mysqldump", "--no-defaults", "--ssl-mode=DISABLED", "--get-server-public-key",
		"--single-transaction", "--source-data=2", "--set-gtid-purged=OFF", "--no-tablespaces"}
	withLock := dumpCase{
		name: "between tables, without PROCESS", pauseAt: "SAVEPOINT sp", takesMigrationLock: true,
		expectedLog: "migrating or dumping",
	}
	for _, testCase := range append(slices.Clone(dumpCases), withLock) {
		t.Run(testCase.name, func(t *testing.T) { testCase.migrateDuringDump(t, server, argv) })
	}
}

func TestMigrationWaitsForTheWholeMariaDBDump(t *testing.T) {
	runInParallel(t)
	server := startDedicatedMariaDB(t, "--log-bin=binlog")
	argv := []string{"mariadb-dump", "--no-defaults", "--single-transaction", "--master-data=2", "--no-tablespaces"}
	for _, testCase := range dumpCases {
		t.Run(testCase.name, func(t *testing.T) { testCase.migrateDuringDump(t, server, argv) })
	}
}

func (c dumpCase) migrateDuringDump(t *testing.T, server *servers.MySQL, dumpArgv []string) {
	account := serverstest.CreateDatabase(t, server)
	account.User = account.DBName
	account.Passwd = "hunter2"
	grants := "CREATE USER %[1]s IDENTIFIED BY 'hunter2'; " +
		"GRANT CREATE, ALTER, INDEX, SELECT, INSERT, UPDATE, DELETE ON %[1]s.* TO %[1]s"
	if c.hasProcessPrivilege {
		grants += "; GRANT PROCESS ON *.* TO %[1]s"
	}
	require.NoError(t, server.Exec(t.Context(), fmt.Sprintf(grants, account.User)))
	databaseSetting := "SECKILL_MYSQL_DSN=" + account.FormatDSN()
	oldService := startStandalone(t, buildFormat2Release(t), databaseSetting)
	oldService.createItem("item", 1000, "")
	versionBefore := readSchemaVersion(t, account)

	finishDump := c.startPausedDump(t, server, account.DBName, dumpArgv)
	migration := newCommand(t, databaseSetting, "seckill", "migrate")
	if c.usesServe {
		migration = newCommand(t, databaseSetting, "SECKILL_API_KEY=a", "SECKILL_ADMIN_KEY=b",
			"seckill", "serve", "--addr", "127.0.0.1:0")
	}
	waitForLog := startWithLog(t, migration)
	waitForLog(c.expectedLog)
	const purchaseCount = 15
	for range purchaseCount {
		require.Equal(t, 201, oldService.purchase(0, "item", "ada").StatusCode)
		time.Sleep(100 * time.Millisecond) // to overlap the migration's next attempt
	}
	assert.Equal(t, versionBefore, readSchemaVersion(t, account))

	assert.Contains(t, finishDump(), "-- Dump completed")
	if c.usesServe {
		waitForLog("listening")
	} else {
		require.NoError(t, migration.Wait())
	}
	upgraded := startStandalone(t, findProgram(t), databaseSetting)
	upgraded.requireSold(upgraded.cluster, "item", purchaseCount)
}

// startPausedDump returns once the dump has reached c.pauseAt. finishDump resumes it and returns its output.
func (c dumpCase) startPausedDump(
	t *testing.T, server *servers.MySQL, databaseName string, argv []string,
) (finishDump func() string) {
	if _, err := exec.LookPath(argv[0]); err != nil {
		skipOutsideCI(t, err)
	}
	proxy := serverstest.StartProxy(t, server.Addr)
	paused := make(chan struct{})
	resumed := make(chan struct{})
	resume := sync.OnceFunc(func() { close(resumed) })
	t.Cleanup(resume)
	proxy.InterceptRequest(c.pauseAt, func() servers.InterceptAction {
		close(paused)
		<-resumed
		return servers.Deliver
	})

	host, port, _ := net.SplitHostPort(proxy.Addr)
	admin := server.Config()
	argv = slices.Concat(argv, []string{"--host=" + host, "--port=" + port, "--user=" + admin.User})
	if c.takesMigrationLock {
		argv = append(argv, "--init-command=DO GET_LOCK(CONCAT('seckill:', CRC32('"+databaseName+"')), -1)")
	}
	dump := exec.CommandContext(t.Context(), argv[0], append(argv[1:], "--databases", databaseName)...)
	dump.Env = append(os.Environ(), "MYSQL_PWD="+admin.Passwd)
	var output, stderr strings.Builder
	dump.Stdout = &output
	dump.Stderr = &stderr
	exited := make(chan error, 1)
	go func() { exited <- dump.Run() }()
	select {
	case <-paused:
	case err := <-exited:
		require.FailNow(t, "the dump ended before "+c.pauseAt, "%v: %s", err, stderr.String())
	}
	return func() string {
		resume()
		err := <-exited
		require.NoError(t, err, stderr.String())
		return output.String()
	}
}

// startWithLog starts process for the rest of the test. waitForLog waits until its stderr contains text.
func startWithLog(t *testing.T, process *exec.Cmd) (waitForLog func(text string)) {
	logFile, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	process.Stderr = logFile
	require.NoError(t, process.Start())
	t.Cleanup(func() {
		_ = process.Process.Kill()
		_ = process.Wait()
		_ = logFile.Close()
	})
	return func(text string) {
		require.EventuallyWithT(t, func(collect *assert.CollectT) {
			logged, err := os.ReadFile(logFile.Name())
			assert.NoError(collect, err)
			assert.Contains(collect, string(logged), text)
		}, time.Minute, 20*time.Millisecond)
	}
}

func readSchemaVersion(t *testing.T, config *mysql.Config) (version int) {
	db, err := sql.Open("mysql", config.FormatDSN())
	require.NoError(t, err)
	defer func() { _ = db.Close() }()
	require.NoError(t, db.QueryRowContext(t.Context(), "SELECT MAX(version_id) FROM seckill_migrations").Scan(&version))
	return version
}
