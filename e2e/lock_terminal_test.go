package e2e

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/internal/locking"
)

const (
	ctrlC = "\x03"
	ctrlZ = "\x1a"
)

// A terminal runs a program on a pseudo-terminal, in a temporary directory. In its environment, $LOCKED is the `seckill
// lock run` command for the test's lock key, without the "--" and what follows it.
type terminal struct {
	t            *testing.T
	directory    string
	pty          *os.File
	mu           sync.Mutex
	unreadOutput string
}

func openTerminal(t *testing.T, scripts map[string]string, args ...string) *terminal {
	runInParallel(t)
	term := &terminal{t: t, directory: t.TempDir()}
	for name, script := range scripts {
		require.NoError(t, os.WriteFile(filepath.Join(term.directory, name), []byte(script), 0o600))
	}
	cmd := newCommand(t, args...)
	cmd.Dir = term.directory
	cmd.Env = append(cmd.Env, buildServerVariables(withTrustedRedis(provisionServers(t)))...)
	cmd.Env = append(cmd.Env, "LOCKED=seckill lock run "+getLockKey(t)+" --backend redis", "PS1=ready>", "TERM=dumb",
		"HISTFILE=", "LC_ALL=C")
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGHUP) } // a shell forwards SIGHUP to its jobs
	cmd.WaitDelay = 10 * time.Second
	var err error
	term.pty, err = pty.Start(cmd)
	require.NoError(t, err)
	var outputReader sync.WaitGroup
	outputReader.Go(func() { _, _ = io.Copy(term, term.pty) })
	t.Cleanup(func() {
		_ = cmd.Wait()
		_ = term.pty.Close()
		outputReader.Wait()
	})
	return term
}

// openShell starts an interactive shell with job control.
func openShell(t *testing.T, scripts map[string]string) *terminal {
	term := openTerminal(t, scripts, "bash", "--norc", "--noprofile", "--noediting", "-i")
	term.expect("ready>")
	return term
}

func (term *terminal) Write(output []byte) (int, error) {
	term.mu.Lock()
	defer term.mu.Unlock()
	term.unreadOutput += string(output)
	return len(output), nil
}

func (term *terminal) send(input string) {
	_, err := term.pty.WriteString(input)
	require.NoError(term.t, err)
}

// expect consumes the output up to the first match of pattern. It returns the consumed output, followed by the
// submatches.
func (term *terminal) expect(pattern string) (match []string) {
	term.t.Helper()
	expression := regexp.MustCompile("(?s)^.*?" + pattern)
	require.EventuallyWithT(term.t, func(collect *assert.CollectT) {
		term.mu.Lock()
		defer term.mu.Unlock()
		match = expression.FindStringSubmatch(term.unreadOutput)
		require.NotNil(collect, match, "%q is not in %q", pattern, term.unreadOutput)
		term.unreadOutput = term.unreadOutput[len(match[0]):]
	}, 30*time.Second, 5*time.Millisecond)
	return match
}

func (term *terminal) expectNumber(name string) int {
	term.t.Helper()
	number, err := strconv.Atoi(term.expect(name + `=(\d+)\s`)[1])
	require.NoError(term.t, err)
	return number
}

// readExitStatus waits for the prompt and returns the exit status of the last command.
func (term *terminal) readExitStatus() int {
	term.t.Helper()
	term.expect("ready>")
	term.send("echo status=$?\n")
	defer term.expect("ready>")
	return term.expectNumber("status")
}

// runContender runs script under the same lock from outside the terminal, with --wait set to wait. It returns the exit
// status.
func (term *terminal) runContender(script, wait string) int {
	return runCommand(term.t,
		newLockRunBuilder(term.t, locking.Redis)("cd "+term.directory+"; "+script, "--wait", wait)...).ExitCode
}

func (term *terminal) waitForExit(pid int) {
	term.t.Helper()
	require.Eventually(term.t, func() bool { return syscall.Kill(pid, 0) != nil }, 30*time.Second, 5*time.Millisecond)
}

const passwordPromptScript = `stty -echo </dev/tty; printf password: >/dev/tty; read -r word </dev/tty; ` +
	`stty echo </dev/tty; echo "got $word"`

func TestLockRunLetsACommandWithPipedInputAskForAPassword(t *testing.T) {
	term := openShell(t, map[string]string{"ask": passwordPromptScript + "; cat; cat <&3"})
	term.send("echo piped | $LOCKED -- sh ask 3<<<third\n")
	term.expect("password:")
	term.send("sesame\n")
	term.expect(`got sesame\s+piped\s+third`)
	assert.Zero(t, term.readExitStatus())
}

