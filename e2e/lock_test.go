package e2e

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers"
	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/internal/locking"
)

func buildServerVariables(lockServers locking.Servers) []string {
	return []string{
		"SECKILL_MYSQL_DSN=" + lockServers.MySQLDSN, "SECKILL_REDIS_URL=" + lockServers.RedisURL,
		"SECKILL_REDLOCK_URLS=" + lockServers.RedlockURLs, "SECKILL_ZOOKEEPER_ADDRS=" + lockServers.ZooKeeperAddrs,
	}
}

// withTrustedRedis adds trusted=true to the Redis URLs of lockServers, so that locks skip the warm-up period.
func withTrustedRedis(lockServers locking.Servers) locking.Servers {
	const trustedParameter = "?trusted=true"
	lockServers.RedisURL += trustedParameter
	lockServers.RedlockURLs = strings.ReplaceAll(lockServers.RedlockURLs, ",", trustedParameter+",") + trustedParameter
	return lockServers
}

// getLockKey returns a lock key that is unique to this run of t, because the servers persist --once-per claims.
func getLockKey(t *testing.T) string { return t.ArtifactDir() }

// newLockRunBuilder returns a function that builds the variables and arguments of `seckill lock run` for script, with
// the test's lock key.
func newLockRunBuilder(t *testing.T, backend string) func(script string, flags ...string) []string {
	return newLockRunBuilderOn(t, withTrustedRedis(provisionServers(t)), "seckill", backend)
}

func newLockRunBuilderOn(
	t *testing.T, lockServers locking.Servers, program, backend string,
) func(script string, flags ...string) []string {
	commandPrefix := append(buildServerVariables(lockServers), "SECKILL_LOCK_TOKEN=stale", program, "lock", "run",
		getLockKey(t), "--backend", backend)
	return func(script string, flags ...string) []string {
		return slices.Concat(commandPrefix, flags, []string{"--", "sh", "-c", script})
	}
}

// runLockStatus runs `seckill lock status` on the test's lock key.
func runLockStatus(t *testing.T, lockServers locking.Servers, backend string) serverstest.CommandResult {
	args := append(buildServerVariables(lockServers), "seckill", "lock", "status", getLockKey(t), "--backend", backend)
	return runCommand(t, args...)
}

// startHolder starts the command args and waits until it prints "holding". waitForOutput waits for all its processes to
// exit and returns their remaining output.
func startHolder(t *testing.T, args []string) (cmd *exec.Cmd, waitForOutput func() string) {
	cmd = newCommand(t, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // detaches from the terminal of the test run
	pipe, err := cmd.StdoutPipe()
	require.NoError(t, err)
	cmd.Stderr = cmd.Stdout
	require.NoError(t, cmd.Start())
	output := bufio.NewReader(pipe)
	line, err := output.ReadString('\n')
	require.NoError(t, err)
	require.Equal(t, "holding\n", line)
	return cmd, func() string {
		text, err := io.ReadAll(output)
		require.NoError(t, err)
		_ = cmd.Wait()
		return string(text)
	}
}

func TestLockRunExcludesProcessesAndRecoversFromACrash(t *testing.T) {
	t.Parallel()
	for _, backend := range locking.Backends() {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			buildArgs := newLockRunBuilder(t, backend)
			logPath := filepath.Join(t.TempDir(), "log")
			var waitGroup sync.WaitGroup
			for range 3 {
				waitGroup.Go(func() {
					script := `echo "in ${SECKILL_LOCK_TOKEN-none}" >>` + logPath + "; sleep 0.1; echo out >>" +
						logPath + "; exit 7"
					result := runCommand(t, buildArgs(script)...)
					assert.Equal(t, 7, result.ExitCode, result)
				})
			}
			waitGroup.Wait()
			written, err := os.ReadFile(logPath)
			require.NoError(t, err)
			fields := strings.Fields(string(written))
			lastToken := int64(0)
			require.Len(t, fields, 9)
			for criticalSection := range slices.Chunk(fields, 3) {
				require.Equal(t, []string{"in", "out"}, []string{criticalSection[0], criticalSection[2]})
				if backend == locking.RedLock {
					assert.Equal(t, "none", criticalSection[1])
					continue
				}
				token, err := strconv.ParseInt(criticalSection[1], 10, 64)
				require.NoError(t, err)
				assert.Greater(t, token, lastToken)
				lastToken = token
			}

			holder, waitForOutput := startHolder(t,
				buildArgs("echo holding; (sleep 20; echo survived); true", "--ttl", "4s"))
			assert.Equal(t, exitLockBusy, runCommand(t, buildArgs("true", "--wait", "0")...).ExitCode)
			require.NoError(t, holder.Process.Kill())
			assert.NotContains(t, waitForOutput(), "survived")
			assert.Zero(t, runCommand(t, buildArgs("true", "--wait", "20s")...).ExitCode)
		})
	}
}

