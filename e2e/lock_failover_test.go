package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers"
	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/internal/locking"
)

func TestLockRunThatStartsDuringAPlannedFailoverRunsAlone(t *testing.T) {
	runInParallel(t)
	group := serverstest.StopOnCleanup(servers.StartSentinelWithDefaultTimeouts(t.Context(), 1))(t)
	buildArgs := newLockRunBuilderOn(t, locking.Servers{RedisURL: group.URL + "&trusted=true"},
		"seckill", locking.Redis)
	promoted, err := group.BeginFailover(t.Context())
	require.NoError(t, err)

	holder, waitForOutput := startHolder(t, buildArgs("echo holding; exec sleep 60", "--ttl", "10s", "--wait", "0"))
	require.NoError(t, group.WaitForPrimary(t.Context(), promoted))
	assert.Equal(t, exitLockBusy, runCommand(t, buildArgs("true", "--wait", "0")...).ExitCode)
	require.NoError(t, holder.Process.Kill())
	assert.Empty(t, waitForOutput())
}
