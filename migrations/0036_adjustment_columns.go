package migrations

import "context"

func addAdjustmentColumns(ctx context.Context, tx Tx) error {
	return tx.addColumns(ctx, "seckill_adjustments", []string{
		"request BINARY(16)",   // the request digest, to recognise a retry
		"sale_id BIGINT",       // the sale whose report includes the adjustment
		"made_by VARCHAR(255)", // the name of the API key
	})
}
