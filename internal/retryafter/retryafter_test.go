package retryafter_test

import (
	"net/http"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"example.com/seckill/internal/retryafter"
	"example.com/seckill/internal/testmain"
)

func TestMain(m *testing.M) { os.Exit(testmain.Run(m)) }

var now = time.Date(2027, 3, 1, 10, 0, 0, 0, time.UTC)

func TestSecondsAndDatesGiveTheSameDelay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seconds := rapid.IntRange(-100, 7200).Draw(t, "seconds")
		delay := time.Duration(seconds) * time.Second
		layouts := []string{http.TimeFormat, "Monday, 02-Jan-06 15:04:05 GMT", time.ANSIC}
		layout := rapid.SampledFrom(layouts).Draw(t, "layout")
		serverNow := now.Add(time.Duration(rapid.IntRange(-9000, 9000).Draw(t, "skew")) * time.Second)
		for _, header := range []http.Header{
			{"Retry-After": {strconv.Itoa(seconds)}},
			{"Retry-After": {now.Add(delay).Format(layout)}},
			{"Retry-After": {serverNow.Add(delay).Format(layout)}, "Date": {serverNow.Format(http.TimeFormat)}},
		} {
			require.Equal(t, min(max(0, delay), time.Hour), retryafter.ParseDelay(header, now, time.Hour), header)
		}
	})
}

func TestAnExcessiveDelayIsClampedAndAMalformedOneIsIgnored(t *testing.T) {
	for value, expected := range map[string]time.Duration{
		"4294967296": time.Hour, "99999999999999999999999": time.Hour, "Fri, 31 Dec 9999 23:59:59 GMT": time.Hour,
		"": 0, "soon": 0, "1e3": 0, "-99999999999999999999999": 0,
	} {
		assert.Equal(t, expected, retryafter.ParseDelay(http.Header{"Retry-After": {value}}, now, time.Hour), value)
	}
}
