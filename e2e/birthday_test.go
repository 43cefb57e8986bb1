package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers/serverstest"
)

// findNoonTimeZone returns a time zone in which it is about noon, so that the date cannot change during the test, and a
// birth date that falls on today in that zone.
func findNoonTimeZone(t *testing.T) (zone, today string) {
	zone = fmt.Sprintf("Etc/GMT%+d", time.Now().UTC().Hour()-12)
	databaseSetting, err := time.LoadLocation(zone)
	require.NoError(t, err)
	return zone, "1996" + time.Now().In(databaseSetting).Format("-01-02")
}

// importCustomers imports customerCount customers whose birthday is today. It returns the variables and arguments that
// precede a `seckill birthday` subcommand on that database.
func importCustomers(t *testing.T, customerCount int, database string) []string {
	zone, today := findNoonTimeZone(t)
	var csv strings.Builder
	csv.WriteString("id,name,phone,birthday\n")
	for i := range customerCount {
		fmt.Fprintf(&csv, "%d,Ada,+491511%07d,%s\n", i, i, today)
	}
	file := filepath.Join(t.TempDir(), "customers.csv")
	require.NoError(t, os.WriteFile(file, []byte(csv.String()), 0o600))
	commandPrefix := []string{database, "SECKILL_TIMEZONE=" + zone, "seckill", "birthday"}
	require.Contains(t, runCommand(t, append(commandPrefix, "import", file)...).String(),
		fmt.Sprintf("Added %d customers", customerCount))
	return slices.Clip(commandPrefix)
}

func TestKilledBirthdayWorkerCausesNoDuplicateSMS(t *testing.T) {
	t.Parallel()
	const maxInFlight = 8
	newMySQLSetting := func(t *testing.T) string { return "SECKILL_MYSQL_DSN=" + serverstest.MySQL(t).FormatDSN() }
	newSQLiteSetting := func(t *testing.T) string { return "SECKILL_DATA_DIR=" + t.TempDir() }
	for name, testCase := range map[string]struct {
		customers  int
		idempotent bool
		database   func(*testing.T) string
	}{
		"mysql":      {customers: 10_000, idempotent: false, database: newMySQLSetting},
		"idempotent": {customers: 1000, idempotent: true, database: newMySQLSetting},
		"embedded":   {customers: 200, idempotent: false, database: newSQLiteSetting},
	} {
		t.Run(name, func(t *testing.T) {
			runInParallel(t)
			commandPrefix := importCustomers(t, testCase.customers, testCase.database(t))
			var mu sync.Mutex
			var workers []*exec.Cmd
			smsCounts := map[string]int{}
			seenKeys := map[string]bool{}
			killedWorker := -1
			gateway := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
				var message struct{ To string }
				if json.NewDecoder(request.Body).Decode(&message) != nil {
					return // the worker was killed while it sent the request
				}
				mu.Lock()
				defer mu.Unlock()
				if key := request.Header.Get("Idempotency-Key"); !testCase.idempotent || !seenKeys[key] {
					smsCounts[message.To]++
					seenKeys[key] = true
				}
				if len(smsCounts) == testCase.customers/2 && killedWorker < 0 {
					killedWorker, _ = strconv.Atoi(request.URL.Query().Get("worker"))
					assert.NoError(t, workers[killedWorker].Process.Kill())
				}
			}))
			defer gateway.Close()

			mu.Lock()
			for i := range 3 {
				runArgs := []string{
					"run", "--every", "1s", "--lock-ttl", "4s",
					fmt.Sprintf("--sms-url=%s?worker=%d", gateway.URL, i),
					fmt.Sprint("--sms-idempotent=", testCase.idempotent),
				}
				workers = append(workers, newCommand(t, slices.Concat(commandPrefix, runArgs)...))
				require.NoError(t, workers[i].Start())
			}
			mu.Unlock()
			require.Eventually(t, func() bool {
				mu.Lock()
				defer mu.Unlock()
				return len(smsCounts) >= testCase.customers-maxInFlight
			}, 4*time.Minute, 100*time.Millisecond)
			expected := "due      0\n"
			if testCase.idempotent {
				expected = fmt.Sprintf("sent     %d\n", testCase.customers)
			}
			require.Eventually(t, func() bool {
				return strings.Contains(runCommand(t, append(commandPrefix, "status")...).Stdout, expected)
			}, time.Minute, 200*time.Millisecond)
			for i, worker := range workers {
				_ = worker.Process.Signal(syscall.SIGTERM)
				assert.Equal(t, i == killedWorker, worker.Wait() != nil)
			}

			unknownList := runCommand(t, append(commandPrefix, "status", "--list", "unknown")...).Stdout
			assert.LessOrEqual(t, strings.Count(unknownList, "\n"), maxInFlight)
			assert.Equal(t, testCase.idempotent, unknownList == "")
			for i := range testCase.customers {
				phone := fmt.Sprintf("+491511%07d", i)
				isUnknown := smsCounts[phone] == 0 && strings.Contains(unknownList, phone)
				require.True(t, smsCounts[phone] == 1 || isUnknown, "%s received %d messages", phone, smsCounts[phone])
			}
		})
	}
}

