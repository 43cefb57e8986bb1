package locktest

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"example.com/seckill/lock"
)

var errDisconnected = errors.New("locktest: the client is disconnected")

// An instrumentedDriver wraps the driver under test, to count its calls and to inject faults.
type instrumentedDriver struct {
	Client
	injectedFaults
	tracker            *claimTracker
	claimCount         atomic.Int64
	queuedClaimCount   atomic.Int64 // claims that were refused and wait
	renewalCount       atomic.Int64
	lastGrantedRequest atomic.Pointer[lock.Request]
}

// injectedFaults are the switches and hooks with which a test changes the behaviour of a driver.
type injectedFaults struct {
	failsAcquire      atomic.Bool
	isDisconnected    atomic.Bool // Acquire, Renew and Release fail
	dropsNextGrant    atomic.Bool // the reply to the next successful Acquire is lost
	dropsWakeUps      atomic.Bool
	neverPolls        atomic.Bool // only a wake-up makes a waiter retry
	renewsFrequently  atomic.Bool // every 50 ms, even with a long TTL
	beforeNextRenewal atomic.Pointer[func()]
	afterNextGrant    atomic.Pointer[func()]
}

// disconnect disconnects the client permanently. See Client.Sever.
func (d *instrumentedDriver) disconnect() {
	if d.Sever != nil {
		d.Sever()
	} else {
		d.isDisconnected.Store(true)
	}
}

// reportLoss notifies the latest holder that its lock may be lost, as a driver does when its connection drops.
func (d *instrumentedDriver) reportLoss() {
	d.lastGrantedRequest.Load().Lost(errDisconnected)
}

func (d *instrumentedDriver) Features() lock.Features {
	return d.Driver.Features()
}

func (d *instrumentedDriver) Claim(request lock.Request) lock.Claim {
	wake := request.Wake
	request.Wake = func() {
		if !d.dropsWakeUps.Load() {
			wake()
		}
	}
	d.claimCount.Add(1)
	d.tracker.adjustOpenCounts(request, 1)
	return &instrumentedClaim{driver: d, claim: d.Driver.Claim(request), request: request}
}

type instrumentedClaim struct {
	driver      *instrumentedDriver
	claim       lock.Claim
	request     lock.Request
	isQueued    bool
	refusalTime time.Time // the start of the last refused attempt, if isQueued is set
}

func (c *instrumentedClaim) Acquire(ctx context.Context) (lock.Attempt, error) {
	if c.driver.isDisconnected.Load() || c.driver.failsAcquire.Load() {
		return lock.Attempt{}, errDisconnected
	}
	requestTime := time.Now()
	attempt, err := c.claim.Acquire(ctx)
	if stallErr := detectStall(c.refusalTime); c.isQueued && stallErr != nil {
		c.driver.tracker.stallErr.Store(&stallErr)
	}
	if err == nil && !attempt.Granted && c.request.Wait {
		if !c.isQueued {
			c.driver.queuedClaimCount.Add(1)
		}
		c.isQueued = true
		c.refusalTime = requestTime
	}
	if c.driver.renewsFrequently.Load() {
		attempt.RenewEvery = 50 * time.Millisecond
	}
	if attempt.Granted {
		c.driver.lastGrantedRequest.Store(&c.request)
		runAndClearHook(&c.driver.afterNextGrant)
		isReplyDropped := c.driver.dropsNextGrant.Swap(false)
		if isReplyDropped {
			return lock.Attempt{}, errDisconnected
		}
	}
	if c.driver.neverPolls.Load() {
		attempt.RetryAfter = 2 * waitTimeout
	}
	return attempt, err
}

func (c *instrumentedClaim) Renew(ctx context.Context) error {
	if c.driver.isDisconnected.Load() {
		return errDisconnected
	}
	c.driver.renewalCount.Add(1)
	runAndClearHook(&c.driver.beforeNextRenewal)
	return c.claim.Renew(ctx)
}

func (c *instrumentedClaim) Release(ctx context.Context) error {
	defer c.driver.tracker.adjustOpenCounts(c.request, -1)
	if c.driver.isDisconnected.Load() {
		return errDisconnected
	}
	return c.claim.Release(ctx)
}

func (c *instrumentedClaim) Keep(ctx context.Context, duration time.Duration) error {
	if keeper, isKeeper := c.claim.(lock.Keeper); isKeeper {
		return keeper.Keep(ctx, duration)
	}
	return nil
}

func runAndClearHook(hook *atomic.Pointer[func()]) {
	callback := hook.Swap(nil)
	if callback != nil {
		(*callback)()
	}
}
