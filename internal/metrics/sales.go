package metrics

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/singleflight"

	"example.com/seckill/internal/stock"
	"example.com/seckill/internal/stock/store"
)

const (
	// maxExportedSales bounds the number of series. Each sale has four.
	maxExportedSales = 50
	// saleScanPageSize is how many sales one scrape scans for running ones. The next scrape continues from there.
	saleScanPageSize = 2000
)

// A SaleReader reads sales. A sale's row contains the totals of its items, so a scrape reads no item.
type SaleReader interface {
	Read(context.Context, store.ReadSet) (store.ReadResult, error)
	ListSales(ctx context.Context, withArchived bool, page stock.Page[string]) ([]stock.Sale, time.Time, error)
}

// RegisterSales registers the unit counts of the running sales, which are equal on all instances. A scrape omits them
// if the query fails.
func (m *Metrics) RegisterSales(reader SaleReader) {
	const help = "Units of a sale that has not ended: available, held, sold or waiting."
	units := prometheus.NewDesc("seckill_sale_units", help, []string{"sale", "state"}, nil)
	m.registry.MustRegister(&saleCollector{reader: reader, units: units})
}

type saleCollector struct {
	reader SaleReader
	units  *prometheus.Desc

	// Concurrent scrapes share one call of readRunningSales, and only that call accesses the fields below.
	reads singleflight.Group
	// exportedKeys are the sales of the previous scrape.
	exportedKeys []stock.SaleKey
	// scanCursor is the name of the last sale scanned, or "" to start at the first.
	scanCursor string
}

func (c *saleCollector) Describe(descriptors chan<- *prometheus.Desc) { descriptors <- c.units }

func (c *saleCollector) Collect(metrics chan<- prometheus.Metric) {
	views, err, _ := c.reads.Do("", func() (any, error) { return c.readRunningSales() })
	if err != nil {
		return
	}
	for _, sale := range views.([]*stock.SaleView) {
		unitsByState := map[string]int64{
			"available": sale.Available, "held": sale.Held, "sold": sale.Sold, "waiting": sale.Waiting,
		}
		for state, units := range unitsByState {
			metrics <- prometheus.MustNewConstMetric(c.units, prometheus.GaugeValue, float64(units), sale.Name, state)
		}
	}
}

// readRunningSales returns up to maxExportedSales running sales. The candidates are the sales of the previous scrape
// and the next page of unarchived sales.
func (c *saleCollector) readRunningSales() ([]*stock.SaleView, error) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeQueryTimeout)
	defer cancel()
	page, _, err := c.reader.ListSales(ctx, false, stock.Page[string]{After: c.scanCursor, Limit: saleScanPageSize})
	if err != nil {
		return nil, err
	}
	previous, err := c.reader.Read(ctx, store.ReadSet{Sales: c.exportedKeys})
	if err != nil {
		return nil, err
	}
	c.scanCursor = ""
	c.exportedKeys = nil
	if len(page) == saleScanPageSize {
		c.scanCursor = page[len(page)-1].Name
	}
	running := map[stock.SaleKey]*stock.SaleView{}
	for _, sale := range slices.Concat(page, previous.Sales) {
		if view := sale.View(previous.Now); view.State != stock.SaleEnded && view.State != stock.SaleArchived {
			running[sale.Key] = view
		}
	}
	views := slices.SortedFunc(maps.Values(running), compareByRelevance)
	views = views[:min(len(views), maxExportedSales)]
	for _, view := range views {
		c.exportedKeys = append(c.exportedKeys, stock.NewSaleKey(view.Name))
	}
	return views, nil
}

// compareByRelevance sorts the most recently started sale first. A sale that has not started and has no waiting order
// sorts last.
func compareByRelevance(left, right *stock.SaleView) int {
	return cmp.Or(
		cmp.Compare(getRecency(right), getRecency(left)),
		left.StartsAt.Compare(right.StartsAt),
		cmp.Compare(left.Name, right.Name),
	)
}

// getRecency returns the later of the start and the creation of sale in Unix milliseconds, or 0 for an inactive sale.
func getRecency(sale *stock.SaleView) int64 {
	if sale.State == stock.SaleNotStarted && sale.Waiting == 0 {
		return 0
	}
	return max(sale.StartsAt.UnixMilli(), sale.CreatedAt.UnixMilli())
}
