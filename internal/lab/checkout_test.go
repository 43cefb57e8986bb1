package lab

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestSplitCheckoutsDividesLatencyBetweenHoldAndConfirm(t *testing.T) {
	requests := SplitCheckouts([]Result{
		withTimes(0, 5, Result{Status: 201, ConfirmLatency: 2 * time.Second}),
		withTimes(0, 1, Result{Status: 409}),
	})
	var latencies []time.Duration
	for _, request := range requests {
		latencies = append(latencies, request.Latency())
	}
	slices.Sort(latencies)
	assert.Equal(t, []time.Duration{time.Second, 2 * time.Second, 3 * time.Second}, latencies)
	assert.InDelta(t, 3.0/5, MeasurePerformance(requests).ResponsesPerSecond, 1e-9)
}
