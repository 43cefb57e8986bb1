package events

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestPageSizeConvergesBelowReceiverCapacityAndRecovers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		capacity := rapid.IntRange(1, maxPageSize-1).Draw(t, "capacity")
		sizer := newPageSizer()
		const requestCount = 2000
		failureCount := 0
		for range requestCount {
			if sizer.limit <= capacity {
				require.Greater(t, sizer.limit, capacity/2-1)
				sizer.recordSuccess(sizer.limit)
			} else {
				failureCount++
				require.True(t, sizer.recordFailure(failureTimeout, sizer.limit, 0))
			}
		}
		require.Less(t, failureCount, requestCount/50)
		for range maxGrowthThreshold + 10 {
			sizer.recordSuccess(sizer.limit)
		}
		require.Equal(t, maxPageSize, sizer.limit)
	})
}

func TestPageSizeIsReducedOnlyAfterSizeRelatedFailures(t *testing.T) {
	for name, testCase := range map[string]struct {
		kind                  failureKind
		eventCount, bodyBytes int
		// expectedAttempt is the failure that reduces the limit, or 0 if none does.
		expectedAttempt int
	}{
		"a timeout": {
			kind: failureTimeout, eventCount: 2, bodyBytes: 800, expectedAttempt: 1,
		},
		"a timeout on one event": {
			kind: failureTimeout, eventCount: 1, bodyBytes: 30_000, expectedAttempt: 0,
		},
		"server errors on a large page": {
			kind: failureServerError, eventCount: 1000, bodyBytes: 400_000, expectedAttempt: 3,
		},
		"server errors on a small page": {
			kind: failureServerError, eventCount: 10, bodyBytes: 4000, expectedAttempt: 0,
		},
		"a client error": {
			kind: failureUnrelatedToSize, eventCount: 1000, bodyBytes: 400_000, expectedAttempt: 0,
		},
	} {
		sizer := newPageSizer()
		actualAttempt := 0
		for attempt := 1; attempt <= 10 && actualAttempt == 0; attempt++ {
			if sizer.recordFailure(testCase.kind, testCase.eventCount, testCase.bodyBytes) {
				actualAttempt = attempt
			}
		}
		assert.Equal(t, testCase.expectedAttempt, actualAttempt, name)
	}
}
