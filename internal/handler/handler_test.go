package handler_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestSaleFromFirstUnitToSellOut(t *testing.T) {
	api := newTestAPI(t)
	api.call("POST /v1/items", `{"sku":" Shoe-42 ","stock":3,"name":"Shoe"}`).
		requireStatus(201, "sku", "Shoe-42", "name", "Shoe", "available", "3")
	api.call("POST /v1/items", `{"sku":"SHOE-42","stock":9}`).requireProblem(409, "item_exists")

	order := api.call("POST /v1/items/shoe-42/purchase", `{"buyer":"ada"}`).
		requireStatus(201, "status", "confirmed", "buyer", "ada",
			"lines", `[{"sku":"Shoe-42","quantity":1,"returned":0}]`, "expires_at", "null")
	assert.JSONEq(t, order.Body.String(),
		api.call("GET /v1/orders/"+order.getField("id"), "").requireStatus(200).Body.String())

	api.call("POST /v1/items/shoe-42/purchase", `{"buyer":"bob","quantity":3}`).
		requireProblem(409, "insufficient_stock")
	api.call("POST /v1/items/shoe-42/purchase", `{"buyer":"bob","quantity":2}`).requireStatus(201)
	api.call("POST /v1/items/shoe-42/purchase", `{"buyer":"cy"}`).requireProblem(409, "sold_out")
	api.call("GET /v1/items/SHOE-42", "").requireStatus(200, "total", "3", "available", "0", "held", "0", "sold", "3")
	api.call("GET /v1/items/shoe-42/audit", "").
		requireStatus(200, "ok", "true", "recount", `{"total":3,"held":0,"sold":3,"waiting":0}`, "differences", "[]")
}

func TestAuditNamesADifference(t *testing.T) {
	api := newTestAPI(t)
	api.call("POST /v1/items", `{"sku":"a","stock":3}`).requireStatus(201)
	require.NoError(t, api.db.Exec(t, "UPDATE seckill_items SET total = 4, sold = 1"))
	api.call("GET /v1/items/a/audit", "").requireStatus(200, "ok", "false", "drift", "-1", "differences",
		`["sold is 1, but confirmed orders have 0","total is 4, but the first stock and the adjustments make 3"]`)
}

func TestSKUMayContainAnyPrintableCharacter(t *testing.T) {
	api := newTestAPI(t)
	location := api.call("POST /v1/items", `{"sku":"a/b+c 50%?","stock":1}`).requireStatus(201).Header().Get("Location")
	api.call("POST "+location+"/purchase", `{"buyer":"ada"}`).
		requireStatus(201, "lines", `[{"sku":"a/b+c 50%?","quantity":1,"returned":0}]`)
}

func TestIdempotencyKey(t *testing.T) {
	api := newTestAPI(t)
	api.call("POST /v1/items", `{"sku":"a","stock":1}`).requireStatus(201)
	api.call("POST /v1/items", `{"sku":"b","stock":5}`).requireStatus(201)
	purchase := func(sku, body, key string) testResponse {
		return api.call("POST /v1/items/"+sku+"/purchase", body, "Idempotency-Key", key)
	}
	first := purchase("a", `{"buyer":"ada"}`, "k").requireStatus(201)
	assert.Empty(t, first.Header().Get("Idempotent-Replayed"))

	repeat := purchase("A", `{"buyer":"ada","quantity":1}`, `"k"`).requireStatus(201)
	assert.Equal(t, "true", repeat.Header().Get("Idempotent-Replayed"))
	assert.Equal(t, first.Body.String(), repeat.Body.String())

	purchase("a", `{"buyer":"ada","quantity":2}`, "k").requireProblem(422, "idempotency_mismatch")
	purchase("b", `{"buyer":"ada"}`, "k").requireProblem(422, "idempotency_mismatch")
	purchase("a", `{"buyer":"bob"}`, "k").requireProblem(409, "sold_out")
	purchase("b", `{"buyer":"bob"}`, "k").requireStatus(201) // a refused request does not consume the key
	for _, invalidKey := range []string{"", `""`, strings.Repeat("k", 256), "\xff"} {
		purchase("b", `{"buyer":"cy"}`, invalidKey).
			requireProblem(400, "invalid_request").requireStatus(400, "field", "Idempotency-Key")
	}
	api.call("GET /v1/items/b", "").requireStatus(200, "sold", "1")
}

