package locktest

import (
	"context"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/lock"
)

var exclusionTests = []testCase{
	{name: "processes and goroutines exclude each other", isCPUBound: true, run: func(s *suite) {
		s.testMutualExclusion(1)
	}},
	{name: "processes and goroutines exclude each other without hand-overs", isCPUBound: true, run: func(s *suite) {
		s.testMutualExclusion(1, lock.NoHandOver())
	}},

	{name: "a held lock is busy, and other keys are not", run: func(s *suite) {
		processA := s.newProcess()
		processB := s.newProcess()
		lease := processA.requireLock()
		processA.requireBusy()
		processB.requireBusy()
		longPrefix := s.key + strings.Repeat("é", (lock.MaxKeyLength-len(s.key)-1)/2)
		similarKeys := []string{
			strings.ToLower(s.key),
			s.key + " ",
			s.key + "/x",
			s.key + "{x}",
			s.key + "\x00\xff'%",
			longPrefix + "a",
			longPrefix + "b",
		}
		for _, key := range similarKeys {
			other, err := processB.tryLockKey(key)
			require.NoError(s, err, "%q", key)
			s.Cleanup(func() { assert.NoError(s, other.Release()) })
		}
		require.NoError(s, lease.Release())
		processB.requireFree()
	}},

	{name: "several keys in any order do not deadlock", isCPUBound: true, run: func(s *suite) {
		var group sync.WaitGroup
		var holderCount atomic.Int64
		keyX := s.key + "x"
		keyY := s.key + "y"
		keyZ := s.key + "z"
		for _, keys := range [][]string{{keyX, keyY}, {keyY, keyX}, {keyZ, keyY, keyX, keyZ}} {
			instance := s.newProcess()
			group.Go(func() {
				for range 20 {
					lease, err := instance.LockAll(s.Context(), keys)
					if !assert.NoError(s, err) {
						return
					}
					assert.EqualValues(s, 1, holderCount.Add(1))
					holderCount.Add(-1)
					assert.NoError(s, lease.Release())
				}
			})
		}
		group.Wait()
	}},

	{name: "concurrent attempts on many keys each get their own result", isCPUBound: true, run: func(s *suite) {
		processA := s.newProcess()
		processB := s.newProcess()
		formatKey := func(index int) string { return s.key + strconv.Itoa(index) }
		for i := 0; i < 30; i += 3 {
			_, err := processA.Lock(s.Context(), formatKey(i))
			require.NoError(s, err)
		}
		for range 2 { // the second round checks that the first one released its keys
			var group sync.WaitGroup
			for i := range 30 {
				group.Go(func() {
					// A driver may batch these calls, because none of them can be cancelled.
					lease, err := processB.TryLock(context.Background(), formatKey(i))
					if i%3 == 0 {
						assert.ErrorIs(s, err, lock.ErrBusy)
					} else if assert.NoError(s, err) {
						assert.NoError(s, lease.Release())
					}
				})
			}
			group.Wait()
		}
	}},

	{name: "several keys are acquired all or not at all", run: func(s *suite) {
		processA := s.newProcess()
		processB := s.newProcess()
		_, err := processA.Lock(s.Context(), s.key+"z")
		require.NoError(s, err)
		_, err = processB.LockAll(s.Context(), []string{s.key + "z", s.key}, lock.WithWait(0))
		require.ErrorIs(s, err, lock.ErrBusy)
		processA.requireFree()
	}},

	{name: "an option that the back end does not support fails", run: func(s *suite) {
		instance := s.newProcess()
		for _, feature := range []struct {
			isSupported bool
			option      lock.Option
		}{
			{isSupported: instance.Features().Fair, option: lock.Fair()},
			{isSupported: instance.Features().Tokens, option: lock.Fenced()},
		} {
			err := instance.Do(s.Context(), s.key, doNothing, feature.option)
			if feature.isSupported {
				assert.NoError(s, err)
			} else {
				assert.ErrorIs(s, err, lock.ErrUnsupported)
			}
		}
		_, err := instance.requireLock().Token()
		if !instance.Features().Tokens {
			assert.ErrorIs(s, err, lock.ErrUnsupported)
		}
	}},
}

// testMutualExclusion makes goroutines of several processes contend for one key, and verifies their history.
func (s *suite) testMutualExclusion(slotCount int, options ...lock.Option) {
	var holds history
	var group sync.WaitGroup
	for range 3 {
		// A longer TTL would disable direct grants, and leave them untested.
		instance := s.newProcessWithTTL(s.ConnectSteady(s.T), lock.DefaultTTL)
		for range 4 {
			group.Go(func() {
				for range 15 {
					instance.lockAndRecord(&holds, func(context.Context) { runtime.Gosched() }, options...)
				}
			})
		}
	}
	group.Wait()
	require.NoError(s, holds.verifyExclusion(slotCount))
}
