// Package metrics exports the service's metrics to Prometheus and the dashboard. No label contains a SKU, a buyer or
// any other client input, except for the names of a bounded number of sales.
package metrics

import (
	"context"
	"math"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"example.com/seckill/internal/database"
	"example.com/seckill/internal/events"
	"example.com/seckill/internal/locking"
	"example.com/seckill/internal/stock/engine"
)

// scrapeQueryTimeout bounds the database access of each collector during a scrape.
const scrapeQueryTimeout = 2 * time.Second

// Metrics holds the metrics of one instance.
type Metrics struct {
	Activity Activity

	registry  *prometheus.Registry
	requests  *prometheus.CounterVec
	latency   *prometheus.HistogramVec
	lockWait  *prometheus.HistogramVec
	lockHold  *prometheus.HistogramVec
	batchSize prometheus.Histogram
}

// New returns Metrics with its own registry.
func New() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector())
	registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(registry)
	newDurationHistogram := func(name, help, label string) *prometheus.HistogramVec {
		buckets := prometheus.ExponentialBuckets(0.00025, 2, 16)
		options := prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}
		return factory.NewHistogramVec(options, []string{label})
	}
	return &Metrics{
		registry: registry,
		requests: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "seckill_requests_total",
			Help: "Requests by route and outcome: ok, replayed, or the error's code.",
		}, []string{"route", "code"}),
		latency: newDurationHistogram("seckill_request_duration_seconds",
			"Time from a request's headers to its reply.", "route"),
		lockWait: newDurationHistogram("seckill_lock_wait_seconds",
			"Time that a batch took to get its locks.", "strategy"),
		lockHold: newDurationHistogram("seckill_lock_hold_seconds",
			"Time that a batch held its locks.", "strategy"),
		batchSize: factory.NewHistogram(prometheus.HistogramOpts{
			Name:    "seckill_batch_size",
			Help:    "Commands that shared one lock and one commit.",
			Buckets: prometheus.ExponentialBuckets(1, 2, 12),
		}),
	}
}

// RegisterEngine registers the metrics that each scrape reads from stockEngine and strategies.
func (m *Metrics) RegisterEngine(stockEngine *engine.Engine, strategies *locking.StrategyManager, queueLimit int) {
	factory := promauto.With(m.registry)
	factory.NewGauge(prometheus.GaugeOpts{
		Name: "seckill_queue_limit",
		Help: "Purchases that may wait at once.",
	}).Set(float64(queueLimit))
	factory.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "seckill_queue_depth",
		Help: "Commands waiting or under way.",
	}, func() float64 { return float64(stockEngine.Status().Queued) })
	factory.NewCounterFunc(prometheus.CounterOpts{
		Name: "seckill_rejected_writes_total",
		Help: "Batches that the version check stopped.",
	}, func() float64 { return float64(stockEngine.Status().RejectedWrites) })
	factory.NewCounterFunc(prometheus.CounterOpts{
		Name: "seckill_lost_leases_total",
		Help: "Leases that ended before their batch did.",
	}, func() float64 { return float64(strategies.LostLeases()) })
	for _, name := range locking.Names() {
		factory.NewGaugeFunc(prometheus.GaugeOpts{
			Name:        "seckill_strategy",
			Help:        "1 for the strategy in force.",
			ConstLabels: prometheus.Labels{"strategy": name},
		}, func() float64 {
			if strategies.Current().Name == name {
				return 1
			}
			return 0
		})
	}
}

// RegisterDatabase registers the statistics of db's connection pools, and a gauge of whether the primary responds.
func (m *Metrics) RegisterDatabase(db *database.DB) {
	promauto.With(m.registry).NewGaugeFunc(prometheus.GaugeOpts{
		Name: "seckill_database_up",
		Help: "1 if the primary database answered a query during this scrape, otherwise 0.",
	}, func() float64 {
		ctx, cancel := context.WithTimeout(context.Background(), scrapeQueryTimeout)
		defer cancel()
		if db.Ping(ctx) != nil {
			return 0
		}
		return 1
	})
	for name, pool := range db.Pools() {
		m.registry.MustRegister(collectors.NewDBStatsCollector(pool, name))
	}
}

// RegisterWebhook registers the webhook's gauges, which are equal on all instances. They are NaN if the query fails.
func (m *Metrics) RegisterWebhook(webhook *events.Webhook) {
	registerGauge := func(name, help string, getValue func(events.WebhookStatus) float64) {
		promauto.With(m.registry).NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 {
			ctx, cancel := context.WithTimeout(context.Background(), scrapeQueryTimeout)
			defer cancel()
			status, err := webhook.ReadStatus(ctx)
			if err != nil {
				return math.NaN()
			}
			return getValue(status)
		})
	}
	registerGauge("seckill_webhook_lag_seconds", "Age of the oldest event that the webhook has not delivered.",
		func(status events.WebhookStatus) float64 { return status.Lag.Seconds() })
	registerGauge("seckill_webhook_last_error_timestamp_seconds", "When a delivery last failed, or 0.",
		func(status events.WebhookStatus) float64 { return float64(max(0, status.FailedAt.Unix())) })
}

// NewRouteObserver returns a function that records one request to route.
func (m *Metrics) NewRouteObserver(route string) func(code string, duration time.Duration) {
	latency := m.latency.WithLabelValues(route)
	okCounter := m.requests.WithLabelValues(route, "ok")
	// Initialize these series to 0. An alert on increase() would miss the first error of a series that starts at 1.
	for _, code := range []string{"busy", "unavailable", "outcome_unknown", "internal", "inconsistent_item"} {
		m.requests.WithLabelValues(route, code)
	}
	return func(code string, duration time.Duration) {
		latency.Observe(duration.Seconds())
		if code == "ok" {
			okCounter.Inc()
		} else {
			m.requests.WithLabelValues(route, code).Inc()
		}
	}
}

// ObserveBatch records one batch of the engine.
func (m *Metrics) ObserveBatch(report engine.BatchReport) {
	m.lockWait.WithLabelValues(report.Strategy).Observe(report.LockWait.Seconds())
	m.lockHold.WithLabelValues(report.Strategy).Observe(report.LockHold.Seconds())
	m.batchSize.Observe(float64(report.Commands))
	m.Activity.observeBatch(report)
}

// Handler serves the metrics as Prometheus text.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}
