package sheet

import (
	"fmt"
	"io"
	"strings"
)

// A rowSource provides the rows of a CSV file or a worksheet that are below the header.
type rowSource interface {
	// readRow replaces the content of row with the next row, or returns io.EOF.
	// It may be called again after a [malformedRowError], but not after any other error.
	readRow(row *Row) error
	// checkShape returns an error if the cells of row may not be in the columns of their headings.
	checkShape(row Row) error
}

// A csvSource is the [rowSource] of a CSV file.
type csvSource struct{ csvParser }

func (s *csvSource) readRow(row *Row) error {
	row.Line = s.lineNumber + 1
	cells, err := s.readRecord(row.cells[:0])
	row.cells = cells
	return err
}

func (s *csvSource) checkShape(row Row) error {
	for index, cell := range row.cells {
		if s.mayContainRows(row, index) {
			return fmt.Errorf("%w; if the cell %s is meant to be one, take out its line breaks",
				errUnclosedQuote, Quote(cell))
		}
	}
	for index := len(row.table.headings); index < len(row.cells); index++ {
		if hasText(row.cells[index]) {
			const format = "there are more cells than headings; a value with %q in it needs quotes"
			return malformedRowError{error: fmt.Errorf(format, s.separator)}
		}
	}
	return nil
}

// mayContainRows reports whether the multi-line cell at index looks like several rows, enclosed by a stray quote and
// by an inch mark further down.
func (s *csvSource) mayContainRows(row Row, index int) bool {
	cell := row.cells[index]
	firstLine, _, isMultiLine := strings.Cut(cell, "\n")
	if !isMultiLine {
		return false
	}
	lastLine := cell[strings.LastIndex(cell, "\n"):]
	separatorsPerRow := len(row.cells) - 1
	// If both quotes are in the same column, firstLine is the end of a row and lastLine is the start of another.
	quotesShareColumn := strings.Count(firstLine, s.separator) == separatorsPerRow-index &&
		strings.Count(lastLine, s.separator) == index
	if quotesShareColumn && separatorsPerRow > 0 {
		return true
	}
	return len(row.cells) != len(row.table.headings) && strings.Count(cell, s.separator) >= separatorsPerRow
}

// openCSV sets the table's header, separator and source.
func (t *Table) openCSV(file io.Reader) error {
	scanner := newLineScanner(file, t.options.Encoding)
	var firstLines []string
	byteCount := 0
	for byteCount < headerSearchBytes && scanner.Scan() {
		firstLines = append(firstLines, scanner.Text())
		byteCount += len(scanner.Bytes()) + 1
	}
	if err := scanner.Err(); err != nil {
		return fmt.Errorf("line %d: %w", len(firstLines)+1, translateScanError(err))
	}
	source := new(csvSource)
	for index := 0; index < len(firstLines) && !t.isComplete(); index++ {
		for _, separator := range []string{",", ";", "\t", "|"} {
			parser := csvParser{separator: separator, bufferedLines: firstLines[index:], lineNumber: index}
			cells, err := parser.readRecord(nil)
			if err != nil || firstLines[index] == "" {
				continue
			}
			if t.tryHeader(index+1, cells) {
				source.csvParser = parser
			}
		}
	}
	source.scanner = scanner
	t.source = source
	t.separator = source.separator
	for _, line := range firstLines[:max(t.line-1, 0)] {
		t.countRowAboveHeader(strings.Split(line, t.separator))
	}
	return nil
}

// tryHeader makes cells the header if they are a better match than the current header, and reports whether it did.
func (t *Table) tryHeader(line int, cells []string) bool {
	candidate := newHeader(line, cells, t.fields, t.userHeadings)
	if !candidate.isBetterThan(&t.header) {
		return false
	}
	t.header = candidate
	return true
}

// countRowAboveHeader counts a row as skipped if its first two cells have text, which a title does not.
func (t *Table) countRowAboveHeader(cells []string) {
	if len(cells) > 1 && hasText(cells[0]) && hasText(cells[1]) {
		t.CountSkipped("stand above the headings")
	}
}
