package lab

import (
	"encoding/json/v2"
	"fmt"
	"net/http"
	"net/url"
)

// A RequestBuilder returns the request of one buyer. random is a pseudo-random number that is fixed for the buyer,
// so that a retry builds the same request.
type RequestBuilder func(buyer string, random uint64) (method, path, body string)

// BuildPurchase returns the request that purchases one unit of sku.
func BuildPurchase(sku, buyer string) (method, path, body string) {
	return http.MethodPost, "/v1/items/" + url.PathEscape(sku) + "/purchase", `{"buyer":"` + buyer + `"}`
}

// NewHoldBuilder returns a builder of requests that hold one unit of sku. If wait is true, a buyer joins the
// waitlist when no unit is available.
func NewHoldBuilder(sku string, holdSeconds int64, wait bool) RequestBuilder {
	quotedSKU, _ := json.Marshal(sku) // a SKU is valid UTF-8
	bodySuffix := fmt.Sprintf(`","lines":[{"sku":%s}],"hold_seconds":%d,"wait":%t}`, quotedSKU, holdSeconds, wait)
	return func(buyer string, _ uint64) (string, string, string) {
		return http.MethodPost, "/v1/orders", `{"buyer":"` + buyer + bodySuffix
	}
}
