// Package proof defines the public formats of a draw: the encoding of a ticket, the order that a seed gives to tickets,
// and the verification of a published file. Third parties reimplement these, so they must not change.
package proof

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// MaxPriority is the highest priority of a ticket. The lowest is 0.
const MaxPriority = 9

// A Ticket is the published form of a draw entry: its ID, priority, quantity and choices, separated by commas. The
// digest of a list is the SHA-256 of its sorted tickets, each followed by a line feed.
type Ticket string

// unsafeCharacterPattern matches a character that could split a field, or start a formula in a spreadsheet.
var unsafeCharacterPattern = regexp.MustCompile(`^-|[^\p{L}\p{N}_.-]`)

// NewTicket encodes an entry. It separates skus with spaces, and percent-encodes their unsafe characters.
func NewTicket(id string, priority, quantity int64, skus []string) Ticket {
	escaped := make([]string, len(skus))
	for i, sku := range skus {
		escaped[i] = unsafeCharacterPattern.ReplaceAllStringFunc(sku, func(character string) string {
			return strings.ReplaceAll(fmt.Sprintf("%%% X", character), " ", "%")
		})
	}
	numbers := strconv.FormatInt(priority, 10) + "," + strconv.FormatInt(quantity, 10)
	return Ticket(id + "," + numbers + "," + strings.Join(escaped, " "))
}

func (t Ticket) getField(index int) string {
	rest := string(t)
	for range index {
		_, rest, _ = strings.Cut(rest, ",")
	}
	field, _, _ := strings.Cut(rest, ",")
	return field
}

func (t Ticket) parseIntField(index int) int64 {
	// A ticket with an invalid number fails the digest check.
	value, _ := strconv.ParseInt(t.getField(index), 10, 64)
	return value
}

// ID returns the ID of the ticket's order.
func (t Ticket) ID() string { return t.getField(0) }

// Priority returns the priority. A ticket ranks before all tickets with a lower priority.
func (t Ticket) Priority() int64 { return t.parseIntField(1) }

// Quantity returns the number of requested units.
func (t Ticket) Quantity() int64 { return t.parseIntField(2) }

// Choices returns the requested SKUs, in order of preference.
func (t Ticket) Choices() []string {
	skus := strings.Split(t.getField(3), " ")
	for i, sku := range skus {
		skus[i], _ = url.PathUnescape(sku)
	}
	return skus
}

// JoinTickets returns tickets with a line feed after each. For sorted tickets, this is the input of the digest.
func JoinTickets(tickets []Ticket) string {
	var text strings.Builder
	for _, ticket := range tickets {
		text.WriteString(string(ticket))
		text.WriteByte('\n')
	}
	return text.String()
}

// SplitTickets is the inverse of [JoinTickets].
func SplitTickets(text string) (tickets []Ticket) {
	for line := range strings.Lines(text) {
		tickets = append(tickets, Ticket(strings.TrimSuffix(line, "\n")))
	}
	return tickets
}

// A SortKey determines the rank of a ticket in a draw.
type SortKey struct {
	Priority int64
	Hash     [sha256.Size]byte
}

// NewSortKey returns the key of the ticket with id. Its Hash is the SHA-256 of "seed:id".
func NewSortKey(seed, id string, priority int64) SortKey {
	return SortKey{Priority: priority, Hash: sha256.Sum256([]byte(seed + ":" + id))}
}

// Compare returns a negative number if k ranks before other. The order is by descending Priority, then by ascending
// Hash.
func (k *SortKey) Compare(other *SortKey) int {
	return cmp.Or(cmp.Compare(other.Priority, k.Priority), bytes.Compare(k.Hash[:], other.Hash[:]))
}

// A RankedTicket is a ticket with its sort key.
type RankedTicket struct {
	Ticket  Ticket
	SortKey SortKey
}

// RankTickets returns tickets in the order that seed gives them.
func RankTickets(seed string, tickets []Ticket) []RankedTicket {
	ranked := make([]RankedTicket, len(tickets))
	for i, ticket := range tickets {
		ranked[i] = RankedTicket{Ticket: ticket, SortKey: NewSortKey(seed, ticket.ID(), ticket.Priority())}
	}
	slices.SortFunc(ranked, func(a, b RankedTicket) int { return a.SortKey.Compare(&b.SortKey) })
	return ranked
}
