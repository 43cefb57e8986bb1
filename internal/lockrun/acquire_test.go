package lockrun

import (
	"context"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"example.com/seckill/internal/testmain"
	"example.com/seckill/lock"
	"example.com/seckill/lock/memlock"
)

func TestMain(m *testing.M) { os.Exit(testmain.Run(m)) }

// A refusalFunc returns the refusal of a server with the given uptime, or nil if the attempt may proceed.
type refusalFunc func(request lock.Request, uptime time.Duration) *lock.Attempt

// A refusingDriver refuses even a free lock while getRefusal returns a refusal.
type refusingDriver struct {
	*memlock.Driver
	startTime  time.Time
	getRefusal refusalFunc
}

func (d refusingDriver) Claim(request lock.Request) lock.Claim {
	return refusingClaim{Claim: d.Driver.Claim(request), driver: d, request: request}
}

type refusingClaim struct {
	lock.Claim
	driver  refusingDriver
	request lock.Request
}

func (c refusingClaim) Acquire(ctx context.Context) (lock.Attempt, error) {
	if refusal := c.driver.getRefusal(c.request, time.Since(c.driver.startTime)); refusal != nil {
		return *refusal, nil
	}
	return c.Claim.Acquire(ctx)
}

func refuseWithSplitVotes(_ lock.Request, uptime time.Duration) *lock.Attempt {
	if uptime < 2*time.Second {
		return &lock.Attempt{RetryAfter: time.Second}
	}
	return nil
}

// refuseDuringWarmUp has a longer warm-up for the tick than for the lock, because the tick's TTL is longer.
func refuseDuringWarmUp(request lock.Request, uptime time.Duration) *lock.Attempt {
	if remaining := min(request.TTL, lock.DefaultTTL) - uptime; remaining > 0 {
		return &lock.Attempt{WarmUp: remaining, RetryAfter: time.Second}
	}
	return nil
}

func TestJobRunsOncePerPeriodIfTheServerInitiallyRefusesAllProcesses(t *testing.T) {
	refusals := map[string]refusalFunc{"split votes": refuseWithSplitVotes, "warm-up": refuseDuringWarmUp}
	for name, getRefusal := range refusals {
		synctest.Test(t, func(t *testing.T) {
			startTime := time.Now()
			job := Job{Key: "report", OncePer: time.Hour}
			driver := refusingDriver{Driver: memlock.New(), startTime: startTime, getRefusal: getRefusal}
			var runCount atomic.Int64
			var processes sync.WaitGroup
			for range 3 {
				processes.Go(func() {
					locker := lock.New(driver, lock.WithTTL(2*time.Second), lock.WithWarmUpTimeout(time.Minute))
					defer locker.Close()
					acquired, err := acquireJobLocks(t.Context(), locker, job)
					if err != nil {
						assert.ErrorIs(t, err, ErrAlreadyRan, name)
						assert.Less(t, time.Since(startTime), time.Minute,
							"%s: a skipped process waited for the end of the run", name)
						return
					}
					runCount.Add(1)
					time.Sleep(time.Minute)
					assert.NoError(t, acquired.release(), name)
				})
			}
			processes.Wait()
			assert.EqualValues(t, 1, runCount.Load(), name)
		})
	}
}
