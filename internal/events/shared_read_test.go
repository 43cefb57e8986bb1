package events_test

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/oklog/ulid/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"example.com/seckill/internal/database"
	"example.com/seckill/internal/events"
	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/internal/stock"
)

// A feedFixture is a feed whose events a test stores directly. Their orders have the revisions 1, 2, 3 and so on.
// It is also the feed's [events.BuyerLoader], so that it can count the reads of events and block one.
type feedFixture struct {
	*events.Feed
	t          *testing.T
	db         *database.DB
	eventCount int

	readCount atomic.Int64
	buyer     atomic.Pointer[string]
	barrier   atomic.Pointer[barrier]
}

// A barrier closes reached when a read arrives, and blocks that read until unblock is closed.
type barrier struct{ reached, unblock chan struct{} }

func newFeedFixture(t *testing.T, db serverstest.Database) *feedFixture {
	feed := &feedFixture{t: t, db: db.Open(t)}
	feed.Feed = events.NewFeed(feed.db, feed)
	feed.buyer.Store(new("ada"))
	return feed
}

func (f *feedFixture) LoadBuyers(_ context.Context, orders []*stock.Order) error {
	f.readCount.Add(1)
	for _, order := range orders {
		order.Buyer = *f.buyer.Load()
	}
	if pending := f.barrier.Swap(nil); pending != nil {
		close(pending.reached)
		<-pending.unblock
	}
	return nil
}

// storeBatches commits one batch of each size.
func (f *feedFixture) storeBatches(sizes ...int) {
	tx := f.db.Lookups.Begin()
	require.NoError(f.t, tx.Error)
	for _, size := range sizes {
		batch := make([]stock.Event, size)
		for i := range batch {
			f.eventCount++
			batch[i].Order = &stock.Order{ID: ulid.Make(), Status: stock.Confirmed, Revision: int64(f.eventCount)}
		}
		for encoded := range events.EncodeBatches(batch) {
			row := map[string]any{
				"tag": encoded.Tag, "event_count": encoded.EventCount, "at_ms": 1, "body": string(encoded.Body),
			}
			require.NoError(f.t, tx.Table(events.Table).Create(row).Error)
		}
	}
	require.NoError(f.t, tx.Commit().Error)
}

var noWait = func() chan struct{} {
	closed := make(chan struct{})
	close(closed)
	return closed
}()

// listCursors returns, at each index, the cursor of a reader that has seen that many events.
func (f *feedFixture) listCursors() []*events.Cursor {
	cursors := []*events.Cursor{nil}
	for len(cursors) <= f.eventCount {
		page := <-f.startRead(cursors[len(cursors)-1], 1000)
		require.NotEmpty(f.t, page.Events)
		for _, event := range page.Events {
			cursors = append(cursors, &event.ID)
		}
	}
	return cursors
}

// startRead starts a read that does not wait for new events.
func (f *feedFixture) startRead(after *events.Cursor, limit int) <-chan events.Page {
	result := make(chan events.Page, 1)
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
		defer cancel()
		page, err := f.Read(ctx, after, limit, noWait)
		assert.NoError(f.t, err)
		result <- page
	}()
	return result
}

// blockNextRead calls trigger, and blocks the next read after it has loaded its events and their buyers.
func (f *feedFixture) blockNextRead(trigger func()) (release func()) {
	pending := &barrier{reached: make(chan struct{}), unblock: make(chan struct{})}
	release = sync.OnceFunc(func() { close(pending.unblock) })
	f.t.Cleanup(release)
	f.barrier.Store(pending)
	trigger()
	<-pending.reached
	return release
}

// startBlockedRead starts a read that blocks until release is called. release waits for that read to return.
func (f *feedFixture) startBlockedRead(after *events.Cursor) (release func()) {
	var page <-chan events.Page
	unblock := f.blockNextRead(func() { page = f.startRead(after, 1) })
	release = sync.OnceFunc(func() {
		unblock()
		<-page
	})
	f.t.Cleanup(release)
	return release
}

func (f *feedFixture) waitForQueueLengths(head, backlog int) {
	f.t.Helper()
	require.Eventually(f.t, func() bool {
		headCount, backlogCount := f.QueueLengths()
		return headCount == head && backlogCount == backlog
	}, 20*time.Second, time.Millisecond)
}

// requirePage checks that a page has the events after the first seenCount, up to the limit or the feed's end.
func (f *feedFixture) requirePage(t require.TestingT, page events.Page, seenCount, limit int) {
	require.Equal(t, min(limit, f.eventCount-seenCount), len(page.Events),
		"after %d, with limit %d", seenCount, limit)
	for i, event := range page.Events {
		if event.Order.Revision != int64(seenCount+i+1) || event.Order.Buyer != *f.buyer.Load() {
			require.Fail(t, "wrong event", "after %d, event %d is %+v", seenCount, i, event.Order)
		}
	}
	if len(page.Events) > 0 {
		require.Equal(t, page.Events[len(page.Events)-1].ID, page.Next)
	}
}

