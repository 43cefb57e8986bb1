package handler_test

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers/serverstest"
)

// placeHold creates a hold of one unit, and returns its order ID.
func (a testAPI) placeHold(buyer, sku string) string {
	a.t.Helper()
	body := fmt.Sprintf(`{"buyer":%q,"lines":[{"sku":%q}],"hold_seconds":60}`, buyer, sku)
	return a.call("POST /v1/orders", body, "Idempotency-Key", "hold").
		requireStatus(201, "status", "held").getField("id")
}

func TestHoldLifecycle(t *testing.T) {
	api := newTestAPI(t)
	api.call("POST /v1/items", `{"sku":"a","stock":2}`).requireStatus(201)
	id := api.placeHold("ada", "a")
	order := "POST /v1/orders/" + id
	api.call("GET /v1/items/a", "").requireStatus(200, "available", "1", "held", "1")
	deadline := api.call("GET /v1/orders/"+id, "").getField("expires_at")
	api.call(order+"/extend", `{"hold_seconds":1}`).requireStatus(200, "expires_at", deadline)
	extendedDeadline := api.call(order+"/extend", `{"hold_seconds":600}`).requireStatus(200).getField("expires_at")
	assert.Greater(t, extendedDeadline, deadline)
	api.call("GET /v1/orders/"+id, "").requireStatus(200, "expires_at", extendedDeadline)
	api.call(order+"/return", "").requireProblem(409, "order_held")

	api.call("PATCH /v1/items/a", `{"paused":true,"ends_at":"2001-01-01T00:00:00Z"}`).requireStatus(200)
	api.call(order+"/confirm", "").requireStatus(200, "status", "confirmed", "expires_at", "null")
	api.call(order+"/cancel", "").requireProblem(409, "order_confirmed")
	api.call(order+"/return", `{"quantity":1}`).requireProblem(400, "invalid_request")
	api.call(order+"/return", "{}").requireStatus(200, "status", "returned")
	api.call(order+"/confirm", "").requireProblem(409, "order_cancelled")
	api.call("POST /v1/orders", `{"buyer":"ada","lines":[{"sku":"A","quantity":1}],"hold_seconds":60}`,
		"Idempotency-Key", "hold").
		requireProblem(409, "order_cancelled").requireStatus(409, "order_id", id)
	api.call("GET /v1/items/a", "").requireStatus(200, "available", "2", "held", "0", "sold", "0")
	api.call("POST /v1/orders/01ARZ3NDEKTSV4RRFFQ69G5FAV/confirm", "").requireProblem(404, "not_found")
}

func TestOrderLinesAreValidatedAndMerged(t *testing.T) {
	api := newTestAPI(t)
	api.call("POST /v1/items", `{"sku":"a","stock":5}`).requireStatus(201)
	api.call("POST /v1/orders", `{"buyer":"ada","lines":[{"sku":"a"},{"sku":"A ","quantity":2}]}`).
		requireStatus(201, "lines", `[{"sku":"a","quantity":3,"returned":0}]`)
	api.call("POST /v1/orders", `{"buyer":"ada","lines":[{"sku":"a"},{"sku":"b"}]}`).
		requireProblem(404, "not_found").requireStatus(404, "sku", "b")
	for rest, field := range map[string]string{
		`"lines":[]`: "lines",
		`"lines":{}`: "lines",

		`"lines":[` + strings.Repeat(`{"sku":"a"},`, 100) + `{"sku":"a"}]`: "lines",

		`"lines":[{"sku":"a"},{"sku":"a","quantity":0}]`: "lines.1.quantity",
		`"lines":[{"sku":"a","quantity":"1"}]`:           "lines.0.quantity",
		`"lines":[{"sku":"a","price":1}]`:                "lines.0.price",
		`"lines":[{"sku":"a"}],"hold_seconds":0`:         "hold_seconds",
		`"lines":[{"sku":"a"}],"hold_seconds":null`:      "hold_seconds",
	} {
		api.call("POST /v1/orders", `{"buyer":"ada",`+rest+`}`).
			requireProblem(400, "invalid_request").requireStatus(400, "field", field)
	}
	api.call("GET /v1/items/a", "").requireStatus(200, "available", "2")
}

