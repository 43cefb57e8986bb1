package e2e

import (
	"fmt"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/stock"
	"example.com/seckill/internal/stock/rules"
)

// newRoundRobinOrderFunc returns a function that orders the sizes of sale in round-robin order. bodyFormat takes the
// buyer and the SKU.
func (d deployment) newRoundRobinOrderFunc(sale string, sizeCount int, bodyFormat string) func(buyer, key string) {
	var requestCount atomic.Int64
	return func(buyer, key string) {
		sku := formatSizeSKU(sale, int(requestCount.Add(1))%sizeCount)
		d.assertCall(201, "POST /v1/orders", fmt.Sprintf(bodyFormat, buyer, sku), "Idempotency-Key", key)
	}
}

// newRoundRobinPurchaseFunc returns a function that generates the load of the bench scenario "sizes".
func (d deployment) newRoundRobinPurchaseFunc(sale string, sizeCount int) func(buyer, key string) {
	var requestCount atomic.Int64
	return func(buyer, key string) {
		sku := formatSizeSKU(sale, int(requestCount.Add(1))%sizeCount)
		d.newPurchaseFunc(sku)(buyer, key)
	}
}

// Both sales have 20 sizes that share a limit.
func BenchmarkEnteringADraw(b *testing.B) {
	const (
		sizeCount = 20
		hold      = `{"buyer":%q,"lines":[{"sku":%q}],"hold_seconds":3600`
	)
	service := startBenchDeployment(b, nil)
	service.createSaleWithSizes("open", sizeCount, 1e7, "")
	service.createSaleWithSizes("draw", sizeCount, 150, futureStartField)
	measure := func(checkout func(buyer, key string)) float64 {
		return measureRate(benchConnections, limitDuration(3*time.Second), checkout)
	}
	var purchases, holds, entries []float64
	for range 3 {
		purchases = append(purchases, measure(service.newRoundRobinPurchaseFunc("open", sizeCount)))
		holds = append(holds, measure(service.newRoundRobinOrderFunc("open", sizeCount, hold+`}`)))
		entries = append(entries, measure(service.newRoundRobinOrderFunc("draw", sizeCount, hold+`,"wait":true}`)))
	}
	b.ReportMetric(median(entries), "entries/s")
	b.ReportMetric(median(entries)/median(purchases), "entries/purchases")
	b.ReportMetric(median(entries)/median(holds), "entries/holds")
}

// The draw is sealed automatically, so the times include building the ticket list. Another sale is under full load
// during the draw.
func BenchmarkOpeningADraw(b *testing.B) {
	for _, testCase := range []struct {
		name             string
		entries, choices int
		units            int64
	}{
		{name: "20000", entries: 20_000, choices: 2, units: 3000},
		{name: "200000", entries: 200_000, choices: 2, units: 3000},
		{name: "2000000", entries: 2_000_000, choices: 2, units: 3000},
		{name: "one-choice", entries: 200_000, choices: 1, units: 3000},
		{name: "many-winners", entries: 200_000, choices: 2, units: 100_000},
	} {
		b.Run(testCase.name, func(b *testing.B) {
			draw := startBenchDeployment(b, nil).createDraw(testCase.units, "")
			draw.storeEntries(testCase.entries, testCase.choices)
			draw.createSaleWithSizes("other", drawSizeCount, 1e8, "")
			purchaseOther := draw.newRoundRobinPurchaseFunc("other", drawSizeCount)
			measureRate(benchConnections, limitDuration(3*time.Second), purchaseOther) // warms the buffer pool
			rateBefore := measureRate(benchConnections, limitDuration(5*time.Second), purchaseOther)
			b.ReportMetric(float64(draw.cluster.PeakMemoryMB()), "peak-MB-before")

			startTime := time.Now().Add(time.Second)
			draw.editSale(fmt.Sprintf(`{"starts_at":%q}`, startTime.Format(time.RFC3339Nano)))
			time.Sleep(time.Until(startTime))
			var elapsed atomic.Int64
			go func() {
				for !draw.isFullyHeld() && time.Since(startTime) < 10*time.Minute {
					time.Sleep(20 * time.Millisecond)
				}
				elapsed.Store(int64(time.Since(startTime)))
			}()
			rateDuring := measureRate(benchConnections, func(int64) bool { return elapsed.Load() == 0 }, purchaseOther)

			stored := draw.readStoredDraw()
			require.True(b, draw.isFullyHeld())
			require.EqualValues(b, testCase.entries, stored.TicketCount)
			b.ReportMetric(stored.SealedAt.Sub(startTime).Seconds(), "s-until-sealed")
			b.ReportMetric(stored.MadeAt.Sub(startTime).Seconds(), "s-until-ranked")
			b.ReportMetric(time.Duration(elapsed.Load()).Seconds(), "s-until-all-held")
			b.ReportMetric(rateBefore, "other-sale-before/s")
			b.ReportMetric(rateDuring/rateBefore, "other-sale-meanwhile")
			b.ReportMetric(float64(draw.cluster.PeakMemoryMB()), "peak-MB")
		})
	}
}

// All but the last 100 waiting orders need two units, and only one unit is released at a time.
func BenchmarkALongWaitlist(b *testing.B) {
	for _, orderCount := range []int{2000, 2_000_000} {
		b.Run(strconv.Itoa(orderCount), func(b *testing.B) {
			service := startBenchDeployment(b, nil)
			service.createItem("other", 1e9, "")
			service.createItem("gone", 2, "")
			service.assertCall(201, "POST /v1/items/gone/purchase", `{"buyer":"ada","quantity":2}`)
			var entryCount atomic.Int64
			err := service.ExecuteCommands(b.Context(), "gone", orderCount,
				func(request rules.OrderRequest) (rules.Command, error) {
					request.HoldSeconds = new(int64(3600))
					request.Wait = true
					remainingCount := int64(orderCount) - entryCount.Add(1)
					quantity := int64(2)
					if remainingCount < 100 {
						quantity = 1
					}
					return rules.PlaceOrder(request, []stock.Line{{SKU: "gone", Quantity: quantity}})
				})
			require.NoError(b, err)
			last := service.assertCall(201, "POST /v1/orders",
				`{"buyer":"bob","lines":[{"sku":"gone","quantity":2}],"hold_seconds":60,"wait":true}`).ID

			aheadMillis := measureMedianMillis(99, func() { service.assertCall(200, "GET /v1/orders/"+last, "") })
			b.ReportMetric(aheadMillis, "ahead-ms")
			serveMillis := measureMedianMillis(99, func() {
				service.assertCall(201, "POST /v1/items/gone/adjustments", `{"delta":1}`)
			})
			b.ReportMetric(serveMillis, "serve-ms")
			require.EqualValues(b, 99, service.call(0, "GET /v1/items/gone", "").Held)

			measureRate(benchConnections, limitDuration(3*time.Second),
				service.newPurchaseFunc("other")) // warms the buffer pool
			rateBefore := measureRate(benchConnections, limitDuration(5*time.Second), service.newPurchaseFunc("other"))
			closeMillis := measureMedianMillis(1, func() {
				service.assertCall(200, "PATCH /v1/items/gone", `{"archived":true}`)
			})
			b.ReportMetric(closeMillis, "close-ms")
			rateDuring := measureRate(benchConnections, limitDuration(5*time.Second), service.newPurchaseFunc("other"))
			b.ReportMetric(rateDuring/rateBefore, "other-sale-while-closing")
		})
	}
}
