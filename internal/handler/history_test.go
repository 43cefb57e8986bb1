package handler_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/database"
	"example.com/seckill/internal/history"
	"example.com/seckill/internal/history/sqlhistory"
	"example.com/seckill/internal/lab/servers/serverstest"
)

// listHistory reads all history rows in pages of two, and formats each as its non-empty fields, separated by spaces.
func (a testAPI) listHistory(filters string) (lines []string) {
	for cursor := ""; cursor != "null"; {
		page := a.call("GET /v1/history?limit=2&cursor="+cursor+filters, "").requireStatus(200)
		var rows []struct {
			By, Action, Sale, SKU, Key string
			Changes                    json.RawMessage
		}
		require.NoError(a.t, json.Unmarshal([]byte(page.getField("data")), &rows))
		for _, row := range rows {
			parts := []string{
				row.By, row.Action, row.Sale, row.SKU, row.Key, strings.TrimPrefix(string(row.Changes), "{}"),
			}
			lines = append(lines, strings.Join(strings.Fields(strings.Join(parts, " ")), " "))
		}
		cursor = page.getField("next_cursor")
	}
	return lines
}

func TestHistoryFilterFindsARenamedSale(t *testing.T) {
	serverstest.ForEachDatabase(t, func(t *testing.T, db serverstest.Database) {
		api := newTestAPIOn(t, db)
		appendRows := func(rows ...history.Row) {
			for _, row := range rows {
				require.NoError(t, api.pools.RunTransaction(t.Context(), func(tx database.Tx) error {
					return sqlhistory.Append(t.Context(), tx, row)
				}))
			}
		}
		appendRows(
			history.Row{Action: "made", SaleID: 1, Sale: "Sumer"},
			history.Row{Action: "made", SaleID: 1, Sale: "Sumer", SKU: "Maß"},
			history.Row{Action: "renamed", SaleID: 1, Sale: "Straße"},
			history.Row{Action: "left", SaleID: 1, Sale: "Straße", SKU: "Maß"},
			history.Row{Action: "joined", SaleID: 2, Sale: "winter", SKU: "Maß"},
			history.Row{Action: "made", SKU: "cap"},
		)
		firstSaleRows := []string{"left Straße Maß", "renamed Straße", "made Sumer Maß", "made Sumer"}
		assert.Equal(t, firstSaleRows, api.listHistory("&sale=STRASSE"))
		assert.Equal(t, firstSaleRows, api.listHistory("&sale=sumer"))
		assert.Equal(t, []string{
			"joined winter Maß", "left Straße Maß", "made Sumer Maß",
		}, api.listHistory("&sku=MASS"))
		assert.Equal(t, []string{"left Straße Maß", "made Sumer Maß"}, api.listHistory("&sku=mass&sale=strasse"))
		assert.Empty(t, api.listHistory("&sale=autumn"))
		assert.Len(t, api.listHistory("&sale=&sku="), 6)

		appendRows(history.Row{Action: "made", SaleID: 3, Sale: "sumer"})
		assert.Equal(t, []string{"made sumer"}, api.listHistory("&sale=Sumer"))
		assert.Equal(t, firstSaleRows, api.listHistory("&sale=strasse"))

		for query, field := range map[string]string{
			"cursor=eA": "cursor",
			"cursor=MA": "cursor",
			"sku=%00":   "sku",
			"sale=%FF":  "sale",
			"by=ada":    "by",
		} {
			api.call("GET /v1/history?"+query, "").requireStatus(400, "field", field)
		}
	})
}

func TestChangeIsRolledBackIfItsHistoryRowFails(t *testing.T) {
	serverstest.ForEachDatabase(t, func(t *testing.T, db serverstest.Database) {
		api := newTestAPIOn(t, db)
		erp := api.addKey("erp", "read")
		require.NoError(t, db.Exec(t, "REPLACE INTO seckill_strategy VALUES (1, 'redis', 'mysql', 0)"))
		require.NoError(t, db.Exec(t, "ALTER TABLE seckill_history RENAME TO away"))
		api.call("PUT /v1/strategy", `{"strategy":"mysql"}`).requireStatus(503)
		api.call("DELETE /v1/keys/erp", "").requireProblem(503, "unavailable")
		api.call("POST /v1/keys", `{"name":"ada","scopes":["read"]}`).requireProblem(503, "unavailable")
		assert.NotContains(t, api.call("GET /v1/history", "").requireProblem(503, "unavailable").Body.String(),
			"seckill_history")

		require.NoError(t, db.Exec(t, "ALTER TABLE away RENAME TO seckill_history"))
		api.callAs(erp, "GET /v1/key", "").requireStatus(200)
		assert.NotContains(t, api.call("GET /v1/keys", "").requireStatus(200).Body.String(), "ada")
		for range 2 {
			api.call("PUT /v1/strategy", `{"strategy":"mysql"}`).requireStatus(200)
		}
		rows := api.listHistory("")
		require.Len(t, rows, 2)
		assert.Equal(t, `admin:8c6976 strategy.switched {"strategy":{"from":"redis","to":"mysql"}}`, rows[0])
	})
}
