package rules_test

import (
	"strings"
	"testing"
	"time"

	"example.com/seckill/internal/stock"
	"example.com/seckill/internal/stock/rules"
	"example.com/seckill/internal/stock/stocktest"
)

var tooLongText = strings.Repeat("a", 256)

func submitRequest(request rules.OrderRequest) step { return execute(rules.Purchase(request, "a", 1)) }

func joinWithPriority(priority int64) step {
	request := newWaitRequest()
	request.Priority = priority
	return submitRequest(request)
}

func createSaleWithItem(saleSettings, itemSettings stock.Edit) step {
	saleSettings.Sale = stock.SetTo("x")
	items := []rules.NewSaleItem{{SKU: "a", Settings: itemSettings}}
	return execute(rules.CreateSale(stock.SaleEdit{Edit: saleSettings}, items))
}

func parseDrawID(text string) step {
	return func(*stocktest.Fixture) error {
		_, err := stock.ParseDrawID(text)
		return err
	}
}

func cleanFilter(filter stock.OrderFilter) step {
	return func(*stocktest.Fixture) error {
		_, err := filter.Clean()
		return err
	}
}

func TestOrderValidation(t *testing.T) {
	checkRefusals(t, map[string]refusalRow{
		"blank buyer": {
			when:    submitRequest(rules.OrderRequest{Buyer: " "}),
			field:   "buyer",
			message: "blank",
		},
		"buyer that is not UTF-8": {
			when:    submitRequest(rules.OrderRequest{Buyer: "\xff"}),
			field:   "buyer",
			message: "UTF-8",
		},
		"long key": {
			when:  submitRequest(rules.OrderRequest{Buyer: "ada", IdempotencyKey: tooLongText}),
			field: "Idempotency-Key",
		},
		"long reference in a cart": {
			when:  execute(rules.PlaceOrder(rules.OrderRequest{Buyer: "ada", Reference: tooLongText}, nil)),
			field: "reference",
		},
		"hold of 0 seconds": {
			when:    submitRequest(rules.OrderRequest{Buyer: "ada", HoldSeconds: new(int64(0))}),
			field:   "hold_seconds",
			message: "from 1",
		},
		"quantity of 0": {
			when:  purchase("a", 0),
			field: "quantity",
		},
		"no lines": {
			when:  execute(rules.PlaceOrder(rules.OrderRequest{Buyer: "ada"}, nil)),
			field: "lines",
		},
		"blank SKU in a line": {
			when:  execute(rules.PlaceOrder(rules.OrderRequest{Buyer: "ada"}, newLines(1, "a", ""))),
			field: "lines.1.sku",
		},
		"merged quantity above MaxQuantity": {
			when:  changeLines(firstOrder, newLines(stock.MaxQuantity, "a", "A")),
			field: "lines.1.quantity",
		},
		"malformed order ID": {
			when:  confirmOrder("1"),
			cause: stock.ErrNoOrder,
		},
		"cancel reason that only the service sets": {
			when:  execute(rules.Cancel(firstOrder, stock.ReasonLapsed, nil)),
			field: "reason",
		},
		"extension above MaxHoldSeconds": {
			when:  execute(rules.Extend(firstOrder, stock.MaxHoldSeconds+1, nil)),
			field: "hold_seconds",
		},
		"return with a long key": {
			when:    execute(rules.Return(firstOrder, nil, true, tooLongText, nil)),
			field:   "Idempotency-Key",
			message: "bytes",
		},
		"return of lines without a key": {
			when:    execute(rules.Return(firstOrder, newLines(1, "a"), true, "", nil)),
			field:   "Idempotency-Key",
			message: "required",
		},
		"return of an empty list": {
			when:  returnLines(firstOrder, []stock.Line{}),
			field: "lines",
		},
		"erasure of a blank buyer": {
			when:  execute(rules.EraseBuyer("", "alias")),
			field: "buyer",
		},
	})
}

func TestWaitOptionValidation(t *testing.T) {
	checkRefusals(t, map[string]refusalRow{
		"wait without a hold": {
			when:    submitRequest(rules.OrderRequest{Buyer: "ada", Wait: true}),
			field:   "hold_seconds",
			message: "required",
		},
		"wait for two items": {
			when:  execute(rules.PlaceOrder(newWaitRequest(), newLines(1, "a", "b"))),
			field: "wait",
		},
		"priority without wait": {
			when:    submitRequest(rules.OrderRequest{Buyer: "ada", Priority: 1}),
			field:   "priority",
			message: "needs wait",
		},
		"priority above the maximum": {
			when:    joinWithPriority(10),
			field:   "priority",
			message: "from 0 to 9",
		},
		"alternatives without wait": {
			when:    submitRequest(rules.OrderRequest{Buyer: "ada", Alternatives: []string{"b"}}),
			field:   "alternatives",
			message: "needs wait",
		},
		"more than MaxAlternatives": {
			when:    joinWaitlist("a", 1, generateNames("item", stock.MaxAlternatives+1)...),
			field:   "alternatives",
			message: "at most",
		},
		"blank alternative": {
			when:    joinWaitlist("a", 1, "b", ""),
			field:   "alternatives.1",
			message: "blank",
		},
		"alternative that repeats a choice": {
			when:    joinWaitlist("a", 1, "A"),
			field:   "alternatives.0",
			message: "earlier choice",
		},
	})
}