func TestSaleWindowAndEdits(t *testing.T) {
	api := newTestAPI(t)
	api.call("POST /v1/items", `{"sku":"a","stock":5,"starts_at":"2999-01-01T10:00:00"}`).
		requireProblem(400, "invalid_request").requireStatus(400, "field", "starts_at")
	item := api.call("POST /v1/items", `{"sku":"a","stock":5,"name":"A","starts_at":"2999-01-01T10:00:00+08:00"}`).
		requireStatus(201, "starts_at", "2999-01-01T02:00:00Z")
	now, err := time.Parse(time.RFC3339, item.getField("server_time"))
	require.NoError(t, err)
	assert.WithinDuration(t, time.Now(), now, time.Minute)

	purchase := func() testResponse { return api.call("POST /v1/items/a/purchase", `{"buyer":"ada"}`) }
	purchase().requireProblem(409, "not_started")
	api.call("PATCH /v1/items/a", `{"ends_at":"2998-01-01T00:00:00Z"}`).
		requireProblem(400, "invalid_request").requireStatus(400, "field", "ends_at")
	api.call("PATCH /v1/items/a", `{"starts_at":null,"paused":true}`).
		requireStatus(200, "starts_at", "null", "name", "A")
	purchase().requireProblem(409, "paused")
	api.call("PATCH /v1/items/a", `{"paused":false}`).requireStatus(200)
	purchase().requireStatus(201)
	api.call("PATCH /v1/items/a", `{"per_buyer_limit":1}`).requireStatus(200)
	purchase().requireProblem(409, "limit_reached")
	api.call("PATCH /v1/items/a", `{"sale":"encore"}`).requireStatus(200)
	purchase().requireStatus(201, "lines", `[{"sku":"a","quantity":1,"returned":0,"sale":"encore"}]`)
	api.call("PATCH /v1/items/a", `{"ends_at":"`+item.getField("server_time")+`"}`).requireStatus(200)
	purchase().requireProblem(409, "ended")
	for _, body := range []string{`{"stock":9}`, `{"available":9}`, `{"per_buyer_limit":0}`, `{"paused":"yes"}`} {
		api.call("PATCH /v1/items/a", body).requireProblem(400, "invalid_request")
	}
}

func TestAdjustments(t *testing.T) {
	api := newTestAPI(t)
	api.call("POST /v1/items", `{"sku":"a","stock":2}`).requireStatus(201)
	api.placeHold("ada", "a")
	const route = "POST /v1/items/a/adjustments"
	api.call(route, `{"delta":-2}`).requireProblem(409, "insufficient_stock")
	api.call(route, `{"delta":0}`).requireProblem(400, "invalid_request")
	api.call(route, `{"delta":1000000000000}`).requireProblem(400, "invalid_request")
	id := api.call(route, `{"delta":5,"reason":"second lorry"}`, "Idempotency-Key", "k").
		requireStatus(201).getField("id")
	repeat := api.call(route, `{"delta":5,"reason":"second lorry"}`, "Idempotency-Key", "k").
		requireStatus(201, "id", id)
	assert.Equal(t, "true", repeat.Header().Get("Idempotent-Replayed"))
	api.call(route, `{"delta":6}`, "Idempotency-Key", "k").requireProblem(422, "idempotency_mismatch")
	api.call(route, `{"delta":-6,"reason":"flood"}`).requireStatus(201)
	api.call("GET /v1/items/a", "").requireStatus(200, "total", "1", "available", "0", "held", "1")
	api.call("GET /v1/items/a/audit", "").requireStatus(200, "ok", "true")
	assert.Equal(t, []string{"flood", "second lorry"}, api.listAllPages("/v1/items/A/adjustments?", "reason"))
}

func TestAdjustmentsOfAnOrderAreItsWriteOffs(t *testing.T) {
	serverstest.ForEachDatabase(t, func(t *testing.T, db serverstest.Database) {
		api := newTestAPIOn(t, db)
		api.call("POST /v1/items", `{"sku":"a","stock":9}`).requireStatus(201)
		purchase := func() string {
			return api.call("POST /v1/items/a/purchase", `{"buyer":"ada","quantity":3}`).
				requireStatus(201).getField("id")
		}
		mixed, other := purchase(), purchase()
		api.call("POST /v1/orders/"+mixed+"/return", `{"lines":[{"sku":"a"}]}`, "Idempotency-Key", "k").
			requireStatus(200)
		for _, order := range []string{mixed, other} {
			api.call("POST /v1/orders/"+order+"/return", `{"restock":false}`).requireStatus(200)
		}
		assert.Equal(t, []string{"-2"}, api.listAllPages("/v1/items/a/adjustments?order="+mixed, "delta"))
		api.call("GET /v1/items/a/adjustments?order=SO-1", "").requireProblem(400, "invalid_request")
	})
}

