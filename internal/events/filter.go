package events

import (
	"context"
	"slices"

	"example.com/seckill/internal/pause"
	"example.com/seckill/internal/stock"
)

// maxScannedEvents bounds the events that one filtered read examines. The next read continues from the page's cursor.
const maxScannedEvents = 50 * maxPageSize

// ReadFiltered is [Feed.Read] for only the events of the given types, or for all events if types is empty.
// The page's cursor is past the events that were skipped.
func (f *Feed) ReadFiltered(
	ctx context.Context, types []stock.EventType, after *Cursor, limit int, stopWaiting <-chan struct{},
) (Page, error) {
	if len(types) == 0 {
		return f.Read(ctx, after, limit, stopWaiting)
	}
	noWait := make(chan struct{})
	close(noWait)
	var filtered Page
	for scannedCount := 0; scannedCount < maxScannedEvents; {
		page, err := f.Read(ctx, after, maxPageSize, stopWaiting)
		if err != nil {
			return Page{}, err
		}
		for _, event := range page.Events {
			if !slices.Contains(types, event.Type) {
				continue
			}
			filtered.Events = append(filtered.Events, event)
			if len(filtered.Events) == limit {
				return Page{Events: filtered.Events, Next: event.ID}, nil
			}
		}
		filtered.Next = page.Next
		after = &page.Next
		scannedCount += len(page.Events)
		if len(filtered.Events) > 0 {
			stopWaiting = noWait // there are events to return
		}
		isAtHead := len(page.Events) < maxPageSize
		if isAtHead && !pause.SleepUnlessClosed(stopWaiting, f.timeUntilNextPoll()) {
			break
		}
	}
	return filtered, nil
}
