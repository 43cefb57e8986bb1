package migrations

import (
	"cmp"
	"context"
	"database/sql"
	"strconv"
)

var (
	renameSKUStatements = []string{
		"UPDATE seckill_order_lines SET sku = ? WHERE sku = ?",
		"UPDATE seckill_adjustments SET sku = ? WHERE sku = ?",
	}
	changeKeyStatements = []string{
		"UPDATE seckill_items SET item_key = ? WHERE item_key = ?",
		"UPDATE seckill_waitlists SET item_key = ? WHERE item_key = ?",
	}
)

// foldSKUs recomputes each item_key with foldName, and renames the SKUs that then collide or are invalid.
func foldSKUs(ctx context.Context, tx Tx) error {
	var skus, keys []string
	err := tx.forEachRow(ctx, func(rows *sql.Rows) error {
		var sku, key string
		err := rows.Scan(&sku, &key)
		skus, keys = append(skus, sku), append(keys, key)
		return err
	}, "SELECT sku, item_key FROM seckill_items ORDER BY created_at_ms, item_key")
	if err != nil {
		return err
	}

	renamed := resolveNameConflicts(skus, isValidSKU)
	// A new key may equal another item's old key, so each item first gets a temporary key. That has a control
	// character, which no SKU has.
	temporaryKeys := map[string]string{}
	for i, sku := range skus {
		newSKU := cmp.Or(renamed[sku], sku)
		if newSKU != sku {
			tx.Log.Warn("renamed an item because its folded SKU is too long or collides with an older item's",
				"from", sku, "to", newSKU)
			if err := tx.execAll(ctx, renameSKUStatements, newSKU, sku); err != nil {
				return err
			}
			if err := tx.exec(ctx, "UPDATE seckill_items SET sku = ? WHERE item_key = ?", newSKU, keys[i]); err != nil {
				return err
			}
		}
		if key := foldName(newSKU); key != keys[i] {
			temporaryKeys[key] = "\x01" + strconv.Itoa(i)
			if err := tx.execAll(ctx, changeKeyStatements, temporaryKeys[key], keys[i]); err != nil {
				return err
			}
		}
	}
	for key, temporaryKey := range temporaryKeys {
		if err := tx.execAll(ctx, changeKeyStatements, key, temporaryKey); err != nil {
			return err
		}
	}
	return nil
}
