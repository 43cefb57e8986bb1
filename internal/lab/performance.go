package lab

import (
	"slices"
	"time"

	"example.com/seckill/internal/metrics"
)

// Performance is the throughput and latency of the first attempts of a run.
type Performance struct {
	// OrdersPerSecond counts 201 responses, over the time up to the last of them.
	OrdersPerSecond float64 `json:"orders_per_second"`
	// ResponsesPerSecond also counts refusals and reads, but not errors.
	ResponsesPerSecond float64 `json:"answers_per_second"`
	// The latency percentiles cover all requests, and include Result.SendDelay.
	P50Millis float64 `json:"p50_ms"`
	P90Millis float64 `json:"p90_ms"`
	P99Millis float64 `json:"p99_ms"`
}

// MeasurePerformance computes the throughput and latency of results.
func MeasurePerformance(results []Result) Performance {
	latencies := make([]time.Duration, len(results))
	for i, result := range results {
		latencies[i] = result.Latency()
	}
	return Performance{
		OrdersPerSecond:    ComputeRate(results, Result.IsCreated),
		ResponsesPerSecond: ComputeRate(results, Result.IsDefinitive),
		P50Millis:          metrics.Percentile(latencies, 50),
		P90Millis:          metrics.Percentile(latencies, 90),
		P99Millis:          metrics.Percentile(latencies, 99),
	}
}

// ComputeRate returns the number of matching results per second, from the first request of all results to the last
// matching response.
func ComputeRate(results []Result, matches func(Result) bool) float64 {
	var lastReceivedAt time.Time
	matchCount := 0
	for _, result := range results {
		if !matches(result) {
			continue
		}
		matchCount++
		if result.ReceivedAt.After(lastReceivedAt) {
			lastReceivedAt = result.ReceivedAt
		}
	}
	if matchCount == 0 {
		return 0
	}
	return float64(matchCount) / lastReceivedAt.Sub(FindFirstSendTime(results)).Seconds()
}

// FindFirstSendTime returns the earliest SentAt of results, which must not be empty.
func FindFirstSendTime(results []Result) time.Time {
	return slices.MinFunc(results, func(left, right Result) int { return left.SentAt.Compare(right.SentAt) }).SentAt
}
