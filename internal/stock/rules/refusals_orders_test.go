package rules_test

import (
	"testing"

	"example.com/seckill/internal/stock"
	"example.com/seckill/internal/stock/rules"
	"example.com/seckill/internal/stock/stocktest"
)

func TestPurchaseRefusals(t *testing.T) {
	checkRefusals(t, map[string]refusalRow{
		"missing item": {
			when:  purchase("a", 1),
			cause: stock.ErrNoItem,
			sku:   "a",
		},
		"before the start of an item with a draw": {
			given: []step{createItem("a", 5, withStart)},
			when:  purchase("a", 1),
			cause: stock.ErrNotStarted,
			sku:   "a",
		},
		"before the start of an item that can get no draw": {
			given: []step{createItem("a", 5, noSettings), purchase("a", 1), editItem("a", withStart)},
			when:  purchase("a", 1),
			cause: stock.ErrNotStarted,
			sku:   "a",
		},
		"after the start of a raffle that has no seed yet": {
			given: []step{createSale(seededRaffle, "a"), advanceTo(startTime), runMaintenance},
			when:  purchase("a", 1),
			cause: stock.ErrNotStarted,
			sku:   "a",
		},
		"after the end": {
			given: []step{createItem("a", 5, withEnd), advanceTo(endTime)},
			when:  purchase("a", 1),
			cause: stock.ErrEnded,
			sku:   "a",
		},
		"archived item": {
			given: []step{createItem("a", 5, archived)},
			when:  purchase("a", 1),
			cause: stock.ErrEnded,
			sku:   "a",
		},
		"paused item": {
			given: []step{createItem("a", 5, paused)},
			when:  purchase("a", 1),
			cause: stock.ErrPaused,
			sku:   "a",
		},
		"no stock": {
			given: []step{createItem("a", 0, noSettings)},
			when:  purchase("a", 1),
			cause: stock.ErrSoldOut,
			sku:   "a",
		},
		"no stock for the second line of a cart": {
			given: []step{createItem("a", 5, noSettings), createItem("b", 0, noSettings)},
			when:  execute(rules.PlaceOrder(rules.OrderRequest{Buyer: "ada"}, newLines(1, "a", "b"))),
			cause: stock.ErrSoldOut,
			sku:   "b",
		},
		"no capacity": {
			given: []step{createSale(capacityOfTwo, "a", "b"), purchase("a", 2)},
			when:  purchase("b", 1),
			cause: stock.ErrSoldOut,
			sku:   "b",
		},
		"too little stock": {
			given:   []step{createItem("a", 5, noSettings)},
			when:    purchase("a", 6),
			cause:   stock.ErrInsufficientStock,
			sku:     "a",
			message: "5 left",
		},
		"too little capacity": {
			given:   []step{createSale(capacityOfTwo, "a")},
			when:    purchase("a", 3),
			cause:   stock.ErrInsufficientStock,
			sku:     "a",
			message: "remaining capacity is 2",
		},
		"limit of an item": {
			given: []step{createItem("a", 5, limitOfOne), placeHold("a", 1)},
			when:  purchase("a", 1),
			cause: stock.ErrLimitReached,
			sku:   "a",
		},
		"limit of a sale": {
			given: []step{createSale(stock.SaleEdit{Edit: limitOfOne}, "a", "b"), purchase("a", 1)},
			when:  purchase("b", 1),
			cause: stock.ErrLimitReached,
			sku:   "b",
		},
		"key of a different request": {
			given: []step{createItem("a", 5, noSettings), placeHoldWithKey("a", 1)},
			when:  placeHoldWithKey("a", 2),
			cause: stock.ErrKeyMismatch,
		},
		"key of a request for another item": {
			given: []step{createSale(plainSale, "a", "b"), placeHoldWithKey("a", 1)},
			when:  placeHoldWithKey("b", 1),
			cause: stock.ErrKeyMismatch,
		},
		"capacity that a hold of another item uses": {
			given: []step{createSale(capacityOfTwo, "a", "b"), placeHold("b", 2)},
			when:  purchase("a", 1),
			cause: stock.ErrSoldOut,
			sku:   "a",
		},
		"key of a cancelled order": {
			given: []step{createItem("a", 5, noSettings), placeHoldWithKey("a", 1), cancelOrder(firstOrder)},
			when:  placeHoldWithKey("a", 1),
			cause: stock.ErrOrderCancelled,
			order: firstOrder,
		},
	})
}

