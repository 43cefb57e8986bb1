package handler

import (
	"regexp"
	"slices"
	"strings"

	"example.com/seckill/internal/access"
	"example.com/seckill/internal/events"
	"example.com/seckill/internal/stock"
)

// redactedWriteOffReason replaces a [stock.WriteOffReason], which contains an order id.
const redactedWriteOffReason = "returned from an order, and not restocked"

// writeOffReasonPattern matches the [stock.WriteOffReason] of any order id.
var writeOffReasonPattern = regexp.MustCompile(
	strings.Replace(regexp.QuoteMeta(stock.FormatWriteOffReason(stock.ID{})), stock.ID{}.String(), `\w+`, 1))

// isCatalogEventType is an allowlist, so that a new kind of event needs the scope read until it is added here.
func isCatalogEventType(eventType stock.EventType) bool {
	subject, _, _ := strings.Cut(string(eventType), ".")
	return subject == "item" || subject == "sale" || subject == "draw"
}

// restrictToCatalogTypes returns the type filter for a key without the scope read. An empty requested selects all
// catalog types. Any other requested type is an error, since the client would wait for its events forever.
func restrictToCatalogTypes(requested []stock.EventType) ([]stock.EventType, error) {
	needsRead := func(eventType stock.EventType) bool { return !isCatalogEventType(eventType) }
	if len(requested) == 0 {
		return slices.DeleteFunc(stock.EventTypes(), needsRead), nil
	}
	if slices.ContainsFunc(requested, needsRead) {
		return nil, &scopeError{missing: access.Read}
	}
	return requested, nil
}

// encodeCatalogEvent is [encodeSharedEvent] for a key without the scope read. It redacts the order id of a write-off.
func encodeCatalogEvent(event events.Event) ([]byte, error) {
	if event.Adjustment == nil || !writeOffReasonPattern.MatchString(event.Adjustment.Reason) {
		return encodeSharedEvent(event)
	}
	// Concurrent readers share the adjustment and the cached encoding, so this must modify neither.
	redacted := *event.Adjustment
	redacted.Reason = redactedWriteOffReason
	event.Adjustment = &redacted
	return encodeEvent(event)
}
