package batch_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"example.com/seckill/lock/internal/batch"
)

func TestEachCallIsExecutedOnceAndOnlyUncancellableCallsAreBatched(t *testing.T) {
	for _, isShareable := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			ctx := t.Context()
			if isShareable {
				ctx = context.WithoutCancel(ctx)
			}
			var batcher batch.Batcher[*int]
			var roundTripCount atomic.Int64
			var callers sync.WaitGroup
			for range 600 {
				callers.Go(func() {
					executionCount := 0
					batcher.Send(ctx, &executionCount, func(_ context.Context, calls []*int) {
						roundTripCount.Add(1)
						time.Sleep(time.Millisecond)
						for _, call := range calls {
							*call++
						}
					})
					assert.Equal(t, 1, executionCount)
				})
			}
			callers.Wait()
			assert.Equal(t, isShareable, roundTripCount.Load() < 600)
		})
	}
}
