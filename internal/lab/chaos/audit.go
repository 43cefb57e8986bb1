package chaos

import (
	"fmt"
	"net/http"
	"slices"

	"example.com/seckill/internal/lab"
)

// finalStock is the number of units that are left for the last buyers of a sale.
const finalStock = 20

// finishSale retries every request until it has a definitive response, sells the item out, and audits the sale.
// A lost update leaves the item's available count too high, which shows as overselling only once the item sells out.
func (h *harness) finishSale() {
	h.waitForOrders()
	h.sleep(steadyStateDuration)
	h.stopLoad()
	if h.err != nil {
		return
	}
	firstAttempts, retries := h.retryUnresolved(h.loads...)
	h.result.RecoveryMillis = findLongestOrderGap(firstAttempts, h.faultTimes[0]).Milliseconds()
	h.result.Timeline = buildTimeline(slices.Concat(firstAttempts, h.shedRequests), h.faultTimes)

	h.reconcileBaseline()
	h.runStep(h.reduceToFinalStock)
	if h.err != nil {
		return
	}
	generator := h.newGenerator("last", h.cluster.URLs()...)
	generator.MaxBuyers = 3 * finalStock
	finalLoad := &load{generator: generator, results: generator.SendRequests(h.ctx)}
	finalAttempts, finalRetries := h.retryUnresolved(finalLoad)

	h.reconcileBaseline()
	h.runStep(func() error {
		return h.auditSale(slices.Concat(firstAttempts, finalAttempts), slices.Concat(retries, finalRetries))
	})
	if h.consumesFeed {
		h.runStep(h.auditFeed)
	}
}

// reconcileBaseline makes a baseline update the item's counts. Call it only while there is no load.
func (h *harness) reconcileBaseline() {
	if h.result.Mode != lab.BaselineMode {
		return
	}
	h.runStep(func() error {
		_, err := h.lab.Client.Reconcile(h.ctx, h.adminURL(), h.sku)
		return err
	})
}

// reduceToFinalStock adjusts the stock so that the item's own available count is finalStock.
func (h *harness) reduceToFinalStock() error {
	item, err := h.readItem()
	if err != nil {
		return err
	}
	url := h.adminURL() + "/v1/items/" + h.sku + "/adjustments"
	body := fmt.Sprintf(`{"delta":%d}`, finalStock-item.Available)
	_, err = h.lab.Client.CallExpecting(h.ctx, http.StatusCreated, http.MethodPost, url, body)
	return err
}

func (h *harness) auditSale(firstAttempts, retries []lab.Result) error {
	var err error
	h.result.Audit, err = h.lab.AuditRun(h.ctx, firstAttempts, retries, h.sku)
	if err != nil {
		return err
	}
	h.result.RejectedWrites, err = h.lab.Client.CountRejectedWrites(h.ctx, h.cluster.URLs())
	return err
}
