package e2e

import (
	"context"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab"
	"example.com/seckill/internal/lab/servers"
	"example.com/seckill/internal/locking"
)

func TestKeysGuide(t *testing.T) { runGuide(t, "keys.md") }

func TestStoredKeysPropagateAndConfiguredKeysWorkDuringAnOutage(t *testing.T) {
	runInParallel(t)
	env := newFullEnv(t)
	proxied, proxy := env.withDatabaseProxy(batchedConfig(locking.MySQL))
	service := env.deploy(batchedConfig(locking.MySQL), proxied)
	runKeysCommand := func(args ...string) string {
		result := runCommand(t, append([]string{"SECKILL_MYSQL_DSN=" + env.DSN(), "seckill", "keys"}, args...)...)
		require.Zero(t, result.ExitCode, result)
		return strings.TrimSpace(result.Stdout)
	}
	getStatus := func(instance int, secret string) int {
		return service.call(instance, "GET /v1/key", "", "Authorization", "Bearer "+secret).StatusCode
	}
	waitForStatus := func(instance int, secret string, expected int) {
		t.Helper()
		require.Eventually(t, func() bool {
			return getStatus(instance, secret) == expected
		}, time.Minute, 20*time.Millisecond)
	}
	erpSecret := runKeysCommand("add", "erp", "--scopes", "read,stock")
	waitForStatus(0, erpSecret, 200)
	waitForStatus(1, erpSecret, 200)

	require.NoError(t, proxy.Drop(servers.Requests, servers.Responses))
	runKeysCommand("revoke", "erp")
	time.Sleep(2 * time.Second) // a longer stall only makes it later
	assert.NotEqual(t, 200, getStatus(0, erpSecret))
	assert.Equal(t, 503, getStatus(1, erpSecret))
	assert.Equal(t, []int{200, 401}, []int{getStatus(1, env.Client.Key()), getStatus(1, "wrong")})
	waitForStatus(0, erpSecret, 401)

	assert.Regexp(t, `\nerp +read,stock +2\S+ +2\S+$`, runKeysCommand("list"))
	assert.Regexp(t, `"by":"cli:[^"]+","action":"key.revoked"`, service.getBody("/v1/history"))
}

// These scrape results are the input series of the outage cases in internal/metrics/testdata/alerts_test.yml.
func TestScrapeShowsADatabaseOutageWithEitherKindOfKey(t *testing.T) {
	runInParallel(t)
	env := newFullEnv(t)
	proxied, proxy := env.withDatabaseProxy(batchedConfig(locking.MySQL))
	service := env.deploy(proxied)
	storedKey := service.addKey("prometheus", "metrics")
	configuredKey := env.Client.Key()
	waitForScrape := func(key string, expectedStatus int, expectedText string) {
		t.Helper()
		client := lab.NewClient(key)
		require.EventuallyWithT(t, func(attempt *assert.CollectT) {
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second) // Prometheus's default scrape_timeout
			defer cancel()
			rawResponse, err := client.Call(ctx, "GET", service.cluster[0].URL()+"/metrics", "")
			require.NoError(attempt, err)
			assert.Equal(attempt, expectedStatus, rawResponse.Status)
			assert.Contains(attempt, string(rawResponse.Body), expectedText)
		}, time.Minute, 50*time.Millisecond)
	}
	waitForScrape(storedKey, 200, "\nseckill_database_up 1\n")

	require.NoError(t, proxy.Drop(servers.Requests, servers.Responses))
	waitForScrape(configuredKey, 200, "\nseckill_database_up 0\n")
	waitForScrape(storedKey, 503, `"code":"unavailable"`)
}

func TestAlertsUseOnlyMetricsThatAreExported(t *testing.T) {
	runInParallel(t)
	rules, err := os.ReadFile("../docs/alerts.yml")
	require.NoError(t, err)
	// With no event, the webhook posts nothing.
	service := startStandalone(t, findProgram(t), "SECKILL_DATA_DIR="+t.TempDir(),
		"SECKILL_WEBHOOK_URL=http://127.0.0.1:1", "SECKILL_WEBHOOK_SECRET=whsec_"+strings.Repeat("A", 32))
	exportedMetrics := service.getBody("/metrics")
	usedMetrics := regexp.MustCompile(`seckill_\w+`).FindAllString(string(rules), -1)
	require.NotEmpty(t, usedMetrics)
	for _, name := range usedMetrics {
		assert.Contains(t, exportedMetrics, "# TYPE "+name+" ")
	}
}
