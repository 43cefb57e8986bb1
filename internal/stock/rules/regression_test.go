package rules_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/stock"
	"example.com/seckill/internal/stock/rules"
	"example.com/seckill/internal/stock/stocktest"
)

// The archived item is outside the raffle. The rename changes its sale's name, but does not make it join a sale.
func TestSaleWithAClosedRaffleAndAnArchivedItemCanBeRenamed(t *testing.T) {
	fixture := runSteps(t,
		createItem("a", 1, stock.Edit{Sale: stock.SetTo("x"), StartsAt: stock.SetTo(startTime)}),
		createItem("b", 1, stock.Edit{Sale: stock.SetTo("x"), Archived: stock.SetTo(true)}),
		editSale(stock.SaleEdit{EntriesCloseAt: stock.SetTo(stocktest.InitialTime.Add(-time.Hour))}),
	)

	result, err := fixture.Execute(rules.EditSale("x", stock.SaleEdit{Sale: stock.SetTo("y")}))
	require.NoError(t, err)
	assert.Equal(t, stock.DrawClosed, result.Draw.State)
	assert.Equal(t, "y", fixture.Item("a").Sale)
	assert.Equal(t, "y", fixture.Item("b").Sale)
}

func TestOrderOnAClosedWaitlistKeepsTheReasonSaleEnded(t *testing.T) {
	// The cleanup has not reached this order, since it is on the second page.
	id := stocktest.NewID(rules.CleanupPageSize + 1)
	for name, run := range map[string]step{"return": returnOrder(id.String()), "cancel": cancelOrder(id.String())} {
		t.Run(name, func(t *testing.T) {
			fixture := runSteps(t,
				createItem("a", 0, withEnd),
				addWaitingOrders("a", rules.CleanupPageSize+1),
				advanceTo(endTime),
				runMaintenance,
			)
			require.Equal(t, stock.Waiting, fixture.Order(id).Status)

			require.NoError(t, run(fixture))
			assert.Equal(t, stock.Cancelled, fixture.Order(id).Status)
			assert.Equal(t, stock.ReasonSaleEnded, fixture.Order(id).CancelReason)
		})
	}
}
