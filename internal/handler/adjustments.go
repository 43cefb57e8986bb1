package handler

import (
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"example.com/seckill/internal/stock"
	"example.com/seckill/internal/stock/rules"
)

type adjustmentJSON struct {
	ID        string    `json:"id"`
	SKU       string    `json:"sku"`
	Delta     int64     `json:"delta"`
	Reason    string    `json:"reason"`
	CreatedAt time.Time `json:"created_at"`
	By        *string   `json:"by"`
}

// adjustmentResponseJSON is the response to a new adjustment. It contains the adjustment twice: as top-level fields,
// and nested beside the item, as in the adjustment's event.
type adjustmentResponseJSON struct {
	adjustmentJSON
	Adjustment adjustmentJSON `json:"adjustment"`
	Item       itemJSON       `json:"item"`
}

func toAdjustmentJSON(adjustment *stock.Adjustment) adjustmentJSON {
	return adjustmentJSON{
		ID:        adjustment.ID.String(),
		SKU:       adjustment.SKU,
		Delta:     adjustment.Delta,
		Reason:    adjustment.Reason,
		CreatedAt: adjustment.CreatedAt,
		By:        nilIfZero(&adjustment.By),
	}
}

type newAdjustmentJSON struct {
	Delta     int64                 `json:"delta"`
	Available *int64                `json:"available"`
	Expected  *int64                `json:"expected_available"`
	Reason    optionalField[string] `json:"reason"`
}

// toCommand selects the kind of adjustment from the fields that are present.
func (n *newAdjustmentJSON) toCommand(sku, idempotencyKey string) (rules.Command, error) {
	reason := getText(n.Reason)
	switch {
	case n.Available == nil && n.Expected == nil:
		return rules.Adjust(sku, n.Delta, reason, idempotencyKey)
	case n.Delta != 0:
		return nil, &stock.InvalidError{Field: "delta", Problem: "cannot be given with available"}
	case n.Expected == nil && *n.Available == 0:
		return rules.RemoveAvailable(sku, reason, idempotencyKey)
	case n.Expected == nil:
		const problem = "is required with available, unless that is 0, so that a sale in between is not undone"
		return nil, &stock.InvalidError{Field: "expected_available", Problem: problem}
	case n.Available == nil:
		return nil, &stock.InvalidError{Field: "available", Problem: "is required with expected_available"}
	default:
		return rules.SetAvailable(sku, *n.Available, *n.Expected, reason, idempotencyKey)
	}
}

func (a *api) createAdjustment(ginCtx *gin.Context) error {
	var body newAdjustmentJSON
	idempotencyKey, err := decodeIdempotentRequest(ginCtx, &body)
	if err != nil {
		return err
	}
	command, err := body.toCommand(getPathParameter(ginCtx, "sku"), idempotencyKey)
	result, err := a.execute(ginCtx, command, err)
	if err != nil {
		return err
	}
	adjustment := toAdjustmentJSON(result.Adjustment)
	return writeJSON(ginCtx, http.StatusCreated, adjustmentResponseJSON{
		adjustmentJSON: adjustment,
		Adjustment:     adjustment,
		Item:           toItemJSON(result.Item, result.Now),
	})
}

func (a *api) listAdjustments(ginCtx *gin.Context) error {
	page, err := parsePage(ginCtx, parseID)
	if err != nil {
		return err
	}
	var reason string
	if text := ginCtx.Query("order"); text != "" {
		order, err := stock.ParseOrderID(text)
		if err != nil {
			return &stock.InvalidError{Field: "order", Problem: "is not an order's id"}
		}
		reason = stock.FormatWriteOffReason(order)
	}
	entries, err := a.Queries.ListAdjustments(ginCtx.Request.Context(), getPathParameter(ginCtx, "sku"), reason, page)
	if err != nil {
		return err
	}
	getCursor := func(adjustment *stock.Adjustment) []byte { return adjustment.ID[:] }
	return writePage(ginCtx, entries, page.Limit, toAdjustmentJSON, getCursor)
}
