// Package sheet reads CSV files and workbooks as shop systems and spreadsheet programs write them: with any common
// separator, a title above the header, empty rows, and numbers and dates in local formats. An ambiguous value is an
// error. Every row that is rejected or skipped is counted.
//
// Its errors name the flags that the item import and the customer import share.
package sheet

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"time"
)

const (
	// headerSearchBytes is how much text at the start of a file is searched for the header.
	headerSearchBytes = 64 << 10
	// ProgressRows is the number of rows between two calls of [Options.OnProgress].
	ProgressRows = 50_000
)

// Options control how a file is parsed.
type Options struct {
	// IsWorkbook is set for an .xlsx file.
	IsWorkbook bool
	// Sheet is the name of the worksheet to read. It may be empty if the workbook has only one.
	Sheet string
	// Encoding is the character encoding of a CSV file.
	Encoding Encoding
	// Where selects rows. Conditions on one column are alternatives, and those on different columns must all hold.
	Where []Condition
	// Columns are the user's mappings from fields to headings. An empty heading disables the field.
	Columns []Column
	// SkipInvalid makes [Table.Err] accept a file that has invalid rows.
	SkipInvalid bool
	DateOrder   DateOrder
	// Zone is the time zone of times without an offset. If it is nil, such times are invalid.
	Zone *time.Location
	// OnProgress, if set, is called with the number of rows read so far.
	OnProgress func(rowCount int)
}

// A Table is an open file whose header has been found.
type Table struct {
	// OnMalformed, if set, is called with each row that [Table.Rows] rejects. See [Row.Alignments].
	OnMalformed func(Row)
	// OnExcluded, if set, is called with each row that does not match [Options.Where].
	OnExcluded func(Row)

	header
	options Options
	// userHeadings has the headings of [Options.Columns], by field name.
	userHeadings map[string][]string
	fields       []Field
	source       rowSource
	// separator is the cell separator of a CSV file. It is empty for a workbook.
	separator string
	filter    rowFilter
	report    Report
	// fatalErr is the error that rejects the whole file.
	fatalErr error
}

// A malformedRowError rejects one row. The following rows can still be read.
type malformedRowError struct{ error }

// Open finds the header, which is the first row that has all required fields. The separator of a CSV file is a comma,
// semicolon, tab or vertical bar. With a [MissingColumnsError], Open also returns a table, whose header is the best
// partial match.
func Open(file io.Reader, fields []Field, options Options) (*Table, error) {
	userHeadings, err := groupUserHeadings(options.Columns, fields)
	if err != nil {
		return nil, err
	}
	table := &Table{options: options, userHeadings: userHeadings, fields: fields}
	if options.IsWorkbook {
		err = table.openWorkbook(file)
	} else {
		err = table.openCSV(file)
	}
	if err != nil {
		return nil, err
	}
	var missingErr error
	if !table.hasRequiredColumns() {
		missingErr = table.newMissingColumnsError()
		if _, hasHeader := errors.AsType[MissingColumnsError](missingErr); !hasHeader {
			return nil, missingErr
		}
	}
	table.filter, err = newRowFilter(&table.header, options.Where)
	if err != nil {
		return nil, err
	}
	return table, cmp.Or(missingErr, table.ambiguityErr)
}

// Heading returns the heading of the column that is mapped to field, or "" if there is none.
func (t *Table) Heading(field string) string {
	if index, isMapped := t.indexByField[field]; isMapped {
		return t.headings[index]
	}
	return ""
}

// Headings returns the headings of all columns, by column index.
func (t *Table) Headings() []string { return t.headings }

// Has reports whether a column is mapped to field.
func (t *Table) Has(field string) bool { return t.Heading(field) != "" }

// IsAutoMapped reports whether [Options.Columns] has no entry for field.
func (t *Table) IsAutoMapped(field string) bool { return len(t.userHeadings[field]) == 0 }

// IsFieldDisabled reports whether [Options.Columns] gives field an empty heading.
func (t *Table) IsFieldDisabled(field string) bool { return slices.Contains(t.userHeadings[field], "") }

