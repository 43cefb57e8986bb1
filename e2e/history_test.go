package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/locking"
)

// A stockOperation is an operation on one item. kind is "buy", "restock" or "read".
type stockOperation struct {
	kind  string
	units int64
}

func (o stockOperation) buildRequest(sku string) (route, body string) {
	switch o.kind {
	case "buy":
		return "POST /v1/items/" + sku + "/purchase", fmt.Sprintf(`{"buyer":"ada","quantity":%d}`, o.units)
	case "restock":
		return "POST /v1/items/" + sku + "/adjustments", fmt.Sprintf(`{"delta":%d}`, o.units)
	default:
		return "GET /v1/items/" + sku, ""
	}
}

// stockCounterModel is the sequential specification of an item: one counter of available units.
var stockCounterModel = porcupine.Model{
	Init: func() any { return int64(0) },
	Step: func(state, input, output any) (bool, any) {
		available := state.(int64)
		operation := input.(stockOperation)
		response := output.(apiResponse)
		switch {
		case operation.kind == "read":
			return response.Available == available, available
		case operation.kind == "restock":
			return response.StatusCode == http.StatusCreated, available + operation.units
		case available == 0:
			return response.Code == "sold_out", available
		case available < operation.units:
			return response.Code == "insufficient_stock", available
		}
		return response.StatusCode == http.StatusCreated, available - operation.units
	},
}

func TestStockCounterModelRejectsInvalidHistories(t *testing.T) {
	checkSequential := func(operations ...porcupine.Operation) porcupine.CheckResult {
		for i := range operations {
			operations[i].Call = int64(2 * i)
			operations[i].Return = int64(2*i + 1)
		}
		return porcupine.CheckOperationsTimeout(stockCounterModel, operations, time.Minute)
	}
	restock := porcupine.Operation{
		Input: stockOperation{kind: "restock", units: 1}, Output: apiResponse{StatusCode: 201},
	}
	bought := porcupine.Operation{Input: stockOperation{kind: "buy", units: 1}, Output: apiResponse{StatusCode: 201}}
	refused := porcupine.Operation{
		Input: stockOperation{kind: "buy", units: 1}, Output: apiResponse{StatusCode: 409, Code: "sold_out"},
	}
	staleRead := porcupine.Operation{Input: stockOperation{kind: "read"}, Output: apiResponse{Available: 1}}
	assert.Equal(t, porcupine.Ok, checkSequential(restock, bought, refused))
	assert.Equal(t, porcupine.Illegal, checkSequential(restock, bought, bought), "oversold")
	assert.Equal(t, porcupine.Illegal, checkSequential(restock, refused, bought), "sold out too early")
	assert.Equal(t, porcupine.Illegal, checkSequential(restock, bought, staleRead), "a stale read")
}

func TestHistoriesOnMixedStrategiesAreLinearizable(t *testing.T) {
	runInParallel(t)
	env := newFullEnv(t)
	service := env.deploy(batchedConfig(locking.MySQL), batchedConfig(locking.Redis), batchedConfig(locking.RedLock))
	for round := range uint64(5) {
		sku := fmt.Sprint("item-", round)
		service.createItem(sku, 0, "")
		histories := make([][]porcupine.Operation, 6)
		start := time.Now()
		var clients sync.WaitGroup
		for client := range histories {
			clients.Go(func() {
				random := rand.New(rand.NewPCG(round, uint64(client)))
				for range 20 {
					kinds := []string{"buy", "buy", "restock", "read"}
					operation := stockOperation{kind: kinds[random.IntN(len(kinds))], units: 1 + random.Int64N(2)}
					route, body := operation.buildRequest(sku)
					callTime := time.Since(start)
					response := service.call(client%3, route, body)
					histories[client] = append(histories[client], porcupine.Operation{
						ClientId: client,
						Input:    operation,
						Output:   response,
						Call:     int64(callTime),
						Return:   int64(time.Since(start)),
					})
				}
			})
		}
		clients.Wait()
		require.Equal(t, porcupine.Ok,
			porcupine.CheckOperationsTimeout(stockCounterModel, slices.Concat(histories...), time.Minute))
	}
}
