package settings

import (
	"strconv"
	"strings"
	"time"
)

// ParseDuration is [time.ParseDuration], and also accepts a whole number of 24-hour days, such as 30d.
func ParseDuration(text string) (time.Duration, error) {
	digits, isInDays := strings.CutSuffix(text, "d")
	if !isInDays {
		return time.ParseDuration(text)
	}
	dayCount, err := strconv.ParseUint(digits, 10, 16) // 16 bits of days cannot overflow a Duration
	if err != nil {
		return 0, err
	}
	return time.Duration(dayCount) * 24 * time.Hour, nil
}
