package migrations

import "context"

func addItemColumns(ctx context.Context, tx Tx) error {
	return tx.addColumns(ctx, "seckill_items", []string{
		"from_sale SMALLINT NOT NULL DEFAULT 0", // flags inherited from the sale: 1 is paused, 2 is archived
		"draw_id BINARY(16)",
		"draw BLOB", // JSON: the unfinished draw of an item without a sale
	})
}
