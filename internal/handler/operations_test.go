package handler_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers/serverstest"
)

func TestSwitchRejectsUnusableStrategies(t *testing.T) {
	api := newTestAPI(t)
	for _, name := range []string{"none", "etcd", ""} {
		api.call("PUT /v1/strategy", `{"strategy":"`+name+`"}`).requireProblem(400, "invalid_request")
	}
	assert.Contains(t,
		api.call("PUT /v1/strategy", `{"strategy":"zookeeper"}`).
			requireProblem(400, "invalid_request").getField("detail"), "SECKILL_ZOOKEEPER_ADDRS")
	assert.NotContains(t,
		api.call("PUT /v1/strategy", `{"strategy":"redis"}`).
			requireProblem(503, "unavailable").Body.String(), "hunter2")
	api.call("GET /v1/strategy", "").requireStatus(200, "strategy", "mysql")
	api.call("PUT /v1/strategy", `{"strategy":"mysql"}`).requireStatus(200, "strategy", "mysql")
}

func TestMetricsAndLogsContainNoBuyerInput(t *testing.T) {
	api := newTestAPI(t)
	created := api.call("POST /v1/items", `{"sku":"chosen","stock":1}`, "X-Request-Id", "trace-7").requireStatus(201)
	assert.Equal(t, "trace-7", created.Header().Get("X-Request-Id"))
	for _, buyer := range []string{"ada", "ada", "bob"} {
		response := api.call("POST /v1/items/chosen/purchase", `{"buyer":"`+buyer+`"}`, "Idempotency-Key", "k",
			"X-Request-Id", "not plain")
		assert.Regexp(t, `^[A-Z2-7]+-\w+$`, response.Header().Get("X-Request-Id"))
	}
	api.call("GET /chosen", "").requireStatus(404)

	api.call("GET /metrics", "", "Authorization", "").requireProblem(401, "unauthorized")
	text := api.call("GET /metrics", "", "Authorization", "Bearer monitor").requireStatus(200).Body.String()
	for _, line := range []string{
		`seckill_requests_total{code="ok",route="POST /v1/items/:sku/purchase"} 1`,
		`seckill_requests_total{code="replayed",route="POST /v1/items/:sku/purchase"} 1`,
		`seckill_requests_total{code="sold_out",route="POST /v1/items/:sku/purchase"} 1`,
		`seckill_request_duration_seconds_count{route="POST /v1/items/:sku/purchase"} 3`,
		`seckill_lock_wait_seconds_count{strategy="mysql"} 2`, `seckill_lock_hold_seconds_count{strategy="mysql"} 2`,
		"seckill_batch_size_count 2", "seckill_queue_depth 0", "seckill_rejected_writes_total 0",
		"seckill_lost_leases_total 0",
		`seckill_requests_total{code="outcome_unknown",route="POST /v1/orders"} 0`,
		`seckill_strategy{strategy="mysql"} 1`,
	} {
		assert.Contains(t, text, line+"\n")
	}
	assert.NotContains(t, text, "chosen")
	assert.Equal(t, 1, strings.Count(api.logs.String(), "\n"), "only the admin's change is logged")
	assert.Contains(t, api.logs.String(), "request_id=trace-7")
}

func TestEveryDocumentedRouteExists(t *testing.T) {
	api := newTestAPI(t)
	var paths map[string]map[string]json.RawMessage
	document := api.call("GET /openapi.json", "", "Authorization", "").requireStatus(200, "openapi", "3.1.0")
	require.NoError(t, json.Unmarshal([]byte(document.getField("paths")), &paths))
	require.NotEmpty(t, paths)
	for path, operations := range paths {
		for method := range operations {
			response := api.call(strings.ToUpper(method)+" "+strings.NewReplacer("{", "", "}", "").Replace(path), "",
				"Authorization", "")
			assert.Contains(t, []int{200, 401}, response.Code, "%s %s", method, path)
		}
	}
}

func TestMetricsShowRunningSalesAndThePools(t *testing.T) {
	serverstest.ForEachDatabase(t, func(t *testing.T, db serverstest.Database) {
		api := newTestAPIOn(t, db)
		api.call("POST /v1/sales", `{"sale":"a \"drop\"","items":[{"sku":"a","stock":10},{"sku":"b","stock":0}]}`).
			requireStatus(201)
		api.call("POST /v1/sales",
			`{"sale":"bygone","ends_at":"2020-01-01T00:00:00Z","items":[{"sku":"c","stock":1}]}`).
			requireStatus(201)
		api.call("POST /v1/items/a/purchase", `{"buyer":"ada","quantity":3}`).requireStatus(201)
		api.placeOrder(`{"buyer":"bob","lines":[{"sku":"a","quantity":2}],"hold_seconds":600}`)
		api.placeOrder(`{"buyer":"cy","lines":[{"sku":"b"}],"hold_seconds":600,"wait":true}`)
		var text string
		// A scrape that stalls leaves the sales out.
		require.Eventually(t, func() bool {
			text = api.call("GET /metrics", "").Body.String()
			return strings.Contains(text, "seckill_sale_units")
		}, time.Minute, time.Millisecond)
		for state, units := range map[string]string{"available": "5", "held": "2", "sold": "3", "waiting": "1"} {
			assert.Contains(t, text, `seckill_sale_units{sale="a \"drop\"",state="`+state+`"} `+units+"\n")
		}
		assert.NotContains(t, text, "bygone")

		require.NoError(t, api.pools.Close())
		text = api.call("GET /metrics", "").requireStatus(200).Body.String()
		assert.NotContains(t, text, "seckill_sale_units")
		for _, pool := range []string{"reads", "writes", "lookups"} {
			assert.Contains(t, text, `go_sql_in_use_connections{db_name="`+pool+`"}`)
		}
	})
}
