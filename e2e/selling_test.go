package e2e

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab"
	"example.com/seckill/internal/lab/servers"
	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/internal/locking"
)

func forEachStrategy(t *testing.T, test func(*testing.T, testEnv, lab.Cluster)) {
	for _, strategy := range locking.Names() {
		t.Run(strategy, func(t *testing.T) {
			runInParallel(t)
			env := newFullEnv(t)
			test(t, env, env.startInstances(batchedConfig(strategy), batchedConfig(strategy)))
		})
	}
}

func TestEveryStrategyPreservesTheInvariants(t *testing.T) {
	t.Parallel()
	forEachStrategy(t, func(t *testing.T, env testEnv, cluster lab.Cluster) {
		t.Run("the last unit goes to one of 200 buyers", func(t *testing.T) {
			env := env.forSubtest(t)
			env.createItemOn(cluster, "last", 1)
			load := env.newLoadGenerator(cluster, "last", 200)
			load.Connections = 200
			audit := env.retryAndAudit(load, load.SendRequests(t.Context()))
			assert.EqualValues(t, 1, audit.Sold)
			assert.Equal(t, 199, audit.Refused)
			assert.Zero(t, audit.Errors)
		})

		t.Run("an idempotency key reused for another request is rejected", func(t *testing.T) {
			env := env.forSubtest(t)
			env.createItemOn(cluster, "a", 50)
			env.createItemOn(cluster, "b", 50)
			responses := callConcurrently(cluster, 20, func(i int, url string) apiResponse {
				sku := []string{"a", "b"}[i%2]
				body := fmt.Sprintf(`{"buyer":"ada","quantity":%d}`, 1+i/2)
				return env.callURL(url, "POST /v1/items/"+sku+"/purchase", body, "Idempotency-Key", "reused")
			})
			sold := map[int]int64{}
			for i, response := range responses {
				if response.StatusCode == http.StatusCreated {
					require.Empty(t, sold, "a second order")
					sold[i%2] = int64(1 + i/2)
				} else {
					assert.Equal(t, "idempotency_mismatch", response.Code)
				}
			}
			require.Len(t, sold, 1)
			env.requireSold(cluster, "a", sold[0])
			env.requireSold(cluster, "b", sold[1])
		})

		t.Run("a drop", func(t *testing.T) { runSaleScenarios(t, env, cluster) })

		t.Run("neither of two busy instances starves", func(t *testing.T) {
			requireNoStarvation(env.forSubtest(t), cluster)
			rejected, err := env.Client.CountRejectedWrites(t.Context(), cluster.URLs())
			require.NoError(t, err)
			assert.Zero(t, rejected)
		})

		t.Run("duplicate requests create one order", func(t *testing.T) {
			env := env.forSubtest(t)
			env.createItemOn(cluster, "once", 2)
			sendDuplicates := func() []apiResponse {
				return callConcurrently(cluster, 20, func(_ int, url string) apiResponse {
					return env.callURL(url, "POST /v1/items/once/purchase", `{"buyer":"ada"}`,
						"Idempotency-Key", "refresh")
				})
			}
			responses := sendDuplicates()
			require.Equal(t, http.StatusCreated,
				env.callURL(cluster[0].URL(), "POST /v1/items/once/purchase", `{"buyer":"bob"}`).StatusCode)
			responses = append(responses, sendDuplicates()...)
			for _, instance := range cluster {
				instance.Kill()
				require.NoError(t, instance.Start(t.Context()))
			}
			nonReplayedCount := 0
			for _, response := range append(responses, sendDuplicates()...) {
				require.Equal(t, http.StatusCreated, response.StatusCode)
				require.Equal(t, responses[0].ID, response.ID)
				if !response.Replayed {
					nonReplayedCount++
				}
			}
			assert.Equal(t, 1, nonReplayedCount)
			env.requireSold(cluster, "once", 2)
		})

		t.Run("SIGKILL neither loses nor duplicates an order", func(t *testing.T) {
			env := env.forSubtest(t)
			env.createItemOn(cluster, "crash", 1e9)
			responses := env.runLoadDuring(env.newLoadGenerator(cluster[:1], "crash", 0), cluster[0].Kill)
			audit := env.retryAndAudit(env.newLoadGenerator(cluster[1:], "crash", 0), responses)
			assert.NotZero(t, audit.Errors, "the crash interrupted no request")
			assert.EqualValues(t, audit.Buyers, audit.Sold)
		})
	})
}

