package metrics

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"example.com/seckill/internal/pause"
	"example.com/seckill/internal/stock/engine"
)

// maxSamples is the number of one-second samples that span two minutes.
const maxSamples = 121

// A Sample summarizes about one second of an instance's traffic. A pointer field is nil if it had no observations.
type Sample struct {
	At       time.Time `json:"at"`
	Strategy string    `json:"strategy"`
	// Purchase and hold requests per second, by outcome. Orders excludes idempotent replays.
	Orders   float64 `json:"orders"`
	Refusals float64 `json:"refusals"`
	Failures float64 `json:"failures"`

	P50Millis      *float64 `json:"p50_ms"`
	P99Millis      *float64 `json:"p99_ms"`
	LockWaitMillis *float64 `json:"lock_wait_ms"`
	BatchSize      *float64 `json:"batch_size"`
}

// Activity keeps the samples of the last two minutes for the dashboard, which works without Prometheus.
type Activity struct {
	mu      sync.Mutex
	current intervalTotals
	samples []Sample
}

// intervalTotals accumulates the observations since the last sample.
type intervalTotals struct {
	orders, refusals, failures float64
	latencies                  []time.Duration
	batches, commands          float64
	lockWait                   time.Duration
}

// ObservePurchase records one request for a new order, with the HTTP status of its response.
func (a *Activity) ObservePurchase(status int, replayed bool, latency time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case status == http.StatusConflict:
		a.current.refusals++
	case status >= http.StatusBadRequest:
		a.current.failures++ // a 401 from a misconfigured client must not be displayed as a sell-out
	case !replayed:
		a.current.orders++
	}
	a.current.latencies = append(a.current.latencies, latency)
}

func (a *Activity) observeBatch(report engine.BatchReport) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.current.batches++
	a.current.commands += float64(report.Commands)
	a.current.lockWait += report.LockWait
}

// RunSampler appends a sample every second, until ctx is done.
func (a *Activity) RunSampler(ctx context.Context, getStrategy func() engine.Strategy) {
	lastSampleAt := time.Now()
	pause.Repeat(ctx, time.Second, func() {
		now := time.Now() // a tick can be late, so measure the interval
		a.appendSample(now, now.Sub(lastSampleAt), getStrategy().Name)
		lastSampleAt = now
	})
}

// appendSample converts the current totals, which cover the time elapsed, to a sample, and resets them.
func (a *Activity) appendSample(now time.Time, elapsed time.Duration, strategy string) {
	a.mu.Lock()
	totals := a.current
	a.current = intervalTotals{}
	a.mu.Unlock()

	seconds := elapsed.Seconds()
	sample := Sample{
		At:       now.UTC(),
		Strategy: strategy,
		Orders:   totals.orders / seconds,
		Refusals: totals.refusals / seconds,
		Failures: totals.failures / seconds,
	}
	if len(totals.latencies) > 0 {
		sample.P50Millis = new(Percentile(totals.latencies, 50))
		sample.P99Millis = new(Percentile(totals.latencies, 99))
	}
	if totals.batches > 0 {
		sample.LockWaitMillis = new(1000 * totals.lockWait.Seconds() / totals.batches)
		sample.BatchSize = new(totals.commands / totals.batches)
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	evictCount := max(0, len(a.samples)+1-maxSamples)
	a.samples = append(a.samples[evictCount:], sample)
}

// Samples returns a copy of the retained samples, oldest first.
func (a *Activity) Samples() []Sample {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.samples)
}

// Percentile sorts durations in place, and returns their nearest-rank percentile in milliseconds, or 0 if there are
// none. percent is from 1 to 100.
func Percentile(durations []time.Duration, percent int) float64 {
	if len(durations) == 0 {
		return 0
	}
	slices.Sort(durations)
	rank := (len(durations)*percent + 99) / 100
	return float64(durations[rank-1].Microseconds()) / 1000
}