func TestLockRunForwardsSignals(t *testing.T) {
	runInParallel(t)
	buildArgs := newLockRunBuilder(t, locking.Redis)
	holder, waitForOutput := startHolder(t,
		buildArgs("trap 'echo cleaning; exit 3' TERM; echo holding; while :; do sleep 0.1; done"))
	require.NoError(t, holder.Process.Signal(syscall.SIGTERM))
	assert.Contains(t, waitForOutput(), "cleaning")
	assert.Equal(t, 3, holder.ProcessState.ExitCode())
	assert.Equal(t, 128+9, runCommand(t, buildArgs("kill -9 $$", "--wait", "0")...).ExitCode)
}

func TestLockRunKillsTheProcessTreeWhenTheLockIsLost(t *testing.T) {
	runInParallel(t)
	const script = "trap '' TERM; echo holding; (sleep 30; echo survived); echo survived"
	buildArgs := newLockRunBuilder(t, locking.Redis)
	holder, waitForOutput := startHolder(t, buildArgs(script, "--ttl", "4s"))
	require.Equal(t, 1, serverstest.DeleteKeys(t, "*holder:"+getLockKey(t), serverstest.Redis(t).Single))
	text := waitForOutput()
	assert.Contains(t, text, "lock was lost")
	assert.NotContains(t, text, "survived")
	assert.Equal(t, exitFailed, holder.ProcessState.ExitCode())
}

func TestLockRunHoldsUntilTheProcessGroupIsEmpty(t *testing.T) {
	t.Parallel()
	// timeout(1) moves to a process group of its own.
	for name, wrapper := range map[string]string{"plain": "", "timeout": "exec timeout 60 "} {
		t.Run(name, func(t *testing.T) {
			runInParallel(t)
			buildArgs := newLockRunBuilder(t, locking.Redis)
			directory := t.TempDir()
			worker := `trap 'trap "" TERM; until [ -e finish ]; do sleep 0.05; done; touch cleaned; exit' TERM; ` +
				`echo holding; while :; do sleep 0.05; done`
			require.NoError(t, os.WriteFile(filepath.Join(directory, "worker.sh"), []byte(worker), 0o600))
			holder, waitForOutput := startHolder(t,
				buildArgs("cd "+directory+"; "+wrapper+"sh -c 'sh worker.sh; echo after'"))
			require.NoError(t, holder.Process.Signal(syscall.SIGTERM))
			assert.Equal(t, exitLockBusy, runCommand(t, buildArgs("true", "--wait", "500ms")...).ExitCode)
			require.NoError(t, os.WriteFile(filepath.Join(directory, "finish"), nil, 0o600))
			assert.Zero(t, runCommand(t, buildArgs("test -e "+directory+"/cleaned")...).ExitCode)
			assert.NotContains(t, waitForOutput(), "after")
		})
	}
}

