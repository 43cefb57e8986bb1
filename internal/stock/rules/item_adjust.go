package rules

import (
	"cmp"
	"fmt"

	"example.com/seckill/internal/stock"
	"example.com/seckill/internal/stock/store"
)

type adjustStock struct {
	itemKey        stock.ItemKey
	delta          int64
	reason         string
	idempotencyKey string
	// expectedAvailable, if set, must equal the item's available units.
	expectedAvailable *int64
	// removesAll makes the command remove all available units. delta is then 0.
	removesAll bool
}

// Adjust returns the command that adds delta units to an item's stock. A negative delta removes available units.
// reason and idempotencyKey may be empty.
func Adjust(sku string, delta int64, reason, idempotencyKey string) (Command, error) {
	if delta == 0 {
		return nil, stock.NewInvalidError("delta", "is required and must not be 0")
	}
	command, err := parseAdjustment(sku, reason, idempotencyKey)
	command.delta = delta
	return command, cmp.Or(err, stock.CheckRange("delta", delta, -stock.MaxStock, stock.MaxStock))
}

// SetAvailable returns the command that sets an item's available units, if they still equal expected.
// That comparison keeps it from undoing the purchases that were made since the caller's read.
func SetAvailable(sku string, available, expected int64, reason, idempotencyKey string) (Command, error) {
	command, err := parseAdjustment(sku, reason, idempotencyKey)
	command.delta = available - expected
	command.expectedAvailable = &expected
	return command, cmp.Or(
		err,
		stock.CheckRange("available", available, 0, stock.MaxStock),
		stock.CheckRange("expected_available", expected, 0, stock.MaxStock),
	)
}

// RemoveAvailable returns the command that removes all available units. It cannot undo a purchase,
// so it needs no expected count.
func RemoveAvailable(sku, reason, idempotencyKey string) (Command, error) {
	command, err := parseAdjustment(sku, reason, idempotencyKey)
	command.removesAll = true
	return command, err
}

func parseAdjustment(sku, reason, idempotencyKey string) (adjustStock, error) {
	itemKey, skuErr := stock.ParseSKU(sku)
	reason, reasonErr := stock.CleanText("reason", reason)
	idempotencyKey, keyErr := cleanIdempotencyKey(idempotencyKey)
	command := adjustStock{itemKey: itemKey, reason: reason, idempotencyKey: idempotencyKey}
	return command, cmp.Or(skuErr, reasonErr, keyErr)
}

func (adjustStock) Class() Class { return ClassUpdate }

func (c adjustStock) ReadSet() store.ReadSet {
	reads := store.ReadSet{Items: []stock.ItemKey{c.itemKey}}
	if c.idempotencyKey != "" {
		reads.AdjustmentKeys = []string{c.idempotencyKey}
	}
	return reads
}

// digest is stored, so its input must not change.
func (c adjustStock) digest() stock.Digest {
	expected := int64(-1)
	if c.expectedAvailable != nil {
		expected = *c.expectedAvailable
	}
	return stock.NewDigest(fmt.Sprintln(c.delta, expected, c.removesAll, c.reason))
}

func (c adjustStock) findEarlierRequest(state *State) *earlierRequest {
	item := state.rows.items[c.itemKey]
	adjustment := state.rows.adjustments[stock.AdjustmentKey{SKU: item.SKU, Key: c.idempotencyKey}]
	if adjustment == nil {
		return nil
	}
	replay := Decision{Item: &item, Adjustment: adjustment}
	return &earlierRequest{hasSameParameters: c.hasParametersOf(adjustment), replay: replay}
}

func (c adjustStock) hasParametersOf(adjustment *stock.Adjustment) bool {
	if adjustment.RequestDigest == (stock.Digest{}) {
		return adjustment.Delta == c.delta && adjustment.Reason == c.reason && !c.removesAll
	}
	return adjustment.RequestDigest == c.digest()
}

func (c adjustStock) decide(state *State) Decision {
	item, exists := state.rows.items[c.itemKey]
	switch {
	case !exists:
		return refuse(stock.ErrNoItem)
	case c.expectedAvailable != nil && *c.expectedAvailable != item.Available:
		return refuse(newItemRefusal(fmt.Errorf("%d are available: %w", item.Available, stock.ErrChanged), item.SKU))
	case item.Available+c.delta < 0:
		return refuse(newInsufficientStockRefusal(item.SKU, item.Available))
	case item.Total+c.delta > stock.MaxStock:
		return refuse(newMaxStockError("delta"))
	}

	adjustment := &stock.Adjustment{
		SKU:           item.SKU,
		Key:           c.idempotencyKey,
		Delta:         c.delta,
		Reason:        c.reason,
		CreatedAt:     state.now,
		SaleID:        state.rows.findSaleByName(item.Sale).IDOrZero(),
		RequestDigest: c.digest(),
	}
	if c.removesAll {
		adjustment.Delta = -item.Available
	}
	item.Total += adjustment.Delta
	item.Available += adjustment.Delta
	return Decision{
		Item:        &item,
		Adjustment:  adjustment,
		items:       []stock.Item{item},
		adjustments: []*stock.Adjustment{adjustment},
	}
}

func newMaxStockError(field string) error {
	return stock.NewInvalidError(field, fmt.Sprintf("would take the total past %d", stock.MaxStock))
}
