package catalog

import (
	"fmt"
	"strings"

	"example.com/seckill/internal/plaintext"
	"example.com/seckill/internal/sheet"
	"example.com/seckill/internal/stock"
)

// maxFilterValues is the maximum number of distinct values that a column may have to be suggested for --where.
const maxFilterValues = 1000

// A filterSearch finds the column that distinguishes the rows of a duplicate SKU, such as a warehouse.
type filterSearch struct{ columns []*filterColumn }

// A filterColumn is a column that is not mapped to a field.
type filterColumn struct {
	index   int
	heading string
	// values has the distinct values in order of appearance, and valueIndexes has their indexes.
	values       []string
	valueIndexes map[string]uint16
	// isDiscarded is set once the column has too many values, or one that is too long.
	isDiscarded bool
}

func newFilterSearch(table *sheet.Table) *filterSearch {
	search := new(filterSearch)
	for index, heading := range table.Headings() {
		if heading != "" && !table.IsMapped(index) {
			column := &filterColumn{index: index, heading: heading, valueIndexes: map[string]uint16{}}
			search.columns = append(search.columns, column)
		}
	}
	return search
}

// encodeRow returns the index of the row's value in each of the search's columns.
func (s *filterSearch) encodeRow(row sheet.Row) []uint16 {
	indexes := make([]uint16, len(s.columns))
	for i, column := range s.columns {
		if !column.isDiscarded {
			indexes[i] = column.addValue(row.Cell(column.index))
		}
	}
	return indexes
}

func (c *filterColumn) addValue(value string) uint16 {
	if index, isKnown := c.valueIndexes[value]; isKnown {
		return index
	}
	if len(c.values) == maxFilterValues || len(value) > plaintext.MaxBytes {
		c.isDiscarded = true
		return 0
	}
	value = strings.Clone(value)
	c.valueIndexes[value] = uint16(len(c.values))
	c.values = append(c.values, value)
	return c.valueIndexes[value]
}

// suggestFilter returns advice to append to the error for a repeated SKU, or "" if every column is mapped.
func (s *filterSearch) suggestFilter(rows []*itemRow) string {
	if len(s.columns) == 0 {
		return ""
	}
	best := s.findColumn(rows)
	if best == nil {
		return "; if a column tells such rows apart, select one of its values with --where HEADING=VALUE"
	}
	return fmt.Sprintf("; the column %s tells such rows apart, so select one of its values, as in --where %q",
		sheet.Quote(best.heading), best.heading+"="+best.values[0])
}

// findColumn returns the column in which a row most often differs from the first row of its SKU, and of several
// such columns the one with the fewest values. It returns nil if none differs in more than half of the repeats.
func (s *filterSearch) findColumn(rows []*itemRow) *filterColumn {
	firstRows := map[stock.ItemKey]*itemRow{}
	differenceCounts := make([]int, len(s.columns))
	for _, current := range rows {
		first, isRepeat := firstRows[current.Key]
		if !isRepeat {
			firstRows[current.Key] = current
			continue
		}
		for i := range s.columns {
			if current.filterValues[i] != first.filterValues[i] {
				differenceCounts[i]++
			}
		}
	}
	var best *filterColumn
	bestCount := (len(rows) - len(firstRows)) / 2
	for i, column := range s.columns {
		winsTie := best != nil && differenceCounts[i] == bestCount && len(column.values) < len(best.values)
		if !column.isDiscarded && (differenceCounts[i] > bestCount || winsTie) {
			best = column
			bestCount = differenceCounts[i]
		}
	}
	return best
}