// listAllPages follows next_cursor through pages of two entries, and returns field of each entry.
func (a testAPI) listAllPages(path, field string) (values []string) {
	a.t.Helper()
	for cursor := ""; cursor != "null"; {
		page := a.call("GET "+path+"&limit=2&cursor="+cursor, "").requireStatus(200)
		var entries []map[string]json.RawMessage
		require.NoError(a.t, json.Unmarshal([]byte(page.getField("data")), &entries))
		require.True(a.t, len(entries) > 0 || cursor == "", "a cursor to an empty page")
		for _, entry := range entries {
			values = append(values, strings.Trim(string(entry[field]), `"`))
		}
		cursor = page.getField("next_cursor")
	}
	return values
}

func TestListsFilterAndPage(t *testing.T) {
	serverstest.ForEachDatabase(t, func(t *testing.T, db serverstest.Database) {
		api := newTestAPIOn(t, db)
		for _, item := range []string{`"sku":"c"`, `"sku":"B","sale":"drop"`, `"sku":"a","sale":"drop"`} {
			api.call("POST /v1/items", `{"stock":9,`+item+`}`).requireStatus(201)
		}
		assert.Equal(t, []string{"a", "B", "c"}, api.listAllPages("/v1/items?", "sku"))
		assert.Equal(t, []string{"a", "B"}, api.listAllPages("/v1/items?sale=drop", "sku"))

		api.call("POST /v1/orders", `{"buyer":"1@x.example","lines":[{"sku":"c"},{"sku":"a"},{"sku":"b"}]}`).
			requireStatus(201)
		api.placeHold("2", "b")
		api.call("POST /v1/orders/"+api.placeHold("3", "c")+"/cancel", "").requireStatus(200)
		api.call("POST /v1/items/b/purchase", `{"buyer":"4"}`).requireStatus(201)
		for query, expected := range map[string]string{
			"":                            "4 3 2 1@x.example",
			"sku=b":                       "4 2 1@x.example",
			"sale=drop":                   "4 2 1@x.example",
			"buyer=1@X.example":           "1@x.example",
			"status=held":                 "2",
			"status=cancelled":            "3",
			"status=confirmed":            "4 1@x.example",
			"status=confirmed&sale=drop":  "4 1@x.example",
			"sku=c&status=cancelled":      "3",
			"sku=c&sale=drop":             "",
			"sku=nothing":                 "",
			"buyer=1@x.example&sale=drop": "1@x.example",
		} {
			assert.Equal(t, expected, strings.Join(api.listAllPages("/v1/orders?"+query, "buyer"), " "), query)
		}
		for _, query := range []string{
			"limit=0", "limit=1001", "cursor=x", "cursor=AAAA", "status=paid", "skus=a", "sku=a&sku=b", "a=%zz",
		} {
			api.call("GET /v1/orders?"+query, "").requireProblem(400, "invalid_request")
		}
	})
}

func TestExportIsCompleteAndEscapesFormulas(t *testing.T) {
	api := newTestAPI(t)
	api.call("POST /v1/items", `{"sku":"@sku","stock":9999}`).requireStatus(201)
	buyers := map[string]string{
		`=1+1`:          `'=1+1`,
		`-2`:            `'-2`,
		`x;=A1`:         `x;'=A1`,
		`a-b@x.example`: `a-b@x.example`,
		`"é", b`:        `"é", b`,
	}
	for buyer := range buyers {
		api.call("POST /v1/items/@sku/purchase", fmt.Sprintf(`{"buyer":%q}`, buyer)).requireStatus(201)
	}
	require.NoError(t, api.db.Exec(t, `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 4100)
		INSERT INTO seckill_order_lines (order_id, line, sku, quantity, buyer, status, created_at_ms)
		SELECT unhex(printf('%032x', i)), 0, '@sku', 1, 'old', 'returned', 0 FROM n`))

	export := api.call("GET /v1/orders.csv?sku=@SKU", "").requireStatus(200)
	body, hasByteOrderMark := strings.CutPrefix(export.Body.String(), "\uFEFF")
	require.True(t, hasByteOrderMark)
	rows, err := csv.NewReader(strings.NewReader(body)).ReadAll()
	require.NoError(t, err)
	require.Len(t, rows, 1+4100+len(buyers))
	compareOrderIDs := func(left, right []string) int { return strings.Compare(left[0], right[0]) }
	assert.True(t, slices.IsSortedFunc(rows[1:], compareOrderIDs))
	for _, expected := range buyers {
		isExpectedRow := func(row []string) bool { return row[1] == expected && row[3] == "'@sku" }
		assert.True(t, slices.ContainsFunc(rows, isExpectedRow), expected)
	}
}
