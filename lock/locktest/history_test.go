package locktest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestVerifyExclusionRejectsInvalidHistories(t *testing.T) {
	newHold := func(slot int, start, end, token int64) holdInterval {
		return holdInterval{start: time.Unix(start, 0), end: time.Unix(end, 0), slot: slot, token: token}
	}
	verifyHolds := func(intervals ...holdInterval) error { return (&history{intervals: intervals}).verifyExclusion(2) }

	assert.NoError(t, verifyHolds(newHold(0, 3, 4, 0), newHold(1, 1, 9, 0), newHold(0, 1, 3, 0)))
	assert.ErrorContains(t, verifyHolds(), "nobody")
	assert.ErrorContains(t, verifyHolds(newHold(1, 4, 5, 0), newHold(0, 2, 3, 0), newHold(1, 1, 9, 0)),
		"slot 1 had two holders")
	assert.ErrorContains(t, verifyHolds(newHold(0, 1, 9, 0), newHold(1, 1, 9, 0), newHold(2, 1, 9, 0)), "slot 2 of 2")
	assert.ErrorContains(t, verifyHolds(newHold(0, 1, 2, 7), newHold(0, 3, 4, 7)), "token 7 followed 7")
}
