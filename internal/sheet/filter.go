package sheet

import (
	"fmt"
	"slices"
	"strings"
)

// maxListedValues is the maximum number of a column's values in the error for a filter that matches no row.
const maxListedValues = 10

// A Condition selects the rows that have Value in the column Heading.
type Condition struct{ Heading, Value string }

// UnmarshalText parses HEADING=VALUE.
func (c *Condition) UnmarshalText(text []byte) error {
	heading, value, found := strings.Cut(string(text), "=")
	if !found || trimCell(heading) == "" {
		return fmt.Errorf("%q is not HEADING=VALUE", text)
	}
	*c = Condition{Heading: trimCell(heading), Value: trimCell(value)}
	return nil
}

// A columnFilter has the conditions on one column. A row must meet one of them.
type columnFilter struct {
	index          int
	acceptedValues []string
	// sampleValues has the column's first distinct values, for the error message.
	sampleValues []string
}

// A rowFilter selects the rows that match all of its columns.
type rowFilter struct {
	columns                     []*columnFilter
	matchedCount, excludedCount int
}

func newRowFilter(tableHeader *header, conditions []Condition) (rowFilter, error) {
	var filter rowFilter
	byIndex := map[int]*columnFilter{}
	for _, condition := range conditions {
		indexes := tableHeader.findUserColumns(condition.Heading)
		if len(indexes) == 0 {
			return filter, fmt.Errorf("--where: there is no column %s\nline %d has the headings %s",
				Quote(condition.Heading), tableHeader.line, QuoteList(tableHeader.headings, MaxListedHeadings))
		}
		if len(indexes) > 1 {
			return filter, fmt.Errorf("--where: two columns are headed %s; rename one", Quote(condition.Heading))
		}
		column := byIndex[indexes[0]]
		if column == nil {
			column = &columnFilter{index: indexes[0]}
			byIndex[column.index] = column
			filter.columns = append(filter.columns, column)
		}
		column.acceptedValues = append(column.acceptedValues, condition.Value)
	}
	return filter, nil
}

// matchRow reports whether row is selected. It returns an error if a cell that decides this has no usable value.
func (f *rowFilter) matchRow(row Row) (bool, error) {
	isMatch := true
	for _, column := range f.columns {
		if err := row.checkCell(column.index); err != nil {
			return false, err
		}
		cell := row.Cell(column.index)
		if len(column.sampleValues) < maxListedValues && !slices.Contains(column.sampleValues, cell) {
			column.sampleValues = append(column.sampleValues, cell)
		}
		equalsCell := func(value string) bool { return strings.EqualFold(value, cell) }
		if !slices.ContainsFunc(column.acceptedValues, equalsCell) {
			isMatch = false
		}
	}
	if isMatch {
		f.matchedCount++
	} else {
		f.excludedCount++
	}
	return isMatch, nil
}

// checkMatches returns an error if the filter has excluded every row.
func (f *rowFilter) checkMatches(headings []string) error {
	if f.matchedCount > 0 || f.excludedCount == 0 {
		return nil
	}
	var details []string
	for _, column := range f.columns {
		values := QuoteList(column.sampleValues, maxListedValues)
		details = append(details, fmt.Sprintf("the values of %s include %s", Quote(headings[column.index]), values))
	}
	return fmt.Errorf("no row matches --where; %s", strings.Join(details, "; "))
}
