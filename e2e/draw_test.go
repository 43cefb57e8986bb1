package e2e

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab"
	"example.com/seckill/internal/lab/servers"
	"example.com/seckill/internal/locking"
	"example.com/seckill/internal/proof"
	"example.com/seckill/internal/stock"
	"example.com/seckill/internal/stock/store"
)

const (
	drawUnitCount = 100
	// largeDrawEntryCount is more entries than one transaction can draw.
	largeDrawEntryCount = 2100
)

func TestADrawThatOpenedWhileAllInstancesWereDownIsServedUnderAMixOfLocks(t *testing.T) {
	for _, entryCount := range []int{600, largeDrawEntryCount} {
		t.Run(fmt.Sprint(entryCount), func(t *testing.T) {
			runInParallel(t)
			env := newFullEnv(t)
			draw := env.deploy(batchedConfig(locking.Redis)).createDraw(drawUnitCount, seedSourceFields)
			draw.storeEntries(entryCount, 2)
			draw.closeAndSeal()
			draw.published.Seed = "while all were down"
			draw.assertStatus(200, draw.submitSeed(draw.cluster[0].URL(), draw.published.Seed))
			draw.cluster[0].Kill()
			draw.openWithoutInstances()

			var instanceConfigs []lab.InstanceConfig
			for _, strategy := range locking.Names() {
				instanceConfigs = append(instanceConfigs, batchedConfig(strategy))
			}
			draw.cluster = env.startInstances(instanceConfigs...)
			tryPurchase := func(i int, url string) apiResponse {
				route := "POST /v1/items/" + formatSizeSKU("raffle", i%drawSizeCount) + "/purchase"
				return draw.assertStatus(409, draw.callURL(url, route, `{"buyer":"bot"}`))
			}
			callConcurrently(draw.cluster, 20, tryPurchase)
			draw.waitForHolds()

			winners := draw.listOrdersWithStatus(stock.Held)
			callConcurrently(draw.cluster, 40, func(i int, url string) apiResponse {
				if i%2 == 0 {
					return draw.assertStatus(200,
						draw.callURL(url, "POST /v1/orders/"+winners[i/2].ID.String()+"/cancel", ""))
				}
				return tryPurchase(i/2, url)
			})
			draw.requireFairDraw(entryCount)
		})
	}
}

// Each instance commits one step of the draw, and is killed as it writes the next.
func TestDrawResumesAfterACrashInEachStep(t *testing.T) {
	runInParallel(t)
	const (
		entryCount = store.TicketScanLimit + 100
		drawWrite  = "INSERT INTO seckill_draws"
	)
	env := newMySQLEnv(t)
	draw := env.deploy(batchedConfig(locking.MySQL)).createDraw(drawUnitCount, "")
	draw.storeEntries(entryCount, 2)
	draw.cluster[0].Kill()
	draw.openWithoutInstances()

	var crashStages []stock.DrawStage
	digests := map[string]bool{"": true}
	seeds := map[string]bool{"": true}
	for draw.readStoredDraw().Stage != stock.StageMade {
		require.Less(t, len(crashStages), 50, "the draw makes no progress, crash stages: %v", crashStages)
		instanceConfig, proxy := env.withDatabaseProxy(batchedConfig(locking.MySQL))
		var isIntercepted atomic.Bool
		instanceCtx, signalKilled := context.WithCancel(t.Context())
		proxy.InterceptRequest(drawWrite, func() servers.InterceptAction {
			proxy.InterceptRequest(drawWrite, func() servers.InterceptAction {
				isIntercepted.Store(true)
				<-instanceCtx.Done()
				return servers.Disconnect
			})
			return servers.Deliver
		})
		instance := env.startInstances(instanceConfig)[0]
		require.Eventually(t, func() bool {
			return isIntercepted.Load() || draw.readStoredDraw().Stage == stock.StageMade
		}, time.Minute, 5*time.Millisecond)
		instance.Kill()
		signalKilled()
		stored := draw.readStoredDraw()
		crashStages = append(crashStages, stored.Stage)
		digests[stored.Digest] = true
		seeds[stored.Seed] = true
		draw.published.Digest = stored.Digest
		draw.published.Seed = stored.Seed
	}
	t.Log("crashed in the stages", crashStages)
	assert.Subset(t, crashStages, []stock.DrawStage{stock.StageListing, stock.StageRanking})
	assert.Len(t, digests, 2, "the list was sealed again")
	assert.Len(t, seeds, 2, "the service made a second seed")

	draw.cluster = env.startInstances(batchedConfig(locking.MySQL))
	draw.requireFairDraw(entryCount)
}

