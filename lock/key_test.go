package lock_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"example.com/seckill/lock"
)

func TestDifferentPartsNeverShareAKey(t *testing.T) {
	assert.NotEqual(t, lock.Key("n", "a:b", "c"), lock.Key("n", "a", "b:c"))
	partsGenerator := rapid.SliceOfN(rapid.StringMatching(`[a:\\]{0,2}`), 0, 3)
	rapid.Check(t, func(t *rapid.T) {
		name := strings.Repeat("n", rapid.SampledFrom([]int{1, 505, 510, 5000}).Draw(t, "length"))
		partsByKey := map[string][]string{}
		for range 50 {
			parts := partsGenerator.Draw(t, "parts")
			key := lock.Key(name, parts...)
			require.LessOrEqual(t, len(key), lock.MaxKeyLength)
			if earlierParts, exists := partsByKey[key]; exists {
				require.True(t, slices.Equal(earlierParts, parts), "%q and %q", earlierParts, parts)
			}
			partsByKey[key] = parts
		}
	})
}
