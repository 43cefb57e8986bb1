package migrations_test

import (
	"fmt"
	"strings"
)

// This file is the input of testdata/migrations_46_to_50.golden. Changing it invalidates that file.

// The times of the input, in Unix milliseconds. The database clock is fixed at nowMillis.
const (
	pastMillis    = 1_700_000_000_000
	nowMillis     = 1_800_000_000_000
	futureMillis  = 1_900_000_000_000
	distantMillis = 2_000_000_000_000
)

// firstArrivalRank is the lowest rank of an order that is in no draw.
const firstArrivalRank = 1 << 62

// insertItemWith inserts an item and applies the SQL assignments to it.
// assignments may use :past, :now, :future and :distant.
func (d *testDatabase) insertItemWith(sku, sale, assignments string) {
	d.insertItem(sku, sale)
	times := strings.NewReplacer(
		":past", fmt.Sprint(pastMillis), ":now", fmt.Sprint(nowMillis),
		":future", fmt.Sprint(futureMillis), ":distant", fmt.Sprint(distantMillis))
	d.exec("UPDATE seckill_items SET "+times.Replace(assignments)+" WHERE sku = ?", sku)
}

// insertOrderWith inserts an order of one line and applies the SQL assignments to it.
func (d *testDatabase) insertOrderWith(sku, assignments string) {
	d.insertConfirmedOrder(sku, "ada", fmt.Sprint("key-", d.lastCreatedMillis))
	d.exec("UPDATE seckill_order_lines SET "+assignments+" WHERE created_at_ms = ?", d.lastCreatedMillis)
}

// insertWaitlist gives an item a waitlist, with one waiting order for each rank. fields are further JSON members.
func (d *testDatabase) insertWaitlist(sku string, id int, fields string, ranks ...int64) {
	body := fmt.Appendf(nil, `{"id":%d,"secret":"AAECAwQFBgcICQoLDA0ODw==",%s}`, id, fields)
	d.exec("UPDATE seckill_items SET waitlist = ? WHERE sku = ?", body, sku)
	d.exec("INSERT INTO seckill_waitlists SELECT item_key, ?, 0, NULL FROM seckill_items WHERE sku = ?", id, sku)
	for _, rank := range ranks {
		d.insertOrderWith(sku, fmt.Sprintf("status = 'waiting', waitlist = %d, place = %d", id, rank))
	}
	d.exec(`INSERT INTO seckill_waiting
		SELECT waitlist, place, quantity, order_id FROM seckill_order_lines WHERE waitlist = ?`, id)
}

// insertSKUCases inserts the input of migration 46.
func (d *testDatabase) insertSKUCases() {
	skus := []string{
		"Plain", "Maß", "mass", "MASS~2", "Maẞ-x", // a collision whose first suffix is taken
		"caf\u00e9", "cafe\u0301", // two Unicode forms
		"İzmir", "i\u0307\u0307zmir", "ılık", "ΟΔΟΣ", "\u212a-kelvin", "ﬁn", "ᾳ", "Ꭰ", "商品",
		strings.Repeat("ŉ", 120),     // too long after case folding
		strings.Repeat("\u0958", 80), // too long after composition
		".", "..", " ", " padded ", "tab\tx",
	}
	for _, sku := range skus {
		d.insertItem(sku, "")
	}
	d.insertConfirmedOrder("mass", "ada", "renamed")
	d.exec("INSERT INTO seckill_adjustments VALUES (?, 'mass', 0, '', NULL, 1)", []byte("0000000000000001"))
	d.exec("INSERT INTO seckill_waitlists VALUES ('maß', 1, 0, NULL), ('mass', 2, 0, NULL)")
}

// insertBuyerCases inserts the input of migration 47.
func (d *testDatabase) insertBuyerCases() {
	d.insertItemWith("buyers", "", "first_stock = 20, total = 20, available = 20")
	orders := []struct{ buyer, key string }{
		{"ßss@x", "a"}, {"ssss@x", "a"}, {"ßß@x", "a"}, {"ssss@x", "b"}, {"ßß@x", "b"}, {"ßß@x", "c"},
		{"Straße", "a"}, {"Zoe\u0308", "a"}, {"Zed@Example.COM", "a"}, {"İrem@x", "a"}, {"ılık@x", "a"},
		{"ΟΔΟΣ@x", "a"}, {strings.Repeat("ŉ", 120) + "@x", "a"},
	}
	for _, order := range orders {
		d.insertConfirmedOrder("buyers", order.buyer, order.key)
	}
}

// insertFillerBuyers inserts 10,000 buyers that sort between "Z" and "ß", so that migration 47 reads a second page.
func (d *testDatabase) insertFillerBuyers() {
	rows := make([]string, 10_000)
	for i := range rows {
		rows[i] = fmt.Sprintf("('filler%010d', 0, 'filler', 1, 'filler%d', 'confirmed', 0)", i, i)
	}
	d.exec("INSERT INTO seckill_order_lines (order_id, line, sku, quantity, buyer, status, created_at_ms) VALUES " +
		strings.Join(rows, ","))
}

