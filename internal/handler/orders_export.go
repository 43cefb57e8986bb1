package handler

import (
	"encoding/csv"
	"strconv"

	"github.com/gin-gonic/gin"

	"example.com/seckill/internal/stock"
)

const exportPageSize = 2000

var orderColumns = []string{
	"order_id", "buyer", "status", "sku", "sale", "quantity", "created_at", "expires_at", "returned", "reference",
	"revision", "updated_at", "cancel_reason",
}

// formatOrderRow returns the cells of one order line, in the order of orderColumns.
func formatOrderRow(order *stock.Order, line stock.Line) []string {
	return []string{
		order.ID.String(),
		escapeFormula(order.Buyer),
		string(order.Status),
		escapeFormula(line.SKU),
		escapeFormula(line.Sale),
		strconv.FormatInt(line.Quantity, 10),
		formatTimeCell(order.CreatedAt),
		formatTimeCell(order.ExpiresAt),
		strconv.FormatInt(line.Returned, 10),
		escapeFormula(order.Reference),
		strconv.FormatInt(order.Revision, 10),
		formatTimeCell(order.UpdatedAt),
		string(order.CancelReason),
	}
}

// exportOrders streams one row for each order line that matches the filter, oldest first. It queries page by page, so
// it holds no transaction or connection while the client reads.
func (a *api) exportOrders(ginCtx *gin.Context) error {
	filter, err := a.parseOrderFilter(ginCtx)
	if err != nil {
		return err
	}
	filter.OldestFirst = true
	page := stock.Page[stock.ID]{Limit: exportPageSize}
	var writer *csv.Writer
	for {
		orders, err := a.Queries.ListOrders(ginCtx.Request.Context(), filter, page)
		if err != nil {
			return err
		}
		resetWriteDeadline(ginCtx)
		if writer == nil { // not before the first query, whose error must still get a problem response
			writer = startCSV(ginCtx, "orders.csv", orderColumns)
		}
		for _, order := range orders {
			page.After = order.ID
			for _, line := range order.Lines {
				if filter.MatchesLine(line) {
					_ = writer.Write(formatOrderRow(order, line))
				}
			}
		}
		if err := flushCSV(writer); err != nil || len(orders) < page.Limit {
			return err
		}
	}
}
