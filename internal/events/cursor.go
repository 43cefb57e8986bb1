package events

import (
	"errors"
	"fmt"
)

// ErrCursorExpired means that reading from a cursor would skip events.
var ErrCursorExpired = errors.New(
	"events after this cursor have been removed, or it is not of this database's history")

// A Cursor is the position in the feed immediately after one event, and is also that event's ID. The zero
// Cursor is the position before the first event that was ever stored.
type Cursor struct {
	// sequence is the sequence number of the event's batch.
	sequence int64
	// offset is the number of that batch's events before the position.
	offset int
	// tag is the batch's random tag. It tells batches of different databases apart that have the same sequence.
	tag int64
}

const cursorFormat = "%012x-%03x-%08x"

// String returns text that sorts in the order of the feed.
func (c Cursor) String() string { return fmt.Sprintf(cursorFormat, c.sequence, c.offset, c.tag) }

// ParseCursor parses the result of [Cursor.String], and no other spelling.
func ParseCursor(text string) (cursor Cursor, ok bool) {
	_, err := fmt.Sscanf(text, cursorFormat, &cursor.sequence, &cursor.offset, &cursor.tag)
	isNonNegative := cursor.sequence >= 0 && cursor.offset >= 0 && cursor.tag >= 0
	return cursor, err == nil && cursor.String() == text && isNonNegative
}

// getStartSequence returns the sequence number from which to list batches for a read after cursor, which may be nil.
func getStartSequence(cursor *Cursor) int64 {
	if cursor == nil {
		return 0
	}
	return cursor.sequence
}
