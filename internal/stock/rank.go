package stock

import (
	"encoding/binary"

	"example.com/seckill/internal/proof"
)

// A waitlist serves lower ranks first. The ranks are laid out like this:
//
//	below 0                       drawn tickets with priority 9 down to 1, ranksPerPriority for each
//	0 to FirstArrivalRank - 1     drawn tickets with priority 0
//	from FirstArrivalRank         orders by arrival, numbered across their sale
const (
	FirstArrivalRank = 1 << 62
	ranksPerPriority = 1 << 59
)

// ComputePriorityRankRange returns the drawn ranks of a priority, from start up to but not including end.
func ComputePriorityRankRange(priority int64) (start, end int64) {
	if priority == 0 {
		return 0, FirstArrivalRank
	}
	return -priority * ranksPerPriority, -(priority - 1) * ranksPerPriority
}

// ComputeDrawnRank scales the leading bits of a sort key's hash to the range of its priority.
func ComputeDrawnRank(sortKey proof.SortKey) int64 {
	start, end := ComputePriorityRankRange(sortKey.Priority)
	// The divisor is 2^64 / (end - start), written so that it does not overflow.
	divisor := 1 << 63 / uint64(end-start) * 2
	return start + int64(binary.BigEndian.Uint64(sortKey.Hash[:])/divisor)
}

// DrawnRank returns the order's rank in a draw. It follows from the seed, so it is never stored with the order.
func (o *Order) DrawnRank(seed string) int64 {
	return ComputeDrawnRank(proof.NewSortKey(seed, o.ID.String(), o.Priority))
}

// ComputeRank returns the rank at which the waitlist serves the order.
func (w *Waitlist) ComputeRank(order *Order) int64 {
	if w.Seed != "" && w.IsBeforeCutoff(order) {
		return order.DrawnRank(w.Seed)
	}
	return order.Position.Rank
}

// A WaitlistPosition is the waitlist of an order's first choice, and the order's arrival rank.
type WaitlistPosition struct {
	WaitlistID int64
	Rank       int64
}

// A WaitlistEntry is one stored row of a waitlist. A waiting order has one at its arrival rank for each of its
// choices, and a draw adds one at its drawn rank. All are deleted when the order stops waiting.
type WaitlistEntry struct {
	WaitlistID int64
	Rank       int64
	Quantity   int64
	OrderID    ID
}

// NewWaitlistEntry returns an entry for an order that has one line.
func NewWaitlistEntry(order *Order, waitlistID, rank int64) WaitlistEntry {
	return WaitlistEntry{WaitlistID: waitlistID, Rank: rank, Quantity: order.Lines[0].Quantity, OrderID: order.ID}
}

// Bucket returns the bucket that contains the entry.
func (entry WaitlistEntry) Bucket() QuantityBucket {
	return QuantityBucket{WaitlistID: entry.WaitlistID, Quantity: entry.Quantity}
}

// A QuantityBucket is the entries of a waitlist that have one quantity. Quantity 0 selects all entries.
// Allocation reads only the buckets that fit the available units, so it never scans past larger orders.
type QuantityBucket struct {
	WaitlistID int64
	Quantity   int64
}
