package proof_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"example.com/seckill/internal/proof"
	"example.com/seckill/internal/testmain"
)

func TestMain(m *testing.M) { os.Exit(testmain.Run(m)) }

const seed = "a seed"

func buildTickets(count int) (tickets []proof.Ticket) {
	for i := range count {
		tickets = append(tickets, proof.NewTicket(fmt.Sprintf("T%04d", i), int64(i%3), 1, []string{"42", "43"}))
	}
	return tickets
}

func computeDigest(tickets []proof.Ticket) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(proof.JoinTickets(tickets))))
}

func buildRankedRows(tickets []proof.Ticket) (rows []proof.Row) {
	for i, ranked := range proof.RankTickets(seed, tickets) {
		rows = append(rows, proof.Row{Ticket: ranked.Ticket, Rank: int64(i + 1)})
	}
	return rows
}

func verifyFile(file, digest, seed string) error {
	_, err := proof.Verify(strings.NewReader(file), digest, seed)
	return err
}

func TestTheFormatsMatchTheDocs(t *testing.T) {
	ticket := proof.NewTicket("T", 9, 2, []string{"größe-4.2", "a,b %", "-1", "=x", "€"})
	assert.EqualValues(t, "T,9,2,größe-4.2 a%2Cb%20%25 %2D1 %3Dx %E2%82%AC", ticket)
	assert.Equal(t, sha256.Sum256([]byte("größe:T")), proof.NewSortKey("größe", "T", 0).Hash)
}

func TestATicketRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		skus := rapid.SliceOfN(rapid.StringN(1, 8, -1), 1, 4).Draw(t, "skus")
		ticket := proof.SplitTickets(proof.JoinTickets([]proof.Ticket{proof.NewTicket("T", 3, 7, skus)}))[0]
		require.Equal(t, skus, ticket.Choices())
		require.Equal(t, []int64{3, 7}, []int64{ticket.Priority(), ticket.Quantity()})
		file := proof.FileHeader + proof.FormatRows(buildRankedRows([]proof.Ticket{ticket}))
		require.NoError(t, verifyFile(file, computeDigest([]proof.Ticket{ticket}), seed))
	})
}

func TestEveryOrderOfADrawIsEquallyLikely(t *testing.T) {
	const permutationCount, expectedCount = 24, 200
	counts := map[string]float64{}
	for seed := range permutationCount * expectedCount {
		var order string
		tickets := []proof.Ticket{"A,0,1,x", "B,0,1,x", "C,0,1,x", "D,0,1,x"}
		for _, ranked := range proof.RankTickets(fmt.Sprint(seed), tickets) {
			order += ranked.Ticket.ID()
		}
		counts[order]++
	}
	var chiSquared float64
	for _, count := range counts {
		chiSquared += (count - expectedCount) * (count - expectedCount) / expectedCount
	}
	assert.Len(t, counts, permutationCount)
	assert.Less(t, chiSquared, 49.7, "a fair draw passes this 999 times in 1,000")
}

func TestATamperedFileIsRejectedEvenIfItsRanksAreRecomputed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tickets := buildTickets(rapid.IntRange(2, 30).Draw(t, "tickets"))
		index := rapid.IntRange(0, len(tickets)-2).Draw(t, "index")
		digest := computeDigest(tickets)
		require.NoError(t, verifyFile(proof.FileHeader+proof.FormatRows(buildRankedRows(tickets)), digest, seed))

		original := tickets[index]
		id, priority, choices := original.ID(), original.Priority(), original.Choices()
		replaceTicket := func(replacements ...proof.Ticket) []proof.Row {
			return buildRankedRows(slices.Replace(slices.Clone(tickets), index, index+1, replacements...))
		}
		moved, swapped, renumbered := buildRankedRows(tickets), buildRankedRows(tickets), buildRankedRows(tickets)
		moved[index], moved[index+1] = moved[index+1], moved[index]
		swapped[index].Ticket, swapped[index+1].Ticket = swapped[index+1].Ticket, swapped[index].Ticket
		renumbered[index].Rank, renumbered[index+1].Rank = renumbered[index+1].Rank, renumbered[index].Rank
		for name, rows := range map[string][]proof.Row{
			"added":      replaceTicket(original, "X,0,1,42"),
			"doubled":    replaceTicket(original, original),
			"removed":    replaceTicket(),
			"priority":   replaceTicket(proof.NewTicket(id, 9, 1, choices)),
			"quantity":   replaceTicket(proof.NewTicket(id, priority, 2, choices)),
			"choices":    replaceTicket(proof.NewTicket(id, priority, 1, []string{"43", "42"})),
			"moved":      moved,
			"swapped":    swapped,
			"renumbered": renumbered,
		} {
			require.Error(t, verifyFile(proof.FileHeader+proof.FormatRows(rows), digest, seed), name)
		}
	})
}

func TestATicketCannotBeHiddenInACellOrAddedAboveTheHeadings(t *testing.T) {
	tickets := buildTickets(5)
	digest := computeDigest(tickets)
	multiLineCell := `T0000,0,1,"42 43` + "\n" + string(tickets[1]) + `"`
	rest := proof.FormatRows(buildRankedRows(slices.Delete(slices.Clone(tickets), 1, 2)))
	hiddenInCell := proof.FileHeader + strings.Replace(rest, string(tickets[0]), multiLineCell, 1)
	require.ErrorContains(t, verifyFile(hiddenInCell, digest, seed), "line break")
	addedAboveHeader := "X,0,1,42,1,no\n" + proof.FileHeader + proof.FormatRows(buildRankedRows(tickets))
	require.ErrorContains(t, verifyFile(addedAboveHeader, digest, seed), "above the headings")
}

func TestAFileThatASpreadsheetHasSavedStillPasses(t *testing.T) {
	tickets := buildTickets(20)
	file := proof.FileHeader + proof.FormatRows(buildRankedRows(tickets))
	replacer := strings.NewReplacer(",", ";", "\n", "\r\n", "ticket", "Ticket", "42 43", `"42 43"`)
	saved := "\uFEFFOur raffle\r\n\r\n" + replacer.Replace(file)
	assert.NoError(t, verifyFile(saved, strings.ToUpper(computeDigest(tickets)), seed))
}

func TestVerifyNamesTheCauseOfAnError(t *testing.T) {
	tickets := buildTickets(20)
	var unranked []proof.Row
	for _, ticket := range tickets {
		unranked = append(unranked, proof.Row{Ticket: ticket})
	}
	sealedFile := proof.FileHeader + proof.FormatRows(unranked)
	drawnFile := proof.FileHeader + proof.FormatRows(buildRankedRows(tickets))
	digest := computeDigest(tickets)
	require.NoError(t, verifyFile(sealedFile, digest, ""))
	require.ErrorContains(t, verifyFile(sealedFile, digest, seed), "no rank")
	require.ErrorContains(t, verifyFile(drawnFile, digest, ""), "only with the seed")
	require.ErrorContains(t, verifyFile(drawnFile, digest, "another"), "another seed")
	require.ErrorContains(t, verifyFile(drawnFile, "abc", seed), "64 hexadecimal digits")
	require.ErrorContains(t, verifyFile("sku,stock\na,1\n", digest, seed), "not a draw's tickets.csv")
}