// insertDrawCases inserts the input of migration 49.
func (d *testDatabase) insertDrawCases() {
	const twoOrders = `"demand":[{"Quantity":1,"Orders":2}],"drawn":1,"draws":6,"arrivals":4`
	const drawnRank = 77<<24 | 5

	d.insertItemWith("draw-alone", "", "starts_at_ms = :future")
	d.insertWaitlist("draw-alone", 11, twoOrders, drawnRank, firstArrivalRank+3)
	d.insertItemWith("draw-paused", "", "starts_at_ms = :future, ends_at_ms = :distant, paused = TRUE")
	d.insertWaitlist("draw-paused", 13, `"demand":[{"Quantity":1,"Orders":1}],"draws":1,"arrivals":8`, drawnRank)
	d.insertItemWith("draw-due", "", "starts_at_ms = :future")
	d.insertWaitlist("draw-due", 15, twoOrders, drawnRank)
	d.exec("UPDATE seckill_waitlists SET due_at_ms = ? WHERE id = 15", nowMillis+1000)
	d.insertItemWith("draw-empty", "", "starts_at_ms = :future")
	d.insertWaitlist("draw-empty", 17, `"closed":[{"ID":7,"Orders":3}],"clear_at":"2027-01-02T03:04:05Z"`)

	d.insertItemWith("no-draw-started", "", "starts_at_ms = :now")
	d.insertWaitlist("no-draw-started", 19, twoOrders, drawnRank, firstArrivalRank+3)
	d.insertItemWith("no-draw-archived", "", "starts_at_ms = :future, archived = TRUE")
	d.insertItemWith("no-draw-opened", "", "starts_at_ms = :future, opened = TRUE")
	d.insertItemWith("no-draw-sold", "", "starts_at_ms = :future")
	d.insertConfirmedOrder("no-draw-sold", "ada", "sold")
	d.insertItemWith("draw-after-cancel", "", "starts_at_ms = :future")
	d.insertOrderWith("draw-after-cancel", "status = 'cancelled'")

	d.insertItemWith("shared-1", "draws", "starts_at_ms = :future, ends_at_ms = :distant")
	d.insertWaitlist("shared-1", 21, `"sale":"draws",`+twoOrders, drawnRank)
	d.insertItemWith("shared-2", "draws", "starts_at_ms = :future, ends_at_ms = :distant")
	d.insertWaitlist("shared-2", 23, `"sale":"draws","demand":[{"Quantity":2,"Orders":3}],"arrivals":9`)
	d.insertItemWith("shared-3", "draws", "starts_at_ms = :distant")
}

// insertSaleStateCases inserts the input of migration 50 that decides a sale's milestone, due time and aggregates.
func (d *testDatabase) insertSaleStateCases() {
	d.insertItemWith("upcoming-1", "upcoming", "starts_at_ms = :distant")
	d.insertItemWith("upcoming-2", "upcoming", "starts_at_ms = :future, ends_at_ms = :distant, opened = TRUE")
	d.insertItemWith("starts-now", "starts-now", "starts_at_ms = :now, ends_at_ms = :future")
	d.insertItemWith("paused", "paused", "starts_at_ms = :past, paused = TRUE")
	d.insertItemWith("ends-now", "ends-now", "ends_at_ms = :now")
	d.insertItemWith("ended-held", "ended-held", "ends_at_ms = :past")
	d.insertOrderWith("ended-held", "status = 'held', quantity = 3")
	d.insertItemWith("archived", "archived", "archived = TRUE, ends_at_ms = :future")

	d.insertItemWith("mixed-1", "mixed", "archived = TRUE")
	d.insertItemWith("mixed-2", "mixed", "per_buyer_limit = 1")
	d.insertItemWith("mixed-3", "mixed", "per_buyer_limit = 2")
	d.insertItemWith("mixed-4", "mixed", "paused = TRUE")
	d.insertItemWith("mixed-5", "mixed", "ends_at_ms = :past")
	d.insertItem("mixed-6", "mixed")
	d.insertOrderWith("mixed-2", "quantity = 5, returned = 2")
	d.insertOrderWith("mixed-3", "status = 'held', quantity = 4")
	d.insertOrderWith("mixed-3", "status = 'expired'")

	// Each item has 9 units available.
	d.insertItem("demand-1", "demand")
	d.insertWaitlist("demand-1", 31, `"demand":[{"Quantity":2,"Orders":2},{"Quantity":10,"Orders":1}],"drawn":2`)
	d.insertItemWith("demand-2", "demand", "per_buyer_limit = 9")
	d.insertWaitlist("demand-2", 33, `"demand":[{"Quantity":9,"Orders":2}],"arrivals":7`)
	d.insertItemWith("demand-3", "demand", "paused = TRUE")
	d.insertWaitlist("demand-3", 35, `"demand":[{"Quantity":1000,"Orders":1},{"Quantity":1001,"Orders":1}]`)

	d.insertItem("moved-1", "no-items")
	d.insertConfirmedOrder("moved-1", "ada", "moved")
	d.insertItem("moved-2", "no-items-held")
	d.insertOrderWith("moved-2", "status = 'held'")
	d.exec("UPDATE seckill_items SET sale = NULL WHERE sku IN ('moved-1', 'moved-2')")
}

// insertSaleNameCases inserts the input of migration 50 that decides a sale's name.
func (d *testDatabase) insertSaleNameCases() {
	names := []string{
		"drop", "DROP", "Drop", "dRop", "Straße", "STRASSE", ".", "tie", "TIE",
		strings.Repeat("ŉ", 120), strings.Repeat("a", 255), strings.Repeat("A", 255),
	}
	for i, name := range names {
		d.insertItem(fmt.Sprint("name-", i), name)
	}
	d.exec("UPDATE seckill_items SET created_at_ms = 0 WHERE sale IN ('tie', 'TIE')")
	d.insertConfirmedOrder("name-0", "ada", "drop")
	d.insertWaitlist("name-0", 41, `"sale":"drop","demand":[{"Quantity":1,"Orders":1}]`, firstArrivalRank)
	d.insertItemWith("name-draw", "DROP", "starts_at_ms = :future")
	d.exec("INSERT INTO seckill_sales VALUES ('drop'), ('unused')")
	d.exec("INSERT INTO seckill_sale_names VALUES (?, 'Drop'), (?, 'unused')",
		[]byte("0000000000000001"), []byte("0000000000000002"))
}
