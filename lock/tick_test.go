package lock_test

import (
	"context"
	"strconv"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"example.com/seckill/lock"
	"example.com/seckill/lock/memlock"
)

const day = 24 * time.Hour

func loadLocation(t require.TestingT, name string) *time.Location {
	location, err := time.LoadLocation(name)
	require.NoError(t, err)
	return location
}

// runTickAt advances the fake clock to start, and reports whether the job ran then.
func runTickAt(t *testing.T, locker *lock.Locker, start time.Time, period time.Duration) bool {
	time.Sleep(time.Until(start))
	ran, err := locker.OncePer(t.Context(), "job", period, doNothing)
	require.NoError(t, err)
	return ran
}

func TestOncePerWholeDaysRunsOnEveryScheduledDateAcrossDaylightSavingChanges(t *testing.T) {
	for _, test := range []struct {
		zone           string
		hour, dayCount int
	}{
		{zone: "Europe/Berlin", hour: 1, dayCount: 1},
		{zone: "Europe/Berlin", hour: 1, dayCount: 7},
		{zone: "Europe/London", hour: 0, dayCount: 1},
		{zone: "America/Los_Angeles", hour: 16, dayCount: 1},
		{zone: "Australia/Sydney", hour: 10, dayCount: 1},
	} {
		runWithFakeClock(t, func(t *testing.T, _ *lock.Locker, driver *fakeDriver) {
			location := loadLocation(t, test.zone)
			locker := newLocker(t, driver, lock.WithLocation(location))
			period := time.Duration(test.dayCount) * day
			for offset := 0; offset < 365; offset += test.dayCount {
				start := time.Date(2027, time.January, 4+offset, test.hour, 30, 0, 0, location)
				assert.True(t, runTickAt(t, locker, start, period), "skipped at %v", start)
				assert.False(t, runTickAt(t, locker, start.Add(6*time.Hour), period), "repeated after %v", start)
			}
		})
	}
}

func TestHostsInAllZonesShareTheTickOfADate(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, _ *lock.Locker, driver *fakeDriver) {
		east := time.FixedZone("UTC+14", 14*3600)
		west := time.FixedZone("UTC-12", -12*3600)
		eastLocker := newLocker(t, driver, lock.WithLocation(east))
		westLocker := newLocker(t, driver, lock.WithLocation(west))
		assert.True(t, runTickAt(t, eastLocker, time.Date(2027, time.March, 1, 0, 0, 0, 0, east), day))
		assert.False(t, runTickAt(t, westLocker, time.Date(2027, time.March, 1, 23, 59, 59, 0, west), day))
		assert.True(t, runTickAt(t, westLocker, time.Date(2027, time.March, 2, 0, 0, 0, 0, west), day))
	})
}

// Servers store tick markers under this key, so a change would repeat a job after an upgrade.
func TestTickKeyIsTheTruncatedTimeInUTCAndForPartialDaysInAnyZone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		elapsed := time.Duration(rapid.Int64Range(0, int64(50*365*day)).Draw(t, "elapsed"))
		unit := rapid.SampledFrom([]time.Duration{time.Second, time.Hour, day}).Draw(t, "unit")
		period := unit * time.Duration(rapid.IntRange(1, 366).Draw(t, "unitCount"))
		location := time.UTC
		if period%day != 0 {
			zone := rapid.SampledFrom([]string{"UTC", "Asia/Kolkata", "America/Denver"}).Draw(t, "zone")
			location = loadLocation(t, zone)
		}
		rapid.SyncTest(t, func(t *rapid.T) {
			time.Sleep(elapsed)
			locker := lock.New(memlock.New(), lock.WithLocation(location))
			defer locker.Close()
			_, err := locker.OncePer(t.Context(), "job", period, doNothing)
			require.NoError(t, err)
			expectedKey := "job:tick:" + strconv.FormatInt(time.Now().Truncate(period).UnixNano(), 10)
			status, err := locker.Status(t.Context(), expectedKey)
			require.NoError(t, err)
			assert.True(t, status.Held)
		})
	})
}

func TestOncePerWaitsForTheWarmUpRegardlessOfTheWaitTimeout(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, _ *lock.Locker, driver *fakeDriver) {
		driver.warmUpEnd = time.Now().Add(10 * time.Second)
		var notifications []time.Duration
		locker := newLocker(t, driver, lock.WithWait(0), recordWarmUps(&notifications))
		assert.True(t, runTickAt(t, locker, time.Now(), time.Hour))
		assert.Equal(t, []time.Duration{10 * time.Second}, notifications)
		assert.Less(t, time.Since(driver.warmUpEnd), time.Second)
	})
}

func TestOncePerRetriesARefusalOnlyWhileTheLockHasNoHolder(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, locker *lock.Locker, driver *fakeDriver) {
		driver.warmUpEnd = time.Now().Add(10 * time.Second)
		driver.splitVoteEnd = driver.warmUpEnd.Add(time.Second)
		assert.True(t, runTickAt(t, locker, time.Now(), time.Hour))

		lease, err := newLocker(t, driver).Lock(t.Context(), "job")
		require.NoError(t, err)
		start := time.Now().Add(time.Hour)
		assert.False(t, runTickAt(t, locker, start, time.Hour))
		assert.Zero(t, time.Since(start))
		require.NoError(t, lease.Release())

		driver.splitVoteEnd = start.Add(time.Hour)
		assert.False(t, runTickAt(t, locker, start, time.Hour))
		assert.Equal(t, 5*time.Second, time.Since(start))
	})
}

func TestOncePerThatWaitsPastMidnightTakesTheTickOfItsCall(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, _ *lock.Locker, driver *fakeDriver) {
		locker := newLocker(t, driver, lock.WithLocation(time.UTC))
		start := time.Date(2027, time.March, 1, 23, 59, 55, 0, time.UTC)
		driver.warmUpEnd = start.Add(10 * time.Second)
		assert.True(t, runTickAt(t, locker, start, day))
		assert.True(t, runTickAt(t, locker, start.Add(day), day))
	})
}

func TestOncePerReportsAWarmUpThatOutlastsItsTimeoutOrContext(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, locker *lock.Locker, driver *fakeDriver) {
		start := time.Now()
		driver.warmUpEnd = start.Add(10 * time.Second)
		_, err := newLocker(t, driver, lock.WithWarmUpTimeout(time.Second)).OncePer(t.Context(), "job", day, doNothing)
		require.ErrorIs(t, err, lock.ErrUnavailable)
		assert.Equal(t, time.Second, time.Since(start))

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err = locker.OncePer(ctx, "job", day, doNothing)
		require.ErrorIs(t, err, lock.ErrUnavailable)
		require.ErrorIs(t, err, context.DeadlineExceeded)

		time.AfterFunc(time.Second, locker.Close)
		_, err = locker.OncePer(t.Context(), "job", day, doNothing)
		require.ErrorIs(t, err, lock.ErrClosed)
		assert.True(t, runTickAt(t, newLocker(t, driver), driver.warmUpEnd, day), "a failed call took the tick")
	})
}
