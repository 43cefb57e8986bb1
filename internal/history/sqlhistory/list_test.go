package sqlhistory_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/history/sqlhistory"
	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/internal/stock"
)

func TestMain(m *testing.M) { serverstest.Main(m) }

func TestPageReadsOnlyItsOwnRows(t *testing.T) {
	serverstest.ForEachDatabase(t, func(t *testing.T, server serverstest.Database) {
		db := server.Open(t)
		insertRows := func(rows string) {
			const insert = "INSERT INTO seckill_history (at_ms, action, changes, sale_id, sale_key, item_key) "
			require.NoError(t, server.Exec(t, insert+rows))
		}
		// The oldest rows are the only ones of item a in sale one. Each of the two has many others.
		insertRows("VALUES (0, 'x', '{}', 1, 'one', 'a'), (0, 'x', '{}', 1, 'one', 'b'), (0, 'x', '{}', 2, 'two', 'a')")
		for range 10 {
			insertRows("SELECT at_ms, action, changes, sale_id, sale_key, item_key FROM seckill_history WHERE id > 1")
		}
		pool := db.Pools()["lookups"]
		pool.SetMaxOpenConns(1) // so that its session's counters cover the page
		countRowsRead := func() (total int) {
			var counters []struct{ Value int }
			const query = "SHOW SESSION STATUS WHERE variable_name IN ('Handler_read_prev', 'Handler_read_next')"
			require.NoError(t, db.Lookups.Raw(query).Scan(&counters).Error)
			for _, counter := range counters {
				total += counter.Value
			}
			return total
		}
		for _, filter := range []sqlhistory.Filter{{}, {Sale: "one"}, {Item: "a"}, {Sale: "one", Item: "a"}} {
			for _, page := range []stock.Page[int64]{{Limit: 5}, {After: 500, Limit: 5}} {
				if db.Embedded {
					var steps []struct{ Detail string }
					query, args := filter.BuildQuery(page)
					require.NoError(t, db.Lookups.Raw("EXPLAIN QUERY PLAN "+query, args...).Scan(&steps).Error)
					plan := fmt.Sprint(steps)
					assert.NotRegexp(t, "SCAN|TEMP", plan)
					assert.Equal(t, strings.Count(query, " = ?"), strings.Count(plan, "=?"), plan)
					continue
				}
				before := countRowsRead()
				entries, err := sqlhistory.NewReader(db).List(t.Context(), filter, page)
				require.NoError(t, err)
				assert.NotEmpty(t, entries)
				assert.Less(t, countRowsRead()-before, 20, "%+v %+v", filter, page)
			}
		}
	})
}