func TestLockRunGracePeriodEndsBeforeTheLeaseExpires(t *testing.T) {
	runInParallel(t)
	server := serverstest.Redis(t).Single
	cleanupMarker := filepath.Join(t.TempDir(), "cleaned")
	proxy := serverstest.StartProxy(t, server.Addr)
	proxied := withTrustedRedis(locking.Servers{RedisURL: servers.RedisURL(proxy.Addr, server.Password)})
	buildArgs := newLockRunBuilderOn(t, proxied, "seckill", locking.Redis)
	refused := runCommand(t, buildArgs("true", "--grace", "6s")...)
	assert.Equal(t, exitUsage, refused.ExitCode)
	assert.Contains(t, refused.Stderr, "half of --ttl")

	script := "trap 'sleep 1; touch " + cleanupMarker + "' TERM; echo holding; while :; do sleep 0.05; done"
	holder, waitForOutput := startHolder(t, buildArgs(script, "--ttl", "6s", "--grace", "3s"))
	serverstest.NewPartitionFunc(t, proxy)()
	assert.Zero(t, runCommand(t, newLockRunBuilder(t, locking.Redis)("test -e "+cleanupMarker)...).ExitCode)
	assert.Contains(t, waitForOutput(), "lock was lost")
	assert.Equal(t, exitFailed, holder.ProcessState.ExitCode())
}

func TestLockRunLogsRedisWarmUpAndPassesArgumentsVerbatim(t *testing.T) {
	runInParallel(t)
	server := serverstest.StopOnCleanup(servers.StartRedis(t.Context()))(t)
	buildArgs := newLockRunBuilderOn(t, locking.Servers{RedisURL: server.URL()}, "seckill", locking.Redis)
	noWaitResult := runCommand(t, buildArgs("true", "--wait", "0")...)
	assert.Equal(t, exitFailed, noWaitResult.ExitCode)
	assert.Contains(t, noWaitResult.Stderr, "has just started")

	require.NoError(t, server.Restart(t.Context()))
	result := runCommand(t,
		append(buildArgs(`printf '%s|' "$0" "$@"`, "--ttl", "4s"), "caf\xe9", "", "a,b", "--wait")...)
	assert.Contains(t, result.Stderr, "seckill: waiting")
	assert.Equal(t, "caf\xe9||a,b|--wait|", result.Stdout)
}

func TestLockIsSharedWithTheReleaseAndItsStatusNamesTheHolder(t *testing.T) {
	t.Parallel()
	host, err := os.Hostname()
	require.NoError(t, err)
	for _, backend := range locking.Backends() {
		t.Run(backend, func(t *testing.T) {
			runInParallel(t)
			lockServers := provisionServers(t)
			buildOldArgs := newLockRunBuilderOn(t, lockServers, buildFormat1Release(t), backend)
			buildCurrentArgs := newLockRunBuilderOn(t, withTrustedRedis(lockServers), "seckill", backend)
			readStatus := func() string {
				result := runLockStatus(t, lockServers, backend)
				assert.Zero(t, result.ExitCode, result)
				return result.Stdout
			}
			const holdScript = "echo holding; exec sleep 60"
			assert.Contains(t, readStatus(), "is free")

			holder, waitForOutput := startHolder(t, buildOldArgs(holdScript))
			assert.Equal(t, exitLockBusy, runCommand(t, buildCurrentArgs("true", "--wait", "100ms")...).ExitCode)
			assert.Contains(t, readStatus(), "is held by a client that does not record")
			require.NoError(t, holder.Process.Signal(syscall.SIGTERM))
			waitForOutput()

			holder, waitForOutput = startHolder(t, buildCurrentArgs(holdScript))
			assert.Equal(t, exitLockBusy, runCommand(t, buildOldArgs("true", "--wait", "100ms")...).ExitCode)
			assert.Regexp(t, fmt.Sprintf(`is held by process %d on %.20s.*, since 2`, holder.Process.Pid, host),
				readStatus())
			require.NoError(t, holder.Process.Signal(syscall.SIGTERM))
			waitForOutput()
			assert.Zero(t, runCommand(t, buildOldArgs("true", "--wait", "5s")...).ExitCode)
		})
	}
}
