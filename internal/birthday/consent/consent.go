// Package consent determines which customers in a table must not be texted, whichever program exported the table.
//
// It parses headings and cells as sequences of known terms, so it needs no list of each program's columns.
// A heading that suggests consent and contains an unknown word is an error.
package consent

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"example.com/seckill/internal/sheet"
)

const (
	optOutField  = "opt_out"
	acceptsField = "accepts_sms"
	ignoreField  = "ignore"
)

// Fields returns the fields that the user can pass to --column to override the interpretation of a column.
func Fields() []sheet.Field {
	return []sheet.Field{
		{Name: optOutField, IsMultiColumn: true},
		{Name: acceptsField, IsMultiColumn: true},
		{Name: ignoreField, IsMultiColumn: true},
	}
}

// An Answer is the consent to texts that a cell or a row states. A row's answer is the maximum of its cells' answers.
type Answer int

const (
	// NoObjection is neither a consent nor a refusal.
	NoObjection Answer = iota
	// Blank is an empty cell in an opt-in column.
	Blank
	// Granted is an explicit consent.
	Granted
	// Unrecognized is a value that cannot be interpreted, and may be a refusal.
	Unrecognized
	// Refused is an explicit refusal.
	Refused
)

// AllowsTexts reports whether a customer with this answer may be texted.
func (a Answer) AllowsTexts() bool { return a == NoObjection || a == Granted }

type column struct {
	index   int
	heading string
	kind    columnKind
	// answerCounts has the number of cells with each answer.
	answerCounts [Refused + 1]int
}

// A Reader reads the consent in the rows of one table.
type Reader struct {
	table   *sheet.Table
	columns []column
	// blankRowCount counts the rows whose answer was [Blank].
	blankRowCount int
}

// NewReader classifies the columns of a table that was opened with [Fields]. The error lists the ambiguous columns.
func NewReader(table *sheet.Table) (*Reader, error) {
	reader := &Reader{table: table}
	var errs []error
	for index, heading := range table.Headings() {
		kind := reader.classifyColumn(index, heading)
		table.SetMultiColumnField(index, kind.fieldName())
		if kind == ambiguousColumn {
			errs = append(errs, newAmbiguousColumnError(heading))
		} else if kind != ignoredColumn {
			reader.columns = append(reader.columns, column{index: index, heading: heading, kind: kind})
		}
	}
	return reader, errors.Join(errs...)
}

// classifyColumn applies the user's --column mapping, or else classifies heading.
func (r *Reader) classifyColumn(index int, heading string) columnKind {
	switch field := r.table.MultiColumnField(index); {
	case field == optOutField:
		return optOutColumn
	case field == acceptsField:
		return optInColumn
	case field == ignoreField, r.table.IsMapped(index):
		return ignoredColumn
	case heading == r.table.FindHeading("opt-in (0/1)") && r.table.FindHeading("birthday (yyyy-mm-dd)") != "":
		// In a PrestaShop export, this column is the consent to offers from the shop's partners.
		return ignoredColumn
	}
	kind := classifyHeading(heading)
	if r.table.IsFieldDisabled(kind.fieldName()) {
		return ignoredColumn
	}
	return kind
}

func newAmbiguousColumnError(heading string) error {
	if strings.ContainsRune(heading, utf8.RuneError) {
		return fmt.Errorf(`the heading %s is not UTF-8, so it may be one for opt-outs; save the sheet as "CSV UTF-8"`,
			sheet.Quote(heading))
	}
	return fmt.Errorf("the column %s may say who must not be texted; pass --column %s if yes means no texts, "+
		"--column %s if yes means texts, or --column %s if it is about something else",
		sheet.Quote(heading), formatColumnFlag(optOutField, heading),
		formatColumnFlag(acceptsField, heading), formatColumnFlag(ignoreField, heading))
}

// formatColumnFlag returns the --column value that maps heading to field, quoted for a shell.
func formatColumnFlag(field, heading string) string {
	quoted := fmt.Sprintf("%q", field+"="+heading)
	if strings.ContainsAny(heading, "$`!") && !strings.ContainsAny(quoted, `'\`) {
		return "'" + field + "=" + heading + "'"
	}
	return quoted
}

// ReadRow returns the answer of row, with an error if a cell is [Unrecognized]. One refusal overrides any number of
// consents. Call ReadRow once for each row, and then [Reader.Err].
func (r *Reader) ReadRow(row sheet.Row) (Answer, error) {
	rowAnswer := NoObjection
	var err error
	for i := range r.columns {
		column := &r.columns[i]
		cell := row.Cell(column.index)
		answer := column.kind.parseCell(cell)
		column.answerCounts[answer]++
		rowAnswer = max(rowAnswer, answer)
		if answer == Unrecognized && err == nil {
			err = fmt.Errorf("%s in the column %s is neither yes nor no",
				sheet.Quote(cell), sheet.Quote(column.heading))
		}
		if answer == Refused && r.table.MultiColumnField(column.index) == "" {
			// The report must list every column that caused an opt-out.
			r.table.SetMultiColumnField(column.index, optOutField)
		}
	}
	if rowAnswer == Blank {
		r.blankRowCount++
	}
	return rowAnswer, err
}

// PeekRow returns the answer of row without counting it, so it may be called for several alignments of one row.
func (r *Reader) PeekRow(row sheet.Row) Answer {
	rowAnswer := NoObjection
	for _, column := range r.columns {
		rowAnswer = max(rowAnswer, column.kind.parseCell(row.Cell(column.index)))
	}
	return rowAnswer
}

// Err returns an error if customers would be opted out by a column that does not appear to be used for consent.
// No import deletes an opt-out, so such a mistake would be hard to undo.
func (r *Reader) Err() error {
	var firstOptInColumn *column
	grantedCount := 0
	for i, column := range r.columns {
		counts := column.answerCounts
		if counts[Unrecognized] > 0 && counts[NoObjection]+counts[Granted]+counts[Refused] == 0 {
			return fmt.Errorf("no cell in the column %s is yes or no; "+
				"correct them, or pass --column %s if it is not about consent to texts",
				sheet.Quote(column.heading), formatColumnFlag(ignoreField, column.heading))
		}
		grantedCount += counts[Granted]
		if column.kind == optInColumn && firstOptInColumn == nil {
			firstOptInColumn = &r.columns[i]
		}
	}
	if r.blankRowCount > 0 && grantedCount == 0 {
		return fmt.Errorf("nobody has a yes in the column %s, and an empty cell there is no consent; "+
			"write yes for those who may be texted, or pass --column %s",
			sheet.Quote(firstOptInColumn.heading), formatColumnFlag(ignoreField, firstOptInColumn.heading))
	}
	return nil
}
