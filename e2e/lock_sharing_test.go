package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/locking"
)

// yearPeriod is a --once-per value that is longer than any test.
const yearPeriod = "8760h"

func TestLockRunReclaimsTheSlotOfAKilledHolder(t *testing.T) {
	t.Parallel()
	for _, backend := range locking.Backends() {
		t.Run(backend, func(t *testing.T) {
			runInParallel(t)
			buildArgs := newLockRunBuilder(t, backend)
			directory := t.TempDir()
			holdScript := "touch " + directory +
				"/$SECKILL_LOCK_SLOT-${SECKILL_LOCK_TOKEN-none}; echo holding; exec sleep 60"
			survivor, waitForSurvivor := startHolder(t, buildArgs(holdScript, "--slots", "2"))
			victim, waitForVictim := startHolder(t, buildArgs(holdScript, "--slots", "2", "--ttl", "4s"))
			assert.Equal(t, exitLockBusy, runCommand(t, buildArgs("true", "--slots", "2", "--wait", "0")...).ExitCode)
			require.NoError(t, victim.Process.Kill())
			waitForVictim()
			assert.FileExists(t, directory+"/0-none")
			assert.FileExists(t, directory+"/1-none")

			statusScript := `seckill lock status "` + getLockKey(t) + `" --slots 3 --backend ` + backend
			status := runCommand(t, buildArgs(statusScript, "--slots", "2", "--wait", "30s")...)
			assert.Regexp(t, `^slot 0 of .* is held by .*\nslot 1 of .* is held by .*\nslot 2 of .* is free\n$`,
				status.String())
			require.NoError(t, survivor.Process.Signal(syscall.SIGTERM))
			waitForSurvivor()
		})
	}
}

func TestLockStatusWithoutSlotsFindsAHeldSlot(t *testing.T) {
	t.Parallel()
	for _, backend := range locking.Backends() {
		t.Run(backend, func(t *testing.T) {
			runInParallel(t)
			lockServers := withTrustedRedis(provisionServers(t))
			buildArgs := newLockRunBuilderOn(t, lockServers, "seckill", backend)
			const holdScript = "echo holding; exec sleep 60"
			firstHolder, waitForFirst := startHolder(t, buildArgs(holdScript))
			secondHolder, waitForSecond := startHolder(t, buildArgs(holdScript, "--slots", "2"))
			require.NoError(t, firstHolder.Process.Signal(syscall.SIGTERM))
			waitForFirst()

			result := runLockStatus(t, lockServers, backend)
			assert.Regexp(t, `^slot 1 of .* is held by process .*\n$`, result.String())
			require.NoError(t, secondHolder.Process.Signal(syscall.SIGTERM))
			waitForSecond()
		})
	}
}

func TestLockRunRunsTheSameCrontabLineOnce(t *testing.T) {
	t.Parallel()
	for _, backend := range locking.Backends() {
		t.Run(backend, func(t *testing.T) {
			runInParallel(t)
			logPath := filepath.Join(t.TempDir(), "log")
			args := newLockRunBuilder(t, backend)("echo ran >>"+logPath, "--once-per", yearPeriod)
			runCronJob := func() {
				result := runCommand(t, args...)
				assert.Zero(t, result.ExitCode)
				assert.Empty(t, result.String())
			}
			var waitGroup sync.WaitGroup
			for range 3 {
				waitGroup.Go(runCronJob)
			}
			waitGroup.Wait()
			runCronJob()
			written, err := os.ReadFile(logPath)
			require.NoError(t, err)
			assert.Equal(t, "ran\n", string(written))
		})
	}
}

func TestLockRunDistinguishesAClaimedPeriodFromABusyLock(t *testing.T) {
	runInParallel(t)
	buildArgs := newLockRunBuilder(t, locking.Redis)
	const holdScript = "echo holding; exec sleep 60"
	holder, waitForOutput := startHolder(t, buildArgs(holdScript))
	assert.Equal(t, exitLockBusy, runCommand(t, buildArgs("true", "--once-per", yearPeriod, "--wait", "0")...).ExitCode)
	require.NoError(t, holder.Process.Signal(syscall.SIGTERM))
	waitForOutput()

	holder, waitForOutput = startHolder(t, buildArgs(holdScript, "--once-per", yearPeriod))
	assert.Zero(t, runCommand(t, buildArgs("exit 9", "--once-per", yearPeriod)...).ExitCode, "during the run")
	require.NoError(t, holder.Process.Signal(syscall.SIGTERM))
	waitForOutput()
	assert.Zero(t, runCommand(t, buildArgs("exit 9", "--once-per", yearPeriod)...).ExitCode, "after a run that failed")
}

func TestLockRunRunsAgainInTheNextPeriod(t *testing.T) {
	runInParallel(t)
	args := newLockRunBuilder(t, locking.Redis)("sleep 1; exit 9", "--once-per", "1s")
	for range 2 {
		assert.Equal(t, 9, runCommand(t, args...).ExitCode)
	}
}

func TestLockRunRejectsInvalidSlotsAndPeriods(t *testing.T) {
	runInParallel(t)
	buildArgs := newLockRunBuilder(t, locking.Redis)
	for flags, expected := range map[string]string{
		"--slots 0":               "--slots must be from 1 to 256",
		"--slots 257":             "--slots must be from 1 to 256",
		"--once-per 0":            "--once-per must be from 1s to 8784h",
		"--once-per 0d":           "--once-per must be from 1s to 8784h (366d)",
		"--once-per 367d":         "--once-per must be from 1s to 8784h (366d)",
		"--once-per 1.5d":         `whole days from 1d to 366d, but got "1.5d"`,
		"--once-per 213504d":      "whole days from 1d to 366d",
		"--once-per 1h --slots 2": "cannot go with --slots",
	} {
		result := runCommand(t, buildArgs("true", strings.Fields(flags)...)...)
		assert.Equal(t, exitUsage, result.ExitCode, flags)
		assert.Contains(t, result.Stderr, expected)
	}
}
