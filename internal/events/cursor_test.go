package events

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCursorsRoundTripAndSortAsText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	newRandomCursor := func() Cursor {
		return Cursor{
			sequence: random.Int64N(1 << random.IntN(48)),
			offset:   random.IntN(maxBatchLines + 1),
			tag:      int64(random.Uint32()),
		}
	}
	for range 2000 {
		first, second := newRandomCursor(), newRandomCursor()
		parsed, ok := ParseCursor(first.String())
		require.True(t, ok && parsed == first, first)
		if first.sequence < second.sequence || (first.sequence == second.sequence && first.offset < second.offset) {
			require.Less(t, first.String(), second.String())
		}
		for _, malformed := range []string{first.String()[1:], first.String() + " ", "-" + first.String()[1:]} {
			_, ok := ParseCursor(malformed)
			require.False(t, ok, malformed)
		}
	}
}
