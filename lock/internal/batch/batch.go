// Package batch combines concurrent calls to one server into one round trip, so that a driver locks many keys
// as fast as one.
package batch

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// maxBatchSize limits how long one batch blocks the server's other clients.
const maxBatchSize = 256

type shareableContext struct{ context.Context }

// MarkShareable marks ctx as usable for a whole batch. ctx must end only at a deadline that is also acceptable for
// the other calls of the batch. Contexts derived from the result do not inherit the mark.
func MarkShareable(ctx context.Context) context.Context { return shareableContext{Context: ctx} }

// IsShareable reports whether a batch may be sent under ctx: ctx is marked, or can never be cancelled.
func IsShareable(ctx context.Context) bool {
	_, isMarked := ctx.(shareableContext)
	return isMarked || ctx.Done() == nil
}

// A Batcher combines the calls to one server. The zero value is ready to use.
type Batcher[Call any] struct {
	activeCallCount atomic.Int64

	mu        sync.Mutex
	openBatch *batch[Call] // the batch that accepts new calls, or nil
}

type batch[Call any] struct {
	calls []Call
	done  chan struct{}
}

// Send returns after call has been executed. The first caller of a batch runs its own execute function, under its
// own ctx, for all calls of the batch.
//
// A call is executed alone and without delay if no other call is active, or if [IsShareable] is false for ctx,
// because one caller must not cancel the call of another.
func (b *Batcher[Call]) Send(ctx context.Context, call Call, execute func(context.Context, []Call)) {
	activeCallCount := b.activeCallCount.Add(1)
	defer b.activeCallCount.Add(-1)
	if activeCallCount == 1 || !IsShareable(ctx) {
		execute(ctx, []Call{call})
		return
	}
	current, isFirst := b.addCall(call)
	if !isFirst {
		<-current.done
		return
	}
	defer close(current.done)
	b.waitForBatchFill(current)
	execute(ctx, current.calls)
}

// addCall appends call to the open batch, or to a new batch if there is none or the open one is full.
func (b *Batcher[Call]) addCall(call Call) (current *batch[Call], isFirst bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	isFirst = b.openBatch == nil || len(b.openBatch.calls) == maxBatchSize
	if isFirst {
		b.openBatch = &batch[Call]{done: make(chan struct{})}
	}
	b.openBatch.calls = append(b.openBatch.calls, call)
	return b.openBatch, isFirst
}

// waitForBatchFill yields to other goroutines until current stops growing, and then closes it to new calls.
func (b *Batcher[Call]) waitForBatchFill(current *batch[Call]) {
	previousSize := 0
	for {
		size := b.closeIfUnchanged(current, previousSize)
		if size == previousSize {
			return
		}
		previousSize = size
		runtime.Gosched()
	}
}

// closeIfUnchanged returns the size of current. If that equals previousSize, current accepts no more calls.
func (b *Batcher[Call]) closeIfUnchanged(current *batch[Call], previousSize int) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	size := len(current.calls)
	if size == previousSize && b.openBatch == current {
		b.openBatch = nil
	}
	return size
}
