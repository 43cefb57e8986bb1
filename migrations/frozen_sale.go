package migrations

import (
	"slices"
	"time"

	"github.com/oklog/ulid/v2"
)

// This file is a frozen copy of the sale's types and rules at the time of migrations 49 and 50, reduced to a sale
// that has no settings of its own. Do not update it when the service's rules change.

// maxWaitingQuantity is the largest order quantity that counts towards an item's waiting units.
const maxWaitingQuantity = 1000

// A quantityDemand is the number of waiting orders for one quantity.
type quantityDemand struct {
	Quantity int64 `json:"Quantity"`
	Orders   int64 `json:"Orders"`
}

// sumDemandedUnits returns the units of all waiting orders with a quantity of at most maxQuantity.
func sumDemandedUnits(demands []quantityDemand, maxQuantity int64) (units int64) {
	for _, demand := range demands {
		if demand.Quantity <= maxQuantity {
			units += demand.Quantity * demand.Orders
		}
	}
	return units
}

// A milestone is the stored number of the last lifecycle event of a sale.
type milestone int

const (
	milestoneNone    milestone = 0
	milestoneOpened  milestone = 1
	milestoneEnded   milestone = 2
	milestoneSettled milestone = 3 // ended, with no held units
)

// An aggregateKey holds the settings of an item that the state of its sale depends on.
type aggregateKey struct {
	StartsAt, EndsAt          time.Time
	Paused, Archived, Limited bool
	DrawID                    ulid.ULID
}

func (k aggregateKey) hasEnded(now time.Time) bool {
	return k.Archived || (!k.EndsAt.IsZero() && !now.Before(k.EndsAt))
}

func (k aggregateKey) isOpen(now time.Time) bool {
	return !k.hasEnded(now) && !k.Paused && !now.Before(k.StartsAt)
}

// An itemAggregate sums the items of a sale that have the same aggregateKey.
type itemAggregate struct {
	aggregateKey
	ItemCount       int64
	AvailableUnits  int64
	UnreservedUnits int64
	WaitingUnits    int64
	DrawEntryCount  int64
}

// A saleRecord is the content of the row that migration 50 writes for a sale.
type saleRecord struct {
	ID         int64
	Name       string
	Held, Sold int64
	Aggregates []itemAggregate
	// Ordered is set if an order line has the sale's name.
	Ordered bool
	// Arrivals is the highest arrival counter of its waitlists.
	Arrivals  int64
	Milestone milestone
	// DueAt is the next time at which the service must update the sale, or zero.
	DueAt     time.Time
	CreatedAt time.Time
}

// addItem adds an item to the aggregate for key.
func (s *saleRecord) addItem(key aggregateKey, availableUnits int64, waitlist migratedWaitlist) {
	i := slices.IndexFunc(s.Aggregates, func(a itemAggregate) bool { return a.aggregateKey == key })
	if i < 0 {
		i = len(s.Aggregates)
		s.Aggregates = append(s.Aggregates, itemAggregate{aggregateKey: key})
	}
	aggregate := &s.Aggregates[i]
	aggregate.ItemCount++
	aggregate.AvailableUnits += availableUnits
	aggregate.UnreservedUnits += max(0, availableUnits-sumDemandedUnits(waitlist.Demand, availableUnits))
	aggregate.WaitingUnits += sumDemandedUnits(waitlist.Demand, maxWaitingQuantity)
	if waitlist.AwaitsDraw {
		aggregate.DrawEntryCount += waitlist.Entries
	}
}

// isEffectivelyArchived reports whether the sale has items, and all of them are archived.
func (s *saleRecord) isEffectivelyArchived() bool {
	hasUnarchivedItem := slices.ContainsFunc(s.Aggregates, func(a itemAggregate) bool { return !a.Archived })
	return len(s.Aggregates) > 0 && !hasUnarchivedItem
}

// hasEnded reports whether all items have ended. A sale without items exists only because of its orders, and has ended.
func (s *saleRecord) hasEnded(now time.Time) bool {
	return !slices.ContainsFunc(s.Aggregates, func(a itemAggregate) bool { return !a.hasEnded(now) })
}

// computeMilestone returns the milestone that the sale has reached at now.
func (s *saleRecord) computeMilestone(now time.Time) milestone {
	switch {
	case s.hasEnded(now) && s.Held <= 0:
		return milestoneSettled
	case s.hasEnded(now):
		return milestoneEnded
	case slices.ContainsFunc(s.Aggregates, func(a itemAggregate) bool { return a.isOpen(now) }):
		return milestoneOpened
	}
	return milestoneNone
}

// computeDueTime returns the earliest start or end of an item after now, or zero if there is none.
func (s *saleRecord) computeDueTime(now time.Time) (dueAt time.Time) {
	for _, aggregate := range s.Aggregates {
		for _, candidate := range []time.Time{aggregate.StartsAt, aggregate.EndsAt} {
			if candidate.After(now) && (dueAt.IsZero() || candidate.Before(dueAt)) {
				dueAt = candidate
			}
		}
	}
	return dueAt
}