func TestWaitlistRefusals(t *testing.T) {
	checkRefusals(t, map[string]refusalRow{
		"missing alternative": {
			given: []step{createSale(plainSale, "a")},
			when:  joinWaitlist("a", 1, "b"),
			cause: stock.ErrNoItem,
			sku:   "b",
		},
		"alternative in another sale": {
			given:   []step{createSale(plainSale, "a"), createItem("b", 5, inOtherSale)},
			when:    joinWaitlist("a", 1, "b"),
			field:   "alternatives.0",
			message: "same sale",
		},
		"alternative in another draw": {
			given:   []step{createSale(plainSale, "a", "b"), editItem("b", withStart)},
			when:    joinWaitlist("a", 1, "b"),
			field:   "alternatives.0",
			message: "must be in the same pending draw",
		},
		"ended alternative": {
			given: []step{createSale(plainSale, "a", "b"), editItem("b", archived)},
			when:  joinWaitlist("a", 1, "b"),
			cause: stock.ErrEnded,
			sku:   "b",
		},
		"quantity above the total stock": {
			given:   []step{createItem("a", 5, noSettings)},
			when:    joinWaitlist("a", 6),
			cause:   stock.ErrInsufficientStock,
			sku:     "a",
			message: "only 5 in all",
		},
		"quantity above the capacity of a strict waitlist": {
			given:   []step{createSale(capacityOfTwo, "a"), editSale(stock.SaleEdit{StrictLine: stock.SetTo(true)})},
			when:    joinWaitlist("a", 3),
			cause:   stock.ErrInsufficientStock,
			sku:     "a",
			message: "capacity of only 2",
		},
		"quantity above MaxWaitingQuantity": {
			given: []step{createItem("a", 0, noSettings)},
			when:  joinWaitlist("a", stock.MaxWaitingQuantity+1),
			field: "lines.0.quantity",
		},
		"draw without a limit": {
			given:   []step{createItem("a", 5, stock.Edit{StartsAt: stock.SetTo(startTime)})},
			when:    joinWaitlist("a", 1),
			field:   "wait",
			message: "per_buyer_limit",
		},
		"limit that a waiting order has reached": {
			given: []step{createItem("a", 0, limitOfOne), joinWaitlist("a", 1)},
			when:  joinWaitlist("a", 1),
			cause: stock.ErrLimitReached,
			sku:   "a",
		},
		"position of a missing order": {
			when:  execute(rules.ReadWaitlistPositions([]*stock.Order{{ID: stocktest.NewID(1)}}), nil),
			cause: stock.ErrNoOrder,
		},
	})
}

