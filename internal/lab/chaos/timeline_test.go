package chaos

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab"
)

func newResult(sentSecond, receivedSecond int64, status int) lab.Result {
	return lab.Result{Status: status, SentAt: time.Unix(sentSecond, 0), ReceivedAt: time.Unix(receivedSecond, 0)}
}

func TestTimelineAssignsResultsToStepsByReceiveTime(t *testing.T) {
	actual := buildTimeline([]lab.Result{
		newResult(100, 100, 201), newResult(100, 103, 201), newResult(101, 103, 201),
		newResult(100, 110, 503), newResult(100, 110, 409), newResult(200, 220, 201),
	}, []time.Time{time.Unix(105, 0)})
	require.EqualValues(t, 2000, actual.StepMillis)
	assert.Equal(t, []int64{5000}, actual.FaultsAtMillis)
	assert.Equal(t, []float64{0.5, 1, 0, 0, 0, 0}, actual.Orders[:6])
	assert.Equal(t, []float64{0, 0, 0, 0, 0, 0.5}, actual.Errors[:6])
}
