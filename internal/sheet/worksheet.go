package sheet

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"

	"github.com/xuri/excelize/v2"
)

// A worksheetSource is the [rowSource] of a workbook.
//
// The row iterator of excelize gives the text of each cell, but not its type, and it treats malformed XML as the end
// of the sheet. The calls that give types load the whole sheet, at many times its size. So a second decoder reads the
// same rows for their types, styles and stored values.
type worksheetSource struct {
	texts     *excelize.Rows
	decoder   *xml.Decoder
	converter cellConverter
	merges    mergedCells
	// rowNumber is the number of the last row that was decoded.
	rowNumber int
	// buffered has rows that have been decoded already. readRow returns them first.
	buffered []Row
	// columnCount is the width of the widest buffered row. Cells beyond it have no heading, and are dropped.
	columnCount int
}

// A rowElement is a <row> of SpreadsheetML.
type rowElement struct {
	Number int           `xml:"r,attr"`
	Cells  []cellElement `xml:"c"`
}

// A cellElement is a <c> of SpreadsheetML.
type cellElement struct {
	Reference string  `xml:"r,attr"`
	Style     int     `xml:"s,attr"`
	Type      string  `xml:"t,attr"`
	Formula   *string `xml:"f"`
	Value     *string `xml:"v"`
}

func newWorksheetSource(workbook *excelize.File, name string) (*worksheetSource, error) {
	converter, err := newCellConverter(workbook)
	if err != nil {
		return nil, err
	}
	texts, err := workbook.Rows(name)
	if err != nil {
		return nil, err
	}
	content, err := findSheetXML(workbook, name)
	if err != nil {
		return nil, err
	}
	merges, err := readMergedCells(content)
	if err != nil {
		return nil, err
	}
	decoder := xml.NewDecoder(bytes.NewReader(content))
	decoder.CharsetReader = workbook.CharsetReader
	return &worksheetSource{texts: texts, decoder: decoder, converter: converter, merges: merges}, nil
}

// bufferRows reads non-empty rows ahead, until they would take byteCount bytes as CSV.
func (s *worksheetSource) bufferRows(byteCount int) error {
	for byteCount > 0 {
		row, err := s.decodeRow()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", row.Line, err)
		}
		if row.isEmpty() {
			continue
		}
		s.buffered = append(s.buffered, row)
		s.columnCount = max(s.columnCount, len(row.cells))
		for _, cell := range row.cells {
			byteCount -= len(cell) + 1
		}
	}
	return nil
}

func (s *worksheetSource) readRow(row *Row) error {
	var next Row
	var err error
	if len(s.buffered) > 0 {
		next = s.buffered[0]
		s.buffered = s.buffered[1:]
	} else {
		next, err = s.decodeRow()
	}
	if !next.isEmpty() {
		s.merges.fillRow(&next)
	}
	row.Line = next.Line
	row.cells = resizeCells(next.cells, s.columnCount)
	row.typedCells = next.typedCells
	return err
}

// checkShape returns nil, because each cell of a worksheet names its column.
func (*worksheetSource) checkShape(Row) error { return nil }

// decodeRow returns a row that has a line number even if there is an error.
func (s *worksheetSource) decodeRow() (Row, error) {
	row := Row{Line: s.rowNumber + 1, typedCells: map[int]typedCell{}}
	element, err := s.decodeRowElement()
	if errors.Is(err, io.EOF) {
		return row, err
	}
	if err != nil {
		return row, fmt.Errorf("the workbook is corrupt: %w", err)
	}
	row.Line = cmp.Or(element.Number, row.Line)
	row.cells, err = s.readTexts(row.Line)
	if err != nil {
		return row, fmt.Errorf("the workbook is corrupt: %w", err)
	}
	columnNumber := 0
	for _, cell := range element.Cells {
		columnNumber++
		if cell.Reference != "" {
			columnNumber, _, err = excelize.CellNameToCoordinates(cell.Reference)
			if err != nil {
				return row, err
			}
		}
		text := ""
		if columnNumber <= len(row.cells) {
			text = row.cells[columnNumber-1]
		}
		row.setCell(columnNumber-1, s.converter.convertCell(cell, text))
	}
	return row, nil
}

func (s *worksheetSource) decodeRowElement() (element rowElement, err error) {
	for {
		token, err := s.decoder.Token()
		if err != nil {
			return element, err
		}
		if start, isStart := token.(xml.StartElement); isStart && start.Name.Local == "row" {
			err = s.decoder.DecodeElement(&element, &start)
			return element, err
		}
	}
}

// readTexts advances the iterator of excelize, which also visits the rows that the file omits.
func (s *worksheetSource) readTexts(rowNumber int) ([]string, error) {
	if rowNumber <= s.rowNumber {
		return nil, fmt.Errorf("row %d follows row %d", rowNumber, s.rowNumber)
	}
	for ; s.rowNumber < rowNumber; s.rowNumber++ {
		if !s.texts.Next() {
			return nil, cmp.Or(s.texts.Error(), io.ErrUnexpectedEOF)
		}
	}
	return s.texts.Columns()
}

// resizeCells truncates cells to length, or pads them with empty ones.
func resizeCells(cells []string, length int) []string {
	resized := make([]string, length)
	copy(resized, cells)
	return resized
}
