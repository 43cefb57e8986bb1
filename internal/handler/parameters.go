package handler

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"example.com/seckill/internal/stock"
)

// rejectUnknownParameters wraps handle to reject a query parameter that is repeated or not in allowed. Otherwise a
// misspelled filter would list everything, and a return with ?quantity=1 would return the whole order.
func rejectUnknownParameters(allowed []string, handle handlerFunc) handlerFunc {
	problem := "is repeated or unknown; the parameters are " + strings.Join(allowed, ", ")
	if len(allowed) == 0 {
		problem = "is unknown; this route takes no query parameters"
	}
	return func(ginCtx *gin.Context) error {
		if ginCtx.Request.URL.RawQuery == "" {
			return handle(ginCtx)
		}
		parameters, err := url.ParseQuery(ginCtx.Request.URL.RawQuery)
		if err != nil {
			return &stock.InvalidError{Field: "query", Problem: "is malformed: " + err.Error()}
		}
		for name, values := range parameters {
			if !slices.Contains(allowed, name) || len(values) > 1 {
				return &stock.InvalidError{Field: name, Problem: problem}
			}
		}
		return handle(ginCtx)
	}
}

// parseIntParameter parses the query parameter name. It returns defaultValue if the parameter is absent.
func parseIntParameter(ginCtx *gin.Context, name string, defaultValue, minValue, maxValue int) (int, error) {
	text := ginCtx.Query(name)
	if text == "" {
		return defaultValue, nil
	}
	value, err := strconv.Atoi(text)
	if err != nil || value < minValue || value > maxValue {
		problem := fmt.Sprintf("must be a whole number from %d to %d", minValue, maxValue)
		return 0, &stock.InvalidError{Field: name, Problem: problem}
	}
	return value, nil
}

// parseTimeParameter parses the query parameter name as RFC 3339. It returns the zero time if the parameter is absent.
func parseTimeParameter(ginCtx *gin.Context, name string) (time.Time, error) {
	// An unescaped + in the UTC offset was decoded to a space.
	text := strings.ReplaceAll(ginCtx.Query(name), " ", "+")
	if text == "" {
		return time.Time{}, nil
	}
	var value time.Time
	if err := value.UnmarshalText([]byte(text)); err != nil {
		return time.Time{}, &stock.InvalidError{Field: name, Problem: invalidTimeProblem}
	}
	return value, nil
}

// getPathParameter returns the unescaped value of the path parameter name.
func getPathParameter(ginCtx *gin.Context, name string) string {
	value, _ := url.PathUnescape(ginCtx.Param(name)) // net/http has already rejected a malformed path
	return value
}

// parseIdempotencyKey returns the Idempotency-Key header, or "" if it is absent. The value may be bare, or quoted as a
// structured field string.
func parseIdempotencyKey(ginCtx *gin.Context) (string, error) {
	const header = "Idempotency-Key"
	values := ginCtx.Request.Header[header]
	if len(values) == 0 {
		return "", nil
	}
	key := values[0]
	if len(key) >= 2 && key[0] == '"' && key[len(key)-1] == '"' {
		key = strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(key[1 : len(key)-1])
	}
	// A blank key usually comes from an unset variable, in a client that assumes that its retries are idempotent.
	if len(values) > 1 || strings.TrimSpace(key) == "" {
		return "", &stock.InvalidError{Field: header, Problem: "must be sent once and not be blank, or be left out"}
	}
	return key, nil
}
