package rules_test

import (
	"testing"
	"time"

	"example.com/seckill/internal/stock"
	"example.com/seckill/internal/stock/rules"
	"example.com/seckill/internal/stock/stocktest"
)

func TestStart(t *testing.T) {
	checkBoundaries(t, map[string]boundaryRow{
		"purchase": {
			given:    []step{createItem("a", 5, withStart)},
			boundary: startTime,
			observe:  describeReply(purchase("a", 1)),
			before:   stock.ErrNotStarted.Error(),
			at:       accepted,
		},
		"purchase of an item that can get no draw": {
			given:    []step{createItem("a", 5, noSettings), purchase("a", 1), editItem("a", withStart)},
			boundary: startTime,
			observe:  describeReply(purchase("a", 1)),
			before:   stock.ErrNotStarted.Error(),
			at:       accepted,
		},
		"waiting order for an item that can get no draw": {
			given: []step{
				createItem("a", 5, noSettings),
				purchase("a", 1),
				editItem("a", withStart),
				joinWaitlist("a", 1),
			},
			boundary: startTime,
			when:     []step{runMaintenance},
			observe:  describeOrder(2),
			before:   "waiting",
			at:       "held",
		},
		"state of the sale": {
			given:    []step{createSale(stock.SaleEdit{Edit: withStart}, "a")},
			boundary: startTime,
			observe:  describeSaleState,
			before:   "not_started",
			at:       "on_sale",
		},
	})
}

func TestEnd(t *testing.T) {
	checkBoundaries(t, map[string]boundaryRow{
		"purchase": {
			given:    []step{createItem("a", 5, withEnd)},
			boundary: endTime,
			observe:  describeReply(purchase("a", 1)),
			before:   accepted,
			at:       stock.ErrEnded.Error(),
		},
		"order that may wait": {
			given:    []step{createItem("a", 0, withEnd)},
			boundary: endTime,
			observe:  describeReply(joinWaitlist("a", 1)),
			before:   accepted,
			at:       stock.ErrEnded.Error(),
		},
		"larger quantity": {
			given:    []step{createSale(stock.SaleEdit{Edit: withEnd}, "a", "b"), purchase("a", 1)},
			boundary: endTime,
			observe:  describeReply(changeLines(firstOrder, newLines(2, "a"))),
			before:   accepted,
			at:       stock.ErrEnded.Error(),
		},
		"exchange is unaffected": {
			given:    []step{createSale(stock.SaleEdit{Edit: withEnd}, "a", "b"), purchase("a", 1)},
			boundary: endTime,
			observe:  describeReply(changeLines(firstOrder, newLines(1, "b"))),
			before:   accepted,
			at:       accepted,
		},
		"confirmation is unaffected": {
			given: []step{
				createSale(stock.SaleEdit{Edit: withEnd}, "a", "b"),
				advanceTo(endTime.Add(-time.Second)),
				placeHold("a", 1),
			},
			boundary: endTime,
			observe:  describeReply(confirmOrder(firstOrder)),
			before:   accepted,
			at:       accepted,
		},
		"restock for a waiting order": {
			given:    []step{createItem("a", 0, withEnd), joinWaitlist("a", 1)},
			boundary: endTime,
			when:     []step{execute(rules.Adjust("a", 1, "", ""))},
			observe:  describeOrder(1),
			before:   "held",
			at:       "cancelled sale_ended",
		},
		"erasure of a buyer at the limit": {
			given:    []step{createItem("a", 5, limitOfOne), editItem("a", withEnd), purchase("a", 1)},
			boundary: endTime,
			observe:  describeReply(eraseBuyer()),
			before:   stock.ErrLimitStillActive.Error() + `, in item "a"; end or archive that first`,
			at:       accepted,
		},
		"state of the sale": {
			given:    []step{createSale(stock.SaleEdit{Edit: withEnd}, "a", "b")},
			boundary: endTime,
			observe:  describeSaleState,
			before:   "on_sale",
			at:       "ended",
		},
	})
}

