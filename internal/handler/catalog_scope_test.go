package handler_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/handler"
)

func TestCatalogAndStockKeysReadNoOrderAndNoBuyer(t *testing.T) {
	api := newTestAPI(t)
	api.call("POST /v1/sales", `{"sale":"s","per_buyer_limit":2,`+futureStart+`,"items":[{"sku":"a","stock":5}]}`).
		requireStatus(201)
	order := api.placeOrder(`{"buyer":"ada@shop.example","reference":"SO-7781","lines":[{"sku":"a"}],
		"hold_seconds":600,"wait":true}`)
	orderID := strings.TrimPrefix(order, "/v1/orders/")
	drawID := api.call("GET /v1/items/a", "").getField("draw_id")
	api.call("PATCH /v1/sales/s", startNow).requireStatus(200)
	api.call("POST "+order+"/confirm", "").requireStatus(200)
	api.call("POST "+order+"/return", `{"restock":false}`).requireStatus(200)
	fillPath := strings.NewReplacer(":sku", "a", ":sale", "s", "draws/:id", "draws/"+drawID, ":id", orderID)

	for _, scope := range []string{"catalog", "stock"} {
		key := api.addKey(scope, scope)
		var readable []string
		for route := range handler.ListRequiredScopes() {
			if !strings.HasPrefix(route, "GET /v1/") {
				continue
			}
			response := api.callAs(key, fillPath.Replace(route), "")
			assert.NotRegexp(t, orderID+"|ada@|SO-7781", response.Body.String(), "%s with %s", route, scope)
			if response.Code != 403 {
				response.requireStatus(200)
				readable = append(readable, strings.TrimPrefix(route, "GET /v1/"))
			}
		}
		expected := []string{"key", "events", "items", "items/:sku", "sales", "sales/:sale", "draws/:id"}
		assert.ElementsMatch(t, expected, readable, scope)
		api.callAs(key, "GET /v1/orders.csv", "").requireProblem(403, "forbidden").requireStatus(403, "scope", "read")

		adjustments := api.callAs(key, "GET /v1/events?type=item.adjusted", "").collectField("adjustment")
		require.Len(t, adjustments, 1)
		assert.Contains(t, adjustments[0], `"delta":-1,"reason":"returned from an order, and not restocked"`)
	}
	assert.Contains(t, api.call("GET /v1/events?type=item.adjusted", "").collectField("adjustment")[0], orderID)
}

func TestCatalogFeedOmitsOrderEventsAndAdvancesItsCursor(t *testing.T) {
	api := newTestAPI(t)
	key := api.addKey("erp", "stock")
	api.call("POST /v1/sales", `{"sale":"s","per_buyer_limit":1,`+futureStart+`,"items":[{"sku":"a","stock":5}]}`).
		requireStatus(201)
	api.placeWaitingOrder("a", "ada", 1).requireStatus(201)
	api.call("PATCH /v1/sales/s", startNow).requireStatus(200)
	api.call("POST /v1/items/a/adjustments", `{"delta":1,"reason":"transfer 881"}`).requireStatus(201)

	allTypes := api.call("GET /v1/events", "").collectField("type")
	expected := slices.DeleteFunc(allTypes, func(name string) bool { return strings.HasPrefix(name, "order.") })
	require.Contains(t, expected, "draw.made")
	page := api.callAs(key, "GET /v1/events", "").requireStatus(200)
	assert.Equal(t, expected, page.collectField("type"))
	assert.Contains(t, page.Body.String(), `"reason":"transfer 881"`)

	api.call("POST /v1/items/a/purchase", `{"buyer":"bob"}`).requireStatus(201)
	endCursor := api.call("GET /v1/events", "").getField("next_cursor")
	require.NotEqual(t, endCursor, page.getField("next_cursor"))
	api.callAs(key, "GET /v1/events?limit=1&after="+page.getField("next_cursor"), "").
		requireStatus(200, "data", "[]", "next_cursor", endCursor)

	for _, types := range []string{"order.confirmed", "item.created,order.changed"} {
		api.callAs(key, "GET /v1/events?type="+types, "").
			requireProblem(403, "forbidden").requireStatus(403, "scope", "read")
	}
	for _, types := range []string{"", ",", "%20"} {
		assert.Equal(t, expected, api.callAs(key, "GET /v1/events?type="+types, "").collectField("type"))
	}
}
