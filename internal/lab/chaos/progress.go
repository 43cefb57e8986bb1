package chaos

import (
	"cmp"
	"errors"
	"time"

	"example.com/seckill/internal/lab"
	"example.com/seckill/internal/stock"
	"example.com/seckill/internal/stock/store"
)

const (
	// progressTimeout is how long a scenario waits for new orders, or for a statement of the victim.
	progressTimeout = 30 * time.Second
	// minProgressOrders is the number of new orders that shows that a sale is running.
	minProgressOrders = 20
	pollInterval      = 10 * time.Millisecond
)

var errStalled = errors.New("the sale did not resume")

func (h *harness) readItem() (stock.Item, error) {
	snapshot, err := h.lab.Store.Read(h.ctx, store.ReadSet{Items: []stock.ItemKey{stock.ItemKey(h.sku)}})
	if err != nil {
		return stock.Item{}, err
	}
	return snapshot.Items[0], nil
}

// readSoldCount returns the item's sold count. For a baseline it counts the orders, because some baselines do not
// update the item.
func (h *harness) readSoldCount() (int64, error) {
	if h.result.Mode == lab.BaselineMode {
		audit, err := h.lab.AuditStock(h.ctx, h.sku)
		return audit.Sold, err
	}
	item, err := h.readItem()
	return item.Sold, err
}

// waitForOrders waits until the sold count has risen by minProgressOrders. It fails with errStalled after
// progressTimeout. Read errors are ignored, because the database may be restarting.
func (h *harness) waitForOrders() {
	h.runStep(func() error {
		lowestCount := int64(lab.InexhaustibleStock)
		deadline := time.Now().Add(progressTimeout)
		for time.Now().Before(deadline) && h.ctx.Err() == nil {
			soldCount, err := h.readSoldCount()
			if err == nil {
				// A lost update decreases the count, so progress is measured from the lowest value.
				lowestCount = min(lowestCount, soldCount)
				if soldCount >= lowestCount+minProgressOrders {
					return nil
				}
			}
			time.Sleep(pollInterval)
		}
		return cmp.Or(h.ctx.Err(), errStalled)
	})
}

// countSoldDuring waits for duration, and returns the number of units that were sold in that time.
func (h *harness) countSoldDuring(duration time.Duration) int64 {
	var before, after int64
	h.runStep(func() (err error) {
		before, err = h.readSoldCount()
		return err
	})
	h.sleep(duration)
	h.runStep(func() (err error) {
		after, err = h.readSoldCount()
		return err
	})
	return after - before
}
