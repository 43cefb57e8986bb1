package handler_test

import (
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"

	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/internal/locking"
)

func TestInventorySumsAllItems(t *testing.T) {
	serverstest.ForEachServer(t, func(t *testing.T, db serverstest.Database) {
		api := newTestAPIOn(t, db)
		api.call("GET /v1/stock", "").requireStatus(200, "available", "0")
		api.call("POST /v1/items", `{"sku":"a","stock":1000000000000}`).requireStatus(201)
		api.call("POST /v1/items", `{"sku":"b","stock":10}`).requireStatus(201)
		api.call("POST /v1/items/a/purchase", `{"buyer":"ada","quantity":3}`).requireStatus(201)
		api.call("POST /v1/orders", `{"buyer":"ada","lines":[{"sku":"a"},{"sku":"b"}],"hold_seconds":60}`).
			requireStatus(201)
		api.call("GET /v1/stock", "").
			requireStatus(200, "available", "1000000000005", "held", "2", "sold", "3", "sold_archived", "0")
		api.call("PATCH /v1/items/a", `{"archived":true}`).requireStatus(200)
		api.call("GET /v1/stock", "").requireStatus(200, "available", "9", "sold", "0", "sold_archived", "3")
	})
}

func TestInventoryReflectsSaleChangesOfAnotherInstance(t *testing.T) {
	serverstest.ForEachDatabase(t, func(t *testing.T, db serverstest.Database) {
		api := newTestAPIOn(t, db)
		otherInstance := newTestAPIOn(t, db)
		requireInventory := func(available, sold, soldArchived string) {
			t.Helper()
			otherInstance.call("GET /v1/stock", "").
				requireStatus(200, "available", available, "sold", sold, "sold_archived", soldArchived)
		}
		api.call("POST /v1/items", `{"sku":"a","stock":10,"sale":"one"}`).requireStatus(201)
		api.call("POST /v1/items", `{"sku":"b","stock":100,"sale":"two"}`).requireStatus(201)
		requireInventory("110", "0", "0")
		order := api.placeOrder(`{"buyer":"ada","lines":[{"sku":"a","quantity":3}]}`)
		requireInventory("107", "3", "0")
		api.call("PATCH /v1/items/a", `{"sale":"two"}`).requireStatus(200)
		requireInventory("107", "3", "0")
		api.call("POST "+order+"/return", `{"lines":[{"sku":"a"}]}`, "Idempotency-Key", "r").requireStatus(200)
		requireInventory("108", "2", "0")
		api.call("PATCH /v1/sales/two", `{"archived":true}`).requireStatus(200)
		requireInventory("0", "0", "2")
		api.call("PATCH /v1/items/a", `{"sale":null}`).requireStatus(200)
		requireInventory("8", "2", "0")
	})
}

func TestStrategiesShowEachNodeButNoPassword(t *testing.T) {
	body := newTestAPI(t).call("GET /v1/strategies", "").requireStatus(200).Body.String()
	assert.Contains(t, body,
		`{"name":"mysql","description":"`+locking.Describe(locking.MySQL)+`",`+
			`"in_use":true,"unavailable":null,"nodes":[{"address":"database","up":true}]}`)
	assert.Contains(t, body,
		`{"name":"redis","description":"`+locking.Describe(locking.Redis)+`",`+
			`"in_use":false,"unavailable":null,"nodes":[{"address":"127.0.0.1:1","up":false}]}`)
	assert.Contains(t, body, `"unavailable":"SECKILL_ZOOKEEPER_ADDRS is not set`)
	assert.NotContains(t, body, "hunter2")
}

func TestDashboardDataRejectsTheAPIKey(t *testing.T) {
	api := newTestAPI(t)
	for _, route := range []string{"GET /v1/stock", "GET /v1/strategies", "GET /v1/activity"} {
		api.call(route, "", "Authorization", "Bearer shop").requireProblem(403, "forbidden")
		api.call(route, "").requireStatus(200)
	}
}

func TestStaticFilesHaveAContentSecurityPolicy(t *testing.T) {
	api := newTestAPI(t)
	fetchPath := func(path string) *httptest.ResponseRecorder {
		recorder := httptest.NewRecorder()
		api.routes.ServeHTTP(recorder, httptest.NewRequestWithContext(t.Context(), "GET", path, nil))
		return recorder
	}
	for path, contentType := range map[string]string{
		"/":                    "text/html",
		"/api":                 "text/html",
		"/assets/dashboard.js": "javascript",
	} {
		header := fetchPath(path).Header()
		assert.Contains(t, header.Get("Content-Type"), contentType)
		assert.Contains(t, header.Get("Content-Security-Policy"), "default-src 'none'; script-src 'self';")
	}
	for _, path := range []string{"/assets/", "/assets/vendor", "/assets/../report.html", "/assets/missing.js"} {
		assert.Equal(t, 404, fetchPath(path).Code, path)
	}
}
