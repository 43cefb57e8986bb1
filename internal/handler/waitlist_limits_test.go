package handler_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers/serverstest"
)

func TestLoweredLimitAppliesInTheDrawAndTheBuyerKeepsTheBestRank(t *testing.T) {
	serverstest.ForEachDatabase(t, func(t *testing.T, db serverstest.Database) {
		api := newTestAPIOn(t, db)
		api.call("POST /v1/sales",
			`{"sale":"s","per_buyer_limit":10,`+futureStart+`,"items":[{"sku":"a","stock":10}]}`).
			requireStatus(201)
		for range 10 {
			api.call("POST /v1/orders", `{"buyer":"ada","lines":[{"sku":"a"}],"hold_seconds":60,"wait":true}`).
				requireStatus(201)
		}
		draw := api.getDrawPath("a")
		api.call("PATCH /v1/sales/s", `{"per_buyer_limit":1}`).requireStatus(200, "waiting", "10")
		api.call("PATCH /v1/sales/s", `{"starts_at":null}`).
			requireStatus(200, "held", "1", "waiting", "0", "available", "9")

		tickets := api.verifyTickets(draw)
		require.Len(t, tickets, 10)
		api.call("GET /v1/orders/"+tickets[0][0], "").requireStatus(200, "status", "held")
		for _, ticket := range tickets[1:] {
			api.call("GET /v1/orders/"+ticket[0], "").
				requireStatus(200, "status", "cancelled", "cancel_reason", "over_limit")
			assert.Equal(t, "no", ticket[5], "the file marks only the tickets that were cancelled by a call")
		}
		assert.Equal(t, 9, api.readReportedUnits("s")["a cancelled_over_limit"])
		api.call("GET /v1/sales/s/audit", "").requireStatus(200, "ok", "true")
	})
}

func TestLimitSetWhileOrdersWaitCountsConfirmedUnitsAndServesTheNextBuyer(t *testing.T) {
	serverstest.ForEachDatabase(t, func(t *testing.T, db serverstest.Database) {
		api := newTestAPIOn(t, db)
		api.call("POST /v1/items", `{"sku":"a","stock":1}`).requireStatus(201)
		api.placeOrder(`{"buyer":"ada","lines":[{"sku":"a"}]}`)
		for range 40 {
			api.call("POST /v1/orders", `{"buyer":"ada","lines":[{"sku":"a"}],"hold_seconds":60,"wait":true}`).
				requireStatus(201)
		}
		next := api.placeWaitingOrder("a", "bob", 1).getOrderPath()
		api.call("PATCH /v1/items/a", `{"per_buyer_limit":1}`).requireStatus(200, "waiting", "41")
		api.call("POST /v1/items/a/adjustments", `{"delta":1}`).requireStatus(201)
		api.call("GET "+next, "").requireStatus(200, "status", "held")
		api.call("GET /v1/items/a", "").requireStatus(200, "waiting", "0", "held", "1")
	})
}

func TestUnfillableOrderReservesNothingInAStrictLine(t *testing.T) {
	const onePurchase = `{"buyer":"first"}`
	for name, testCase := range map[string]struct {
		stock, capacity string
		// prepare adds an order for 10 units that cannot be filled, and returns its path.
		prepare func(api testAPI) string
	}{
		"a unit was sold before the entry": {stock: "10", capacity: "null", prepare: func(api testAPI) string {
			api.call("POST /v1/items/a/purchase", onePurchase).requireStatus(201)
			return api.placeWaitingOrder("a", "large", 10).getOrderPath()
		}},
		"a hold is confirmed after the entry": {stock: "10", capacity: "null", prepare: func(api testAPI) string {
			hold := api.placeWaitingOrder("a", "first", 1).getOrderPath()
			large := api.placeWaitingOrder("a", "large", 10).getOrderPath()
			api.call("POST /v1/items/a/purchase", onePurchase).requireProblem(409, "sold_out")
			api.call("POST "+hold+"/confirm", "").requireStatus(200)
			return large
		}},
		"stock is written off": {stock: "10", capacity: "null", prepare: func(api testAPI) string {
			api.placeWaitingOrder("a", "first", 1)
			large := api.placeWaitingOrder("a", "large", 10).getOrderPath()
			api.call("POST /v1/items/a/adjustments", `{"delta":-1}`).requireStatus(201)
			return large
		}},
		"less stock arrives than it needs": {stock: "0", capacity: "null", prepare: func(api testAPI) string {
			large := api.placeWaitingOrder("a", "large", 10).getOrderPath()
			api.call("POST /v1/items/a/adjustments", `{"delta":9}`).requireStatus(201)
			return large
		}},
		"another item has used the capacity": {stock: "20", capacity: "10", prepare: func(api testAPI) string {
			api.call("POST /v1/items/b/purchase", onePurchase).requireStatus(201)
			return api.placeWaitingOrder("a", "large", 10).getOrderPath()
		}},
	} {
		t.Run(name, func(t *testing.T) {
			api := newTestAPI(t)
			const sale = `{"sale":"s","strict_line":true,"capacity":%s,` +
				`"items":[{"sku":"a","stock":%s},{"sku":"b","stock":%s}]}`
			otherStock := "0"
			if testCase.capacity != "null" {
				otherStock = "1"
			}
			api.call("POST /v1/sales", fmt.Sprintf(sale, testCase.capacity, testCase.stock, otherStock)).
				requireStatus(201)
			large := testCase.prepare(api)

			api.call("GET /v1/sales/s", "").requireStatus(200, "state", "on_sale")
			api.call("POST /v1/items/a/purchase", `{"buyer":"next"}`).requireStatus(201)
			api.call("GET "+large, "").requireStatus(200, "status", "waiting")
			api.call("GET /v1/sales/s/audit", "").requireStatus(200, "ok", "true")

			api.call("PATCH /v1/sales/s", `{"capacity":null}`).requireStatus(200)
			api.call("POST /v1/items/a/adjustments", `{"delta":10}`).requireStatus(201)
			api.call("GET "+large, "").requireStatus(200, "status", "held")
		})
	}
}
