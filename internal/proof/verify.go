package proof

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"example.com/seckill/internal/sheet"
)

var fileFields = []sheet.Field{
	{Name: "ticket", Required: true},
	{Name: "priority", Required: true},
	{Name: "quantity", Required: true},
	{Name: "choices", Required: true},
	{Name: "rank"},
}

// Verify checks a published file against the announced digest, and returns its number of tickets. If seed is not
// empty, it also checks that the tickets have the order and the ranks that seed gives them.
func Verify(file io.Reader, digest, seed string) (int, error) {
	expectedDigest, err := hex.DecodeString(strings.TrimSpace(digest))
	if err != nil || len(expectedDigest) != sha256.Size {
		return 0, fmt.Errorf("the digest must be %d hexadecimal digits", 2*sha256.Size)
	}
	tickets, orderErr, err := readTickets(file, seed)
	if err != nil {
		return 0, err
	}
	slices.Sort(tickets)
	actualDigest := sha256.Sum256([]byte(JoinTickets(tickets)))
	if !slices.Equal(actualDigest[:], expectedDigest) {
		return 0, fmt.Errorf("this is not the list that was sealed: its %d tickets have the digest %x, "+
			"so one has been added, removed or changed. "+
			"A spreadsheet can do that to a SKU such as 0042, so check the file as it was published",
			len(tickets), actualDigest)
	}
	return len(tickets), orderErr
}

// readTickets returns the tickets of file. orderErr is the first error in their order or ranks.
func readTickets(file io.Reader, seed string) (tickets []Ticket, orderErr, err error) {
	table, err := sheet.Open(file, fileFields, sheet.Options{})
	if missing, isMissing := errors.AsType[sheet.MissingColumnsError](err); isMissing {
		return nil, nil, fmt.Errorf("this is not a draw's tickets.csv: it has no column for %s",
			strings.Join(missing.Fields, ", "))
	}
	if err != nil {
		return nil, nil, err
	}
	if report := table.Report(); len(report.SkippedCounts) > 0 {
		return nil, nil, fmt.Errorf("a row above the headings of line %d has several cells, "+
			"so a reader could take it for a ticket", report.HeaderLine)
	}
	checker := orderChecker{seed: seed}
	for row := range table.Rows() {
		cells := []string{row.Text("ticket"), row.Text("priority"), row.Text("quantity"), row.Text("choices")}
		// These characters are the separators in the digest's input, so a cell with them could contain another ticket.
		if strings.ContainsAny(strings.Join(cells, ""), ",\n") {
			table.Reject(row.Line, errors.New("a cell has a comma or a line break in it, which no ticket has"))
		}
		ticket := Ticket(strings.Join(cells, ","))
		tickets = append(tickets, ticket)
		if orderErr != nil {
			continue
		}
		if err := checker.checkNext(ticket, row.Text("rank")); err != nil {
			orderErr = fmt.Errorf("line %d: %w", row.Line, err)
		}
	}
	if err := table.Report().JoinRowErrors(); err != nil {
		return nil, nil, err
	}
	// Table.Err would reject a file with no tickets, which is valid here.
	return tickets, orderErr, table.ReadErr()
}

// An orderChecker checks each ticket of a file against the previous one.
type orderChecker struct {
	seed        string
	ticketCount int
	previous    RankedTicket
}

// checkNext checks the position of ticket, and the text of its rank cell.
func (c *orderChecker) checkNext(ticket Ticket, rank string) error {
	key := NewSortKey(c.seed, ticket.ID(), ticket.Priority())
	previous := c.previous
	c.previous = RankedTicket{Ticket: ticket, SortKey: key}
	c.ticketCount++
	switch {
	case c.seed == "" && rank != "":
		return errors.New("the file has ranks, which can be checked only with the seed")
	case c.seed == "" && ticket < previous.Ticket:
		return fmt.Errorf("ticket %s has been moved: before the draw, tickets are sorted by id",
			sheet.Quote(ticket.ID()))
	case c.seed == "":
		return nil
	case rank == "":
		return errors.New("there is no rank; a file from before the draw is checked without a seed")
	case c.ticketCount > 1 && key.Compare(&previous.SortKey) < 0:
		return fmt.Errorf("ticket %s follows %s, but the seed ranks it earlier; "+
			"it has been moved, or this is another seed", sheet.Quote(ticket.ID()), sheet.Quote(previous.Ticket.ID()))
	case rank != strconv.Itoa(c.ticketCount):
		return fmt.Errorf("ticket %s has the rank %s, but stands in place %d",
			sheet.Quote(ticket.ID()), sheet.Quote(rank), c.ticketCount)
	}
	return nil
}
