package stock

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"example.com/seckill/internal/proof"
)

// A draw stores its tickets as pages of text, which cost the database far less than one row per ticket.
//
// Partition 0 is the sealed list, sorted by order ID. Once the seed is known, a bucket sort distributes that list
// over the other partitions, pagesPerShuffleStep pages at a time. Each partition covers one range of ranks and is
// small enough to sort in memory. So ranking takes constant memory, and inserts its rows in index order.
const (
	pagesPerShuffleStep = 4
	// ticketsPerPartition is the approximate maximum.
	ticketsPerPartition = 4096
)

// A TicketPage has some tickets of a draw, in the format of [proof.JoinTickets].
type TicketPage struct {
	DrawID    ID
	Partition int64
	PageIndex int64
	Text      string
}

// A TicketRange selects up to Limit pages of a draw, starting at the given partition and page.
type TicketRange struct {
	DrawID    ID
	Partition int64
	PageIndex int64
	Limit     int64
}

// ComputePartition returns the partition of a ticket. Higher partitions have higher ranks.
func (d *Draw) ComputePartition(sortKey proof.SortKey) int64 {
	hashBits := bits.Len64(uint64(max(0, d.TicketCount-1) / ticketsPerPartition))
	priorityOffset := (proof.MaxPriority - sortKey.Priority) << hashBits
	hashPrefix := binary.BigEndian.Uint64(sortKey.Hash[:]) >> (64 - hashBits)
	return 1 + priorityOffset + int64(hashPrefix)
}

// SelectPagesToShuffle selects the pages of the sealed list for one shuffle step.
func (d *Draw) SelectPagesToShuffle(firstPage int64) TicketRange {
	limit := min(pagesPerShuffleStep, d.Progress.PageCount-firstPage)
	return TicketRange{DrawID: d.ID, PageIndex: firstPage, Limit: limit}
}

// SelectPagesToRank selects at least one complete partition. A partition has at most one page from each shuffle step.
func (d *Draw) SelectPagesToRank(firstPartition int64) TicketRange {
	shuffleSteps := (d.Progress.PageCount + pagesPerShuffleStep - 1) / pagesPerShuffleStep
	return TicketRange{DrawID: d.ID, Partition: max(1, firstPartition), Limit: shuffleSteps + 1}
}

// ParseTickets returns the tickets of the pages.
func ParseTickets(pages []TicketPage) []proof.Ticket {
	var tickets []proof.Ticket
	for _, page := range pages {
		tickets = append(tickets, proof.SplitTickets(page.Text)...)
	}
	return tickets
}

// RankPartitions sorts the tickets of the complete partitions among pages, which were read for ticketRange.
// nextPartition is where to continue, or 0 after the last partition.
func (d *Draw) RankPartitions(
	ticketRange TicketRange,
	pages []TicketPage,
) (ranked []proof.RankedTicket, nextPartition int64) {
	if int64(len(pages)) == ticketRange.Limit {
		// The limit may have cut off the last partition.
		nextPartition = pages[len(pages)-1].Partition
		end := slices.IndexFunc(pages, func(page TicketPage) bool { return page.Partition == nextPartition })
		pages = pages[:end]
	}
	return proof.RankTickets(d.Seed, ParseTickets(pages)), nextPartition
}
