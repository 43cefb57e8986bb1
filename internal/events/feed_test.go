package events_test

import (
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/events"
	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/internal/stock"
	"example.com/seckill/internal/stock/engine"
	"example.com/seckill/internal/stock/rules"
	"example.com/seckill/internal/stock/store"
)

func TestMain(m *testing.M) { serverstest.Main(m) }

// A testInstance sells its own item, so that its commits are not ordered with those of other instances.
type testInstance struct {
	*events.Feed
	t      *testing.T
	engine *engine.Engine
	sku    string
}

func startInstance(t *testing.T, db serverstest.Database, sku string) testInstance {
	stockStore := db.OpenStore(t)
	instance := testInstance{
		Feed:   events.NewFeed(db.Open(t), stockStore),
		t:      t,
		engine: engine.New(engine.Config{Store: stockStore, RequestTimeout: time.Minute}),
		sku:    sku,
	}
	t.Cleanup(instance.engine.Close)
	// The item is stored without an event, so that the feed has only the test's own.
	item, err := stock.NewItem(sku, 10_000, stock.Edit{})
	require.NoError(t, err)
	tx, err := stockStore.Begin(t.Context())
	require.NoError(t, err)
	defer tx.Close()
	require.NoError(t, tx.Commit(t.Context(), store.Changes{Items: []stock.Item{item}}, store.Guards{}))
	return instance
}

func (i testInstance) execute(command rules.Command, err error) {
	if assert.NoError(i.t, err) {
		_, err = i.engine.Execute(i.t.Context(), command)
		assert.NoError(i.t, err)
	}
}

func (i testInstance) sellTo(buyers ...string) {
	for _, buyer := range buyers {
		i.execute(rules.Purchase(rules.OrderRequest{Buyer: buyer}, i.sku, 1))
	}
}

func (i testInstance) readWithoutWaiting(after *events.Cursor, limit int) (events.Page, error) {
	return i.Read(i.t.Context(), after, limit, noWait)
}

func (i testInstance) readPage(after *events.Cursor) events.Page {
	page, err := i.readWithoutWaiting(after, 1000)
	require.NoError(i.t, err)
	return page
}

func listBuyers(page []events.Event) (buyers []string) {
	for _, event := range page {
		buyers = append(buyers, event.Order.Buyer)
	}
	return buyers
}

func TestReadersOverManyInstancesSeeTheSameEvents(t *testing.T) {
	serverstest.ForEachDatabase(t, func(t *testing.T, db serverstest.Database) {
		instances := []testInstance{startInstance(t, db, "a"), startInstance(t, db, "b"), startInstance(t, db, "c")}
		const clientCount, ordersPerClient = 12, 20
		var workers sync.WaitGroup
		var expectedBuyers []string
		for client := range clientCount {
			for i := range ordersPerClient {
				expectedBuyers = append(expectedBuyers, strconv.Itoa(client*ordersPerClient+i))
			}
			buyers := expectedBuyers[client*ordersPerClient:]
			workers.Go(func() { instances[client%len(instances)].sellTo(buyers...) })
		}
		actualBuyers := make([][]string, 3)
		for reader := range actualBuyers {
			workers.Go(func() {
				var after *events.Cursor
				for readIndex := reader; len(actualBuyers[reader]) < len(expectedBuyers) && !t.Failed(); readIndex++ {
					page, err := instances[readIndex%len(instances)].readWithoutWaiting(after, 1+readIndex%9)
					assert.NoError(t, err)
					after = &page.Next
					actualBuyers[reader] = append(actualBuyers[reader], listBuyers(page.Events)...)
				}
			})
		}
		workers.Wait()
		assert.ElementsMatch(t, expectedBuyers, actualBuyers[0])
		for _, other := range actualBuyers {
			assert.Equal(t, listBuyers(instances[0].readPage(nil).Events), other)
		}
	})
}

func TestOutOfOrderCommitIsNotSkipped(t *testing.T) {
	serverstest.ForEachServer(t, func(t *testing.T, db serverstest.Database) {
		instance := startInstance(t, db, "a")
		instance.sellTo("first")
		slowTx, err := db.Open(t).Reads.BeginTx(t.Context(), nil)
		require.NoError(t, err)
		var body []byte
		require.NoError(t, slowTx.QueryRowContext(t.Context(), "SELECT body FROM seckill_events").Scan(&body))
		const insert = "INSERT INTO seckill_events (tag, event_count, at_ms, body) VALUES (7, 1, 1, ?)"
		_, err = slowTx.ExecContext(t.Context(), insert, body)
		require.NoError(t, err)
		instance.sellTo("second")
		page := instance.readPage(nil)
		assert.Equal(t, []string{"first", "second"}, listBuyers(page.Events))
		require.NoError(t, slowTx.Commit())
		assert.Equal(t, []string{"first"}, listBuyers(instance.readPage(&page.Next).Events))
	})
}

func TestACursorExpiresOnlyIfItWouldSkipEvents(t *testing.T) {
	serverstest.ForEachDatabase(t, func(t *testing.T, db serverstest.Database) {
		instance := startInstance(t, db, "a")
		empty := instance.readPage(nil).Next
		instance.sellTo("ada", "bob")
		old := instance.readPage(nil).Events
		require.NoError(t, instance.RemoveAll(t.Context(), nil))
		assert.Equal(t, events.Page{Next: old[1].ID}, instance.readPage(nil))
		instance.sellTo("cy")
		assert.Equal(t, []string{"cy"}, listBuyers(instance.readPage(nil).Events))
		assert.Equal(t, []string{"cy"}, listBuyers(instance.readPage(&old[1].ID).Events))

		otherDatabase := startInstance(t, serverstest.SQLite(t), "a")
		otherDatabase.sellTo("x", "y", "z")
		for _, cursor := range []events.Cursor{empty, old[0].ID, otherDatabase.readPage(nil).Next} {
			_, err := instance.readWithoutWaiting(&cursor, 10)
			assert.ErrorIs(t, err, events.ErrCursorExpired)
		}
	})
}

func TestRetentionKeepsUndeliveredEvents(t *testing.T) {
	instance := startInstance(t, serverstest.SQLite(t), "a")
	instance.sellTo("ada")
	require.NoError(t, instance.RemoveAll(t.Context(), &events.Webhook{Feed: instance.Feed}))
	assert.Equal(t, []string{"ada"}, listBuyers(instance.readPage(nil).Events))
}
