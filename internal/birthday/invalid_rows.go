package birthday

import (
	"example.com/seckill/internal/birthday/consent"
	"example.com/seckill/internal/plaintext"
	"example.com/seckill/internal/sheet"
)

// A partialCustomer has the values that can be extracted from an invalid row, so that its opt-out is not lost.
type partialCustomer struct {
	candidateIDs    []string
	candidatePhones []string
	optsOut         bool
	// hasPhoneText is set if the phone cell is not empty, whether or not it is valid.
	hasPhoneText bool
}

// An alignment is one result of [sheet.Row.Alignments], with the customer fields that could be parsed.
type alignment struct {
	row      sheet.Row
	customer customerRow
}

// parsePartialCustomer merges the best alignments of row. The result opts out if one of them refuses texts, or if
// none of them allows texts.
func (f File) parsePartialCustomer(row sheet.Row) partialCustomer {
	var partial partialCustomer
	var anyRefuses, anyAllows bool
	for _, candidate := range f.findBestAlignments(row) {
		id, phone := candidate.customer.ID, candidate.customer.Phone
		if phone != "" {
			partial.candidatePhones = append(partial.candidatePhones, phone)
		} else if cell, err := candidate.row.ParseIdentifier("phone"); err == nil {
			partial.candidatePhones = append(partial.candidatePhones, f.region.extractPhones(cell)...)
		}
		// Without an id column, the ID is derived from the phone number.
		if id != "" && plaintext.Check(id) == nil && (phone != "" || f.table.Has("id")) {
			partial.candidateIDs = append(partial.candidateIDs, id)
		}
		answer := f.consent.PeekRow(candidate.row)
		anyRefuses = anyRefuses || answer == consent.Refused
		anyAllows = anyAllows || answer.AllowsTexts()
		partial.hasPhoneText = partial.hasPhoneText || candidate.row.Text("phone") != ""
	}
	partial.optsOut = anyRefuses || !anyAllows
	return partial
}

// findBestAlignments returns the alignments of row with the highest score. A valid phone number and a valid birthday
// score one point each.
func (f File) findBestAlignments(row sheet.Row) []alignment {
	var best []alignment
	bestScore := 0
	for aligned := range row.Alignments() {
		customer, _ := f.parseCustomer(aligned)
		score := 0
		if customer.Phone != "" {
			score++
		}
		if _, err := aligned.ParseAnniversary("birthday", nil); err == nil {
			score++
		}
		if score > bestScore {
			bestScore = score
			best = nil
		}
		if score == bestScore {
			best = append(best, alignment{row: aligned, customer: customer})
		}
	}
	return best
}
