package e2e

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers"
	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/internal/locking"
)

func TestLockRunRefusesARedisThatIsConfiguredToLoseItsData(t *testing.T) {
	runInParallel(t)
	server := serverstest.StopOnCleanup(servers.StartRedis(t.Context(), "maxmemory 8mb",
		"maxmemory-policy volatile-lru"))(t)
	buildArgs := newLockRunBuilderOn(t, locking.Servers{RedisURL: server.URL()}, "seckill", locking.Redis)
	result := runCommand(t, buildArgs("exit 9")...)
	assert.Equal(t, exitUsage, result.ExitCode)
	assert.Contains(t, result.Stderr, "maxmemory-policy volatile-lru")

	require.NoError(t, server.Do(t.Context(), "CONFIG", "SET", "maxmemory-policy", "noeviction"))
	result = runCommand(t, buildArgs("exit 9", "--once-per", "1d")...)
	assert.Equal(t, exitUsage, result.ExitCode)
	assert.Contains(t, result.Stderr, "appendonly")
}

func TestLockRunOncePerWaitsForTheWarmUpAsLongAsWaitAllows(t *testing.T) {
	runInParallel(t)
	server := serverstest.StopOnCleanup(servers.StartRedis(t.Context(), "appendonly yes"))(t)
	buildArgs := newLockRunBuilderOn(t, locking.Servers{RedisURL: server.URL()}, "seckill", locking.Redis)
	result := runCommand(t, buildArgs("exit 9", "--once-per", yearPeriod, "--wait", "0")...)
	assert.Equal(t, exitFailed, result.ExitCode)
	assert.Contains(t, result.Stderr, "has just started")

	result = runCommand(t, buildArgs("exit 9", "--once-per", yearPeriod, "--ttl", "4s")...)
	assert.Equal(t, 9, result.ExitCode, result)
}

func TestLockRunOncePerDayFollowsTheLocalCalendar(t *testing.T) {
	runInParallel(t)
	buildArgs := newLockRunBuilder(t, locking.Redis)
	// These zones are 26 hours apart, so they never have the same date.
	for _, zone := range []string{"Etc/GMT+12", "Etc/GMT-14"} {
		databaseSetting, err := time.LoadLocation(zone)
		require.NoError(t, err)
		before := time.Now()
		result := runCommand(t, slices.Concat([]string{"TZ=" + zone}, buildArgs("exit 9", "--once-per", "1d"))...)
		assert.Equal(t, 9, result.ExitCode, zone)

		tickCount := 0
		for _, instant := range []time.Time{before, time.Now()} { // midnight may have passed
			date, err := time.Parse(time.DateOnly, instant.In(databaseSetting).Format(time.DateOnly))
			require.NoError(t, err)
			pattern := "*holder:" + getLockKey(t) + ":tick:" + strconv.FormatInt(date.UnixNano(), 10)
			tickCount += serverstest.DeleteKeys(t, pattern, serverstest.Redis(t).Single)
		}
		assert.Equal(t, 1, tickCount, zone)
	}
}
