package sqlstore

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestOnlyTheSumOfALargeGroupIsCachedAfterAChange(t *testing.T) {
	cachedAt := time.Unix(1_800_000_000, 0)
	for name, testCase := range map[string]struct {
		itemCount, cachedVersion, currentVersion int64
		age                                      time.Duration
		expected                                 bool
	}{
		"an unchanged sale":                {20, 7, 7, time.Minute, true},
		"an unchanged sale, much later":    {20, 7, 7, maxCacheAge, false},
		"a changed sale":                   {maxExactItems, 7, 8, 0, false},
		"few items in no sale":             {maxExactItems, 0, 0, 0, false},
		"many items, soon after":           {200_000, 0, 0, 9 * time.Second, true},
		"many items, after the cache time": {200_000, 0, 0, 10 * time.Second, false},
		"a clock that has been set back":   {200_000, 0, 0, -time.Hour, false},
		"a large changed sale, soon after": {200_000, 7, 8, time.Second, true},
	} {
		group := inventoryGroup{Now: cachedAt, itemCount: testCase.itemCount, saleVersion: testCase.cachedVersion}
		assert.Equal(t, testCase.expected, group.isFresh(testCase.currentVersion, cachedAt.Add(testCase.age)), name)
	}
}
