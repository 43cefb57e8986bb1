package stock

import (
	"cmp"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"example.com/seckill/internal/proof"
)

func TestRanksAndPartitionsFollowTheOrderOfTheSortKeys(t *testing.T) {
	sortKeys := rapid.Custom(func(t *rapid.T) proof.SortKey {
		key := proof.SortKey{Priority: rapid.Int64Range(0, proof.MaxPriority).Draw(t, "priority")}
		copy(key.Hash[:], rapid.SliceOfN(rapid.SampledFrom([]byte{0, 1, 127, 128, 255}), 7, 7).Draw(t, "hash"))
		return key
	})
	rapid.Check(t, func(t *rapid.T) {
		left := sortKeys.Draw(t, "left")
		right := sortKeys.Draw(t, "right")
		expected := left.Compare(&right)
		require.Equal(t, expected, cmp.Compare(ComputeDrawnRank(left), ComputeDrawnRank(right)))
		require.Less(t, ComputeDrawnRank(left), int64(FirstArrivalRank))

		draw := Draw{TicketCount: rapid.Int64Range(1, 1e8).Draw(t, "ticket count")}
		require.Positive(t, draw.ComputePartition(left))
		require.Contains(t, []int{0, expected}, cmp.Compare(draw.ComputePartition(left), draw.ComputePartition(right)))
	})
}
