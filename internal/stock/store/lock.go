package store

import (
	"cmp"
	"strings"
	"time"

	"example.com/seckill/internal/stock"
)

// A Lock identifies a lease on a lock server, or a row of the database.
type Lock struct {
	Kind LockKind
	// Name is the key of a sale or an item, or the bytes of an order's ID.
	Name string
}

// A LockKind says where a lock is held, and what it covers.
type LockKind int

// The kinds, in the order in which all instances acquire them.
//
// The lock of a sale covers its items, and the lock of an item covers its orders. SaleItemRow and OrderRow are
// therefore taken only after a write was blocked, to find out which row a transaction outside the service holds.
const (
	SaleLease LockKind = iota + 1
	ItemLease
	SaleRow
	// ItemRow is the row of an item in no sale.
	ItemRow
	// SaleItemRow is the row of an item in a sale.
	SaleItemRow
	OrderRow
)

// IsLease reports whether the lock is held on a lock server.
func (l Lock) IsLease() bool { return l.Kind == SaleLease || l.Kind == ItemLease }

// IsRow reports whether the lock is a row lock.
func (l Lock) IsRow() bool { return l.Kind >= SaleRow }

// Covers reports whether the lock is that of the item, or of the sale with the given name.
func (l Lock) Covers(item stock.ItemKey, saleName string) bool {
	if l.Kind == SaleLease || l.Kind == SaleRow {
		return l.Name == string(stock.NewSaleKey(saleName))
	}
	return l.Kind != OrderRow && l.Name == string(item)
}

// Compare defines the global lock order. Instances with the same traffic therefore queue for the same lock.
func (l Lock) Compare(other Lock) int {
	return cmp.Or(cmp.Compare(l.Kind, other.Kind), strings.Compare(l.Name, other.Name))
}

// String names the lock for the log.
func (l Lock) String() string {
	switch l.Kind {
	case SaleLease:
		return "the lease of sale " + l.Name
	case ItemLease:
		return "the lease of item " + l.Name
	case SaleRow:
		return "the row of sale " + l.Name
	case OrderRow:
		return "the row of order " + stock.ID([]byte(l.Name)).String()
	default:
		return "the row of item " + l.Name
	}
}

// A LockSet is the locks that a batch requests in one call. Both lists are sorted.
type LockSet struct {
	// Awaited are acquired first, waiting for up to Timeout.
	Awaited []Lock
	Timeout time.Duration
	// Tried are acquired only if they are free.
	Tried []Lock
}
