package migrations

import "context"

func addOrderColumns(ctx context.Context, tx Tx) error {
	return tx.addColumns(ctx, "seckill_order_lines", []string{
		"cancel_reason VARCHAR(10) /*! CHARACTER SET binary */", // also NULL if cancelled before this migration
		"priority SMALLINT",
		"choices VARBINARY(1200)", // the requested item and its alternatives, if it has any
	})
}
