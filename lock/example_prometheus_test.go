package lock_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"example.com/seckill/lock"
	"example.com/seckill/lock/memlock"
)

// withMetrics returns an option that exports the wait and hold times of a Locker to Prometheus.
func withMetrics(registry prometheus.Registerer) lock.Option {
	factory := promauto.With(registry)
	buckets := prometheus.ExponentialBuckets(0.0001, 4, 11)
	waiterCount := factory.NewGaugeVec(
		prometheus.GaugeOpts{Name: "lock_waiters", Help: "Calls that wait for a lock."},
		[]string{"lock"})
	waitSeconds := factory.NewHistogramVec(
		prometheus.HistogramOpts{Name: "lock_wait_seconds", Help: "Waits, by outcome.", Buckets: buckets},
		[]string{"lock", "outcome"})
	holdSeconds := factory.NewHistogramVec(
		prometheus.HistogramOpts{Name: "lock_hold_seconds", Help: "Leases, by outcome.", Buckets: buckets},
		[]string{"lock", "outcome"})

	return lock.WithObserver(func(_ context.Context, event lock.Event) {
		// Use only the key's first part, to bound the label cardinality. A label value must be valid UTF-8.
		name, _, _ := strings.Cut(strings.ToValidUTF8(event.Key, "?"), ":")
		switch event.Kind {
		case lock.Waiting:
			waiterCount.WithLabelValues(name).Inc()
		case lock.Granted, lock.Refused:
			waiterCount.WithLabelValues(name).Dec()
			waitSeconds.WithLabelValues(name, string(event.Kind)).Observe(event.Waited.Seconds())
		case lock.Released, lock.Lost:
			holdSeconds.WithLabelValues(name, string(event.Kind)).Observe(event.Held.Seconds())
		}
	})
}

func ExampleWithObserver_prometheus() {
	registry := prometheus.NewRegistry()
	locker := lock.New(memlock.New(), withMetrics(registry))
	defer locker.Close()

	for _, key := range []string{"invoice:41", "invoice:42"} {
		_ = locker.Do(context.Background(), key, func(context.Context) error {
			_, err := locker.TryLock(context.Background(), key)
			return err
		})
	}

	families, err := registry.Gather()
	if err != nil {
		log.Print(err)
	}
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			labels := metric.GetLabel()
			sampleCount := metric.GetHistogram().GetSampleCount()
			if sampleCount > 0 {
				fmt.Println(family.GetName(), labels[0].GetValue(), labels[1].GetValue(), sampleCount)
			}
		}
	}
	// Output:
	// lock_hold_seconds invoice released 2
	// lock_wait_seconds invoice granted 2
	// lock_wait_seconds invoice refused 2
}
