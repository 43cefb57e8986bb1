package handler

import (
	"encoding/base64"
	"net/http"

	"github.com/gin-gonic/gin"

	"example.com/seckill/internal/stock"
)

const (
	defaultPageSize = 100
	maxPageSize     = 1000
)

var errInvalidCursor = &stock.InvalidError{Field: "cursor", Problem: "is not a cursor that this list returned"}

// parsePage parses the query parameters cursor and limit. parseCursor converts the Base64-decoded cursor. The returned
// Limit is one higher than the parameter, so that [writePage] can detect a next page.
func parsePage[K any](ginCtx *gin.Context, parseCursor func([]byte) (K, bool)) (stock.Page[K], error) {
	limit, err := parseIntParameter(ginCtx, "limit", defaultPageSize, 1, maxPageSize)
	if err != nil {
		return stock.Page[K]{}, err
	}
	page := stock.Page[K]{Limit: limit + 1}
	text := ginCtx.Query("cursor")
	if text == "" {
		return page, nil
	}
	cursor, err := base64.RawURLEncoding.DecodeString(text)
	after, ok := parseCursor(cursor)
	if err != nil || !ok {
		return stock.Page[K]{}, errInvalidCursor
	}
	page.After = after
	return page, nil
}

func parseID(raw []byte) (id stock.ID, ok bool) {
	err := id.UnmarshalBinary(raw)
	return id, err == nil
}

func parseItemKey(raw []byte) (stock.ItemKey, bool) {
	key, err := stock.ParseSKU(string(raw))
	return key, err == nil
}

// writePage writes entries as a list response. queryLimit is the Limit from [parsePage]: if entries has that length,
// the last entry is omitted and next_cursor points to the one before it.
func writePage[Entry, JSON any](
	ginCtx *gin.Context, entries []Entry, queryLimit int, toJSON func(Entry) JSON, getCursor func(Entry) []byte,
) error {
	var list struct {
		Data       []JSON  `json:"data"`
		NextCursor *string `json:"next_cursor"`
	}
	if len(entries) == queryLimit {
		entries = entries[:queryLimit-1]
		list.NextCursor = new(base64.RawURLEncoding.EncodeToString(getCursor(entries[len(entries)-1])))
	}
	for _, entry := range entries {
		list.Data = append(list.Data, toJSON(entry))
	}
	return writeJSON(ginCtx, http.StatusOK, list)
}