// IsMapped reports whether the column at index is mapped to a single-column field, by [Open] or [Table.MapColumn].
func (t *Table) IsMapped(index int) bool {
	for _, mappedIndex := range t.indexByField {
		if mappedIndex == index {
			return true
		}
	}
	return false
}

// MultiColumnField returns the multi-column field to which the column at index is mapped, or "".
func (t *Table) MultiColumnField(index int) string { return t.multiColumnFields[index] }

// SetMultiColumnField maps the column at index to a multi-column field, for the report. An empty field unmaps it.
func (t *Table) SetMultiColumnField(index int, field string) { t.multiColumnFields[index] = field }

// AmbiguityErr returns the error for an ambiguous mapping, or nil. [Open] omits it after a [MissingColumnsError].
func (t *Table) AmbiguityErr() error { return t.ambiguityErr }

// FindHeading returns the first of headings that the file has, as the file spells it, or "".
func (t *Table) FindHeading(headings ...string) string {
	if indexes := t.findColumns(headings...); len(indexes) > 0 {
		return t.headings[indexes[0]]
	}
	return ""
}

// FindIndexes returns the indexes of all columns that have one of headings, for [Row.Cell].
func (t *Table) FindIndexes(headings ...string) []int { return t.findColumns(headings...) }

// MapColumn maps field, which was not passed to [Open], to the first of headings that the file has.
func (t *Table) MapColumn(field string, headings ...string) {
	if indexes := t.findColumns(headings...); len(indexes) > 0 {
		t.indexByField[field] = indexes[0]
	}
}

// Rows yields the rows below the header that match [Options.Where]. It skips empty rows and repetitions of the header,
// and rejects malformed rows. A row is valid until the next one is read. Afterwards, call [Table.Err].
func (t *Table) Rows() iter.Seq[Row] {
	return func(yield func(Row) bool) {
		// The source of a workbook holds the whole file in memory.
		defer func() { t.source = nil }()
		checkedIndexes := t.listCheckedColumns()
		row := Row{table: t}
		rowCount := 0
		for {
			isSelected := false
			err := t.source.readRow(&row)
			if err == nil {
				if row.isEmpty() || row.isHeader() {
					continue
				}
				isSelected, err = t.prepareRow(row, checkedIndexes)
			}
			_, isMalformed := errors.AsType[malformedRowError](err)
			switch {
			case errors.Is(err, io.EOF):
				t.fatalErr = t.filter.checkMatches(t.headings)
				return
			case isMalformed:
				t.Reject(row.Line, err)
				if t.OnMalformed != nil {
					t.OnMalformed(row)
				}
			case err != nil:
				t.fatalErr = fmt.Errorf("line %d: %w", row.Line, err)
				return
			case !isSelected:
				t.CountSkipped("do not match --where")
				if t.OnExcluded != nil {
					t.OnExcluded(row)
				}
			default:
				if !yield(row) {
					return
				}
			}
			rowCount++
			if rowCount%ProgressRows == 0 && t.options.OnProgress != nil {
				t.options.OnProgress(rowCount)
			}
		}
	}
}

// listCheckedColumns returns the sorted indexes of the columns whose cells must be usable.
func (t *Table) listCheckedColumns() []int {
	indexes := slices.Collect(maps.Values(t.indexByField))
	for index, field := range t.multiColumnFields {
		// Otherwise the caller would parse the text of an error value or of an uncalculated formula as data.
		if t.options.IsWorkbook && field != "" {
			indexes = append(indexes, index)
		}
	}
	slices.Sort(indexes)
	return indexes
}

// prepareRow validates row and trims its cells at checkedIndexes. The cells of an excluded row may be invalid.
func (t *Table) prepareRow(row Row, checkedIndexes []int) (isSelected bool, err error) {
	if err := t.source.checkShape(row); err != nil {
		return false, err
	}
	cellErr := row.trimAndCheckCells(checkedIndexes)
	isSelected, err = t.filter.matchRow(row)
	if !isSelected {
		return false, err
	}
	return true, cellErr
}

// ReadErr returns the error with which [Table.Rows] rejected the whole file, or nil. [Table.Err] includes it.
func (t *Table) ReadErr() error {
	if t.fatalErr == nil {
		return nil
	}
	return errors.Join(t.fatalErr, t.report.JoinRowErrors())
}
