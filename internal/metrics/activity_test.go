package metrics

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/stock/engine"
)

func TestActivitySummarizesEachSecondAndKeepsTwoMinutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var activity Activity
		go activity.RunSampler(t.Context(), func() engine.Strategy { return engine.Strategy{Name: "redis"} })
		start := time.Now()
		for i, status := range []int{201, 401, 409, 503} {
			activity.ObservePurchase(status, false, time.Duration(i+1)*time.Millisecond)
		}
		activity.ObservePurchase(201, true, 9*time.Millisecond)
		activity.observeBatch(engine.BatchReport{Commands: 1, LockWait: time.Second})
		activity.observeBatch(engine.BatchReport{Commands: 4})

		time.Sleep(2500 * time.Millisecond)
		assert.Equal(t, []Sample{
			{
				At: start.Add(time.Second).UTC(), Strategy: "redis", Orders: 1, Refusals: 1, Failures: 2,
				P50Millis: new(3.0), P99Millis: new(9.0), LockWaitMillis: new(500.0), BatchSize: new(2.5),
			},
			{At: start.Add(2 * time.Second).UTC(), Strategy: "redis"},
		}, activity.Samples())

		time.Sleep(time.Hour)
		samples := activity.Samples()
		require.Len(t, samples, maxSamples)
		assert.Equal(t, 2*time.Minute, samples[len(samples)-1].At.Sub(samples[0].At))
	})
}
