package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/simplifiedchinese"

	"example.com/seckill/internal/lab/servers"
	"example.com/seckill/internal/lab/servers/serverstest"
)

func writeCSVFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file.csv")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestAnImportThatIsTooLargeForAGroupNamesTheSetting(t *testing.T) {
	runInParallel(t)
	group, err := servers.StartMySQLGroup(t.Context(), 1)
	if errors.Is(err, servers.ErrNoGroupReplication) {
		skipOutsideCI(t, err)
	}
	server := serverstest.StopOnCleanup(group, err)(t)[0]
	dsn := "SECKILL_MYSQL_DSN=" + serverstest.CreateDatabase(t, server).FormatDSN()
	var rows strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&rows, "\n%d,1,+491511%07[1]d,--05-17,%s", i, strings.Repeat("a", 250))
	}
	file := writeCSVFile(t, "sku,stock,phone,birthday,name"+rows.String())
	for subcommand, expectedOutput := range map[string]string{
		"items": "Created 2000 items", "birthday": "Added 2000 customers",
	} {
		// The server notices the lower limit while it writes, and the higher one only when it commits.
		for _, limit := range []string{"10000", "400000"} {
			require.NoError(t, server.Exec(t.Context(), "SET GLOBAL group_replication_transaction_size_limit = "+limit))
			result := runCommand(t, dsn, "seckill", subcommand, "import", file)
			assert.Equal(t, exitFailed, result.ExitCode)
			assert.Contains(t, result.Stderr, "nothing was imported")
			assert.Contains(t, result.Stderr, "group_replication_transaction_size_limit")
		}

		require.NoError(t, server.Exec(t.Context(), "SET GLOBAL group_replication_transaction_size_limit = DEFAULT"))
		assert.Contains(t, runCommand(t, dsn, "seckill", subcommand, "import", file).Stdout, expectedOutput)
	}
}

func TestTheFlagsThatAnImportAdvisesWork(t *testing.T) {
	runInParallel(t)
	run := func(args ...string) serverstest.CommandResult {
		return runCommand(t, append([]string{"SECKILL_DATA_DIR=" + t.TempDir(), "seckill"}, args...)...)
	}
	customers := writeCSVFile(t, "name,phone,birthday,SMS tier,\"Quiet, GDPR\",SMS consent\n"+
		"Ada,+4915112345671,--05-17,gold,,yes\nBob,+4915112345672,--05-17,,x,yes\n"+
		"Cy,+4915112345673,--05-17,,,\nDi,12,--05-17,,x,no")
	result := run("birthday", "import", customers, "--skip-invalid")
	assert.Equal(t, exitFailed, result.ExitCode)
	assert.Regexp(t, `(?s)--column "ignore=SMS tier".*--column "opt_out=Quiet, GDPR"`, result.Stderr)
	result = run("birthday", "import", customers, "--skip-invalid", "--column", "ignore=SMS tier",
		"--column", "opt_out=Quiet, GDPR")
	assert.Regexp(t, `(?s)Opted out 2 more.*1 rows have an empty cell.*accepts_sms from "SMS consent".*Ignored `+
		`columns: "SMS tier".*on lines \[5\]`, result.Stdout)

	items := writeCSVFile(t, "Handle,Title,Option1 Value,Variant SKU,Variant Inventory Qty\ncap,Cap,M,,1\ncap,,L,,2")
	assert.Contains(t, run("items", "import", items).Stderr, "pass --sku-from-handle")
	assert.Contains(t, run("items", "import", items, "--sku-from-handle").Stdout, "Created 2 items")
}

func TestBothImportsReadAWorkbookAndAGBKFile(t *testing.T) {
	runInParallel(t)
	const content = "商品编码,商品名称,库存,姓名,手机号,生日,仓库\n" +
		"007,茶,3,张三,+8613812345678,1990-05-17,上海\n007,茶,4,张三,+8613812345678,1990-05-17,北京"
	encoded, err := simplifiedchinese.GBK.NewEncoder().String(content)
	require.NoError(t, err)
	gbkPath := writeCSVFile(t, encoded)
	workbookPath := filepath.Join(t.TempDir(), "库存.XLSX")
	workbook := excelize.NewFile()
	for index, line := range strings.Split(content, "\n") {
		require.NoError(t, workbook.SetSheetRow("Sheet1", fmt.Sprint("A", index+1), new(strings.Split(line, ","))))
	}
	require.NoError(t, workbook.SaveAs(workbookPath))

	for subcommand, expected := range map[string][2]string{
		"items":    {"Created 1 items", "1 match the file already"},
		"birthday": {"Added 1 customers", "Added 0 customers and updated 1"},
	} {
		commandPrefix := []string{
			"SECKILL_DATA_DIR=" + t.TempDir(), "seckill", subcommand, "import", "--where", "仓库=北京",
		}
		if subcommand == "items" {
			commandPrefix = append(commandPrefix, "--update")
		}
		runImport := func(args ...string) serverstest.CommandResult {
			return runCommand(t, slices.Concat(commandPrefix, args)...)
		}
		assert.Regexp(t, "nothing was imported.*--encoding", runImport(gbkPath, "--skip-invalid").Stderr)
		assert.Contains(t, runImport(gbkPath, "--encoding", "gbk").String(), expected[0])
		assert.Contains(t, runImport(workbookPath).String(), expected[1])
		assert.Equal(t, exitUsage, runImport(gbkPath, "--sheet", "Sheet1").ExitCode)
		assert.Equal(t, exitUsage, runImport(workbookPath, "--encoding", "gbk").ExitCode)
	}
}

