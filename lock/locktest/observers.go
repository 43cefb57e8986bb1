package locktest

import (
	"context"
	"sync"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/lock"
)

var observerTests = []testCase{
	{name: "an observer receives a refusal, a wait, a release and a loss", run: func(s *suite) {
		events := make(chan lock.Event, 100)
		withObserver := lock.WithObserver(func(_ context.Context, event lock.Event) { events <- event })
		requireEvent := func(expectedKind lock.EventKind, expectedErr error) lock.Event {
			s.Helper()
			event := requireReceive(s, events)
			require.Equal(s, expectedKind, event.Kind)
			require.ErrorIs(s, event.Err, expectedErr)
			require.Equal(s, s.key, event.Key)
			return event
		}
		processA := s.newProcess()
		processB := s.newProcess()
		holder := processA.requireLock()
		processB.requireBusy(withObserver)
		requireEvent(lock.Waiting, nil)
		requireEvent(lock.Refused, lock.ErrBusy)

		waiter := processB.startWaiter(s.Context(), withObserver)
		waiting := requireEvent(lock.Waiting, nil)
		require.NoError(s, holder.Release())
		require.NoError(s, s.requireGranted(waiter).Release())
		granted := requireEvent(lock.Granted, nil)
		released := requireEvent(lock.Released, nil)
		assert.Equal(s, granted.Time.Sub(waiting.Time), granted.Waited)
		assert.Equal(s, released.Time.Sub(granted.Time), released.Held)

		lease := processB.requireLock(withObserver)
		processB.reportLoss()
		requireEvent(lock.Waiting, nil)
		requireEvent(lock.Granted, nil)
		requireEvent(lock.Lost, lock.ErrLost)
		require.ErrorIs(s, lease.Release(), lock.ErrLost)
		assert.Empty(s, events)
	}},

	{name: "an observer receives every event, also with hand-overs", isCPUBound: true, run: func(s *suite) {
		var mu sync.Mutex
		counts := map[lock.EventKind]int{}
		withObserver := lock.WithObserver(func(_ context.Context, event lock.Event) {
			mu.Lock()
			defer mu.Unlock()
			counts[event.Kind]++
		})
		instance := s.newProcess()
		var group sync.WaitGroup
		for range 10 {
			group.Go(func() {
				for range 5 {
					assert.NoError(s, instance.Do(s.Context(), s.key, doNothing, withObserver))
				}
			})
		}
		group.Wait()
		assert.Equal(s, map[lock.EventKind]int{lock.Waiting: 50, lock.Granted: 50, lock.Released: 50}, counts)
	}},
}
