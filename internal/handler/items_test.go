package handler_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"example.com/seckill/internal/lab/servers/serverstest"
)

func TestSetAvailableAndDeleteItem(t *testing.T) {
	serverstest.ForEachDatabase(t, func(t *testing.T, db serverstest.Database) {
		api := newTestAPIOn(t, db)
		for range 2 { // the second item of this SKU inherits nothing
			api.call("POST /v1/items", `{"sku":"a","stock":5}`).requireStatus(201)
			api.call("POST /v1/items/a/adjustments", `{"available":9}`).
				requireStatus(400, "field", "expected_available")
			api.call("POST /v1/items/a/adjustments", `{"available":9,"expected_available":4}`).
				requireProblem(409, "changed_meanwhile")
			api.call("POST /v1/items/a/adjustments", `{"available":9,"expected_available":5}`, "Idempotency-Key", "k").
				requireStatus(201, "delta", "4")
			api.call("GET /v1/items/a/audit", "").
				requireStatus(200, "ok", "true", "recount", `{"total":9,"held":0,"sold":0,"waiting":0}`)
			api.call("DELETE /v1/items/A", "").requireStatus(204)
			api.call("DELETE /v1/items/a", "").requireProblem(404, "not_found")
		}
		api.call("POST /v1/items", `{"sku":"a","stock":5}`).requireStatus(201)
		api.call("POST "+api.placeOrder(`{"buyer":"ada","lines":[{"sku":"a"}],"hold_seconds":9}`)+"/cancel", "").
			requireStatus(200)
		api.call("DELETE /v1/items/a", "").requireProblem(409, "item_has_orders")
	})
}

func TestItemSearchMatchesSubstrings(t *testing.T) {
	serverstest.ForEachDatabase(t, func(t *testing.T, db serverstest.Database) {
		api := newTestAPIOn(t, db)
		for _, item := range []string{
			`"sku":"a","name":"Crème 100%"`, `"sku":"b","sale":"ÈRE"`, `"sku":"mère"`, `"sku":"z"`,
		} {
			api.call("POST /v1/items", `{"stock":1,`+item+`}`).requireStatus(201)
		}
		assert.Equal(t, []string{"a", "b", "mère"}, api.call("GET /v1/items?search=E%CC%80", "").collectField("sku"))
		assert.Equal(t, []string{"a"}, api.call("GET /v1/items?search=%25", "").collectField("sku"))
		next := api.call("GET /v1/items?search=%C3%A8&limit=2", "").getField("next_cursor")
		assert.Equal(t, []string{"mère"}, api.call("GET /v1/items?search=%C3%A8&cursor="+next, "").collectField("sku"))
		assert.Empty(t, api.call("GET /v1/items?search=_", "").collectField("sku"))
	})
}

func TestRemovingAllAvailableUnitsIsIdempotent(t *testing.T) {
	serverstest.ForEachDatabase(t, func(t *testing.T, db serverstest.Database) {
		api := newTestAPIOn(t, db)
		api.call("POST /v1/items", `{"sku":"a","stock":5}`).requireStatus(201)
		hold := api.placeOrder(`{"buyer":"ada","lines":[{"sku":"a"}],"hold_seconds":600}`)
		api.call("POST /v1/items/a/adjustments", `{"available":0}`, "Idempotency-Key", "back").
			requireStatus(201, "delta", "-4")
		api.call("POST "+hold+"/cancel", "").requireStatus(200)
		api.call("POST /v1/items/a/adjustments", `{"available":0}`, "Idempotency-Key", "back").
			requireStatus(201, "delta", "-4")
		api.call("POST /v1/items/a/adjustments", `{"available":3,"expected_available":1}`, "Idempotency-Key", "count").
			requireStatus(201, "delta", "2")
		api.call("POST /v1/items/a/adjustments", `{"available":5,"expected_available":3}`, "Idempotency-Key", "count").
			requireProblem(422, "idempotency_mismatch")
		api.call("GET /v1/items/a/audit", "").requireStatus(200, "ok", "true")
		api.call("GET /v1/items/a", "").requireStatus(200, "available", "3")
	})
}