func TestDrawWaitsForALateSeedAndAcceptsOneOfTwo(t *testing.T) {
	for _, entryCount := range []int{600, largeDrawEntryCount} {
		t.Run(fmt.Sprint(entryCount), func(t *testing.T) {
			runInParallel(t)
			env := newFullEnv(t)
			// The two lock strategies do not exclude each other.
			service := env.deploy(batchedConfig(locking.Redis), batchedConfig(locking.MySQL))
			draw := service.createDraw(drawUnitCount, seedSourceFields)
			draw.storeEntries(entryCount, 2)
			draw.closeAndSeal()
			draw.editSale(`{"starts_at":"2001-01-01T00:00:00Z"}`)
			for instance := range draw.cluster {
				assert.Equal(t, "not_started", draw.purchase(instance, "raffle-0", "bot").Code)
			}
			require.Equal(t, stock.StageSealed, draw.readStoredDraw().Stage)

			// Each instance is given each seed twice.
			seeds := []string{"heads", "heads", "tails", "tails"}
			submit := func(i int, url string) apiResponse { return draw.submitSeed(url, seeds[i%len(seeds)]) }
			responses := callConcurrently(draw.cluster, 2*len(seeds), submit)
			draw.waitForHolds()
			draw.published.Seed = draw.readStoredDraw().Seed
			for i, response := range append(responses, callConcurrently(draw.cluster, len(seeds), submit)...) {
				expected := http.StatusConflict
				if seeds[i%len(seeds)] == draw.published.Seed {
					expected = http.StatusOK
				}
				assert.Equal(t, expected, response.StatusCode, "call %d: %s", i, response.Code)
			}
			draw.requireFairDraw(entryCount)
		})
	}
}

// Before each stage that reads tickets, the two best-ranked remaining entries are cancelled, and the buyer of one is
// erased.
func TestEntriesCancelledDuringADrawKeepTheirRanksAndWinNothing(t *testing.T) {
	runInParallel(t)
	env := newMySQLEnv(t)
	instanceConfig, proxy := env.withDatabaseProxy(batchedConfig(locking.MySQL))
	draw := env.deploy(instanceConfig).createDraw(drawUnitCount, seedSourceFields)
	draw.storeEntries(largeDrawEntryCount, 2)
	draw.closeAndSeal()
	draw.published.Seed = "known to the test"
	draw.assertStatus(200, draw.submitSeed(draw.cluster[0].URL(), draw.published.Seed))
	var tickets []proof.Ticket
	buyers := map[string]string{}
	for _, order := range draw.listOrdersWithStatus(stock.Waiting) {
		tickets = append(tickets, proof.NewTicket(order.ID.String(), 0, 1, nil))
		buyers[order.ID.String()] = order.Buyer
	}
	ranking := proof.RankTickets(draw.published.Seed, tickets)

	// Ticket reads fail while the draw is at or past blockedStage. The failure releases the lock for other requests.
	var blockedStage, lastFailedStage atomic.Int64
	var interceptRead func() servers.InterceptAction
	interceptRead = func() servers.InterceptAction {
		proxy.InterceptRequest("FROM seckill_tickets", interceptRead)
		stored, err := draw.Store.ReadDraw(t.Context(), draw.drawID)
		if err == nil && int64(stored.Stage) >= blockedStage.Load() && !stored.IsOver() {
			lastFailedStage.Store(int64(stored.Stage))
			return servers.Disconnect
		}
		return servers.Deliver
	}
	proxy.InterceptRequest("FROM seckill_tickets", interceptRead)
	retryUntilOK := func(route, body string) {
		require.Eventually(t, func() bool {
			return draw.call(0, route, body).StatusCode == http.StatusOK
		}, time.Minute, 20*time.Millisecond, route)
	}
	blockedStage.Store(int64(stock.StageShuffling))
	draw.editSale(`{"starts_at":null}`)
	cancelledCount := 0
	for _, stage := range []stock.DrawStage{stock.StageShuffling, stock.StageRanking} {
		blockedStage.Store(int64(stage))
		require.Eventually(t, func() bool {
			return lastFailedStage.Load() == int64(stage)
		}, time.Minute, 5*time.Millisecond)
		for range 2 {
			retryUntilOK("POST /v1/orders/"+ranking[cancelledCount].Ticket.ID()+"/cancel", "")
			cancelledCount++
		}
		retryUntilOK("POST /v1/buyers/erase",
			fmt.Sprintf(`{"buyer":%q}`, buyers[ranking[cancelledCount-1].Ticket.ID()]))
		require.Equal(t, stage, draw.readStoredDraw().Stage)
	}
	blockedStage.Store(int64(stock.StageMade))

	draw.requireFairDraw(largeDrawEntryCount)
	for i, row := range strings.Split(draw.published.TicketsCSV, "\n")[1 : 1+cancelledCount] {
		assert.Regexp(t, fmt.Sprintf("^%s,.*,%d,yes$", ranking[i].Ticket.ID(), i+1), row)
	}
	assert.Equal(t, cancelledCount, strings.Count(draw.published.TicketsCSV, ",yes\n"))
	unerasedCount := 0
	for _, order := range draw.listOrdersWithStatus(stock.Cancelled) {
		if order.Buyer == buyers[order.ID.String()] {
			unerasedCount++
		}
	}
	assert.Equal(t, cancelledCount/2, unerasedCount, "the draw restored an erased buyer")
}