func TestReadersShareOneReadRegardlessOfCursorsAndLimits(t *testing.T) {
	serverstest.ForEachDatabase(t, func(t *testing.T, db serverstest.Database) {
		feed := newFeedFixture(t, db)
		feed.storeBatches(slices.Repeat([]int{100}, 65)...)
		cursors := feed.listCursors()
		const readerCount = 200
		for _, scenario := range []struct{ from, headCount, backlogCount int }{
			{from: 5000, headCount: readerCount},
			{from: 0, backlogCount: readerCount},
		} {
			release := feed.startBlockedRead(cursors[scenario.from])
			pages := make([]<-chan events.Page, readerCount)
			for i := range pages {
				pages[i] = feed.startRead(cursors[scenario.from+7*i], 1+5*i)
			}
			feed.waitForQueueLengths(scenario.headCount, scenario.backlogCount)
			feed.readCount.Store(0)
			release()
			for i, page := range pages {
				feed.requirePage(t, <-page, scenario.from+7*i, 1+5*i)
			}
			assert.EqualValues(t, 1, feed.readCount.Load())
		}
	})
}

func TestEveryReaderGetsItsOwnPageOfASharedRead(t *testing.T) {
	feed := newFeedFixture(t, serverstest.SQLite(t))
	feed.storeBatches(slices.Concat(
		[]int{1000, 1000, 3, 999, 1000, 1000, 1000},
		slices.Repeat([]int{1, 1, 9}, 30),
		[]int{1000, 1000, 1, 50},
	)...)
	cursors := feed.listCursors()
	var batchEndIndexes []int
	for seenCount := 1; seenCount < feed.eventCount; seenCount++ {
		if cursors[seenCount].String()[:12] != cursors[seenCount+1].String()[:12] {
			batchEndIndexes = append(batchEndIndexes, seenCount)
		}
	}
	type readerSpec struct{ seenCount, limit int }
	anyReader := rapid.Custom(func(t *rapid.T) readerSpec {
		anyPosition := rapid.OneOf(
			rapid.IntRange(0, feed.eventCount),
			rapid.IntRange(feed.eventCount-2500, feed.eventCount),
			rapid.SampledFrom(batchEndIndexes),
		)
		return readerSpec{seenCount: anyPosition.Draw(t, "seen"), limit: rapid.IntRange(1, 1000).Draw(t, "limit")}
	})
	rapid.Check(t, func(t *rapid.T) {
		readers := rapid.SliceOfN(anyReader, 1, 6).Draw(t, "readers")
		release := feed.startBlockedRead(cursors[feed.eventCount-1])
		defer release()
		pages := make([]<-chan events.Page, len(readers))
		for i, reader := range readers {
			pages[i] = feed.startRead(cursors[reader.seenCount], reader.limit)
		}
		feed.waitForQueueLengths(len(readers), 0)
		release()
		for i, reader := range readers {
			feed.requirePage(t, <-pages[i], reader.seenCount, reader.limit)
		}
	})
}

func TestAReaderSeesTheCommitsAndErasuresBeforeItsRequest(t *testing.T) {
	serverstest.ForEachDatabase(t, func(t *testing.T, db serverstest.Database) {
		feed := newFeedFixture(t, db)
		feed.storeBatches(1)
		release := feed.startBlockedRead(nil)
		feed.storeBatches(slices.Repeat([]int{1}, 700)...) // more than maxBatchesPerStatement
		feed.buyer.Store(new("erased"))
		page := feed.startRead(nil, 1000)
		feed.waitForQueueLengths(1, 0)
		release()
		feed.requirePage(t, <-page, 0, 1000)
	})
}

// lockSQLite takes the database's write lock, as another process would.
func lockSQLite(t *testing.T, db serverstest.Database) (unlock func()) {
	tx := db.Open(t).Lookups.Begin()
	require.NoError(t, tx.Error)
	return func() { require.NoError(t, tx.Rollback().Error) }
}

func TestReaderWaitsWhileSequencingIsBlocked(t *testing.T) {
	db := serverstest.SQLite(t)
	feed := newFeedFixture(t, db)
	feed.storeBatches(1)
	unlock := lockSQLite(t, db)
	page := feed.startRead(nil, 10)
	assert.Never(t, func() bool { return len(page) > 0 }, 200*time.Millisecond, 10*time.Millisecond)
	unlock()
	feed.requirePage(t, <-page, 0, 10)
}

