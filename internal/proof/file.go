package proof

import (
	"strconv"
	"strings"
)

// FileHeader is the first line of a published file.
const FileHeader = "ticket,priority,quantity,choices,rank,cancelled\n"

// A Row is a line of a published file.
type Row struct {
	Ticket Ticket
	// Rank is 1-based. It is 0 until the draw has run.
	Rank int64
	// Cancelled is set if the ticket's order was cancelled through the API after the seal. The digest does not cover
	// it.
	Cancelled bool
}

// FormatRows returns rows as the CSV lines of a published file. No field needs quotes.
func FormatRows(rows []Row) string {
	var text strings.Builder
	for _, row := range rows {
		text.WriteString(string(row.Ticket) + ",")
		if row.Rank > 0 {
			text.WriteString(strconv.FormatInt(row.Rank, 10))
		}
		if row.Cancelled {
			text.WriteString(",yes\n")
		} else {
			text.WriteString(",no\n")
		}
	}
	return text.String()
}
