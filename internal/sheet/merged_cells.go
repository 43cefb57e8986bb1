package sheet

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"github.com/xuri/excelize/v2"
)

// A verticalMerge is the first column of a merged range that covers several rows.
type verticalMerge struct {
	columnIndex, lastRow int
	// cell is the range's value, which a worksheet stores only in its first row.
	cell typedCell
}

// mergedCells copies the value of each [verticalMerge] into its other rows.
type mergedCells struct {
	byFirstRow map[int][]verticalMerge
	// active has the merges that may cover the next row, by column index.
	active map[int]verticalMerge
}

// readMergedCells decodes the part of a worksheet that follows its rows. GetMergeCells of excelize would load all rows
// into memory.
func readMergedCells(sheetXML []byte) (mergedCells, error) {
	merges := mergedCells{byFirstRow: map[int][]verticalMerge{}, active: map[int]verticalMerge{}}
	tail := sheetXML[max(bytes.LastIndex(sheetXML, []byte("sheetData>")), 0):]
	decoder := xml.NewDecoder(bytes.NewReader(tail))
	for {
		token, err := decoder.RawToken()
		if errors.Is(err, io.EOF) {
			return merges, nil
		}
		if err != nil {
			return merges, err
		}
		start, isStart := token.(xml.StartElement)
		if isStart && start.Name.Local == "mergeCell" && len(start.Attr) > 0 {
			merges.addRange(start.Attr[0].Value) // ref is its only attribute
		}
	}
}

// addRange takes a reference such as B2:B4, and ignores one that does not cover several rows.
func (m mergedCells) addRange(reference string) {
	first, last, _ := strings.Cut(reference, ":")
	column, firstRow, firstErr := excelize.CellNameToCoordinates(first)
	_, lastRow, lastErr := excelize.CellNameToCoordinates(last)
	if firstErr == nil && lastErr == nil && lastRow > firstRow {
		merge := verticalMerge{columnIndex: column - 1, lastRow: lastRow}
		m.byFirstRow[firstRow] = append(m.byFirstRow[firstRow], merge)
	}
}

// fillRow must be called with the rows below the header, in order.
func (m mergedCells) fillRow(row *Row) {
	for index, merge := range m.active {
		if row.Line > merge.lastRow {
			delete(m.active, index)
		} else {
			row.setCell(index, merge.cell)
		}
	}
	for _, merge := range m.byFirstRow[row.Line] {
		merge.cell = row.typedCells[merge.columnIndex]
		merge.cell.text = row.Cell(merge.columnIndex)
		merge.cell.isMerged = true
		m.active[merge.columnIndex] = merge
	}
}

// IsMerged reports whether a field's cell in a workbook is merged with one above it, and has that value.
func (r Row) IsMerged(field string) bool { return r.getTypedCell(field).isMerged }
