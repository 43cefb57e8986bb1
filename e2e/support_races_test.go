package e2e

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/locking"
)

// raceRounds is the number of runs of each race, so that several interleavings occur.
const raceRounds = 10

// callWithRetry sends an idempotent request up to 10 times, until the status is not 503. An overloaded machine can
// cause a 503.
func (d deployment) callWithRetry(url, route, body string, headers ...string) (response apiResponse) {
	for range 10 {
		response = d.callURL(url, route, body, headers...)
		if response.StatusCode != http.StatusServiceUnavailable {
			break
		}
	}
	return response
}

func (d deployment) purchaseThreeUnits(sku, buyer string) (path string) {
	body := fmt.Sprintf(`{"buyer":%q,"quantity":3,"reference":"SO-1"}`, buyer)
	return "/v1/orders/" + d.assertStatus(201,
		d.callWithRetry(d.cluster[0].URL(), "POST /v1/items/"+sku+"/purchase", body, "Idempotency-Key", "first")).ID
}

func (d deployment) eraseBuyer(url, buyer string) apiResponse {
	return d.callWithRetry(url, "POST /v1/buyers/erase", fmt.Sprintf(`{"buyer":%q}`, buyer))
}

// supportRaces are races between customer support operations. Each gets its own item and buyer, and returns the
// expected number of sold units.
var supportRaces = map[string]func(service deployment, sku, buyer string) (sold int64){
	"only one return of the same revision succeeds": func(service deployment, sku, buyer string) int64 {
		orderPath := service.purchaseThreeUnits(sku, buyer)
		returns := callConcurrently(service.cluster, 6, func(i int, url string) apiResponse {
			return service.callWithRetry(url, "POST "+orderPath+"/return", `{"lines":[{"sku":"`+sku+`"}],"revision":1}`,
				"Idempotency-Key", strconv.Itoa(i))
		})
		assert.Equal(service.t, 1, countStatus(returns, 200))
		assert.Equal(service.t, 5, countStatus(returns, 409))
		return 2
	},

	"a return and its retries write one unit off": func(service deployment, sku, buyer string) int64 {
		orderPath := service.purchaseThreeUnits(sku, buyer)
		before := service.call(0, "GET /v1/items/"+sku, "").Available
		returns := callConcurrently(service.cluster, 6, func(_ int, url string) apiResponse {
			return service.callWithRetry(url, "POST "+orderPath+"/return",
				`{"lines":[{"sku":"`+sku+`"}],"restock":false,"revision":1}`, "Idempotency-Key", "same")
		})
		assert.Equal(service.t, 6, countStatus(returns, 200))
		assert.Equal(service.t, before, service.call(1, "GET /v1/items/"+sku, "").Available)
		return 2
	},

	"returns do not exceed the purchased quantity": func(service deployment, sku, buyer string) int64 {
		orderPath := service.purchaseThreeUnits(sku, buyer)
		returns := callConcurrently(service.cluster, 6, func(i int, url string) apiResponse {
			return service.callWithRetry(url, "POST "+orderPath+"/return", `{"lines":[{"sku":"`+sku+`"}]}`,
				"Idempotency-Key", strconv.Itoa(i))
		})
		assert.Equal(service.t, 3, countStatus(returns, 200))
		return 0
	},

	"a change of lines does not undo a return": func(service deployment, sku, buyer string) int64 {
		orderPath := service.purchaseThreeUnits(sku, buyer)
		responses := callConcurrently(service.cluster, 2, func(i int, url string) apiResponse {
			if i == 0 {
				return service.callWithRetry(url, "POST "+orderPath+"/return",
					`{"lines":[{"sku":"`+sku+`"}],"revision":1}`, "Idempotency-Key", "k")
			}
			return service.callWithRetry(url, "PUT "+orderPath+"/lines",
				`{"lines":[{"sku":"`+sku+`","quantity":4}],"revision":1}`)
		})
		assert.Equal(service.t, 1, countStatus(responses, 200))
		if responses[0].StatusCode == http.StatusOK {
			return 2
		}
		return 4
	},

	// A partial return rewrites the order's rows with the buyer that it has read.
	"a return does not restore an erased buyer": func(service deployment, sku, buyer string) int64 {
		orderPath := service.purchaseThreeUnits(sku, buyer)
		responses := callConcurrently(service.cluster, 3, func(i int, url string) apiResponse {
			if i == 1 {
				return service.eraseBuyer(url, buyer)
			}
			return service.callWithRetry(url, "POST "+orderPath+"/return", `{"lines":[{"sku":"`+sku+`"}]}`,
				"Idempotency-Key", strconv.Itoa(i))
		})
		assert.Equal(service.t, 3, countStatus(responses, 200))
		var stored struct{ Buyer, Reference string }
		service.getJSON(orderPath, &stored)
		assert.True(service.t, strings.HasPrefix(stored.Buyer, "erased-"), stored.Buyer)
		assert.Empty(service.t, stored.Reference)
		return 1
	},

	"concurrent erasures assign one pseudonym": func(service deployment, sku, buyer string) int64 {
		first := service.purchaseThreeUnits(sku, buyer)
		second := "/v1/orders/" + service.assertStatus(201, service.purchase(1, sku, buyer)).ID
		responses := callConcurrently(service.cluster, 2, func(_ int, url string) apiResponse {
			return service.eraseBuyer(url, buyer)
		})
		assert.Equal(service.t, 2, countStatus(responses, 200))
		var firstOrder, secondOrder struct{ Buyer string }
		service.getJSON(first, &firstOrder)
		service.getJSON(second, &secondOrder)
		assert.Equal(service.t, firstOrder, secondOrder)
		assert.NotEqual(service.t, buyer, firstOrder.Buyer)
		return 4
	},

	"a hold is never erased": func(service deployment, sku, buyer string) int64 {
		service.purchaseThreeUnits(sku, buyer)
		responses := callConcurrently(service.cluster, 2, func(i int, url string) apiResponse {
			if i == 0 {
				return service.eraseBuyer(url, buyer)
			}
			body := fmt.Sprintf(`{"buyer":%q,"lines":[{"sku":%q}],"hold_seconds":600}`, buyer, sku)
			return service.callWithRetry(url, "POST /v1/orders", body, "Idempotency-Key", "hold")
		})
		service.assertStatus(201, responses[1])
		remainingOrders := service.listEntries("/v1/orders?buyer=" + buyer)
		if responses[0].StatusCode == http.StatusOK {
			require.Len(service.t, remainingOrders, 1)
			assert.JSONEq(service.t, `"held"`, string(remainingOrders[0]["status"]))
		} else {
			assert.Equal(service.t, "order_held", responses[0].Code)
			assert.Len(service.t, remainingOrders, 2)
		}
		return 3
	},
}

// The two instances use different lock strategies, so only the database's version checks prevent conflicts.
func TestReturnsAndErasuresThatRaceOnTwoInstances(t *testing.T) {
	runInParallel(t)
	env := newFullEnv(t)
	cluster := env.startInstances(batchedConfig(locking.MySQL), batchedConfig(locking.Redis))
	itemCount := 0
	for name, race := range supportRaces {
		itemCount++
		sku := fmt.Sprint("item-", itemCount)
		t.Run(name, func(t *testing.T) {
			service := deployment{testEnv: env.forSubtest(t), cluster: cluster}
			service.createItem(sku, 100, "")
			var sold int64
			for round := range raceRounds {
				sold += race(service, sku, fmt.Sprint(sku, "-buyer-", round))
			}
			service.requireSold(cluster, sku, sold)
		})
	}
}
