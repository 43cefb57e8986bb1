// Package retryafter reads the Retry-After header of an HTTP response (RFC 9110, section 10.2.3).
package retryafter

import (
	"errors"
	"net/http"
	"strconv"
	"time"
)

// ParseDelay returns the delay in the Retry-After header of a response that arrived at now, clamped to the range from 0
// to maxDelay. It returns 0 if the header is missing or malformed.
func ParseDelay(header http.Header, now time.Time, maxDelay time.Duration) time.Duration {
	value := header.Get("Retry-After")
	// With ErrRange, ParseUint returns the maximum value.
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return min(time.Duration(seconds)*time.Second, maxDelay)
	}
	date, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	// The date refers to the server's clock, which may differ from the local clock.
	if serverNow, err := http.ParseTime(header.Get("Date")); err == nil {
		now = serverNow
	}
	return min(max(0, date.Sub(now)), maxDelay)
}
