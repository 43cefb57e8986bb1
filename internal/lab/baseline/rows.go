package baseline

import (
	"github.com/oklog/ulid/v2"

	"example.com/seckill/internal/stock"
)

// An itemRow has the columns of seckill_items that the baselines write. The other columns keep their defaults.
type itemRow struct {
	ItemKey                                  string `gorm:"primaryKey"`
	SKU, Name                                string
	FirstStock, Total, Available, Held, Sold int64
	CreatedAtMs, Version                     int64
}

func (itemRow) TableName() string { return "seckill_items" }

// An orderRow is an order for one unit, which has exactly one order line.
type orderRow struct {
	OrderID                    []byte
	SKU, Buyer, IdempotencyKey string
	Status                     stock.Status
	Line, Quantity             int64
	CreatedAtMs                int64
}

func (orderRow) TableName() string { return "seckill_order_lines" }

func newOrderRow(id stock.ID, sku, buyer, idempotencyKey string) orderRow {
	return orderRow{
		OrderID:        id[:],
		SKU:            sku,
		Buyer:          buyer,
		IdempotencyKey: idempotencyKey,
		Status:         stock.Confirmed,
		Quantity:       1,
		CreatedAtMs:    ulid.Time(id.Time()).UnixMilli(),
	}
}

func (o orderRow) id() stock.ID { return stock.ID(o.OrderID) }

// buildInsert returns the INSERT of the order, with the SQL expression quantitySQL as its quantity.
func (o orderRow) buildInsert(quantitySQL string) statement {
	query := "INSERT INTO seckill_order_lines " +
		"(order_id, line, sku, quantity, buyer, idempotency_key, status, created_at_ms) " +
		"VALUES (?, ?, ?, " + quantitySQL + ", ?, ?, ?, ?)"
	return newStatement(query, o.OrderID, o.Line, o.SKU, o.Buyer, o.IdempotencyKey, string(o.Status), o.CreatedAtMs)
}
