package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/locking"
)

func TestLiveSwitchUnderLoadFailsNoPurchase(t *testing.T) {
	runInParallel(t)
	env := newFullEnv(t)
	service := env.deploy(batchedConfig(locking.MySQL), batchedConfig(locking.MySQL))
	service.createItem("item", 1e9, "")
	load := env.newLoadGenerator(service.cluster, "item", 0)
	responses := env.runLoadDuring(load, func() {
		for i, strategy := range locking.Backends() {
			require.Equal(t, strategy, service.call(i%2, "PUT /v1/strategy", `{"strategy":"`+strategy+`"}`).Strategy)
			require.Eventually(t, func() bool {
				return service.call(1-i%2, "GET /v1/strategy", "").Strategy == strategy
			}, 10*time.Second, 20*time.Millisecond)
			env.waitForMoreSales("item")
		}
	})
	assert.Zero(t, env.retryAndAudit(load, responses).Errors)

	getStartupStrategy := func(configuredStrategy string) string {
		cluster := env.startInstances(batchedConfig(configuredStrategy))
		defer cluster[0].Kill()
		return env.callURL(cluster[0].URL(), "GET /v1/strategy", "").Strategy
	}
	assert.Equal(t, locking.ZooKeeper, getStartupStrategy(locking.MySQL),
		"instances that start later use the switched strategy")
	assert.Equal(t, locking.Redis, getStartupStrategy(locking.Redis),
		"a changed SECKILL_LOCK_STRATEGY overrides the switch")
	assert.Equal(t, locking.MySQL, getStartupStrategy(locking.MySQL), "the override has cleared the switch")
	assert.Contains(t, service.getBody("/v1/history?limit=1"), `"by":null,"action":"strategy.switched","sale":null,`+
		`"sku":null,"key":null,"changes":{"strategy":{"from":"zookeeper","to":"redis"}}`)
}

func TestOperatorCanSwitchAwayFromADeadRedis(t *testing.T) {
	runInParallel(t)
	env := newFullEnv(t)
	instanceConfig := batchedConfig(locking.Redis)
	instanceConfig.Env = map[string]string{"SECKILL_REDIS_URL": "redis://127.0.0.1:1"}
	service := env.deploy(instanceConfig)
	assert.Equal(t, "unavailable", service.call(0, "POST /v1/items", `{"sku":"item","stock":1}`).Code)
	assert.Equal(t, 200, service.call(0, "PUT /v1/strategy", `{"strategy":"mysql"}`).StatusCode)
	service.createItem("item", 1, "")
	assert.Equal(t, 201, service.purchase(0, "item", "ada").StatusCode)
}
