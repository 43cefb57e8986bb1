package stock

import "slices"

// A Status is the state of an order.
type Status string

// The statuses. Cancelled and Returned are final.
const (
	Waiting   Status = "waiting"
	Held      Status = "held"
	Confirmed Status = "confirmed"
	Expired   Status = "expired"
	Cancelled Status = "cancelled"
	Returned  Status = "returned"
)

// StatusesWithStock lists the statuses in which an order's units are allocated to it. The store's SQL uses it too.
func StatusesWithStock() []Status { return []Status{Held, Confirmed} }

// HasStock reports whether the status is one of [StatusesWithStock].
func (s Status) HasStock() bool { return slices.Contains(StatusesWithStock(), s) }

// CountsTowardsLimit reports whether an order with this status counts against its buyer's next order.
func (s Status) CountsTowardsLimit() bool { return s == Waiting || s.HasStock() }

// A CancelReason says why an order was cancelled.
type CancelReason string

// The reasons that the service sets.
const (
	// ReasonLapsed is for an expired hold that could no longer be confirmed.
	ReasonLapsed CancelReason = "lapsed"
	// ReasonSaleEnded is for an order whose waitlist was closed.
	ReasonSaleEnded CancelReason = "sale_ended"
	// ReasonErased is for an expired hold whose buyer was erased.
	ReasonErased CancelReason = "erased"
	// ReasonOverLimit is for a waiting order that would have exceeded its buyer's limit when it was served.
	ReasonOverLimit CancelReason = "over_limit"
)

// The reasons that a caller may give.
const (
	ReasonBuyer   CancelReason = "buyer"
	ReasonPayment CancelReason = "payment"
	ReasonFraud   CancelReason = "fraud"
	ReasonOther   CancelReason = "other"
)

// ServiceCancelReasons lists the reasons that the service sets.
func ServiceCancelReasons() []CancelReason {
	return []CancelReason{ReasonLapsed, ReasonSaleEnded, ReasonErased, ReasonOverLimit}
}

// CallerCancelReasons lists the reasons that a caller may give.
func CallerCancelReasons() []CancelReason {
	return []CancelReason{ReasonBuyer, ReasonPayment, ReasonFraud, ReasonOther}
}

// CancelReasons lists all reasons.
func CancelReasons() []CancelReason {
	return slices.Concat(ServiceCancelReasons(), CallerCancelReasons())
}
