package engine_test

import (
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/internal/stock"
	"example.com/seckill/internal/stock/engine"
	"example.com/seckill/internal/stock/maintenance"
	"example.com/seckill/internal/stock/query"
	"example.com/seckill/internal/stock/rules"
	"example.com/seckill/internal/stock/store"
)

func TestMain(m *testing.M) { serverstest.Main(m) }

// A testEngine is one instance of the service: an engine with its query and maintenance services.
type testEngine struct {
	*engine.Engine
	*query.Service
	maintenance *maintenance.Service
	t           *testing.T
}

// startEngine starts an engine that is closed when the test ends. config.Store must be a complete [store.Store].
func startEngine(t *testing.T, config engine.Config) testEngine {
	config.NewSeed = func() string { return serviceSeed }
	started := engine.New(config)
	t.Cleanup(started.Close)
	database := config.Store.(store.Store)
	return testEngine{
		Engine:      started,
		Service:     query.New(started, database),
		maintenance: maintenance.New(started, database, maintenance.DefaultPollInterval),
		t:           t,
	}
}

// useLeases returns a value for [engine.Config.Strategy]. With nil leases, the strategy locks rows.
func useLeases(leases engine.Leases) func() engine.Strategy {
	return func() engine.Strategy { return engine.Strategy{Leases: leases} }
}

// forEachLockKind runs test with row locks, and then with leases.
func forEachLockKind(t *testing.T, test func(*testing.T, engine.Leases)) {
	t.Run("rows", func(t *testing.T) { test(t, nil) })
	t.Run("leases", func(t *testing.T) { test(t, new(fakeLeases)) })
}

// formatLockKind returns a distinct name for each run of forEachLockKind, for tests whose runs share a database.
func formatLockKind(leases engine.Leases) string {
	if leases == nil {
		return "rows"
	}
	return "leases"
}

// execute takes both results of a command's constructor, and returns validationErr if that is not nil.
func (e testEngine) execute(command rules.Command, validationErr error) (rules.Result, error) {
	if validationErr != nil {
		return rules.Result{}, validationErr
	}
	return e.Execute(e.t.Context(), command)
}

func (e testEngine) mustExecute(command rules.Command, validationErr error) rules.Result {
	e.t.Helper()
	result, err := e.execute(command, validationErr)
	require.NoError(e.t, err)
	return result
}

// executeAsync executes a command in a goroutine. The channel receives its error, and is empty until then.
func (e testEngine) executeAsync(command rules.Command, validationErr error) <-chan error {
	reply := make(chan error, 1)
	go func() {
		_, err := e.execute(command, validationErr)
		reply <- err
	}()
	return reply
}

func (e testEngine) createItem(sku string, units int64) {
	e.t.Helper()
	e.mustExecute(rules.CreateItem(sku, units, stock.Edit{}))
}

// createLimitedItems creates items with 10,000 units each in a sale, with a per-buyer limit of 1.
func (e testEngine) createLimitedItems(saleName string, skus ...string) {
	e.t.Helper()
	settings := stock.Edit{Sale: stock.SetTo(saleName), PerBuyerLimit: stock.SetTo[int64](1)}
	for _, sku := range skus {
		e.mustExecute(rules.CreateItem(sku, 10_000, settings))
	}
}

func (e testEngine) readItem(sku string) *stock.Item { return e.mustExecute(rules.ReadItem(sku)).Item }

func (e testEngine) readOrder(id string) *stock.Order {
	return e.mustExecute(rules.ReadOrder(id)).Order
}

// requireSold requires that the item's confirmed orders have expectedUnits, and that its counts match its orders.
func (e testEngine) requireSold(sku string, expectedUnits int64) {
	e.t.Helper()
	audit, err := e.AuditItem(e.t.Context(), sku)
	require.NoError(e.t, err)
	require.Empty(e.t, audit.Differences())
	require.Equal(e.t, expectedUnits, audit.Confirmed)
}

// newOrder returns the command that buys one unit of each item.
func newOrder(buyer string, skus ...string) (rules.Command, error) {
	return rules.PlaceOrder(rules.OrderRequest{Buyer: buyer}, newLines(skus))
}

// newHold returns the command that holds one unit of each item.
func newHold(buyer string, holdSeconds int64, skus ...string) (rules.Command, error) {
	return rules.PlaceOrder(rules.OrderRequest{Buyer: buyer, HoldSeconds: &holdSeconds}, newLines(skus))
}

// newOrderWithKey returns the command that buys one unit of an item, with an idempotency key.
func newOrderWithKey(buyer, sku, idempotencyKey string) (rules.Command, error) {
	return rules.Purchase(rules.OrderRequest{Buyer: buyer, IdempotencyKey: idempotencyKey}, sku, 1)
}

func newLines(skus []string) []stock.Line {
	var lines []stock.Line
	for _, sku := range skus {
		lines = append(lines, stock.Line{SKU: sku, Quantity: 1})
	}
	return lines
}

// mustBuild takes both results of a command's constructor, and panics if the command is invalid.
func mustBuild(command rules.Command, validationErr error) rules.Command {
	if validationErr != nil {
		panic(validationErr)
	}
	return command
}

// runConcurrently calls work in goroutineCount goroutines, and waits for all of them.
func runConcurrently(goroutineCount int, work func(i int)) {
	var running sync.WaitGroup
	for i := range goroutineCount {
		running.Go(func() { work(i) })
	}
	running.Wait()
}

// generateNames returns prefix0, prefix1 and so on.
func generateNames(prefix string, count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = prefix + strconv.Itoa(i)
	}
	return names
}
