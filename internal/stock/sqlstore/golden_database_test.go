package sqlstore_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/database"
	"example.com/seckill/internal/goldentest"
	"example.com/seckill/internal/proof"
	"example.com/seckill/internal/stock"
	"example.com/seckill/internal/stock/engine"
	"example.com/seckill/internal/stock/maintenance"
	"example.com/seckill/internal/stock/query"
	"example.com/seckill/internal/stock/rules"
	"example.com/seckill/internal/stock/sqlstore"
)

// A goldenDatabase runs commands on database.sql, the dump of an SQLite database that commit f1dfe70 wrote. It has:
//   - the items Maß and Cap, with the orders, returns and adjustments that the tests below retry;
//   - the sale Raffle, whose entries have closed and whose draw needs a seal and a seed.
type goldenDatabase struct {
	t      *testing.T
	db     *database.DB
	engine *engine.Engine
}

func openGoldenDatabase(t *testing.T) *goldenDatabase {
	db := goldentest.OpenDatabase(t, goldentest.ReadFixture(t, "database.sql"))
	e := engine.New(engine.Config{Store: sqlstore.New(db), RequestTimeout: time.Minute})
	t.Cleanup(e.Close)
	return &goldenDatabase{t: t, db: db, engine: e}
}

// execute takes the results of a command's constructor, and requires that the command succeeds.
func (g *goldenDatabase) execute(command rules.Command, err error) rules.Result {
	g.t.Helper()
	require.NoError(g.t, err)
	result, err := g.engine.Execute(g.t.Context(), command)
	require.NoError(g.t, err)
	return result
}

// assertKeyMismatch takes the results of a command's constructor.
func (g *goldenDatabase) assertKeyMismatch(command rules.Command, err error) {
	g.t.Helper()
	require.NoError(g.t, err)
	_, err = g.engine.Execute(g.t.Context(), command)
	assert.ErrorIs(g.t, err, stock.ErrKeyMismatch)
}

func (g *goldenDatabase) queryValue(query string, args ...any) (value string) {
	g.t.Helper()
	require.NoError(g.t, g.db.Reads.QueryRowContext(g.t.Context(), query, args...).Scan(&value), query)
	return value
}

func (g *goldenDatabase) findOrderID(idempotencyKey string) string {
	g.t.Helper()
	const query = "SELECT order_id FROM seckill_order_lines WHERE idempotency_key = ?"
	return stock.ID([]byte(g.queryValue(query, idempotencyKey))).String()
}

// assertSameDigest checks that query returns the same digest for the fixture's key and for that key plus "-new".
func (g *goldenDatabase) assertSameDigest(query, idempotencyKey string) {
	g.t.Helper()
	expected := g.queryValue(query, idempotencyKey)
	assert.Len(g.t, expected, 16)
	assert.Equal(g.t, expected, g.queryValue(query, idempotencyKey+"-new"), idempotencyKey)
}

var goldenCart = []stock.Line{{SKU: "Maß", Quantity: 12}, {SKU: "Cap", Quantity: 3}}

func placeGoldenOrder(idempotencyKey string, lines []stock.Line) (rules.Command, error) {
	return rules.PlaceOrder(rules.OrderRequest{Buyer: "Ada@Example.COM", IdempotencyKey: idempotencyKey}, lines)
}

// The stored order was placed with goldenCart and then changed, so only its digest identifies the first request.
func TestGoldenCartDigestIdentifiesRetry(t *testing.T) {
	g := openGoldenDatabase(t)
	changedCart := []stock.Line{{SKU: "Cap", Quantity: 1}}
	equivalentCart := []stock.Line{{SKU: "CAP", Quantity: 1}, {SKU: "mass", Quantity: 12}, {SKU: "cap", Quantity: 2}}
	assert.True(t, g.execute(placeGoldenOrder("cart", goldenCart)).Replayed)
	assert.True(t, g.execute(placeGoldenOrder("cart", equivalentCart)).Replayed)
	g.assertKeyMismatch(placeGoldenOrder("cart", changedCart))

	order := g.execute(placeGoldenOrder("cart-new", goldenCart)).Order
	g.execute(rules.ChangeLines(order.ID.String(), changedCart, nil))
	g.assertSameDigest("SELECT first_cart FROM seckill_order_lines WHERE idempotency_key = ?", "cart")
}

// goldenReturns were applied to the stored order "returns" in this sequence.
var goldenReturns = []struct {
	key     string
	lines   []stock.Line
	restock bool
}{
	{key: "restock", lines: []stock.Line{{SKU: "Maß", Quantity: 10}, {SKU: "Cap", Quantity: 1}}, restock: true},
	{key: "write-off", lines: []stock.Line{{SKU: "Cap", Quantity: 1}}},
	{key: "remainder", restock: true},
}