func TestHoldDeadline(t *testing.T) {
	checkBoundaries(t, map[string]boundaryRow{
		"expiry by maintenance": {
			given:    []step{createItem("a", 5, noSettings), placeHold("a", 1)},
			boundary: holdDeadline,
			when:     []step{runMaintenance},
			observe:  describeOrder(1),
			before:   "held",
			at:       "expired",
		},
		"expiry command": {
			given:    []step{createItem("a", 5, noSettings), placeHold("a", 1)},
			boundary: holdDeadline,
			when:     []step{execute(rules.Expire(stocktest.NewID(1)), nil)},
			observe:  describeCounts,
			before:   "4 available, 1 held, 0 sold",
			at:       "5 available, 0 held, 0 sold",
		},
		"expiry of an extended hold": {
			given:    []step{createItem("a", 5, noSettings), placeHold("a", 1), extendHold(firstOrder)},
			boundary: holdDeadline.Add(holdSeconds * time.Second),
			when:     []step{runMaintenance},
			observe:  describeOrder(1),
			before:   "held",
			at:       "expired",
		},
		"allocation to a waiting order": {
			given:    []step{createItem("a", 5, noSettings), placeHold("a", 5), joinWaitlist("a", 1)},
			boundary: holdDeadline,
			when:     []step{runMaintenance},
			observe:  describeOrder(2),
			before:   "waiting",
			at:       "held",
		},
		"extension": {
			given:    []step{createItem("a", 5, noSettings), placeHold("a", 1)},
			boundary: holdDeadline,
			observe:  describeReply(extendHold(firstOrder)),
			before:   accepted,
			at:       stock.ErrHoldExpired.Error(),
		},
		"change of lines": {
			given:    []step{createItem("a", 5, noSettings), placeHold("a", 1)},
			boundary: holdDeadline,
			observe:  describeReply(changeLines(firstOrder, newLines(2, "a"))),
			before:   accepted,
			at:       stock.ErrHoldExpired.Error(),
		},
		"retry with the same key": {
			given:    []step{createItem("a", 5, noSettings), placeHoldWithKey("a", 1)},
			boundary: holdDeadline,
			observe:  describeReply(placeHoldWithKey("a", 1)),
			before:   accepted,
			at:       stock.ErrHoldExpired.Error(),
		},
		"erasure of the buyer": {
			given:    []step{createItem("a", 5, noSettings), placeHold("a", 1)},
			boundary: holdDeadline,
			observe:  describeReply(eraseBuyer()),
			before:   stock.ErrOrderHeld.Error(),
			at:       accepted,
		},
	})
}

func TestLateConfirm(t *testing.T) {
	checkBoundaries(t, map[string]boundaryRow{
		"stock is still available": {
			given:    []step{createItem("a", 5, noSettings), placeHold("a", 1)},
			boundary: holdDeadline,
			when:     []step{runMaintenance},
			observe:  describeConfirmation,
			before:   confirmed,
			at:       confirmed,
		},
		"expiry is not stored yet": {
			given:    []step{createItem("a", 5, noSettings), placeHold("a", 5)},
			boundary: holdDeadline,
			observe:  describeConfirmation,
			before:   confirmed,
			at:       confirmed,
		},
		"stock has been removed": {
			given:    []step{createItem("a", 5, noSettings), placeHold("a", 1)},
			boundary: holdDeadline,
			when:     []step{runMaintenance, execute(rules.RemoveAvailable("a", "", ""))},
			observe:  describeConfirmation,
			before:   confirmed,
			at:       lapsed,
		},
		"waiting order needs the stock": {
			given:    []step{createItem("a", 5, noSettings), placeHold("a", 5), joinWaitlist("a", 1)},
			boundary: holdDeadline,
			observe:  describeConfirmation,
			before:   confirmed,
			at:       lapsed,
		},
		"waiting order needs the capacity": {
			given:    []step{createSale(capacityOfTwo, "a", "b"), placeHold("a", 2), joinWaitlist("b", 1)},
			boundary: holdDeadline,
			observe:  describeConfirmation,
			before:   confirmed,
			at:       lapsed,
		},
		"limit has been lowered": {
			given:    []step{createItem("a", 5, noSettings), placeHold("a", 2), editItem("a", limitOfOne)},
			boundary: holdDeadline,
			observe:  describeConfirmation,
			before:   confirmed,
			at:       lapsed,
		},
		"item has moved to another sale": {
			given:    []step{createSale(plainSale, "a"), placeHold("a", 1), editItem("a", inOtherSale)},
			boundary: holdDeadline,
			observe:  describeConfirmation,
			before:   confirmed,
			at:       lapsed,
		},
		"item has a later start": {
			given:    []step{createItem("a", 5, noSettings), placeHold("a", 1), editItem("a", withStart)},
			boundary: holdDeadline,
			observe:  describeConfirmation,
			before:   confirmed,
			at:       lapsed,
		},
	})
}

func TestEntriesClose(t *testing.T) {
	checkBoundaries(t, map[string]boundaryRow{
		"state of the raffle": {
			given:    []step{createSale(raffle, "a")},
			boundary: closeTime,
			observe:  describeRaffle,
			before:   "open, 0 tickets",
			at:       "closed, 0 tickets",
		},
		"new entry": {
			given:    []step{createSale(raffle, "a"), joinWaitlist("a", 1)},
			boundary: closeTime,
			when:     []step{joinWaitlist("a", 1)},
			observe:  describeRaffle,
			before:   "open, 2 tickets",
			at:       "closed, 1 tickets",
		},
		"seal": {
			given:    []step{createSale(raffle, "a"), joinWaitlist("a", 1)},
			boundary: closeTime,
			observe:  describeReply(sealRaffle()),
			before:   stock.ErrDrawState.Error() + ": its entries have not closed yet",
			at:       accepted,
		},
		"deletion of an item": {
			given:    []step{createSale(raffle, "a", "b")},
			boundary: closeTime,
			observe:  describeReply(execute(rules.DeleteItem("b"))),
			before:   accepted,
			at:       stock.ErrDrawClosed.Error() + ", so no item can leave it until it is made",
		},
	})
}

