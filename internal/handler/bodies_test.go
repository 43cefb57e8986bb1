package handler_test

import (
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/handler"
)

func TestNullBodyIsRejectedOnEveryRoute(t *testing.T) {
	api := newTestAPI(t)
	for route := range handler.ListRequiredScopes() {
		if !strings.Contains(route, " /v1/") {
			continue
		}
		for _, body := range []string{"null", " null\n"} {
			api.call(pathParameterPattern.ReplaceAllString(route, "x"), body).
				requireStatus(400, "field", "body", "detail", "body must not be null")
		}
	}
}

func TestMalformedReturnDoesNotReturnTheOrder(t *testing.T) {
	api := newTestAPI(t)
	api.call("POST /v1/items", `{"sku":"a","stock":5}`).requireStatus(201)
	order := api.placeOrder(`{"buyer":"ada","lines":[{"sku":"a","quantity":2}]}`)
	for body, field := range map[string]string{
		`null`:                                 "body",
		` `:                                    "body",
		`""`:                                   "body",
		`[]`:                                   "body",
		`{"lines":[{"sku":"a"}],"lines":null}`: "body",
		`{"lines":null}`:                       "lines",
		`{"lines":[]}`:                         "lines",
		`{"lines":[null]}`:                     "lines.0",
		`{"lines":[{"sku":null}]}`:             "lines.0.sku",
		`{"restock":null}`:                     "restock",
		`{"revision":null}`:                    "revision",
	} {
		api.call("POST "+order+"/return", body, "Idempotency-Key", "k").requireStatus(400, "field", field)
	}
	api.call("GET "+order, "").requireStatus(200, "status", "confirmed", "revision", "1")
}

func TestNullFieldDoesNotSelectTheDefault(t *testing.T) {
	api := newTestAPI(t)
	api.call("POST /v1/items", `{"sku":"a","stock":5}`).requireStatus(201)
	hold := api.placeOrder(`{"buyer":"ada","lines":[{"sku":"a"}],"hold_seconds":600}`)
	cursor := api.call("GET /v1/events", "").getField("next_cursor")
	const (
		newHold     = `{"buyer":"bob","lines":[{"sku":"a"}],"hold_seconds":600,`
		adjustments = "POST /v1/items/a/adjustments"
	)
	for _, test := range []struct{ route, body, field string }{
		{"POST /v1/orders", newHold + `"wait":null}`, "wait"},
		{"POST /v1/orders", newHold + `"wait":true,"priority":null}`, "priority"},
		{"POST /v1/orders", newHold + `"wait":true,"alternatives":null}`, "alternatives"},
		{"POST " + hold + "/cancel", `{"reason":null}`, "reason"},
		{adjustments, `{"available":0,"expected_available":null}`, "expected_available"},
		{adjustments, `{"available":0,"delta":null}`, "delta"},
		{adjustments, `{"delta":1,"available":null}`, "available"},
		{"POST /v1/sales", `{"sale":"s","items":null}`, "items"},
		{"POST /v1/sales", `{"sale":"s","items":[null]}`, "items.0"},
	} {
		api.call(test.route, test.body).
			requireStatus(400, "field", test.field, "detail", test.field+" must not be null")
	}
	api.call("GET /v1/events?after="+cursor, "").requireStatus(200, "data", "[]")
}

func TestNullOptionalTextMeansNoText(t *testing.T) {
	api := newTestAPI(t)
	api.call("POST /v1/items", `{"sku":"a","stock":5}`).requireStatus(201)
	api.call("POST /v1/items/a/purchase", `{"buyer":"ada","reference":null}`).requireStatus(201, "reference", "null")
	api.call("POST /v1/items/a/adjustments", `{"delta":1,"reason":null}`).requireStatus(201, "reason", "")
}

func TestFilterInTheBodyOfAGetIsRejected(t *testing.T) {
	api := newTestAPI(t)
	api.call("GET /v1/orders", `{"buyer":"ada"}`).requireStatus(400, "field", "buyer")
	api.call("GET /v1/orders", `{}`).requireStatus(200)
}

// callChunked sends "METHOD /path" with the admin key and a body of unknown length, as net/http presents a chunked one.
func (a testAPI) callChunked(route, body string) testResponse {
	method, path, _ := strings.Cut(route, " ")
	request := httptest.NewRequestWithContext(a.t.Context(), method, path, strings.NewReader(body))
	request.ContentLength = -1
	request.TransferEncoding = []string{"chunked"}
	request.Header.Set("Authorization", "Bearer admin")
	response := testResponse{ResponseRecorder: httptest.NewRecorder(), t: a.t}
	a.routes.ServeHTTP(response, request)
	return response
}

func TestEmptyChunkedBodyEqualsNoBody(t *testing.T) {
	api := newTestAPI(t)
	api.call("POST /v1/items", `{"sku":"a","stock":5}`).requireStatus(201)
	const newHold = `{"buyer":"ada","lines":[{"sku":"a"}],"hold_seconds":600}`
	order := api.placeOrder(newHold)
	api.callChunked("POST "+order+"/confirm", "").requireStatus(200, "status", "confirmed")
	api.callChunked("POST "+order+"/return", "null").requireStatus(400, "field", "body")
	api.callChunked("POST "+order+"/return", "").requireStatus(200, "status", "returned")
	api.callChunked("POST "+api.placeOrder(newHold)+"/cancel", "").requireStatus(200, "status", "cancelled")
	api.callChunked("PATCH /v1/items/a", "").requireStatus(400, "field", "body")

	require.NotEmpty(t, handler.ListRequiredScopes())
	for route := range handler.ListRequiredScopes() {
		route = pathParameterPattern.ReplaceAllString(route, "x")
		if strings.Contains(route, " /v1/") {
			assert.Equal(t, api.call(route, "").Code, api.callChunked(route, "").Code, route)
		}
	}
}