func TestLockRunAtATerminalReadsASecretFromAPipe(t *testing.T) {
	term := openShell(t,
		map[string]string{"show": `echo "url=${SECKILL_REDIS_URL-none} file=${SECKILL_REDIS_URL_FILE%/*}."`})
	term.send("url=$SECKILL_REDIS_URL; unset SECKILL_REDIS_URL; " +
		"SECKILL_REDIS_URL_FILE=<(echo $url) $LOCKED -- sh show\n")
	assert.Equal(t, "url=none file=/dev/fd.", term.expect(`\n((?:url=none|seckill:)[^\r]*)\r`)[1])
	assert.Zero(t, term.readExitStatus())
}

func TestLockRunSharesTerminalInputWithAPager(t *testing.T) {
	term := openShell(t, map[string]string{
		"talk": "echo page; until [ -e paged ]; do sleep 0.05; done; " + passwordPromptScript,
		"pager": `read -r _; stty -echo </dev/tty; printf more:; read -r key </dev/tty; echo "pager got $key"; ` +
			`touch paged; cat`,
	})
	term.send("$LOCKED -- sh talk | sh pager\n")
	term.expect("more:")
	term.send("q\n")
	term.expect("pager got q.*password:")
	term.send("sesame\n")
	term.expect("got sesame")
	assert.Zero(t, term.readExitStatus())
}

func TestLockRunKeepsTheLockWhileItsJobIsStopped(t *testing.T) {
	term := openShell(t, map[string]string{"ask": passwordPromptScript})
	term.send("$LOCKED --ttl 5s -- sh ask | cat\n")
	term.expect("password:")
	term.send(ctrlZ)
	term.expect("Stopped.*ready>")
	assert.Equal(t, exitLockBusy, term.runContender("true", "6s"))
	term.send("fg\nsesame\n")
	term.expect("got sesame")
	assert.Zero(t, term.readExitStatus())
	assert.Zero(t, term.runContender("true", "0"))
}

func TestLockRunInTheBackgroundWaitsForTheTerminal(t *testing.T) {
	term := openShell(t, map[string]string{"ask": passwordPromptScript})
	term.send("set -b; $LOCKED -- sh ask &\n")
	term.expect("Stopped")
	term.send("fg\n")
	term.expect("password:")
	term.send("sesame\n")
	term.expect("got sesame")
	assert.Zero(t, term.readExitStatus())
}

func TestLockRunWithNoShellToResumeItIsNotStopped(t *testing.T) {
	// The script waits until the holder process has its own session, which makes it a process group leader.
	term := openTerminal(t, map[string]string{
		"ask": "until kill -0 -$PPID 2>/dev/null; do sleep 0.05; done; " + passwordPromptScript,
	}, "sh", "-c", "exec $LOCKED -- sh ask")
	term.expect("password:")
	term.send(ctrlZ + "sesame\n")
	term.expect("got sesame")
}

func TestLockRunDeliversEachSignalOnce(t *testing.T) {
	// Signals are forwarded in order, so a duplicate SIGINT would arrive before the SIGUSR1.
	const countScript = `trap 'n=$((n+1)); echo ints=$n' INT; trap 'echo total=$n' USR1; trap 'exit 3' TERM
		read -r front <front
		until kill -0 -$PPID 2>/dev/null; do sleep 0.05; done; echo front=$front; while :; do sleep 0.05; done`
	term := openShell(t, map[string]string{"count": countScript, "start": "echo $$ >front; exec $LOCKED -- sh count"})
	term.send("sh start\n")
	frontPID := term.expectNumber("front")
	term.send(ctrlC)
	assert.Equal(t, 1, term.expectNumber("ints"))
	require.NoError(t, syscall.Kill(frontPID, syscall.SIGUSR1))
	assert.Equal(t, 1, term.expectNumber("total"))
	require.NoError(t, syscall.Kill(frontPID, syscall.SIGINT))
	assert.Equal(t, 2, term.expectNumber("ints"))
	require.NoError(t, syscall.Kill(frontPID, syscall.SIGTERM))
	assert.Equal(t, 3, term.readExitStatus())
}

