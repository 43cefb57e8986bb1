package events

import (
	"cmp"
	"slices"
	"time"
)

// An eventBatch describes a row of [Table] that has a sequence number. It does not include the events.
type eventBatch struct {
	// end is the cursor after the batch's last event, so end.offset is its event count.
	end         Cursor
	committedAt time.Time
	// isTombstone is set if retention has removed the events. The row remains until the next batch is removed.
	isTombstone bool
	// events has the indexes of the batch's events within its [batchList].
	events indexRange
}

// An indexRange is the half-open interval [start, end) of the event indexes of a [batchList].
type indexRange struct{ start, end int }

func (r indexRange) length() int { return r.end - r.start }

// A batchList has consecutive batches in ascending order. Its events are indexed from 0 when it is read, and keep
// their indexes in a subslice.
type batchList []eventBatch

func (l batchList) last() eventBatch { return l[len(l)-1] }

// keepOldest returns the first batch, and as many more as are needed to have eventCount events after it.
func (l batchList) keepOldest(eventCount int) batchList {
	for i, batch := range l {
		if batch.events.end-l[0].events.end >= eventCount {
			return l[:i+1]
		}
	}
	return l
}

// keepNewest drops the batches that have more than eventCount events after them.
func (l batchList) keepNewest(eventCount int) batchList {
	for len(l) > 0 && l.last().events.end-l[0].events.end > eventCount {
		l = l[1:]
	}
	return l
}

// seek returns the position of a reader whose cursor is after, and the batches that have events after that
// position. l must have been read from the cursor's sequence number or from a lower one.
func (l batchList) seek(after *Cursor) (position Cursor, unread batchList, err error) {
	if after != nil {
		position = *after
	}
	index, _ := slices.BinarySearchFunc(l, position.sequence, func(batch eventBatch, sequence int64) int {
		return cmp.Compare(batch.end.sequence, sequence)
	})
	unread = l[index:]
	isAtOrigin := position == Cursor{}
	if len(unread) == 0 {
		if isAtOrigin {
			return position, nil, nil
		}
		return position, nil, ErrCursorExpired
	}
	first := unread[0]
	isInFirstBatch := position.sequence == first.end.sequence && position.tag == first.end.tag &&
		position.offset <= first.end.offset
	switch {
	case after == nil && first.isTombstone:
		return first.end, unread[1:], nil
	case isAtOrigin && !first.isTombstone:
		return position, unread, nil
	case position == first.end:
		return position, unread[1:], nil
	case isInFirstBatch && !first.isTombstone:
		return position, unread, nil
	default:
		return position, nil, ErrCursorExpired
	}
}

// locatePage returns the position of request's reader, and the indexes of the part of its page that l contains.
func (l batchList) locatePage(request *pageRequest) (position Cursor, page indexRange, err error) {
	position, unread, err := l.seek(request.after)
	if len(unread) == 0 {
		return position, indexRange{}, err
	}
	page.start = unread[0].events.start
	if unread[0].end.sequence == position.sequence {
		page.start += position.offset
	}
	page.end = min(page.start+request.limit, unread.last().events.end)
	return position, page, nil
}

// partitionRequests separates the requests that l can serve completely from those that need later batches.
// The first request is always servable, because l was read for it.
func (l batchList) partitionRequests(requests []*pageRequest) (servable, deferred []*pageRequest) {
	for i, request := range requests {
		_, page, err := l.locatePage(request)
		isExpired := err != nil && request.startSequence() <= l.last().end.sequence
		if i == 0 || isExpired || page.length() == request.limit {
			servable = append(servable, request)
		} else {
			deferred = append(deferred, request)
		}
	}
	return servable, deferred
}
