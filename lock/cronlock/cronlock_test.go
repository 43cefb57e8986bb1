package cronlock_test

import (
	"context"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	_ "time/tzdata"

	"github.com/go-co-op/gocron/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/lock"
	"example.com/seckill/lock/cronlock"
	"example.com/seckill/lock/memlock"
)

func TestShortJobOnThreeSchedulersRunsOncePerTick(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := memlock.New()
		var runCount atomic.Int64
		for range 3 {
			locker := lock.New(server)
			defer locker.Close()
			adapter := cronlock.New(locker, time.Second)
			scheduler, err := gocron.NewScheduler(gocron.WithDistributedLocker(adapter))
			require.NoError(t, err)
			_, err = scheduler.NewJob(gocron.DurationJob(time.Second), gocron.NewTask(func() {
				runCount.Add(1)
				time.Sleep(5 * time.Millisecond)
			}), gocron.WithName("short"))
			require.NoError(t, err)
			scheduler.Start()
			defer func() { assert.NoError(t, scheduler.Shutdown()) }()
			time.Sleep(200 * time.Millisecond)
		}
		time.Sleep(10 * time.Second)
		assert.EqualValues(t, 10, runCount.Load())
	})
}

func TestDailyJobRunsEveryDayAcrossTheStartOfDaylightSavingTime(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2027, time.March, 27, 0, 0, 0, 0, berlin)))
		locker := lock.New(memlock.New(), lock.WithLocation(berlin))
		defer locker.Close()
		scheduler, err := gocron.NewScheduler(
			gocron.WithLocation(berlin), gocron.WithDistributedLocker(cronlock.New(locker, 24*time.Hour)))
		require.NoError(t, err)
		var runCount atomic.Int64
		task := gocron.NewTask(func() { runCount.Add(1) })
		_, err = scheduler.NewJob(gocron.CronJob("30 1 * * *", false), task, gocron.WithName("daily"))
		require.NoError(t, err)
		scheduler.Start()
		time.Sleep(4 * 24 * time.Hour)
		require.NoError(t, scheduler.Shutdown())
		assert.EqualValues(t, 4, runCount.Load())
	})
}

// An unsupportedDriver refuses the claims on the key "refused".
type unsupportedDriver struct{ lock.Driver }

func (d unsupportedDriver) Claim(request lock.Request) lock.Claim {
	if request.Key == "refused" {
		return unsupportedClaim{Claim: d.Driver.Claim(request)}
	}
	return d.Driver.Claim(request)
}

type unsupportedClaim struct{ lock.Claim }

func (unsupportedClaim) Acquire(context.Context) (lock.Attempt, error) {
	return lock.Attempt{}, lock.ErrUnsupported
}

func TestALockErrorIsLoggedUnlessAnotherInstanceHasTheTick(t *testing.T) {
	var output strings.Builder
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&output, nil)))
	synctest.Test(t, func(t *testing.T) {
		locker := lock.New(unsupportedDriver{Driver: memlock.New()})
		defer locker.Close()
		adapter := cronlock.New(locker, time.Hour)
		jobLock, err := adapter.Lock(t.Context(), "report")
		require.NoError(t, err)
		require.NoError(t, jobLock.Unlock(t.Context()))
		_, err = adapter.Lock(t.Context(), "report")
		require.ErrorIs(t, err, lock.ErrBusy)
		assert.Empty(t, output.String())

		_, err = adapter.Lock(t.Context(), "refused")
		require.ErrorIs(t, err, lock.ErrUnsupported)
		assert.Regexp(t, "level=ERROR .*job=refused .*not supported", output.String())
	})
}
