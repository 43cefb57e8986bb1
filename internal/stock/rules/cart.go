package rules

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/seckill/internal/stock"
)

// A cart is the units that a request names, with one entry for each item.
type cart struct {
	itemKeys   []stock.ItemKey
	quantities []int64
}

// parseCart validates lines, and merges those for the same item.
func parseCart(lines []stock.Line) (cart, error) {
	if len(lines) == 0 || len(lines) > stock.MaxLines {
		return cart{}, stock.NewInvalidError("lines", fmt.Sprintf("must have 1 to %d entries", stock.MaxLines))
	}
	var parsed cart
	for i, line := range lines {
		if err := parsed.addLine(line); err != nil {
			return cart{}, prefixField("lines", i, err)
		}
	}
	return parsed, nil
}

// newCart returns the cart of an order's lines, with their full quantities.
func newCart(lines []stock.Line) cart {
	var result cart
	for _, line := range lines {
		result.append(stock.NewItemKey(line.SKU), line.Quantity)
	}
	return result
}

// newNetCart returns the cart of an order's lines, without the returned units.
func newNetCart(lines []stock.Line) cart {
	var result cart
	for _, line := range lines {
		if line.NetQuantity() > 0 {
			result.append(stock.NewItemKey(line.SKU), line.NetQuantity())
		}
	}
	return result
}

func (c *cart) append(key stock.ItemKey, quantity int64) {
	c.itemKeys = append(c.itemKeys, key)
	c.quantities = append(c.quantities, quantity)
}

func (c *cart) addLine(line stock.Line) error {
	key, skuErr := stock.ParseSKU(line.SKU)
	if err := cmp.Or(skuErr, checkQuantity(line.Quantity)); err != nil {
		return err
	}
	index := slices.Index(c.itemKeys, key)
	if index < 0 {
		c.append(key, line.Quantity)
		return nil
	}
	c.quantities[index] += line.Quantity
	return checkQuantity(c.quantities[index])
}

func checkQuantity(quantity int64) error {
	return stock.CheckRange("quantity", quantity, 1, stock.MaxQuantity)
}

// formatCanonicalText is the same for the same units in any order. No key contains a tab or a newline.
// Stored digests depend on it, so it must not change.
func (c *cart) formatCanonicalText() string {
	lines := make([]string, len(c.itemKeys))
	for i, key := range c.itemKeys {
		lines[i] = string(key) + "\t" + strconv.FormatInt(c.quantities[i], 10)
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func (c *cart) digest() stock.Digest { return stock.NewDigest(c.formatCanonicalText()) }

// digestOriginalCart returns the digest of the cart with which the order was placed.
func digestOriginalCart(order *stock.Order) stock.Digest {
	if order.OriginalCart != (stock.Digest{}) {
		return order.OriginalCart
	}
	current := newCart(order.Lines)
	return current.digest()
}

// prefixField makes an [stock.InvalidError] name its field as part of a list's entry, as in "lines.0.sku".
func prefixField(listName string, index int, err error) error {
	if invalid, ok := errors.AsType[*stock.InvalidError](err); ok {
		return stock.NewInvalidError(fmt.Sprintf("%s.%d.%s", listName, index, invalid.Field), invalid.Problem)
	}
	return err
}
