package catalog

import (
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"example.com/seckill/internal/sheet"
	"example.com/seckill/internal/stock"
)

const (
	// maxSearchedRows limits the memory of a search. A duplicate further down is reported when the column is used.
	maxSearchedRows = 20_000
	// maxSuggestedColumns is the maximum number of headings in the error of checkHasSKU.
	maxSuggestedColumns = 10
)

// nonIdentifierWords occur in the headings of columns whose values are unique only by chance, or change over time.
var nonIdentifierWords = []string{
	"price", "cost", "weight", "grams", "quantity", "qty", "image", "media", "description", "body", "date",
}

// A skuSearch finds the columns that could be used as the SKU. It stops at the first row that has a SKU.
type skuSearch struct {
	table *sheet.Table
	// hashesByColumn has the hashes of each column's values. It is nil for a column that cannot be the SKU.
	hashesByColumn []map[uint64]bool
	hashSeed       maphash.Seed
	rowCount       int
	hasSKU         bool
}

func newSKUSearch(table *sheet.Table) *skuSearch {
	search := &skuSearch{
		table:          table,
		hashesByColumn: make([]map[uint64]bool, len(table.Headings())),
		hashSeed:       maphash.MakeSeed(),
	}
	for index, heading := range table.Headings() {
		isAvailable := !table.IsMapped(index) || heading == table.Heading("name")
		if heading != "" && isAvailable && !hasNonIdentifierWord(heading) {
			search.hashesByColumn[index] = map[uint64]bool{}
		}
	}
	return search
}

func hasNonIdentifierWord(heading string) bool {
	heading = strings.ToLower(heading)
	return slices.ContainsFunc(nonIdentifierWords, func(word string) bool { return strings.Contains(heading, word) })
}

// copyCells returns the cells of row for [skuSearch.addRow], or nil if the search has stopped.
func (s *skuSearch) copyCells(row sheet.Row) []string {
	if s.hasSKU || s.rowCount >= maxSearchedRows {
		return nil
	}
	cells := make([]string, len(s.hashesByColumn))
	for index := range cells {
		cells[index] = row.Cell(index)
	}
	return cells
}

// addRow discards each column whose value in cells is a duplicate or not a valid SKU.
func (s *skuSearch) addRow(hasSKU bool, cells []string) {
	s.rowCount++
	s.hasSKU = s.hasSKU || hasSKU
	for index, cell := range cells {
		hashes := s.hashesByColumn[index]
		if hashes == nil {
			continue
		}
		key, err := stock.ParseSKU(cell)
		hash := maphash.String(s.hashSeed, string(key))
		if err != nil || hashes[hash] {
			s.hashesByColumn[index] = nil
		} else {
			hashes[hash] = true
		}
	}
}

// checkHasSKU returns an error that suggests alternatives if there are rows and none of them has a SKU.
func (s *skuSearch) checkHasSKU() error {
	if s.hasSKU || s.rowCount == 0 {
		return nil
	}
	var suggestions, uniqueHeadings []string
	if s.table.Has("handle") {
		suggestions = append(suggestions,
			"pass --sku-from-handle to make each of the handle and the options, such as cap-m-red")
	}
	for index, hashes := range s.hashesByColumn {
		if hashes != nil {
			uniqueHeadings = append(uniqueHeadings, s.table.Headings()[index])
		}
	}
	if len(uniqueHeadings) > 0 {
		const format = "these columns have another value in every row: %s; pass --column sku=HEADING to use one"
		suggestions = append(suggestions, fmt.Sprintf(format, sheet.QuoteList(uniqueHeadings, maxSuggestedColumns)))
	}
	if len(suggestions) == 0 {
		return errors.New("no row has a SKU, and no other column tells the rows apart; give each row a SKU")
	}
	return errors.New("no row has a SKU\n" + strings.Join(suggestions, "\n"))
}
