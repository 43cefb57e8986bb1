package e2e

import (
	"crypto/rand"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.com/seckill/internal/locking"
)

// The benchmarks measure one instance on a MySQL server, over HTTP:
//
//	go test ./e2e -run '^$' -bench . -benchtime 1x

const benchConnections = 256

func startBenchDeployment(b *testing.B, variables map[string]string) deployment {
	env := newMySQLEnv(b)
	instanceConfig := batchedConfig(locking.MySQL)
	instanceConfig.Env = variables
	return env.deploy(instanceConfig)
}

// measureRate calls checkout in a loop on each of connections goroutines, and returns the calls per second. The loops
// end when shouldContinue, which gets the 1-based number of the next call, returns false.
func measureRate(
	connections int, shouldContinue func(callNumber int64) bool, checkout func(buyer, key string),
) float64 {
	var started atomic.Int64
	var waitGroup sync.WaitGroup
	start := time.Now()
	for range connections {
		waitGroup.Go(func() {
			for {
				callNumber := started.Add(1)
				if !shouldContinue(callNumber) {
					return
				}
				checkout(rand.Text()[:16], rand.Text())
			}
		})
	}
	waitGroup.Wait()
	return float64(started.Load()-int64(connections)) / time.Since(start).Seconds()
}

// limitCount returns a condition for measureRate that allows callCount calls.
func limitCount(callCount int64) func(int64) bool {
	return func(callNumber int64) bool { return callNumber <= callCount }
}

// limitDuration returns a condition for measureRate that is true until duration has elapsed.
func limitDuration(duration time.Duration) func(int64) bool {
	end := time.Now().Add(duration)
	return func(int64) bool { return time.Now().Before(end) }
}

func (d deployment) newPurchaseFunc(sku string) func(buyer, key string) {
	return func(buyer, key string) {
		d.assertCall(201, "POST /v1/items/"+sku+"/purchase", `{"buyer":"`+buyer+`"}`, "Idempotency-Key", key)
	}
}

func (d deployment) timeRequest(route string) time.Duration {
	start := time.Now()
	d.assertCall(200, route, "")
	return time.Since(start)
}

func median[T float64 | time.Duration](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

func measureMedianMillis(runCount int, call func()) float64 {
	durations := make([]time.Duration, runCount)
	for i := range durations {
		start := time.Now()
		call()
		durations[i] = time.Since(start)
	}
	return median(durations).Seconds() * 1000
}
