package sheet

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

const (
	// A spreadsheet keeps 15 significant digits, so an integer from minInexactInteger on may have lost some.
	significantDigits = 15
	minInexactInteger = 1e15
	// maxDateSerial is 10000-01-01 in the 1900 date system.
	maxDateSerial = 2_958_466
	secondsPerDay = 24 * 60 * 60
)

// A typedCell is a cell of a worksheet.
type typedCell struct {
	// text is the value as a CSV file would have it.
	text string
	// number is the decimal value of a numeric cell. It differs from text under a format such as 00000.
	number   string
	isDate   bool
	isMerged bool
	// problem is why the cell has no usable value. It is a predicate whose subject is text.
	problem string
}

// A cellConverter has the properties of a workbook that affect the values of its cells.
type cellConverter struct {
	// formats has the kind of each style's number format, by style index.
	formats      []formatKind
	uses1904     bool
	isCalculated bool
}

func newCellConverter(workbook *excelize.File) (cellConverter, error) {
	properties, err := workbook.GetWorkbookProps()
	if err != nil {
		return cellConverter{}, err
	}
	calculation, err := workbook.GetCalcProps()
	if err != nil {
		return cellConverter{}, err
	}
	converter := cellConverter{
		formats:      classifyStyles(workbook),
		uses1904:     properties.Date1904 != nil && *properties.Date1904,
		isCalculated: calculation.FullCalcOnLoad == nil || !*calculation.FullCalcOnLoad,
	}
	keepIdentifierFormats(workbook, converter.formats)
	return converter, nil
}

// convertCell interprets a cell. text is the cell's value as formatted by excelize.
func (c cellConverter) convertCell(cell cellElement, text string) typedCell {
	value := ""
	if cell.Value != nil {
		value = strings.TrimSpace(*cell.Value)
	}
	if cell.Formula != nil && !c.hasFormulaResult(cell, value) {
		const problem = "is a formula with no stored result; open the workbook in a spreadsheet program and save it"
		return typedCell{text: "=" + *cell.Formula, problem: problem}
	}
	switch cell.Type {
	case "e":
		return typedCell{text: text, problem: "is the error value of a formula"}
	case "d":
		return typedCell{text: value, isDate: true} // ISO 8601
	case "", "n":
		if number, err := strconv.ParseFloat(value, 64); err == nil {
			return c.convertNumber(number, c.getFormat(cell.Style), text)
		}
	}
	return typedCell{text: text}
}

// hasFormulaResult is false for the formulas of libraries that write workbooks without calculating them. They store
// no result, or store 0 and mark the workbook for recalculation.
func (c cellConverter) hasFormulaResult(cell cellElement, value string) bool {
	if value == "" {
		return cell.Type == "str" && cell.Value != nil
	}
	return value != "0" || c.isCalculated
}

func (c cellConverter) getFormat(style int) formatKind {
	if style < 0 || style >= len(c.formats) {
		return plainFormat
	}
	return c.formats[style]
}

func (c cellConverter) convertNumber(number float64, format formatKind, formatted string) typedCell {
	if (format == dateFormat || format == dateTimeFormat) && math.Abs(number) < maxDateSerial {
		return typedCell{text: c.formatDate(number, format), isDate: true}
	}
	// Rounding removes the binary error of a result such as 0.1*3*10.
	scientific := strconv.FormatFloat(number, 'E', significantDigits-1, 64)
	if math.Abs(number) >= minInexactInteger {
		// [Row.ParseIdentifier] rejects this form.
		return typedCell{text: scientific}
	}
	rounded, _ := strconv.ParseFloat(scientific, 64)
	decimal := strconv.FormatFloat(rounded, 'f', -1, 64)
	// An identifier format may add characters to the number, but must not round it or hide digits.
	if format == identifierFormat && strings.Contains(strings.Map(keepDigit, formatted), decimal) {
		return typedCell{text: formatted, number: decimal}
	}
	return typedCell{text: decimal, number: decimal}
}

func keepDigit(r rune) rune {
	if r < '0' || r > '9' {
		return -1
	}
	return r
}

// formatDate formats a date serial number in ISO 8601, to the second. It does not use excelize.ExcelDateToTime, which
// rejects negative numbers and is one day early before March 1900.
func (c cellConverter) formatDate(serial float64, format formatKind) string {
	// The 1900 date system counts a 29 February 1900, which did not exist.
	const fictitiousLeapDay = 60
	epoch := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	if c.uses1904 {
		epoch = time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
	} else if serial >= 1 && serial < fictitiousLeapDay {
		epoch = epoch.AddDate(0, 0, 1)
	}
	instant := time.Unix(epoch.Unix()+int64(math.Round(serial*secondsPerDay)), 0).UTC()
	switch {
	case format == dateFormat && isMidnight(instant):
		return instant.Format(time.DateOnly)
	case serial >= 0 && serial < 1:
		return instant.Format(time.TimeOnly)
	}
	return instant.Format(time.DateTime)
}

// setCell stores a cell of a worksheet.
func (r *Row) setCell(index int, cell typedCell) {
	if cell.text == "" {
		return
	}
	for len(r.cells) <= index {
		r.cells = append(r.cells, "")
	}
	r.cells[index] = cell.text
	if cell != (typedCell{text: cell.text}) {
		r.typedCells[index] = cell
	}
}

// getTypedCell returns the zero value unless the field's cell is a number, a date or a merged cell of a worksheet.
func (r Row) getTypedCell(field string) typedCell {
	if index, isMapped := r.table.indexByField[field]; isMapped {
		return r.typedCells[index]
	}
	return typedCell{}
}
