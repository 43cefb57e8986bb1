package chaos

import (
	"fmt"
	"time"

	"example.com/seckill/internal/lab"
	"example.com/seckill/internal/lab/servers"
	"example.com/seckill/internal/locking"
)

// maxBlockedDuration is how long a frozen instance may block the other instance.
const maxBlockedDuration = 15 * time.Second

func runInstanceCrash(h *harness) {
	h.consumesFeed = true
	h.startSale(shortTTL)
	h.injectAtStatement("COMMIT", servers.Deliver, func() { h.victim().Kill() })
	h.waitForOrders()
	h.runStep(func() error { return h.victim().Start(h.ctx) })
}

func runFrozenTransaction(h *harness) {
	h.startSale(shortTTL)
	// Only the strategy mysql keeps a transaction open between two round trips. The others hold a lease.
	statement := "COMMIT"
	if h.result.Strategy == locking.MySQL {
		statement = "ORDER BY item_key FOR UPDATE"
	}
	h.injectAtStatement(statement, servers.Deliver, func() { h.runStep(h.victim().Pause) })
	// The victim's own COMMIT is still delivered, and a large batch satisfies the first wait. Only the other
	// instance can satisfy the second.
	h.waitForOrders()
	h.waitForOrders()
	if h.err == nil && h.timeSinceFault() > maxBlockedDuration {
		h.addViolations(fmt.Sprintf("blocked the other instance for more than %v", maxBlockedDuration))
	}
	h.runStep(func() error { return h.victim().Resume() })
}

func runDatabaseCrash(h *harness) {
	h.consumesFeed = h.result.Mode != lab.BaselineMode // The baselines publish no events.
	h.startSale(shortTTL)
	h.injectAtStatement("COMMIT", servers.Deliver, func() {})
	h.runStep(func() error {
		h.lab.MySQL.Kill()
		return h.lab.MySQL.Start(h.ctx)
	})
}

func runLostCommitReply(h *harness) {
	h.consumesFeed = true
	h.startSale(shortTTL)
	for range 5 {
		for _, action := range []servers.InterceptAction{servers.DeliverThenDisconnect, servers.Disconnect} {
			h.injectAtStatement("COMMIT", action, func() {})
			h.waitForOrders()
		}
	}
}
