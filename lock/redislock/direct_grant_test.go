package redislock_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers"
	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/lock"
)

// A releaseOutcome is the state of the first waiter and of the lock after a release.
type releaseOutcome struct {
	remainingTTL time.Duration // how long the server keeps the lock; 0 if it is free
	attempt      lock.Attempt  // the result of the waiter's next attempt, which cannot contact the server
	validity     time.Duration // how long that attempt's grant is valid
	err          error
}

// releaseToWaiter queues a waiter, calls beforeRelease, and releases the lock. The clients run on a fake clock, because
// a direct grant is used only within one poll interval, and the outcome must not depend on the machine's speed.
func releaseToWaiter(t *testing.T, server *servers.Redis, beforeRelease func()) (actual releaseOutcome) {
	timeout := time.After(time.Minute)
	synctest.Test(t, func(t *testing.T) {
		holderRequest := lock.Request{Key: "key", Owner: "first", TTL: time.Minute}
		holder := openDriver(t, server.TrustedURL()).Claim(holderRequest)
		firstAttempt, err := holder.Acquire(t.Context())
		require.NoError(t, err)
		require.True(t, firstAttempt.Granted)

		woken := make(chan struct{}, 2)
		waitForWake := func() {
			select {
			case <-woken:
			case <-timeout:
				require.Fail(t, "the waiter was not woken")
			}
		}
		waiter := openDriver(t, server.TrustedURL()).Claim(lock.Request{
			Key:          "key",
			Owner:        "next",
			TTL:          lock.DefaultTTL,
			Wait:         true,
			AcceptsSince: true,
			Wake:         func() { woken <- struct{}{} },
		})
		_, err = waiter.Acquire(t.Context())
		require.NoError(t, err)
		waitForWake() // the new subscription wakes the waiter
		beforeRelease()
		require.NoError(t, holder.Release(t.Context()))
		waitForWake()

		cancelledCtx, cancel := context.WithCancel(t.Context())
		cancel()
		actual.attempt, actual.err = waiter.Acquire(cancelledCtx)
		actual.validity = time.Until(actual.attempt.Since.Add(lock.DefaultTTL))
	})
	client := server.NewClient()
	defer func() { _ = client.Close() }()
	for _, name := range client.Keys(t.Context(), "*holder:key").Val() {
		actual.remainingTTL = client.PTTL(t.Context(), name).Val()
	}
	return actual
}

func TestDirectGrantExpiresWithTheQueueEntry(t *testing.T) {
	t.Parallel()
	const waiterTTL = 3 * time.Second
	server := serverstest.StopOnCleanup(servers.StartRedis(t.Context()))(t)
	start := time.Now()
	actual := releaseToWaiter(t, server, func() {})
	require.NoError(t, actual.err)
	assert.True(t, actual.attempt.Granted)
	assert.Greater(t, actual.attempt.Sequence, int64(1))
	assert.Equal(t, waiterTTL, actual.validity)
	assert.LessOrEqual(t, actual.remainingTTL, waiterTTL+time.Millisecond)
	assert.GreaterOrEqual(t, actual.remainingTTL, waiterTTL-time.Since(start)-time.Millisecond)
}

func TestReleaseMakesNoDirectGrantOnAServerWithReplicas(t *testing.T) {
	t.Parallel()
	primary := serverstest.StopOnCleanup(servers.StartRedis(t.Context()))(t)
	replica := serverstest.StopOnCleanup(primary.StartReplica(t.Context(), primary.Addr))(t)
	actual := releaseToWaiter(t, primary, func() { promoteReplica(t, replica) })
	require.ErrorIs(t, actual.err, context.Canceled)
	assert.Zero(t, actual.remainingTTL)
}