func TestConfirmCancelAndExtendRefusals(t *testing.T) {
	checkRefusals(t, map[string]refusalRow{
		"confirm a missing order": {
			when:  confirmOrder(firstOrder),
			cause: stock.ErrNoOrder,
		},
		"confirm a waiting order": {
			given: []step{createItem("a", 0, noSettings), joinWaitlist("a", 1)},
			when:  confirmOrder(firstOrder),
			cause: stock.ErrOrderWaiting,
			order: firstOrder,
		},
		"confirm a cancelled order": {
			given: []step{createItem("a", 5, noSettings), placeHold("a", 1), cancelOrder(firstOrder)},
			when:  confirmOrder(firstOrder),
			cause: stock.ErrOrderCancelled,
			order: firstOrder,
		},
		"cancel a confirmed order": {
			given: []step{createItem("a", 5, noSettings), purchase("a", 1)},
			when:  cancelOrder(firstOrder),
			cause: stock.ErrOrderConfirmed,
			order: firstOrder,
		},
		"cancel another revision": {
			given: []step{createItem("a", 5, noSettings), placeHold("a", 1)},
			when:  execute(rules.Cancel(firstOrder, "", new(int64(2)))),
			cause: stock.ErrChanged,
			order: firstOrder,
		},
		"cancel a hold that its item does not count": {
			given: []step{createItem("a", 5, noSettings), placeHold("a", 1), resetHeldCount("a")},
			when:  cancelOrder(firstOrder),
			cause: stock.ErrInconsistent,
			sku:   "a",
		},
		"extend a confirmed order": {
			given: []step{createItem("a", 5, noSettings), purchase("a", 1)},
			when:  extendHold(firstOrder),
			cause: stock.ErrOrderConfirmed,
			order: firstOrder,
		},
		"extend an expired hold": {
			given: []step{createItem("a", 5, noSettings), placeHold("a", 1), advanceTo(holdDeadline)},
			when:  extendHold(firstOrder),
			cause: stock.ErrHoldExpired,
			order: firstOrder,
		},
		"extend another revision": {
			given: []step{createItem("a", 5, noSettings), placeHold("a", 1)},
			when:  execute(rules.Extend(firstOrder, 2*holdSeconds, new(int64(2)))),
			cause: stock.ErrChanged,
			order: firstOrder,
		},
	})
}

func TestChangeLinesRefusals(t *testing.T) {
	checkRefusals(t, map[string]refusalRow{
		"missing order": {
			when:  changeLines(firstOrder, newLines(1, "a")),
			cause: stock.ErrNoOrder,
		},
		"waiting order": {
			given: []step{createItem("a", 0, noSettings), joinWaitlist("a", 1)},
			when:  changeLines(firstOrder, newLines(2, "a")),
			cause: stock.ErrOrderWaiting,
			order: firstOrder,
		},
		"another revision": {
			given: []step{createItem("a", 5, noSettings), placeHold("a", 1)},
			when:  execute(rules.ChangeLines(firstOrder, newLines(2, "a"), new(int64(2)))),
			cause: stock.ErrChanged,
			order: firstOrder,
		},
		"missing item": {
			given: []step{createItem("a", 5, noSettings), placeHold("a", 1)},
			when:  changeLines(firstOrder, newLines(1, "b")),
			cause: stock.ErrNoItem,
			sku:   "b",
		},
		"more than MaxLines with the returned lines": {
			given: []step{
				createItem("a", 5, noSettings),
				createSale(plainSale, generateNames("item", stock.MaxLines)...),
				purchase("a", 2),
				returnLines(firstOrder, newLines(1, "a")),
			},
			when:    changeLines(firstOrder, newLines(1, generateNames("item", stock.MaxLines)...)),
			field:   "lines",
			message: "returned",
		},
		"paused item": {
			given: []step{createItem("a", 5, noSettings), placeHold("a", 1), editItem("a", paused)},
			when:  changeLines(firstOrder, newLines(2, "a")),
			cause: stock.ErrPaused,
			sku:   "a",
		},
		"exchange for an archived item": {
			given: []step{createSale(plainSale, "a", "b"), purchase("a", 1), editItem("b", archived)},
			when:  changeLines(firstOrder, newLines(1, "b")),
			cause: stock.ErrEnded,
			sku:   "b",
		},
		"item that has left the sale of the line": {
			given:   []step{createSale(plainSale, "a"), purchase("a", 1), editItem("a", inOtherSale)},
			when:    changeLines(firstOrder, newLines(2, "a")),
			cause:   stock.ErrEnded,
			sku:     "a",
			message: "place a new order",
		},
		"no stock": {
			given: []step{createItem("a", 5, noSettings), placeHold("a", 5)},
			when:  changeLines(firstOrder, newLines(6, "a")),
			cause: stock.ErrSoldOut,
			sku:   "a",
		},
		"too little stock": {
			given:   []step{createItem("a", 5, noSettings), placeHold("a", 1)},
			when:    changeLines(firstOrder, newLines(6, "a")),
			cause:   stock.ErrInsufficientStock,
			sku:     "a",
			message: "4 left",
		},
		"no capacity": {
			given: []step{createSale(capacityOfTwo, "a"), placeHold("a", 2)},
			when:  changeLines(firstOrder, newLines(3, "a")),
			cause: stock.ErrSoldOut,
			sku:   "a",
		},
		"limit": {
			given: []step{createItem("a", 5, limitOfOne), placeHold("a", 1)},
			when:  changeLines(firstOrder, newLines(2, "a")),
			cause: stock.ErrLimitReached,
			sku:   "a",
		},
	})
}

