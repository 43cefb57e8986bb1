package sheet

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	// MaxListedHeadings is the maximum number of headings or sheet names in an error message.
	MaxListedHeadings = 100
	maxRowErrors      = 50
	maxQuotedRunes    = 60
)

// A Report describes how a file was read.
type Report struct {
	HeaderLine int
	// Columns lists the mapped columns, and IgnoredHeadings the others.
	Columns         []Column
	IgnoredHeadings []string
	// InvalidCount counts the rejected rows. RowErrors has the first maxRowErrors of them, ordered by line.
	InvalidCount int
	RowErrors    []RowError
	// SkippedCounts counts the rows that are valid but have nothing to import, by reason.
	SkippedCounts map[string]int
}

// A RowError is the reason why a row was rejected.
type RowError struct {
	Line  int
	Cause error
}

// Reject records that the row at line is invalid.
func (t *Table) Reject(line int, cause error) {
	rowErrors := t.report.RowErrors
	index, _ := slices.BinarySearchFunc(rowErrors, line, func(rowError RowError, line int) int {
		return cmp.Compare(rowError.Line, line)
	})
	rowErrors = slices.Insert(rowErrors, index, RowError{Line: line, Cause: cause})
	t.report.RowErrors = rowErrors[:min(len(rowErrors), maxRowErrors)]
	t.report.InvalidCount++
}

// CountSkipped counts a row that has nothing to import. reason completes the phrase "rows that ...".
func (t *Table) CountSkipped(reason string) {
	if t.report.SkippedCounts == nil {
		t.report.SkippedCounts = map[string]int{}
	}
	t.report.SkippedCounts[reason]++
}

// Report returns the report for the rows read so far.
func (t *Table) Report() Report {
	report := t.report
	report.HeaderLine = t.line
	for _, field := range t.fields {
		if t.Has(field.Name) {
			report.Columns = append(report.Columns, Column{Field: field.Name, Heading: t.Heading(field.Name)})
		}
	}
	for index, heading := range t.headings {
		if field := t.multiColumnFields[index]; field != "" {
			report.Columns = append(report.Columns, Column{Field: field, Heading: heading})
		} else if heading != "" && !t.IsMapped(index) {
			report.IgnoredHeadings = append(report.IgnoredHeadings, heading)
		}
	}
	return report
}

// Err returns an error if nothing from the file may be stored. validCount is the number of rows the caller accepted.
func (t *Table) Err(validCount int) error {
	invalidCount := t.report.InvalidCount
	switch {
	case t.fatalErr != nil:
		return t.ReadErr()
	case invalidCount > 0 && validCount == 0:
		return fmt.Errorf("no row is valid\n%w", t.report.JoinRowErrors())
	case invalidCount > 0 && !t.options.SkipInvalid:
		return fmt.Errorf("%d of %d rows are wrong; correct them, or pass --skip-invalid to import the rest\n%w",
			invalidCount, invalidCount+validCount, t.report.JoinRowErrors())
	case validCount == 0:
		return errors.New("there is nothing to import below the headings")
	}
	return nil
}

// JoinRowErrors returns an error with one line for each of RowErrors, or nil if no row is invalid.
func (r Report) JoinRowErrors() error {
	var errs []error
	for _, rowError := range r.RowErrors {
		errs = append(errs, fmt.Errorf("line %d: %w", rowError.Line, rowError.Cause))
	}
	if unlistedCount := r.InvalidCount - len(r.RowErrors); unlistedCount > 0 {
		errs = append(errs, fmt.Errorf("and %d more", unlistedCount))
	}
	return errors.Join(errs...)
}

// Quote makes text from a file safe to print: it truncates text to maxQuotedRunes and escapes control characters.
func Quote(text string) string {
	if truncated := fmt.Sprintf("%.*s", maxQuotedRunes, text); len(truncated) < len(text) {
		return strconv.Quote(truncated) + "..."
	}
	return strconv.Quote(text)
}

// QuoteList quotes the first maxCount of texts, and appends the number of the others.
func QuoteList(texts []string, maxCount int) string {
	var quoted []string
	for _, text := range texts[:min(maxCount, len(texts))] {
		quoted = append(quoted, Quote(text))
	}
	if len(texts) > maxCount {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), len(texts)-maxCount)
	}
	return strings.Join(quoted, ", ")
}