func TestCtrlCEndsTheScriptThatCalledLockRun(t *testing.T) {
	t.Parallel()
	// timeout(1) moves to its own process group, so it does not receive the terminal's signals.
	for name, wrapper := range map[string]string{"plain": "", "timeout": "timeout 60"} {
		t.Run(name, func(t *testing.T) {
			term := openShell(t, map[string]string{
				"script": "$LOCKED -- " + wrapper + " sh -c 'echo holding; exec sleep 60'; touch continued",
			})
			term.send("bash script\n")
			term.expect("holding")
			term.send(ctrlC)
			assert.Equal(t, 130, term.readExitStatus())
			assert.Zero(t, term.runContender("test ! -e continued", "0"))
		})
	}
}

func TestBackgroundLockRunUnderNohupSurvivesCtrlCAndSIGHUP(t *testing.T) {
	term := openShell(t, map[string]string{
		"script": "nohup $LOCKED -- sh job >/dev/null 2>&1 & echo front=$!; touch told; wait",
		"job": "until [ -e told ]; do sleep 0.05; done; echo holding >/dev/tty; until [ -e finish ]; " +
			"do sleep 0.05; done; touch finished",
	})
	term.send("sh script\n")
	frontPID := term.expectNumber("front")
	term.expect("holding")
	term.send(ctrlC)
	assert.Equal(t, 130, term.readExitStatus())
	require.NoError(t, syscall.Kill(frontPID, syscall.SIGHUP))
	assert.Equal(t, exitLockBusy, term.runContender("true", "300ms"))
	require.NoError(t, os.WriteFile(filepath.Join(term.directory, "finish"), nil, 0o600))
	assert.Zero(t, term.runContender("test -e finished", "30s"))
}

func TestLockRunAtATerminalWaitsForBackgroundChildrenButNotForADaemon(t *testing.T) {
	term := openShell(t, map[string]string{
		"spawn": "setsid sh daemon >/dev/null 2>&1 </dev/null & (echo holding; until [ -e finish ]; do sleep 0.05; " +
			"done; touch cleaned) &",
		"daemon": "while [ -e daemon ]; do sleep 0.05; done",
	})
	term.send("$LOCKED -- sh spawn\n")
	term.expect("holding")
	assert.Equal(t, exitLockBusy, term.runContender("true", "300ms"))
	require.NoError(t, os.WriteFile(filepath.Join(term.directory, "finish"), nil, 0o600))
	assert.Zero(t, term.runContender("test -e cleaned", "30s"))
	assert.Zero(t, term.readExitStatus())
}

func TestLockRunAtATerminalKillsTheCommandButNotThePager(t *testing.T) {
	t.Parallel()
	for name, injectFault := range map[string]func(t *testing.T, frontPID, holderPID int){
		"lost": func(t *testing.T, _, _ int) {
			require.Equal(t, 1, serverstest.DeleteKeys(t, "*holder:"+getLockKey(t), serverstest.Redis(t).Single))
		},
		"front":  func(t *testing.T, frontPID, _ int) { require.NoError(t, syscall.Kill(frontPID, syscall.SIGKILL)) },
		"holder": func(t *testing.T, _, holderPID int) { require.NoError(t, syscall.Kill(holderPID, syscall.SIGKILL)) },
	} {
		t.Run(name, func(t *testing.T) {
			term := openShell(t, map[string]string{
				"start":       "echo front=$$; exec $LOCKED -- sh ignore-term",
				"ignore-term": "trap '' TERM; echo holder=$PPID; (sleep 60 & echo orphan=$!); sleep 60; touch survived",
				"pager":       "cat; echo pager ends",
			})
			term.send("sh start | sh pager\n")
			frontPID := term.expectNumber("front")
			holderPID := term.expectNumber("holder")
			orphanPID := term.expectNumber("orphan")
			injectFault(t, frontPID, holderPID)
			output := term.expect("pager ends")[0]
			term.waitForExit(orphanPID)
			assert.NoFileExists(t, filepath.Join(term.directory, "survived"))
			assert.Equal(t, name == "lost", strings.Contains(output, "lock was lost"), output)
		})
	}
}

func TestLockRunAtATerminalLogsASkippedPeriod(t *testing.T) {
	term := openShell(t, nil)
	term.send("for status in 3 4; do $LOCKED --once-per " + yearPeriod +
		" -- sh -c \"exit $status\"; echo exit=$?; done\n")
	assert.Equal(t, 3, term.expectNumber("exit"))
	term.expect("not run, since another process has started the command in this period")
	assert.Zero(t, term.expectNumber("exit"))
}
