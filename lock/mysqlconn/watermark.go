package mysqlconn

import (
	"context"
	"database/sql/driver"
	"fmt"
	"strconv"
)

// RequireWatermark makes p reject every server whose counter in [Options.WatermarkQuery] is below watermark.
// The commit that stored that value must have been acknowledged. A lower value than an earlier one is ignored.
func (p *Primary) RequireWatermark(watermark int64) {
	for {
		required := p.requiredWatermark.Load()
		if watermark <= required || p.requiredWatermark.CompareAndSwap(required, watermark) {
			return
		}
	}
}

// checkWatermark rejects a server whose counter is below the required value, and sets state.durableWatermark.
func (p *Primary) checkWatermark(ctx context.Context, conn driver.Conn, state *serverState) error {
	if p.options.WatermarkQuery == "" {
		return nil
	}
	// Load it before the query: a value that is required later may be newer than the query's result.
	required := p.requiredWatermark.Load()
	current, durable, err := readWatermark(ctx, conn, p.options.WatermarkQuery)
	if err != nil {
		return err
	}
	if current < required {
		return newRejection("the server lacks transactions that this program has seen committed "+
			"(its watermark is %d, expected at least %d); if it is meant to replace that data, restart this program",
			current, required)
	}
	state.durableWatermark = durable
	return nil
}

func readWatermark(ctx context.Context, conn driver.Conn, statement string) (current, durable int64, err error) {
	rows, err := queryRows(ctx, conn, statement)
	isUnavailable := hasErrorCode(err,
		codeNoDatabaseSelected, codeUnknownColumn, codeUnknownTable, codeTableAccessDenied)
	if err != nil && !isUnavailable {
		return 0, 0, err
	}
	// With autocommit off the query has begun a transaction, whose snapshot the pool must not inherit.
	if err := executeStatement(ctx, conn, "ROLLBACK"); err != nil {
		return 0, 0, err
	}
	if len(rows) == 0 {
		return 0, 0, nil
	}
	if columnCount := len(rows[0]); columnCount != 2 {
		return 0, 0, fmt.Errorf("WatermarkQuery returns %d columns, expected 2", columnCount)
	}
	var values [2]int64
	for i, text := range rows[0] {
		values[i], err = strconv.ParseInt(text, 10, 64)
		if err != nil {
			return 0, 0, fmt.Errorf("column %d of WatermarkQuery: %w", i+1, err)
		}
	}
	return values[0], values[1], nil
}
