package sheet

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"example.com/seckill/internal/settings"
)

// A Field is a value that the caller reads from each row.
type Field struct {
	Name string
	// Aliases are the other headings of the field, in groups of descending priority.
	// A file that has two headings of the same group is ambiguous.
	Aliases [][]string
	// Prefix, if set, matches the start of a heading. It applies only if neither Name nor an alias matches.
	Prefix   string
	Required bool
	// IsMultiColumn is set if any number of columns may be mapped to the field. Such a field is never mapped
	// automatically; see [Table.MultiColumnField].
	IsMultiColumn bool
}

// A Column maps a field to a heading.
type Column struct{ Field, Heading string }

// UnmarshalText parses FIELD=HEADING.
func (c *Column) UnmarshalText(text []byte) error {
	field, heading, found := strings.Cut(string(text), "=")
	if !found {
		return fmt.Errorf("%q is not FIELD=HEADING", text)
	}
	*c = Column{Field: field, Heading: heading}
	return nil
}

// A MissingColumnsError lists the fields that need a column and have none.
type MissingColumnsError struct {
	Fields []string
	error
}

// A header is a candidate for the header row, with its mapping of columns to fields.
type header struct {
	// line is 0 until a candidate has been found.
	line     int
	headings []string
	// foldedHeadings has the result of foldHeading for each of headings.
	foldedHeadings []string
	// indexByField has the column index of each single-column field.
	indexByField map[string]int
	// multiColumnFields has the name of a multi-column field, by column index.
	multiColumnFields map[int]string
	// missingColumns has the fields that need a column and have none, each with the user's heading, if any.
	missingColumns []Column
	ambiguityErr   error
}

// groupUserHeadings validates the --column values, and returns their headings by field name.
func groupUserHeadings(columns []Column, fields []Field) (map[string][]string, error) {
	var names []string
	for _, field := range fields {
		names = append(names, field.Name)
	}
	headingsByField := map[string][]string{}
	for _, column := range columns {
		index := slices.IndexFunc(names, func(name string) bool {
			return foldHeading(name) == foldHeading(column.Field)
		})
		if index < 0 {
			return nil, newColumnFlagError("there is no field %s; choose from %s",
				Quote(column.Field), strings.Join(names, ", "))
		}
		field := fields[index]
		heading := trimCell(column.Heading)
		if heading == "" && field.Required {
			return nil, newColumnFlagError("%s cannot be left out", field.Name)
		}
		if len(headingsByField[field.Name]) > 0 && !field.IsMultiColumn {
			return nil, newColumnFlagError("%s is given twice, and it is read from one column", field.Name)
		}
		headingsByField[field.Name] = append(headingsByField[field.Name], heading)
	}
	return headingsByField, nil
}

func newColumnFlagError(format string, args ...any) error {
	return settings.WrapError(fmt.Errorf("--column: "+format, args...))
}

// newHeader maps fields to the cells of the row at line. userHeadings overrides the names and aliases of fields.
func newHeader(line int, cells []string, fields []Field, userHeadings map[string][]string) header {
	candidate := header{line: line, indexByField: map[string]int{}, multiColumnFields: map[int]string{}}
	for _, cell := range cells {
		candidate.headings = append(candidate.headings, trimCell(cell))
		candidate.foldedHeadings = append(candidate.foldedHeadings, foldHeading(cell))
	}
	userIndexes := candidate.findColumns(slices.Concat(slices.Collect(maps.Values(userHeadings))...)...)
	for _, field := range fields {
		for _, heading := range userHeadings[field.Name] {
			if heading != "" {
				candidate.mapField(field, heading, candidate.findUserColumns(heading))
			}
		}
		if len(userHeadings[field.Name]) > 0 || field.IsMultiColumn {
			continue
		}
		indexes := candidate.findFieldColumns(field)
		if !field.Required {
			indexes = slices.DeleteFunc(indexes, func(index int) bool { return slices.Contains(userIndexes, index) })
		}
		if len(indexes) > 0 || field.Required {
			candidate.mapField(field, "", indexes)
		}
	}
	return candidate
}

// mapField maps the columns at indexes to field. userHeading is empty unless the user has named the column.
func (h *header) mapField(field Field, userHeading string, indexes []int) {
	switch {
	case len(indexes) == 0:
		h.missingColumns = append(h.missingColumns, Column{Field: field.Name, Heading: userHeading})
	case field.IsMultiColumn:
		for _, index := range indexes {
			if other := h.multiColumnFields[index]; other != "" && other != field.Name {
				h.ambiguityErr = newColumnFlagError("%s is given for both %s and %s",
					Quote(userHeading), other, field.Name)
			}
			h.multiColumnFields[index] = field.Name
		}
	default:
		h.indexByField[field.Name] = indexes[0]
		h.ambiguityErr = cmp.Or(h.ambiguityErr, h.checkSingleColumn(field.Name, indexes))
	}
}