// requireNoStarvation sends purchases to each instance until every instance has received 600, and requires that none
// fails.
func requireNoStarvation(env testEnv, cluster lab.Cluster) {
	env.createItemOn(cluster, "shared", 1e9)
	ctx, stop := context.WithCancel(env.t.Context())
	defer stop()
	responses := make([][]lab.Result, len(cluster))
	var generators, quotas sync.WaitGroup
	for i := range cluster {
		load := env.newLoadGenerator(cluster[i:i+1], "shared", 0)
		load.Name = strconv.Itoa(i)
		load.Connections = 32
		load.Duration = 2 * time.Minute
		// A connection sends its next request only after a response, so requestCount measures the instance's progress.
		var requestCount atomic.Int64
		quotas.Add(1)
		load.BuildRequest = func(buyer string, _ uint64) (string, string, string) {
			requestNumber := requestCount.Add(1)
			if requestNumber == 600 {
				quotas.Done()
			}
			return lab.BuildPurchase("shared", buyer)
		}
		generators.Go(func() { responses[i] = load.SendRequests(ctx) })
	}
	quotas.Wait()
	stop()
	generators.Wait()
	assert.Zero(env.t, env.retryAndAudit(env.newLoadGenerator(cluster, "shared", 0),
		slices.Concat(responses...)).Errors, "a starved instance responds with busy")
}

func TestThreeStrategiesAtOnceShareOneSale(t *testing.T) {
	runInParallel(t)
	env := newFullEnv(t)
	cluster := env.startInstances(batchedConfig(locking.MySQL), batchedConfig(locking.Redis),
		batchedConfig(locking.RedLock))
	requireNoStarvation(env, cluster)

	env.createItemOn(cluster, "scarce", 1000)
	load := env.newLoadGenerator(cluster, "scarce", 2000)
	audit := env.retryAndAudit(load, load.SendRequests(t.Context()))
	assert.EqualValues(t, 1000, audit.Sold)
	assert.Zero(t, audit.Errors)
}

func TestLockOutageIsNeverReportedAsSoldOut(t *testing.T) {
	runInParallel(t)
	redisSet := serverstest.StopOnCleanup(servers.StartRedisSet(t.Context()))(t)
	lockServers := redisSet.Servers()
	lockServers.MySQLDSN = serverstest.MySQL(t).FormatDSN()
	env := newEnv(t, lockServers)
	requireOutageThenRecovery := func(cluster lab.Cluster, server *servers.Redis, sku string) {
		env.createItemOn(cluster, sku, 50)
		server.Kill()
		load := env.newLoadGenerator(cluster, sku, 100)
		responses := load.SendRequests(t.Context())
		for _, response := range responses {
			require.Equal(t, "unavailable", response.ErrorCode)
		}
		assert.Equal(t, http.StatusOK, env.callURL(cluster[0].URL(), "GET /readyz", "").StatusCode)
		require.NoError(t, server.Start(t.Context()))
		assert.EqualValues(t, 50, env.retryAndAudit(load, responses).Sold)
		assert.NotContains(t, cluster[0].Output(), server.Password)
	}
	requireOutageThenRecovery(env.startInstances(batchedConfig(locking.Redis), batchedConfig(locking.Redis)),
		redisSet.Single, "single")

	cluster := env.startInstances(batchedConfig(locking.RedLock), batchedConfig(locking.RedLock))
	env.createItemOn(cluster, "minority", 300)
	redisSet.Nodes[0].Kill()
	require.NoError(t, redisSet.Nodes[1].Signal(syscall.SIGSTOP))
	load := env.newLoadGenerator(cluster, "minority", 600)
	audit := env.retryAndAudit(load, load.SendRequests(t.Context()))
	assert.EqualValues(t, 300, audit.Sold)
	assert.Zero(t, audit.Errors)
	redisSet.Nodes[1].Kill()
	requireOutageThenRecovery(cluster, redisSet.Nodes[2], "majority")
}