func TestGoldenReturnDigestIdentifiesRetry(t *testing.T) {
	g := openGoldenDatabase(t)
	storedID := g.findOrderID("returns")
	newID := g.execute(placeGoldenOrder("returns-new", goldenCart)).Order.ID.String()
	for _, r := range goldenReturns {
		assert.True(t, g.execute(rules.Return(storedID, r.lines, r.restock, r.key, nil)).Replayed, r.key)
		g.assertKeyMismatch(rules.Return(storedID, r.lines, !r.restock, r.key, nil))
		g.execute(rules.Return(newID, r.lines, r.restock, r.key+"-new", nil))
		g.assertSameDigest("SELECT request FROM seckill_returns WHERE idempotency_key = ?", r.key)
	}
}

func TestGoldenWriteOffIsFoundByItsReason(t *testing.T) {
	g := openGoldenDatabase(t)
	orderID, err := stock.ParseOrderID(g.findOrderID("returns"))
	require.NoError(t, err)
	const query = "SELECT delta FROM seckill_adjustments WHERE reason = ?"
	assert.Equal(t, "-1", g.queryValue(query, stock.FormatWriteOffReason(orderID)))
}

// goldenAdjustments were applied in this sequence, which starts and ends with 100 available units of Cap.
var goldenAdjustments = []struct {
	key        string
	newCommand func(reason, key string) (rules.Command, error)
}{
	{"set", func(reason, key string) (rules.Command, error) {
		return rules.SetAvailable("Cap", 70, 100, reason, key)
	}},
	{"take", func(reason, key string) (rules.Command, error) { return rules.RemoveAvailable("Cap", reason, key) }},
	{"delta", func(reason, key string) (rules.Command, error) { return rules.Adjust("Cap", 100, reason, key) }},
}

func TestGoldenAdjustmentDigestIdentifiesRetry(t *testing.T) {
	g := openGoldenDatabase(t)
	const reason = "Zählung 3"
	for _, a := range goldenAdjustments {
		assert.True(t, g.execute(a.newCommand(reason, a.key)).Replayed, a.key)
		g.assertKeyMismatch(a.newCommand("another reason", a.key))
		g.execute(a.newCommand(reason, a.key+"-new"))
		g.assertSameDigest("SELECT request FROM seckill_adjustments WHERE idempotency_key = ?", a.key)
	}
}

func TestGoldenDrawWritesSameTicketPagesAndRanks(t *testing.T) {
	g := openGoldenDatabase(t)
	// Waitlist IDs, ranks and order IDs come from the fixture or derive from it, so the rows are deterministic.
	const rankQuery = `SELECT group_concat(waitlist || ' ' || place || ' ' || quantity || ' ' || hex(order_id), char(10))
		FROM (SELECT * FROM seckill_waiting ORDER BY waitlist, place)`
	const pageQuery = `SELECT group_concat('part ' || part || ' page ' || page || char(10) || CAST(body AS TEXT), '')
		FROM (SELECT * FROM seckill_tickets ORDER BY part, page)`

	sealed, err := maintenance.New(g.engine, sqlstore.New(g.db), time.Hour).Seal(t.Context(), "Raffle")
	require.NoError(t, err)
	goldentest.AssertFixture(t, "draw_digest.txt", []byte(sealed.Digest))
	g.execute(rules.Cancel(g.findOrderID("entry-0"), stock.ReasonBuyer, nil))
	goldentest.AssertFixture(t, "ranks_sealed.txt", []byte(g.queryValue(rankQuery)))

	made := g.execute(rules.SetSeed("Raffle", "golden seed")).Draw
	require.Equal(t, stock.DrawMade, made.State)
	goldentest.AssertFixture(t, "ranks_made.txt", []byte(g.queryValue(rankQuery)))
	goldentest.AssertFixture(t, "ticket_pages.txt", []byte(g.queryValue(pageQuery)))

	var decoded []byte
	err = query.New(
		g.engine,
		sqlstore.New(g.db),
	).VisitTickets(
		t.Context(),
		made.ID.String(),
		func(rows []proof.Row) error {
			for _, row := range rows {
				ticket := row.Ticket
				decoded = fmt.Appendf(decoded, "id=%s priority=%d quantity=%d choices=%q\n",
					ticket.ID(), ticket.Priority(), ticket.Quantity(), ticket.Choices())
			}
			return nil
		},
	)
	require.NoError(t, err)
	goldentest.AssertFixture(t, "tickets_decoded.txt", decoded)
}