func TestItemValidation(t *testing.T) {
	checkRefusals(t, map[string]refusalRow{
		"blank SKU": {
			when:    createItem(" ", 1, noSettings),
			field:   "sku",
			message: "blank",
		},
		"SKU with a control character": {
			when:    editItem("a\x00", noSettings),
			field:   "sku",
			message: "control",
		},
		"SKU that is too long only when folded": {
			when:    createItem(strings.Repeat("Ⱥ", 100), 1, noSettings),
			field:   "sku",
			message: "300 bytes",
		},
		"SKU that is a dot segment": {
			when:    createItem("..", 1, noSettings),
			field:   "sku",
			message: "path",
		},
		"negative stock": {
			when:  createItem("a", -1, noSettings),
			field: "stock",
		},
		"long name": {
			when:  editItem("a", stock.Edit{Name: stock.SetTo(tooLongText)}),
			field: "name",
		},
		"long sale name": {
			when:    editItem("a", stock.Edit{Sale: stock.SetTo(tooLongText)}),
			field:   "sale",
			message: "bytes",
		},
		"sale name that is a dot segment": {
			when:    editItem("a", stock.Edit{Sale: stock.SetTo(".")}),
			field:   "sale",
			message: "path",
		},
		"limit of 0": {
			when:  editItem("a", stock.Edit{PerBuyerLimit: stock.SetTo[int64](0)}),
			field: "per_buyer_limit",
		},
		"start before 1970": {
			when:  editItem("a", stock.Edit{StartsAt: stock.SetTo(time.UnixMilli(-1))}),
			field: "starts_at",
		},
		"end after 9999": {
			when:    editItem("a", stock.Edit{EndsAt: stock.SetTo(endTime.AddDate(8000, 0, 0))}),
			field:   "ends_at",
			message: "years",
		},
		"end before the start": {
			when:    editItem("a", stock.Edit{StartsAt: stock.SetTo(endTime), EndsAt: stock.SetTo(startTime)}),
			field:   "ends_at",
			message: "after starts_at",
		},
		"delta of 0": {
			when:    execute(rules.Adjust("a", 0, "", "")),
			field:   "delta",
			message: "must not be 0",
		},
		"delta below -MaxStock": {
			when:    execute(rules.Adjust("a", -stock.MaxStock-1, "", "")),
			field:   "delta",
			message: "whole number",
		},
		"long adjustment reason": {
			when:  execute(rules.Adjust("a", 1, tooLongText, "")),
			field: "reason",
		},
		"negative available count": {
			when:  execute(rules.SetAvailable("a", -1, 0, "", "")),
			field: "available",
		},
		"negative expected count": {
			when:  execute(rules.SetAvailable("a", 0, -1, "", "")),
			field: "expected_available",
		},
	})
}

func TestSaleValidation(t *testing.T) {
	checkRefusals(t, map[string]refusalRow{
		"no name": {
			when:  execute(rules.CreateSale(plainSale, nil)),
			field: "sale",
		},
		"negative capacity": {
			when:  editSale(stock.SaleEdit{Capacity: stock.SetTo[int64](-1)}),
			field: "capacity",
		},
		"close before 1970": {
			when:  editSale(stock.SaleEdit{EntriesCloseAt: stock.SetTo(time.UnixMilli(-1))}),
			field: "entries_close_at",
		},
		"blank seed source": {
			when:  editSale(stock.SaleEdit{SeedSource: stock.SetTo(" ")}),
			field: "seed_source",
		},
		"duplicate item": {
			when:  createSale(plainSale, "a", "A"),
			field: "items.1.sku",
		},
		"item that names another sale": {
			when:  createSaleWithItem(noSettings, inOtherSale),
			field: "items.0.sale",
		},
		"item that ends before the start of its sale": {
			when:  createSaleWithItem(stock.Edit{StartsAt: stock.SetTo(endTime)}, withEnd),
			field: "items.0.ends_at",
		},
		"blank seed": {
			when:    setSeed(""),
			field:   "seed",
			message: "blank",
		},
		"seed with surrounding white space": {
			when:    setSeed("seed "),
			field:   "seed",
			message: "white space",
		},
	})
}

func TestQueryValidation(t *testing.T) {
	checkRefusals(t, map[string]refusalRow{
		"malformed draw ID": {
			when:  parseDrawID("1"),
			cause: stock.ErrNoDraw,
		},
		"filter with an unknown status": {
			when:  cleanFilter(stock.OrderFilter{Status: "paid"}),
			field: "status",
		},
		"filter with a blank buyer": {
			when:  cleanFilter(stock.OrderFilter{Buyer: " "}),
			field: "buyer",
		},
		"filter with a long sale name": {
			when:  cleanFilter(stock.OrderFilter{Sale: tooLongText}),
			field: "sale",
		},
		"filter with a long reference": {
			when:  cleanFilter(stock.OrderFilter{Reference: tooLongText}),
			field: "reference",
		},
	})
}
