package report

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestTimelineHasTheShortestRoundStepThatFits(t *testing.T) {
	start := time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC)
	for span, expectedStep := range map[time.Duration]time.Duration{
		0:                        100 * time.Millisecond,
		11999 * time.Millisecond: 100 * time.Millisecond,
		12 * time.Second:         200 * time.Millisecond,
		time.Hour:                time.Minute,
		90 * day:                 day,
		3650 * day:               32 * day,
	} {
		var timeline Timeline
		timeline.extend(start, start.Add(span))
		timeline.Add(Point{At: start, Sold: 2})
		timeline.Add(Point{At: start.Add(span), Sold: 3})
		points := timeline.Points()
		var sold int64
		for _, point := range points {
			sold += point.Sold
		}
		assert.Equal(t, expectedStep, timeline.Step(), span)
		assert.LessOrEqual(t, len(points), MaxTimelinePoints, span)
		assert.EqualValues(t, 5, sold, span)
	}
}