func TestARemovalDuringAReadLeavesNoGapInAPage(t *testing.T) {
	serverstest.ForEachServer(t, func(t *testing.T, db serverstest.Database) {
		feed := newFeedFixture(t, db)
		ctx, stop := context.WithCancel(t.Context())
		var reading sync.WaitGroup
		defer reading.Wait()
		defer stop()
		reading.Go(func() {
			for ctx.Err() == nil {
				page := (<-feed.startRead(nil, 100)).Events
				for i, event := range page {
					if !assert.NotNil(t, event.Order) ||
						!assert.Equal(t, page[0].Order.Revision+int64(i), event.Order.Revision) {
						return
					}
				}
			}
		})
		for range 40 {
			feed.storeBatches(2, 2, 2)
			require.NoError(t, feed.RemoveAll(t.Context(), nil))
		}
	})
}

func TestSlowBacklogReadDoesNotBlockTheHead(t *testing.T) {
	for name, sizes := range map[string][]int{
		"large batches": {1000, 1000, 1000, 1000},
		"many batches":  slices.Repeat([]int{1}, 2100),
	} {
		t.Run(name, func(t *testing.T) {
			feed := newFeedFixture(t, serverstest.SQLite(t))
			feed.storeBatches(sizes...)
			seenCount := feed.eventCount
			head := feed.listCursors()[seenCount]
			feed.startBlockedRead(nil)
			feed.storeBatches(2)
			feed.requirePage(t, <-feed.startRead(head, 100), seenCount, 100)
		})
	}
}

func TestAnExpiredCursorFailsOnlyItsOwnReader(t *testing.T) {
	feed := newFeedFixture(t, serverstest.SQLite(t))
	feed.storeBatches(2, 2)
	old := feed.listCursors()
	require.NoError(t, feed.RemoveAll(t.Context(), nil))
	feed.storeBatches(3)
	release := feed.startBlockedRead(nil)
	expired := make(chan error)
	go func() {
		_, err := feed.Read(t.Context(), old[3], 10, noWait)
		expired <- err
	}()
	fromStart, fromEnd := feed.startRead(nil, 10), feed.startRead(old[4], 10)
	feed.waitForQueueLengths(3, 0)
	release()
	assert.ErrorIs(t, <-expired, events.ErrCursorExpired)
	feed.requirePage(t, <-fromStart, 4, 10)
	feed.requirePage(t, <-fromEnd, 4, 10)
}

func TestAWaitEndsOnTimeWhileAReadIsBlocked(t *testing.T) {
	feed := newFeedFixture(t, serverstest.SQLite(t))
	feed.storeBatches(1)
	head := feed.listCursors()[1]
	release := feed.startBlockedRead(nil)
	stopWaiting := make(chan struct{})
	done := make(chan events.Page, 1)
	go func() {
		page, err := feed.Read(t.Context(), head, 10, stopWaiting)
		assert.NoError(t, err)
		done <- page
	}()
	otherPage := feed.startRead(nil, 1)
	feed.waitForQueueLengths(2, 0)
	release()
	<-otherPage // the first read of both readers has finished
	feed.blockNextRead(func() { feed.storeBatches(1) })
	close(stopWaiting)
	require.Eventually(t, func() bool { return len(done) == 1 }, 20*time.Second, time.Millisecond)
	assert.Equal(t, events.Page{Next: *head}, <-done)
}

func TestCancelledRequestsAreDequeuedAndDoNotFailOthers(t *testing.T) {
	feed := newFeedFixture(t, serverstest.SQLite(t))
	feed.storeBatches(3)
	release := feed.startBlockedRead(nil)
	ctx, cancel := context.WithCancel(t.Context())
	var cancelledReaders sync.WaitGroup
	for range 50 {
		cancelledReaders.Go(func() {
			_, err := feed.Read(ctx, nil, 10, nil)
			assert.ErrorIs(t, err, context.Canceled)
		})
	}
	remainingPage := feed.startRead(nil, 10)
	feed.waitForQueueLengths(51, 0)
	cancel()
	cancelledReaders.Wait()
	feed.waitForQueueLengths(1, 0)
	release()
	feed.requirePage(t, <-remainingPage, 0, 10)
}

func TestASharedEventIsEncodedOnce(t *testing.T) {
	feed := newFeedFixture(t, serverstest.SQLite(t))
	feed.storeBatches(3)
	release := feed.startBlockedRead(nil)
	pages := []<-chan events.Page{feed.startRead(nil, 2), feed.startRead(nil, 3)}
	feed.waitForQueueLengths(2, 0)
	release()
	encodeCount := 0
	for _, page := range pages {
		for _, event := range (<-page).Events {
			encoded, err := event.EncodeOnce(func(event events.Event) ([]byte, error) {
				encodeCount++
				return []byte(event.ID.String()), nil
			})
			require.NoError(t, err)
			assert.Equal(t, event.ID.String(), string(encoded))
		}
	}
	assert.Equal(t, 3, encodeCount)
}
