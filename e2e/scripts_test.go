package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"example.com/seckill/internal/lab"
	"example.com/seckill/internal/lab/servers"
	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/internal/locking"
	"example.com/seckill/internal/stock/engine"
)

// injectLostUpdate delivers the write that creates an item, and then delays the write of the first purchase until
// another purchase has committed.
func (e testEnv) injectLostUpdate(proxy *servers.Proxy) {
	const write = "INSERT INTO seckill_items"
	readSoldCount := func() int64 {
		inventory, err := e.Store.ReadInventory(e.t.Context())
		assert.NoError(e.t, err)
		return inventory.Sold
	}
	before := readSoldCount()
	proxy.InterceptRequest(write, func() servers.InterceptAction {
		proxy.InterceptRequest(write, func() servers.InterceptAction {
			assert.Eventually(e.t, func() bool { return readSoldCount() > before }, time.Minute, 5*time.Millisecond)
			return servers.Deliver
		})
		return servers.Deliver
	})
}

func TestLoadScriptsPassUnderALockAndFailWithoutOne(t *testing.T) {
	runInParallel(t)
	env := newFullEnv(t)
	variables := map[string]string{"SECKILL_ADMIN_KEY": "script"}
	safe := lab.InstanceConfig{Strategy: locking.Redis, Mode: engine.Batched, Env: variables}
	unsafe, proxy := env.withDatabaseProxy(lab.InstanceConfig{Strategy: locking.None, Env: variables})
	locked := env.startInstances(safe, safe)
	unlocked := env.startInstances(unsafe)
	for name, script := range map[string][]string{
		"k6":     {"k6", "run", "--quiet", "--no-usage-report", "--address", "", "../loadtest/k6/sellout.js"},
		"vegeta": {"../loadtest/vegeta/sellout"},
	} {
		t.Run(name, func(t *testing.T) {
			runAgainst := func(cluster lab.Cluster) serverstest.CommandResult {
				settings := []string{
					"SECKILL_ADMIN_KEY=script",
					"SECKILL_URLS=" + strings.Join(cluster.URLs(), ","),
					"STOCK=30",
					"BUYERS=200",
				}
				return runCommand(t, append(settings, script...)...)
			}
			result := runAgainst(locked)
			assert.Zero(t, result.ExitCode, result)
			env.injectLostUpdate(proxy)
			result = runAgainst(unlocked)
			assert.NotZero(t, result.ExitCode)
			assert.Contains(t, result.String(), "oversold: total is 30, but orders have")
		})
	}
}