func TestReturnRefusals(t *testing.T) {
	checkRefusals(t, map[string]refusalRow{
		"missing order": {
			when:  returnOrder(firstOrder),
			cause: stock.ErrNoOrder,
		},
		"held order": {
			given: []step{createItem("a", 5, noSettings), placeHold("a", 1)},
			when:  returnOrder(firstOrder),
			cause: stock.ErrOrderHeld,
			order: firstOrder,
		},
		"lines of a cancelled order": {
			given: []step{createItem("a", 5, noSettings), placeHold("a", 1), cancelOrder(firstOrder)},
			when:  returnLines(firstOrder, newLines(1, "a")),
			cause: stock.ErrOrderCancelled,
			order: firstOrder,
		},
		"another revision": {
			given: []step{createItem("a", 5, noSettings), purchase("a", 1)},
			when:  execute(rules.Return(firstOrder, nil, true, "", new(int64(2)))),
			cause: stock.ErrChanged,
			order: firstOrder,
		},
		"item that is not in the order": {
			given: []step{createItem("a", 5, noSettings), purchase("a", 1)},
			when:  returnLines(firstOrder, newLines(1, "b")),
			cause: stock.ErrTooManyReturned,
			sku:   "b",
			order: firstOrder,
		},
		"more units than the line has": {
			given: []step{createItem("a", 5, noSettings), purchase("a", 1)},
			when:  returnLines(firstOrder, newLines(2, "a")),
			cause: stock.ErrTooManyReturned,
			sku:   "a",
			order: firstOrder,
		},
		"key of a different request": {
			given: []step{
				createItem("a", 5, noSettings),
				purchase("a", 5),
				returnLines(firstOrder, newLines(1, "a")),
			},
			when:  returnLines(firstOrder, newLines(2, "a")),
			cause: stock.ErrKeyMismatch,
		},
	})
}

func TestEraseBuyerRefusals(t *testing.T) {
	checkRefusals(t, map[string]refusalRow{
		"held order": {
			given: []step{createItem("a", 5, noSettings), placeHold("a", 1)},
			when:  eraseBuyer(),
			cause: stock.ErrOrderHeld,
			order: firstOrder,
		},
		"waiting order": {
			given: []step{createItem("a", 0, noSettings), joinWaitlist("a", 1)},
			when:  eraseBuyer(),
			cause: stock.ErrOrderWaiting,
			order: firstOrder,
		},
		"active limit of an item": {
			given:   []step{createItem("a", 5, limitOfOne), purchase("a", 1)},
			when:    eraseBuyer(),
			cause:   stock.ErrLimitStillActive,
			sku:     "a",
			order:   firstOrder,
			message: `item "a"`,
		},
		"active limit of a sale": {
			given:   []step{createSale(stock.SaleEdit{Edit: limitOfOne}, "a"), purchase("a", 1)},
			when:    eraseBuyer(),
			cause:   stock.ErrLimitStillActive,
			sku:     "a",
			order:   firstOrder,
			message: `sale "x"`,
		},
	})
}