func TestWithoutAGatewayNothingIsMarkedAsSent(t *testing.T) {
	runInParallel(t)
	commandPrefix := importCustomers(t, 2, "SECKILL_DATA_DIR="+t.TempDir())
	result := runCommand(t, append(commandPrefix, "run")...)
	assert.Equal(t, exitUsage, result.ExitCode)
	assert.Contains(t, result.Stderr, "SECKILL_SMS_URL is not set")
	assert.Equal(t, exitUsage,
		runCommand(t, append(commandPrefix, "run", "--dry-run", "--message", "{{.Age}}")...).ExitCode)
	assert.Equal(t, exitUsage, runCommand(t, append(commandPrefix, "run", "--dry-run", "--at", "22:00")...).ExitCode)
	assert.Equal(t, "0\t+4915110000000\tHappy birthday, Ada!\n1\t+4915110000001\tHappy birthday, Ada!\n",
		runCommand(t, append(commandPrefix, "run", "--dry-run")...).Stdout)
	assert.Contains(t, runCommand(t, append(commandPrefix, "status")...).Stdout, "sent     0\ndue      2\n")
}

func TestOptOutOptInAndRemove(t *testing.T) {
	runInParallel(t)
	commandPrefix := importCustomers(t, 3, "SECKILL_DATA_DIR="+t.TempDir())
	runBirthday := func(args ...string) serverstest.CommandResult {
		return runCommand(t, append(commandPrefix, args...)...)
	}
	result := runBirthday("opt-out", "0", "nobody", "0151 1000 0001", "--region", "DE")
	assert.Equal(t, exitFailed, result.ExitCode)
	assert.Contains(t, result.Stderr, `no customer has the id "nobody"`)
	assert.Contains(t, result.Stdout, `+4915110000001 is opted out. Customers with this number: "1".`)
	assert.Zero(t, runBirthday("remove", "0", "2").ExitCode)
	assert.Empty(t, runBirthday("run", "--dry-run").Stdout)
	assert.Zero(t, runBirthday("opt-in", "1").ExitCode)
	assert.Equal(t, "1\t+4915110000001\tHappy birthday, Ada!\n", runBirthday("run", "--dry-run").Stdout)
	assert.Equal(t, "+4915110000000\n", runBirthday("status", "--list", "opted-out").Stdout)

	result = runBirthday("import", "customers.csv", "--region", "UK")
	assert.Equal(t, exitUsage, result.ExitCode)
	assert.Contains(t, result.Stderr, "use GB")
}

func TestUpgradeCausesNoDuplicateGreeting(t *testing.T) {
	runInParallel(t)
	var smsCount atomic.Int64
	gateway := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { smsCount.Add(1) }))
	defer gateway.Close()
	zone, today := findNoonTimeZone(t)
	variables := []string{
		"SECKILL_MYSQL_DSN=" + serverstest.MySQL(t).FormatDSN(),
		"SECKILL_TIMEZONE=" + zone,
		"SECKILL_SMS_URL=" + gateway.URL,
	}
	requireSuccess := func(args ...string) string {
		result := runCommand(t, slices.Concat(variables, args)...)
		require.Zero(t, result.ExitCode, result)
		return result.Stdout
	}
	writeCustomers := func(rows ...string) string {
		path := filepath.Join(t.TempDir(), "customers.csv")
		content := "birthday,name,id,phone\n" + today + ",Ada," + strings.Join(rows, "\n"+today+",Ada,")
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		return path
	}
	oldProgram := buildFormat1Release(t)
	requireSuccess(oldProgram, "birthday", "import", writeCustomers("007,+4915112345678"))
	requireSuccess(oldProgram, "birthday", "run", "--once")
	requireSuccess("seckill", "birthday", "import",
		writeCustomers("7,+4915112345678", "008,+4915112345679", "8,+4915112345679"))
	// The format 1 release does not check schema compatibility, so only the renamed column makes it fail.
	assert.NotZero(t, runCommand(t, append(variables, oldProgram, "birthday", "run", "--once")...).ExitCode)
	assert.EqualValues(t, 1, smsCount.Load())
	requireSuccess("seckill", "birthday", "run", "--once")
	assert.EqualValues(t, 2, smsCount.Load())
	assert.Regexp(t, `(?s)sent +2\n.*shared +2\n`, requireSuccess("seckill", "birthday", "status"))
}

func TestBirthdayRunAsksForTheZoneIfTheMachineIsInUTC(t *testing.T) {
	runInParallel(t)
	database := "SECKILL_DATA_DIR=" + t.TempDir()
	importCustomers(t, 1, database)
	runWith := func(variable string, flags ...string) serverstest.CommandResult {
		commandPrefix := []string{database, "TZ=UTC", variable, "seckill", "birthday", "run", "--dry-run"}
		return runCommand(t, append(commandPrefix, flags...)...)
	}
	for _, outcome := range []serverstest.CommandResult{
		runWith("TZ="), runWith("TZ=Etc/UTC"), runWith("SECKILL_TIMEZONE="), runWith("TZ=UTC", "--timezone", ""),
	} {
		assert.Equal(t, exitUsage, outcome.ExitCode)
		assert.Contains(t, outcome.Stderr, "--timezone or SECKILL_TIMEZONE")
	}
	for _, outcome := range []serverstest.CommandResult{
		runWith("TZ=Europe/London"), runWith("SECKILL_TIMEZONE=UTC"), runWith("TZ=UTC", "--timezone", "UTC"),
	} {
		assert.Zero(t, outcome.ExitCode, outcome)
	}
}