// findUserColumns is findColumns, except that it prefers a unique column whose heading matches exactly.
func (h *header) findUserColumns(heading string) []int {
	if index := slices.Index(h.headings, heading); index >= 0 && !slices.Contains(h.headings[index+1:], heading) {
		return []int{index}
	}
	return h.findColumns(heading)
}

// findFieldColumns returns the indexes for the first of these that matches: Name, each group of Aliases, Prefix.
func (h *header) findFieldColumns(field Field) []int {
	indexes := h.findColumns(field.Name)
	for _, aliases := range field.Aliases {
		if len(indexes) == 0 {
			indexes = h.findColumns(aliases...)
		}
	}
	if len(indexes) == 0 && field.Prefix != "" {
		for index, folded := range h.foldedHeadings {
			if strings.HasPrefix(folded, foldHeading(field.Prefix)) {
				indexes = append(indexes, index)
			}
		}
	}
	return indexes
}

// findColumns returns the indexes of the columns that have one of headings, ignoring case and punctuation.
func (h *header) findColumns(headings ...string) []int {
	var indexes []int
	for _, heading := range headings {
		if heading == "" {
			continue
		}
		folded := foldHeading(heading)
		for index := range h.headings {
			if h.headings[index] == heading || (folded != "" && h.foldedHeadings[index] == folded) {
				indexes = append(indexes, index)
			}
		}
	}
	return indexes
}

func (h *header) checkSingleColumn(field string, indexes []int) error {
	if len(indexes) == 1 {
		return nil
	}
	first, second := h.headings[indexes[0]], h.headings[indexes[1]]
	if first == second {
		return fmt.Errorf("line %d: two columns are headed %s; rename one", h.line, Quote(first))
	}
	return NewAmbiguityError(field, first, second)
}

// NewAmbiguityError returns the error for a field that matches two headings equally well.
func NewAmbiguityError(field, firstHeading, secondHeading string) error {
	return fmt.Errorf("%s could be the column %s or %s; choose one with --column %[1]s=HEADING",
		field, Quote(firstHeading), Quote(secondHeading))
}

func (h *header) hasRequiredColumns() bool { return h.line > 0 && len(h.missingColumns) == 0 }

// isComplete reports whether the search for the header can stop. A row with only one of the fields may be a title.
func (h *header) isComplete() bool { return h.hasRequiredColumns() && len(h.indexByField) >= 2 }

// isBetterThan prefers the candidate with all required columns, then the one with more fields, then the wider one.
func (h *header) isBetterThan(other *header) bool {
	if h.hasRequiredColumns() != other.hasRequiredColumns() {
		return h.hasRequiredColumns()
	}
	if len(h.indexByField) != len(other.indexByField) {
		return len(h.indexByField) > len(other.indexByField)
	}
	return len(h.headings) > len(other.headings)
}

// newMissingColumnsError returns a [MissingColumnsError], or a plain error if the file is empty or binary.
func (h *header) newMissingColumnsError() error {
	headings := slices.DeleteFunc(slices.Clone(h.headings), func(heading string) bool { return heading == "" })
	if len(headings) == 0 {
		return errors.New(`the file is empty; save the sheet as "CSV UTF-8", with a row of headings`)
	}
	if len(h.indexByField) == 0 && strings.ContainsRune(strings.Join(headings, ""), 0) {
		return errors.New("the file is not text in UTF-8; " + encodingAdvice)
	}
	var fields, descriptions, flags []string
	for _, column := range h.missingColumns {
		description := column.Field
		if column.Heading != "" {
			description += " (" + Quote(column.Heading) + ")"
		}
		fields = append(fields, column.Field)
		descriptions = append(descriptions, description)
		flags = append(flags, "--column "+column.Field+"=HEADING")
	}
	err := fmt.Errorf("there is no column for %s\nline %d has the headings %s\nsay which to read with %s",
		strings.Join(descriptions, ", "), h.line, QuoteList(headings, MaxListedHeadings), strings.Join(flags, " "))
	return MissingColumnsError{Fields: fields, error: err}
}

// foldHeading keeps only the letters and digits of heading, in lower case.
func foldHeading(heading string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKC.String(heading))
}

// trimCell returns cell in NFC, without leading and trailing white space, byte order marks and zero-width spaces.
func trimCell(cell string) string {
	return strings.TrimFunc(norm.NFC.String(cell), func(r rune) bool {
		return unicode.IsSpace(r) || r == '\uFEFF' || r == '\u200B'
	})
}