func TestACommitWithoutAReplyIsReportedAsUnknown(t *testing.T) {
	runInParallel(t)
	config := serverstest.MySQL(t)
	direct := "SECKILL_MYSQL_DSN=" + config.FormatDSN()
	proxy := serverstest.StartProxy(t, config.Addr)
	config.Addr = proxy.Addr
	proxied := "SECKILL_MYSQL_DSN=" + config.FormatDSN()
	require.Zero(t, runCommand(t, direct, "seckill", "migrate").ExitCode)
	file := writeCSVFile(t, "sku,stock,id,name,phone,birthday\na,1,7,Ada,+4915112345678,--05-17")

	// Each check is the one that the message advises. Its output matches isStored once the commit has completed.
	for _, testCase := range []struct{ command, check, isStored string }{
		{command: "items import FILE", check: "items import FILE --dry-run", isStored: "Would create 0 items"},
		{command: "birthday import FILE", check: "birthday import FILE --dry-run", isStored: "Would add 0 customers"},
		{command: "birthday opt-out 7", check: "birthday status --list opted-out", isStored: `^\+4915112345678\n$`},
		{command: "birthday opt-in 7", check: "birthday status --list opted-out", isStored: "^$"},
		{command: "birthday remove 7", check: "birthday remove 7", isStored: "no customer has the id"},
		{command: "keys add erp --scopes read", check: "keys list", isStored: "erp"},
		{command: "keys revoke erp", check: "keys list", isStored: `Z +\d`},
	} {
		runLine := func(dsn, line string) serverstest.CommandResult {
			args := strings.Fields(line)
			if index := slices.Index(args, "FILE"); index >= 0 {
				args[index] = file
			}
			return runCommand(t, append([]string{dsn, "seckill"}, args...)...)
		}
		proxy.InterceptRequest(commitPacket, func() servers.InterceptAction { return servers.DeliverThenDisconnect })
		outcome := runLine(proxied, testCase.command)
		require.Equal(t, exitFailed, outcome.ExitCode, testCase.command)
		assert.Regexp(t, `(?s)^seckill: the outcome of .* is unknown.*to check`, outcome.Stderr)
		assert.NotRegexp(t, "idempotency|nothing was", outcome.Stderr)
		pattern := regexp.MustCompile(testCase.isStored)
		isStored := func() bool { return pattern.MatchString(runLine(direct, testCase.check).String()) }
		require.Eventually(t, isStored, time.Minute, 10*time.Millisecond, testCase.command)
	}
}

// commitPacket is the COM_QUERY byte and the statement, so it does not match READ COMMITTED.
const commitPacket = "\x03COMMIT"

func TestAnImportThatIsInterruptedDuringItsCommitReportsAnUnknownOutcome(t *testing.T) {
	runInParallel(t)
	config := serverstest.MySQL(t)
	require.Zero(t, runCommand(t, "SECKILL_MYSQL_DSN="+config.FormatDSN(), "seckill", "migrate").ExitCode)
	proxy := serverstest.StartProxy(t, config.Addr)
	config.Addr = proxy.Addr
	isCommitting := make(chan struct{})
	proxy.InterceptRequest(commitPacket, func() servers.InterceptAction {
		close(isCommitting)
		<-t.Context().Done()
		return servers.Disconnect
	})
	file := writeCSVFile(t, "name,phone,birthday\nAda,+4915112345678,--05-17")
	process := newCommand(t, "SECKILL_MYSQL_DSN="+config.FormatDSN(), "seckill", "birthday", "import", file)
	var stderr strings.Builder
	process.Stderr = &stderr
	require.NoError(t, process.Start())
	<-isCommitting
	require.NoError(t, process.Process.Signal(syscall.SIGTERM))
	require.Error(t, process.Wait())
	assert.Contains(t, stderr.String(), "is unknown")
}
