package lab

import (
	"context"
	"slices"

	"example.com/seckill/internal/stock"
)

// An OrderView is an order as it appears in an API response or an event.
type OrderView struct {
	ID           string             `json:"id"`
	Status       stock.Status       `json:"status"`
	CancelReason stock.CancelReason `json:"cancel_reason"`
	Revision     int64              `json:"revision"`
	Lines        []OrderLineView    `json:"lines"`
	Alternatives []string           `json:"alternatives"`
}

// An OrderLineView is one line of an OrderView.
type OrderLineView struct {
	SKU      string `json:"sku"`
	Quantity int64  `json:"quantity"`
	Sale     string `json:"sale"`
}

// NewOrderView returns the view that the service is expected to return for a stored order.
func NewOrderView(order *stock.Order) OrderView {
	view := OrderView{
		ID:           order.ID.String(),
		Status:       order.Status,
		CancelReason: order.CancelReason,
		Revision:     order.Revision,
		Alternatives: order.Alternatives(),
	}
	for _, line := range order.Lines {
		view.Lines = append(view.Lines, OrderLineView{SKU: line.SKU, Quantity: line.Quantity, Sale: line.Sale})
	}
	return view
}

// Equal reports whether all fields of the two views are equal.
func (o OrderView) Equal(other OrderView) bool {
	return o.ID == other.ID &&
		o.Status == other.Status &&
		o.CancelReason == other.CancelReason &&
		o.Revision == other.Revision &&
		slices.Equal(o.Lines, other.Lines) &&
		slices.Equal(o.Alternatives, other.Alternatives)
}

// ForEachOrder calls visit for each stored order of sku.
func (l *Lab) ForEachOrder(ctx context.Context, sku string, visit func(*stock.Order)) error {
	return l.ForEachMatchingOrder(ctx, stock.OrderFilter{SKU: sku}, visit)
}

// ForEachMatchingOrder calls visit for each stored order that matches filter.
func (l *Lab) ForEachMatchingOrder(ctx context.Context, filter stock.OrderFilter, visit func(*stock.Order)) error {
	page := stock.Page[stock.ID]{Limit: 1000}
	for {
		orders, err := l.Store.ListOrders(ctx, filter, page)
		if err != nil || len(orders) == 0 {
			return err
		}
		for _, order := range orders {
			visit(order)
			page.After = order.ID
		}
	}
}
