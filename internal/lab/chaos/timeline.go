package chaos

import (
	"slices"
	"time"

	"example.com/seckill/internal/lab"
)

const (
	// A timeline has about targetStepCount steps, each a multiple of stepResolution.
	targetStepCount = 60
	stepResolution  = 50 * time.Millisecond
)

// A Timeline has the response rates of a run, in equal steps from its first request.
type Timeline struct {
	StepMillis int64 `json:"step_ms"`
	// FaultsAtMillis has the offset of each fault injection.
	FaultsAtMillis []int64 `json:"faults_at_ms"`
	// Orders has the rate of created orders in each step.
	Orders []float64 `json:"orders_per_second"`
	// Errors has the rate of requests without a definitive response in each step.
	Errors []float64 `json:"errors_per_second"`
}

// buildTimeline assigns each result to the step in which it was received. It omits the last, incomplete step.
func buildTimeline(results []lab.Result, faultTimes []time.Time) Timeline {
	if len(results) == 0 {
		return Timeline{}
	}
	start := lab.FindFirstSendTime(results)
	lastResult := slices.MaxFunc(results, func(a, b lab.Result) int { return a.ReceivedAt.Compare(b.ReceivedAt) })
	duration := lastResult.ReceivedAt.Sub(start)
	step := max(stepResolution, (duration / targetStepCount).Round(stepResolution))
	stepCount := int(duration / step)

	timeline := Timeline{
		StepMillis: step.Milliseconds(),
		Orders:     make([]float64, stepCount),
		Errors:     make([]float64, stepCount),
	}
	for _, faultTime := range faultTimes {
		timeline.FaultsAtMillis = append(timeline.FaultsAtMillis, faultTime.Sub(start).Milliseconds())
	}
	for _, result := range results {
		index := int(result.ReceivedAt.Sub(start) / step)
		if index >= stepCount {
			continue
		}
		switch {
		case result.IsCreated():
			timeline.Orders[index] += 1 / step.Seconds()
		case !result.IsDefinitive():
			timeline.Errors[index] += 1 / step.Seconds()
		}
	}
	return timeline
}

// findLongestOrderGap returns the longest interval after start in which no response reported a created order.
func findLongestOrderGap(results []lab.Result, start time.Time) time.Duration {
	times := []time.Time{start}
	for _, result := range results {
		if result.IsCreated() && result.ReceivedAt.After(start) {
			times = append(times, result.ReceivedAt)
		}
	}
	slices.SortFunc(times, time.Time.Compare)
	var longestGap time.Duration
	for i := 1; i < len(times); i++ {
		longestGap = max(longestGap, times[i].Sub(times[i-1]))
	}
	return longestGap
}
