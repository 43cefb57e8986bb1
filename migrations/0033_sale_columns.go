package migrations

import "context"

func addSaleColumns(ctx context.Context, tx Tx) error {
	return tx.addColumns(ctx, "seckill_sales", []string{
		"sale_key VARCHAR(255) /*! CHARACTER SET binary */", // the folded name
		"body MEDIUMBLOB",                         // JSON: the fields that no query filters by
		"put_away BOOLEAN NOT NULL DEFAULT FALSE", // the sale or all its items are archived
		"due_at_ms BIGINT",                        // the next scheduled start or end
		"version BIGINT NOT NULL DEFAULT 1",       // every write in the sale checks and increments it
	},
		indexDefinition{"UNIQUE INDEX", "seckill_sales_by_key", "sale_key"},
		indexDefinition{"INDEX", "seckill_sales_by_due", "due_at_ms"})
}