func TestDraw(t *testing.T) {
	checkBoundaries(t, map[string]boundaryRow{
		"item in no sale": {
			given:    []step{createItem("a", 5, withStart), joinWaitlist("a", 1)},
			boundary: startTime,
			when:     []step{runMaintenance},
			observe:  describeOrder(1),
			before:   "waiting",
			at:       "held",
		},
		"raffle": {
			given:    []step{createSale(raffle, "a"), joinWaitlist("a", 1)},
			boundary: startTime,
			when:     []step{runMaintenance},
			observe:  describeEvents,
			before:   "",
			at:       "draw.sealed draw.made order.held sale.opened",
		},
		"tickets take the stock before a purchase": {
			given:    []step{createItem("a", 1, withStart), joinWaitlist("a", 1)},
			boundary: startTime,
			observe:  describeReply(purchase("a", 1)),
			before:   stock.ErrNotStarted.Error(),
			at:       stock.ErrSoldOut.Error(),
		},
		"raffle with a given seed": {
			given: []step{
				createSale(seededRaffle, "a"),
				joinWaitlist("a", 1),
				advanceTo(closeTime),
				sealRaffle(),
				setSeed("seed"),
			},
			boundary: startTime,
			when:     []step{runMaintenance},
			observe:  describeRaffle,
			before:   "sealed, 1 tickets",
			at:       "made, 1 tickets",
		},
		"raffle that has no seed yet is unaffected": {
			given:    []step{createSale(seededRaffle, "a"), joinWaitlist("a", 1), advanceTo(closeTime), sealRaffle()},
			boundary: startTime,
			when:     []step{runMaintenance},
			observe:  describeRaffle,
			before:   "sealed, 1 tickets",
			at:       "sealed, 1 tickets",
		},
		"raffle that has no seed at the end": {
			given: []step{
				createSale(seededRaffle, "a"),
				editSale(stock.SaleEdit{Edit: withEnd}),
				joinWaitlist("a", 1),
			},
			boundary: endTime,
			when:     []step{runMaintenance},
			observe:  describeRaffle,
			before:   "closed, 1 tickets",
			at:       "abandoned, 1 tickets",
		},
		"raffle that takes several batches": {
			given:    []step{createSale(raffle, "a"), addWaitingOrders("a", 2001)},
			boundary: startTime,
			when:     []step{runMaintenance},
			observe:  describeCounts,
			before:   "5 available, 0 held, 0 sold",
			at:       "0 available, 5 held, 0 sold",
		},
	})
}

func TestWaitlistCleanup(t *testing.T) {
	checkBoundaries(t, map[string]boundaryRow{
		"first page": {
			given:    []step{createItem("a", 0, withEnd), joinWaitlist("a", 1)},
			boundary: endTime,
			when:     []step{runMaintenance},
			observe:  describeOrder(1),
			before:   "waiting",
			at:       "cancelled sale_ended",
		},
		"second page": {
			given: []step{
				createItem("a", 0, withEnd),
				addWaitingOrders("a", rules.CleanupPageSize+1),
				advanceTo(endTime),
				runMaintenance,
			},
			boundary: endTime.Add(rules.CleanupInterval),
			when:     []step{runMaintenance},
			observe:  describeOrder(rules.CleanupPageSize + 1),
			before:   "waiting",
			at:       "cancelled sale_ended",
		},
	})
}

func TestMilestones(t *testing.T) {
	checkBoundaries(t, map[string]boundaryRow{
		"opened": {
			given:    []step{createSale(stock.SaleEdit{Edit: withStart}, "a")},
			boundary: startTime,
			when:     []step{runMaintenance},
			observe:  describeEvents,
			before:   "",
			at:       "sale.opened",
		},
		"ended without a hold": {
			given:    []step{createSale(stock.SaleEdit{Edit: withEnd}, "a", "b")},
			boundary: endTime,
			when:     []step{runMaintenance},
			observe:  describeEvents,
			before:   "",
			at:       "sale.ended sale.settled",
		},
		"ended with a hold": {
			given: []step{
				createSale(stock.SaleEdit{Edit: withEnd}, "a", "b"),
				advanceTo(endTime.Add(-time.Second)),
				placeHold("a", 1),
			},
			boundary: endTime,
			when:     []step{runMaintenance},
			observe:  describeEvents,
			before:   "",
			at:       "sale.ended",
		},
		"settled by the last expiry": {
			given: []step{
				createSale(stock.SaleEdit{Edit: withEnd}, "a", "b"),
				advanceTo(endTime.Add(-time.Second)),
				placeHold("a", 1),
				advanceTo(endTime),
				runMaintenance,
			},
			boundary: endTime.Add((holdSeconds - 1) * time.Second),
			when:     []step{runMaintenance},
			observe:  describeEvents,
			before:   "",
			at:       "order.expired sale.settled",
		},
	})
}
