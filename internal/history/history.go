// Package history describes who changed what, for every change except those of orders. A row is stored in the
// transaction of its change and is never deleted, so it must contain no buyer and no secret.
//
// The package has no clock and no SQL, so that the stock rules can create rows.
package history

import "time"

// An Action names a kind of change, such as key.added. The package that makes a change defines its actions.
type Action string

// A Row is one change. It belongs to one sale at most, so an item that moves between two needs a row in each.
type Row struct {
	At time.Time
	// By is the caller's name. It is empty for the service's own background work.
	By     string
	Action Action
	// SaleID identifies the sale across renames, and Sale is its name after the change.
	// A row about an item has those of the item's sale. Sale is empty for a row outside any sale.
	SaleID int64
	Sale   string
	SKU    string
	// Key names the key that was added or revoked.
	Key     string
	Changes Changes
}

// Changes maps the API name of each changed field to its values.
type Changes map[string]Change

// A Change is a field's value before and after.
type Change struct {
	From Value `json:"from"`
	To   Value `json:"to"`
}

// Record adds field to c, unless from equals to.
func (c Changes) Record(field string, from, to Value) {
	if from != to {
		c[field] = Change{From: from, To: to}
	}
}
