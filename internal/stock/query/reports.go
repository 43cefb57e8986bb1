package query

import (
	"context"
	"iter"

	"example.com/seckill/internal/stock"
	"example.com/seckill/internal/stock/report"
	"example.com/seckill/internal/stock/store"
)

const auditPageSize = 1000

// ReadInventory sums the units of all items.
func (s *Service) ReadInventory(ctx context.Context) (report.Inventory, error) {
	return runQuery(s, func() (report.Inventory, error) { return s.store.ReadInventory(ctx) })
}

// ReadSaleReport summarizes the orders of a sale.
func (s *Service) ReadSaleReport(ctx context.Context, name string) (*report.SaleReport, error) {
	key, err := stock.ParseSale(name)
	if err != nil {
		return nil, err
	}
	return runQuery(s, func() (*report.SaleReport, error) { return s.store.ReadSaleReport(ctx, key) })
}

// AuditItem recounts one item.
func (s *Service) AuditItem(ctx context.Context, sku string) (report.ItemAudit, error) {
	key, err := stock.ParseSKU(sku)
	if err != nil {
		return report.ItemAudit{}, err
	}
	return runQuery(s, func() (report.ItemAudit, error) { return s.store.AuditItem(ctx, key) })
}

// AuditSale recounts one sale.
func (s *Service) AuditSale(ctx context.Context, name string) (report.SaleAudit, error) {
	key, err := stock.ParseSale(name)
	if err != nil {
		return report.SaleAudit{}, err
	}
	return runQuery(s, func() (report.SaleAudit, error) { return s.store.AuditSale(ctx, key) })
}

// AuditAllItems audits every item, each in its own snapshot. It stops after the first error.
func AuditAllItems(ctx context.Context, queries store.Queries) iter.Seq2[report.ItemAudit, error] {
	listKeys := func(page stock.Page[stock.ItemKey]) ([]stock.ItemKey, error) {
		snapshot, err := queries.ListItems(ctx, stock.ItemFilter{WithArchived: true}, page)
		var keys []stock.ItemKey
		for _, item := range snapshot.Items {
			keys = append(keys, item.Key)
		}
		return keys, err
	}
	return auditAll(listKeys, func(key stock.ItemKey) (report.ItemAudit, error) { return queries.AuditItem(ctx, key) })
}

// AuditAllSales audits every sale, each in its own snapshot. It stops after the first error.
func AuditAllSales(ctx context.Context, queries store.Queries) iter.Seq2[report.SaleAudit, error] {
	listNames := func(page stock.Page[string]) ([]string, error) {
		sales, _, err := queries.ListSales(ctx, true, page)
		var names []string
		for _, sale := range sales {
			names = append(names, sale.Name)
		}
		return names, err
	}
	return auditAll(listNames, func(name string) (report.SaleAudit, error) {
		return queries.AuditSale(ctx, stock.NewSaleKey(name))
	})
}

// auditAll audits each key that list returns. It skips a key that was deleted after it was listed.
func auditAll[K, A any](list func(stock.Page[K]) ([]K, error), audit func(K) (A, error)) iter.Seq2[A, error] {
	return func(yield func(A, error) bool) {
		page := stock.Page[K]{Limit: auditPageSize}
		for {
			keys, err := list(page)
			if err != nil {
				var zero A
				yield(zero, err)
				return
			}
			if len(keys) == 0 {
				return
			}
			for _, key := range keys {
				result, err := audit(key)
				if isNotFound(err) {
					continue
				}
				if !yield(result, err) || err != nil {
					return
				}
			}
			page.After = keys[len(keys)-1]
		}
	}
}
