package sheet

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Row is one record of a table.
type Row struct {
	// Line is the 1-based number of the line on which the row starts.
	Line  int
	table *Table
	cells []string
	// typedCells has the numbers, dates, merged cells and unusable cells of a worksheet's row, by column index.
	typedCells map[int]typedCell
}

func (r Row) isEmpty() bool { return !slices.ContainsFunc(r.cells, hasText) }

func hasText(cell string) bool { return trimCell(cell) != "" }

func (r Row) isHeader() bool {
	return slices.EqualFunc(r.cells, r.table.headings, func(cell, heading string) bool {
		return strings.EqualFold(trimCell(cell), heading)
	})
}

// trimAndCheckCells trims the cells at sortedIndexes in place, and returns the first error of checkCell.
func (r Row) trimAndCheckCells(sortedIndexes []int) error {
	var firstErr error
	for _, index := range sortedIndexes {
		if index >= len(r.cells) {
			break
		}
		r.cells[index] = trimCell(r.cells[index])
		firstErr = cmp.Or(firstErr, r.checkCell(index))
	}
	return firstErr
}

// checkCell returns a [malformedRowError] if the cell at index has no usable value.
func (r Row) checkCell(index int) error {
	problem := r.typedCells[index].problem
	if index < len(r.cells) && strings.ContainsRune(r.cells[index], utf8.RuneError) {
		problem = "has U+FFFD, which replaces a character that an earlier conversion has lost"
	}
	if problem == "" {
		return nil
	}
	err := fmt.Errorf("%s in the column %s %s", Quote(r.cells[index]), Quote(r.table.headings[index]), problem)
	return malformedRowError{error: err}
}

// Text returns the trimmed cell of field, or "" if field is not mapped. The result shares memory with the whole row.
func (r Row) Text(field string) string {
	if index, isMapped := r.table.indexByField[field]; isMapped && index < len(r.cells) {
		return r.cells[index]
	}
	return ""
}

// SingleLineText is [Row.Text] with each run of white space replaced by one space. A line break in a name is layout.
func (r Row) SingleLineText(field string) string {
	return strings.Join(strings.Fields(r.Text(field)), " ")
}

// Cell returns the trimmed cell at index, or "" if the row is shorter.
func (r Row) Cell(index int) string {
	if index < len(r.cells) {
		return trimCell(r.cells[index])
	}
	return ""
}

// Alignments yields the possible assignments of an invalid row's cells to columns. The first is the row as it is.
// If the row has extra separators or lacks one, there is another for each mapped column, which assumes that the cells
// are shifted from that column on.
func (r Row) Alignments() iter.Seq[Row] {
	return func(yield func(Row) bool) {
		cells := make([]string, len(r.cells))
		for index := range cells {
			cells[index] = r.Cell(index)
		}
		if !yield(Row{Line: r.Line, table: r.table, cells: cells, typedCells: r.typedCells}) {
			return
		}
		extraCount := len(cells) - len(r.table.headings)
		if extraCount == 0 || extraCount < -1 {
			return
		}
		for index := 1; index < len(r.table.headings); index++ {
			if !r.table.IsMapped(index) && r.table.multiColumnFields[index] == "" {
				continue
			}
			var aligned []string
			if extraCount > 0 {
				aligned = slices.Concat(cells[:index], cells[index+extraCount:])
			} else {
				aligned = slices.Concat(cells[:index-1], []string{""}, cells[index-1:])
			}
			if !yield(Row{Line: r.Line, table: r.table, cells: aligned}) {
				return
			}
		}
	}
}

// FieldErrorf returns the error `FIELD "CELL" PREDICATE`, where format and args give the predicate.
// For an empty cell it returns "FIELD is empty".
func (r Row) FieldErrorf(field, format string, args ...any) error {
	if r.Text(field) == "" {
		return fmt.Errorf("%s is empty", field)
	}
	return fmt.Errorf("%s %s %s", field, Quote(r.Text(field)), fmt.Sprintf(format, args...))
}
