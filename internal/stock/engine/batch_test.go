package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/internal/stock"
	"example.com/seckill/internal/stock/engine"
	"example.com/seckill/internal/stock/rules"
)

func TestQueuedRequestsShareOneReadAndOneCommit(t *testing.T) {
	simulate(t, engine.Config{}, func(t *testing.T, sim simulation) {
		skus := []string{"41", "42", "43"}
		sim.createLimitedItems("shoe", skus...)
		readsBefore := sim.store.readCount.Load()
		commitsBefore := sim.store.commitCount.Load()
		var replies []<-chan error
		for i, buyer := range generateNames("buyer", 200) {
			replies = append(replies, sim.enqueue(newOrderWithKey(buyer, skus[i%len(skus)], "key")))
		}
		refusedReply := sim.enqueue(rules.DeleteItem("no-such-item"))

		for _, reply := range replies {
			require.NoError(t, <-reply)
		}
		assert.ErrorIs(t, <-refusedReply, stock.ErrNoItem, "a refusal affects only its own request")
		// The first request starts a batch, and all others are in the second.
		assert.LessOrEqual(t, sim.store.commitCount.Load()-commitsBefore, int64(2))
		assert.LessOrEqual(t, sim.store.readCount.Load()-readsBefore, int64(2))
	})
}

func TestCommandsInOneBatchSeeTheEffectsOfEarlierOnes(t *testing.T) {
	simulate(t, engine.Config{}, func(t *testing.T, sim simulation) {
		sim.createItem("hot", 1000)
		sim.mustExecute(newOrder("first", "hot"))
		sim.occupyMainQueue()
		limitOfOne := stock.Edit{PerBuyerLimit: stock.SetTo[int64](1)}
		requests := []struct {
			reply    <-chan error
			expected error
		}{
			// The edit applies to this purchase too, since a batch runs updates before purchases.
			{reply: sim.enqueue(newOrder("first", "hot")), expected: stock.ErrLimitReached},
			{reply: sim.enqueue(newOrderWithKey("ada", "hot", "key"))},
			{reply: sim.enqueue(newOrderWithKey("ada", "hot", "key"))},
			{reply: sim.enqueue(newOrderWithKey("ada", "hot", "other")), expected: stock.ErrLimitReached},
			{reply: sim.enqueue(rules.EditItem("hot", limitOfOne))},
			{reply: sim.enqueue(rules.Adjust("hot", 5, "", "key"))},
			{reply: sim.enqueue(rules.Adjust("hot", 6, "", "key")), expected: stock.ErrKeyMismatch},
		}
		for i, request := range requests {
			require.ErrorIs(t, <-request.reply, request.expected, "request %d", i)
		}
		assert.EqualValues(t, 2, sim.readItem("hot").Sold)
	})
}

func TestTextbookModeNeverBatches(t *testing.T) {
	assertOneCommand := func(batch engine.BatchReport) { assert.Equal(t, 1, batch.Commands) }
	simulate(t, engine.Config{Mode: engine.Textbook, Observe: assertOneCommand}, func(_ *testing.T, sim simulation) {
		skus := generateNames("item", 20)
		sim.createItems(skus...)
		runConcurrently(30, func(int) { sim.mustExecute(newOrder("ada", skus...)) })
	})
}

func TestPurchaseDoesNotJoinABatchThatReadItsItemAsMissing(t *testing.T) {
	forEachLockKind(t, func(t *testing.T, leases engine.Leases) {
		db := serverstest.Database{MySQL: serverstest.MySQL(t)}
		spy := &spyStore{Store: db.OpenStore(t)}
		instance := startEngine(t, engine.Config{Store: spy, Strategy: useLeases(leases)})
		otherInstance := startEngine(t, engine.Config{Store: db.OpenStore(t)})
		var purchaseReply <-chan error
		spy.runAfterNextRead(func() {
			otherInstance.createItem("x", 1)
			purchaseReply = instance.executeAsync(newOrder("bob", "x"))
			assert.Eventually(t, func() bool { return instance.Status().Queued == 2 }, time.Minute, time.Millisecond)
		})
		_, err := instance.execute(rules.DeleteItem("x"))
		require.ErrorIs(t, err, stock.ErrNoItem)
		require.NoError(t, <-purchaseReply)
	})
}