func TestBadInputNamesItsFieldAndChangesNothing(t *testing.T) {
	api := newTestAPI(t)
	api.call("POST /v1/items", `{"sku":"a","stock":2000000}`).requireStatus(201)
	for field, bodies := range map[string][]string{
		"body": {``, `null`, `{`, `[]`, `7`, `{"buyer":"a"} x`, `{"buyer":"a","buyer":"b"}`, "{\"buyer\":\"\xff\"}",
			strings.Repeat("[", 60000)},
		"buyer": {`{}`, `{"buyer":""}`, `{"buyer":"  "}`, `{"buyer":7}`, `{"buyer":null}`, `{"buyer":"a\u0000b"}`,
			`{"buyer":"` + strings.Repeat("é", 128) + `"}`},
		"quantity": {`{"buyer":"a","quantity":0}`, `{"buyer":"a","quantity":-1}`, `{"buyer":"a","quantity":1.5}`,
			`{"buyer":"a","quantity":1000001}`, `{"buyer":"a","quantity":99999999999999999999}`,
			`{"buyer":"a","quantity":"1"}`, `{"buyer":"a","quantity":null}`, `{"buyer":"a","quantity":true}`},
		"qty":      {`{"buyer":"a","qty":2}`},
		"Quantity": {`{"buyer":"a","Quantity":2}`},
	} {
		for _, body := range bodies {
			api.call("POST /v1/items/a/purchase", body).
				requireProblem(400, "invalid_request").requireStatus(400, "field", field)
		}
	}
	api.call("POST /v1/items/a/purchase", `{"buyer":"`+strings.Repeat("a", 64<<10)+`"}`).
		requireProblem(413, "too_large")
	api.call("GET /v1/items/a", "").requireStatus(200, "sold", "0")
	api.call("POST /v1/items/a/purchase", `{"buyer":"`+strings.Repeat("a", 255)+`","quantity":1000000}`).
		requireStatus(201)

	for body, field := range map[string]string{
		`{"sku":"b"}`:                     "stock",
		`{"sku":"b","stock":-1}`:          "stock",
		`{"sku":"b","stock":1e3}`:         "stock",
		`{"stock":1}`:                     "sku",
		`{"sku":"..","stock":1}`:          "sku",
		`{"sku":"b","stock":1,"name":[]}`: "name",
	} {
		api.call("POST /v1/items", body).requireProblem(400, "invalid_request").requireStatus(400, "field", field)
	}
	api.call("GET /v1/items/b", "").requireProblem(404, "not_found")
}

func TestArbitraryBodyNeverCausesAServerError(t *testing.T) {
	api := newTestAPI(t)
	api.call("POST /v1/items", `{"sku":"a","stock":1000000000}`).requireStatus(201)
	token := rapid.SampledFrom([]string{
		`{`, `}`, `[`, `]`, `,`, `"buyer":`, `"quantity":`, `"x"`, `"\ud800"`, `1`, `-0`, `1e400`, `null`,
		`{"buyer":"x",`,
	})
	rapid.Check(t, func(t *rapid.T) {
		body := strings.Join(rapid.SliceOfN(token, 0, 8).Draw(t, "tokens"), "")
		assert.Contains(t, []int{201, 400}, api.call("POST /v1/items/a/purchase", body).Code)
	})
}

func TestEachRouteNeedsItsKey(t *testing.T) {
	api := newTestAPI(t)
	for route, allowsAPIKey := range map[string]bool{
		"POST /v1/items":               false,
		"PATCH /v1/items/a":            false,
		"GET /v1/items/a/audit":        false,
		"POST /v1/items/a/adjustments": false,
		"GET /v1/items/a/adjustments":  false,
		"GET /v1/strategy":             false,
		"PUT /v1/strategy":             false,
		"GET /v1/items":                true,
		"GET /v1/items/a":              true,
		"POST /v1/items/a/purchase":    true,
		"POST /v1/orders":              true,
		"GET /v1/orders":               true,
		"GET /v1/orders.csv":           true,
		"GET /v1/orders/x":             true,
		"POST /v1/orders/x/confirm":    true,
		"POST /v1/orders/x/cancel":     true,
		"POST /v1/orders/x/return":     true,
		"POST /v1/orders/x/extend":     true,
	} {
		api.call(route, "", "Authorization", "Bearer monitor").requireProblem(403, "forbidden")
		for _, invalidHeader := range []string{"", "Bearer", "Bearer ", "Bearer sho", "Basic admin", "admin"} {
			response := api.call(route, "", "Authorization", invalidHeader).requireProblem(401, "unauthorized")
			assert.Equal(t, "Bearer", response.Header().Get("WWW-Authenticate"))
		}
		for _, key := range []string{"Bearer shop", "bearer old-shop"} {
			response := api.call(route, "", "Authorization", key)
			if allowsAPIKey {
				assert.Contains(t, []int{200, 400, 404}, response.Code, route)
			} else {
				response.requireProblem(403, "forbidden")
			}
		}
	}
}

func TestUnknownResourceRouteAndMethodAreRejected(t *testing.T) {
	api := newTestAPI(t)
	for _, route := range []string{
		"GET /v1/items/x", "GET /v1/items/x/audit", "GET /v1/orders/x", "GET /v1/orders/01ARZ3NDEKTSV4RRFFQ69G5FAV",
		"GET /v2",
	} {
		api.call(route, "").requireProblem(404, "not_found")
	}
	api.call("POST /v1/items/x/purchase", `{"buyer":"ada"}`).requireProblem(404, "not_found")
	assert.Equal(t, "POST",
		api.call("GET /v1/items/x/purchase", "").requireProblem(405, "method_not_allowed").Header().Get("Allow"))
}

func TestDatabaseOutageIsRetryableAndFailsOnlyReadiness(t *testing.T) {
	api := newTestAPI(t)
	api.call("GET /readyz", "", "Authorization", "").requireStatus(200)
	api.call("HEAD /readyz", "").requireStatus(200)
	require.NoError(t, api.pools.Close())
	api.call("HEAD /healthz", "").requireStatus(200)
	api.call("GET /healthz", "", "Authorization", "").requireStatus(200)
	api.call("GET /readyz", "").requireProblem(503, "unavailable")
	response := api.call("POST /v1/items/a/purchase", `{"buyer":"ada"}`).requireProblem(503, "unavailable")
	assert.Equal(t, "1", response.Header().Get("Retry-After"))
}
