package lab

import (
	"context"
	"maps"
	"slices"

	"example.com/seckill/internal/stock"
	"example.com/seckill/internal/stock/report"
)

// AuditStock compares the stored counters of skus and their sales with the stored orders. It is the part of
// [Lab.AuditRun] that needs no request results.
func (l *Lab) AuditStock(ctx context.Context, skus ...string) (Audit, error) {
	totals, err := l.readStockTotals(ctx, skus)
	return totals.audit, err
}

// stockTotals accumulates the audits of items and sales.
type stockTotals struct {
	// audit has only Stock, Sold, Oversold, Drift and SaleDifferences set.
	audit Audit
	// unorderedUnits counts the units that are in no held or confirmed order.
	unorderedUnits int64
}

func (l *Lab) readStockTotals(ctx context.Context, skus []string) (stockTotals, error) {
	var totals stockTotals
	saleKeys := map[stock.SaleKey]bool{}
	for _, sku := range skus {
		itemKey, err := stock.ParseSKU(sku)
		if err != nil {
			return totals, err
		}
		itemAudit, err := l.Store.AuditItem(ctx, itemKey)
		if err != nil {
			return totals, err
		}
		totals.addItem(itemAudit)
		if itemAudit.Item.Sale != "" {
			saleKeys[stock.NewSaleKey(itemAudit.Item.Sale)] = true
		}
	}
	for _, saleKey := range slices.Sorted(maps.Keys(saleKeys)) {
		saleAudit, err := l.Store.AuditSale(ctx, saleKey)
		if err != nil {
			return totals, err
		}
		totals.addSale(saleAudit)
	}
	return totals, nil
}

func (s *stockTotals) addItem(itemAudit report.ItemAudit) {
	s.audit.Stock += itemAudit.Item.Total
	s.audit.Sold += itemAudit.Confirmed
	s.audit.Oversold += itemAudit.Oversold()
	// Sum absolute values, so that the drifts of two items cannot cancel out.
	s.audit.Drift += max(itemAudit.Drift(), -itemAudit.Drift())
	s.unorderedUnits += max(0, itemAudit.Item.Total-itemAudit.Held-itemAudit.Confirmed)
}

func (s *stockTotals) addSale(saleAudit report.SaleAudit) {
	for _, difference := range saleAudit.Differences() {
		s.audit.SaleDifferences = append(s.audit.SaleDifferences, "in the sale "+saleAudit.Sale.Name+", "+difference)
	}
}
