package engine_test

import (
	"crypto/rand"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/internal/stock"
	"example.com/seckill/internal/stock/engine"
	"example.com/seckill/internal/stock/rules"
	"example.com/seckill/internal/stock/store"
)

func TestRepeatedWriteFailureIsNarrowedDownToOneRequest(t *testing.T) {
	const failingIndex = 7
	buyers := generateNames("buyer", 64)
	isFailingOrder := func(order *stock.Order) bool { return order.Buyer == buyers[failingIndex] }
	simulate(t, engine.Config{}, func(t *testing.T, sim simulation) {
		sim.createItems("a", "b")
		sim.store.commitHook = func(changes store.Changes) error {
			if slices.ContainsFunc(changes.NewOrders, isFailingOrder) {
				return store.ErrBlocked
			}
			return nil
		}
		var commands []rules.Command
		for _, buyer := range buyers {
			commands = append(commands, mustBuild(newOrder(buyer, "a")))
		}

		start := time.Now()
		for i, reply := range sim.enqueueAsOneBatch(commands...) {
			if i == failingIndex {
				require.ErrorIs(t, <-reply, stock.ErrBusy)
			} else {
				require.NoError(t, <-reply)
			}
		}
		assert.Less(t, time.Since(start), sim.Config().RequestTimeout/10)
	})
}

func TestSlowFailedWriteIsRetriedInAnIsolationQueue(t *testing.T) {
	simulate(t, engine.Config{}, func(t *testing.T, sim simulation) {
		sim.createItems("a", "b")
		sim.store.commitHook = func(changes store.Changes) error {
			if changes.Items[0].Key != "a" {
				return nil
			}
			time.Sleep(time.Second) // simulates the wait for a key that another transaction is inserting
			return store.ErrBlocked
		}
		blockedReply := sim.executeAsync(newOrder("ada", "a"))
		time.Sleep(time.Second + maxNormalLatency)
		sim.requireNormalLatency(newOrder("bob", "b"))
		require.ErrorIs(t, <-blockedReply, stock.ErrBusy)
	})
}

// executeAsOneBatch queues the commands during the commit of another batch, and returns the error of each.
// spy must be the engine's store.
func (e testEngine) executeAsOneBatch(spy *spyStore, commands ...rules.Command) []error {
	var replies []<-chan error
	spy.runBeforeNextCommit(func() {
		for _, command := range commands {
			replies = append(replies, e.executeAsync(command, nil))
		}
		areAllQueued := func() bool { return e.MainQueueLength() == len(commands) }
		assert.Eventually(e.t, areAllQueued, time.Minute, time.Millisecond)
	})
	e.createItem(rand.Text(), 1)

	var errs []error
	for _, reply := range replies {
		errs = append(errs, <-reply)
	}
	return errs
}

func TestConstraintViolationFailsOnlyItsRequestAndIsNotReportedAsContention(t *testing.T) {
	serverstest.ForEachDatabase(t, func(t *testing.T, db serverstest.Database) {
		spy := &spyStore{Store: db.OpenStore(t)}
		config := engine.Config{Store: spy, Strategy: useLeases(brokenLeases{}), RequestTimeout: time.Hour}
		instance := startEngine(t, config)
		instance.createItem("corrupted", 10)
		instance.createItem("valid", 10)
		spy.corruptedItem.Store(new(stock.ItemKey("corrupted")))

		errs := instance.executeAsOneBatch(spy,
			mustBuild(newOrder("ada", "valid")),
			mustBuild(newOrder("bob", "corrupted")),
			mustBuild(newOrder("cy", "valid")),
		)
		require.NoError(t, errors.Join(errs[0], errs[2]))
		require.ErrorIs(t, errs[1], store.ErrConstraint)
		assert.ErrorContains(t, errs[1], "seckill_counts_add_up")
		assert.NotErrorIs(t, errs[1], stock.ErrBusy)
		assert.Zero(t, instance.Status().RejectedWrites)
		instance.requireSold("valid", 2)
	})
}

func TestInconsistentItemFailsOnlyItsRequestAndIsNamedInTheError(t *testing.T) {
	forEachLockKind(t, func(t *testing.T, leases engine.Leases) {
		db := serverstest.Database{MySQL: serverstest.MySQL(t)}
		spy := &spyStore{Store: db.OpenStore(t)}
		instance := startEngine(t, engine.Config{Store: spy, Strategy: useLeases(leases)})
		instance.createItem("edited", 10)
		instance.createItem("valid", 10)
		hold := instance.mustExecute(newHold("ada", 60, "edited")).Order
		require.NoError(t, db.Exec(t, "UPDATE seckill_items SET held = 0, available = 10"))

		errs := instance.executeAsOneBatch(spy,
			mustBuild(rules.Cancel(hold.ID.String(), "", nil)),
			mustBuild(newOrder("bob", "valid")),
		)
		require.ErrorIs(t, errs[0], stock.ErrInconsistent)
		assert.ErrorContains(t, errs[0], `item "edited"`)
		require.NoError(t, errs[1])
		assert.Zero(t, instance.Status().RejectedWrites)
	})
}
