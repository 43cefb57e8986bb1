package stock

import "time"

// An Adjustment is a restock or a write-off.
type Adjustment struct {
	ID ID
	AdjustmentKey
	Delta     int64
	Reason    string
	CreatedAt time.Time
	// By is the name of the API key that made the adjustment.
	By string
	// SaleID identifies the sale whose report includes the adjustment. It is 0 for an item in no sale.
	SaleID int64
	// RequestDigest is compared with that of a retry. If it is zero, Delta and Reason are compared instead.
	RequestDigest Digest
}

// An AdjustmentKey is an idempotency key, scoped to one item. A non-empty Key makes at most one adjustment.
type AdjustmentKey struct {
	SKU string
	Key string
}

// FormatWriteOffReason returns the Reason of the adjustments that write off an order's returned units.
// Stored adjustments are found by this text, so it must not change.
func FormatWriteOffReason(orderID ID) string {
	return "returned from order " + orderID.String() + ", and not restocked"
}
