package sheet_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
	"pgregory.net/rapid"

	"example.com/seckill/internal/sheet"
)

const sheetPart = "xl/worksheets/sheet1.xml"

// A workbookSpec describes a workbook whose first row has the headings.
type workbookSpec struct {
	// rows is the XML of the other rows.
	rows string
	// style has the number format of the cells with s="1".
	style                      excelize.Style
	uses1904, needsCalculation bool
	otherSheets                []string
}

func buildWorkbook(t require.TestingT, spec workbookSpec) string {
	workbook := excelize.NewFile()
	require.NoError(t, workbook.SetSheetRow("Sheet1", "A1", &[]string{"id", "the_value"}))
	spec.style.Font = &excelize.Font{Bold: true} // so that it is never the default style
	_, err := workbook.NewStyle(&spec.style)
	require.NoError(t, err)
	require.NoError(t, workbook.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &spec.uses1904}))
	require.NoError(t, workbook.SetCalcProps(&excelize.CalcPropsOptions{FullCalcOnLoad: &spec.needsCalculation}))
	for _, name := range spec.otherSheets {
		_, err := workbook.NewSheet(name)
		require.NoError(t, err)
		require.NoError(t, workbook.SetSheetCol(name, "A1", &[]string{"id", "1"}))
		require.NoError(t, workbook.SetSheetCol(name, "B1", &[]string{"the_value", name}))
	}
	saved, err := workbook.WriteToBuffer()
	require.NoError(t, err)
	return appendRows(t, saved.Bytes(), spec.rows)
}

// appendRows returns an uncompressed copy of a workbook, with more XML in its first sheet.
func appendRows(t require.TestingT, workbook []byte, rows string) string {
	archive, err := zip.NewReader(bytes.NewReader(workbook), int64(len(workbook)))
	require.NoError(t, err)
	var result strings.Builder
	writer := zip.NewWriter(&result)
	for _, entry := range archive.File {
		part, err := entry.Open()
		require.NoError(t, err)
		content, err := io.ReadAll(part)
		require.NoError(t, err)
		if entry.Name == sheetPart {
			content = bytes.Replace(content, []byte("</sheetData>"), []byte(rows+"</sheetData>"), 1)
		}
		target, err := writer.CreateHeader(&zip.FileHeader{Name: entry.Name})
		require.NoError(t, err)
		_, err = target.Write(content)
		require.NoError(t, err)
	}
	require.NoError(t, writer.Close())
	return result.String()
}

func buildRow(cell string) string { return `<row><c><v>1</v></c>` + cell + `</row>` }

func buildNumberRow(value string) string { return buildRow(`<c s="1"><v>` + value + `</v></c>`) }

func newCustomStyle(code string) excelize.Style { return excelize.Style{CustomNumFmt: &code} }

func readFirstRow(t require.TestingT, spec workbookSpec) sheet.Row {
	options := sheet.Options{IsWorkbook: true, Zone: time.UTC}
	table, err := sheet.Open(strings.NewReader(buildWorkbook(t, spec)), fields, options)
	require.NoError(t, err)
	for row := range table.Rows() {
		return row
	}
	require.NoError(t, table.Err(0))
	return sheet.Row{}
}

func TestANumberInAWorkbookIsReadByItsValueAndAsAnIdentifierKeepsItsZeros(t *testing.T) {
	for _, testCase := range []struct {
		stored       string
		style        excelize.Style
		expectedCode string
		expectedInt  int64
	}{
		{"4.006381333931E+12", excelize.Style{}, "4006381333931", 4006381333931},
		{"999999999999999", excelize.Style{NumFmt: 11}, "999999999999999", 999999999999999},
		{"3.0000000000000004", excelize.Style{}, "3", 3},
		{"1200", excelize.Style{NumFmt: 4}, "1200", 1200},
		{"-5", excelize.Style{NumFmt: 37}, "-5", -5},
		{"0", excelize.Style{NumFmt: 41}, "0", 0},
		{"1200", newCustomStyle(`#,##0.00\ "days"`), "1200", 1200},
		{"1200", newCustomStyle(`[Red]General`), "1200", 1200},
		{"0", newCustomStyle("#"), "0", 0},
		{"0", newCustomStyle(`"Yes";;"No"`), "0", 0},
		{"42", newCustomStyle("00000"), "00042", 42},
		{"6381333931", newCustomStyle("0000000000000"), "0006381333931", 6381333931},
		{"42", newCustomStyle(`"SKU-"000`), "SKU-042", 42},
		{"123", newCustomStyle(`00\-000`), "00-123", 123},
		{"4915112345678", newCustomStyle(`\+0`), "+4915112345678", 4915112345678},
		{"12", newCustomStyle(`0" pcs"`), "12 pcs", 12},
	} {
		row := readFirstRow(t, workbookSpec{rows: buildNumberRow(testCase.stored), style: testCase.style})
		code, err := row.ParseIdentifier("the_value")
		require.NoError(t, err)
		assert.Equal(t, testCase.expectedCode, code)
		number, err := row.ParseInt("the_value")
		require.NoError(t, err)
		assert.Equal(t, testCase.expectedInt, number)
	}
}

func TestAWorkbookFormatNeverRoundsAFraction(t *testing.T) {
	for _, style := range []excelize.Style{{NumFmt: 1}, {NumFmt: 3}, newCustomStyle("00000")} {
		_, err := readFirstRow(t, workbookSpec{rows: buildNumberRow("12.5"), style: style}).ParseInt("the_value")
		assert.ErrorContains(t, err, `"12.5" is not a whole number`)
	}
}

func TestAnIdentifierThatTheSpreadsheetHasChangedIsRefused(t *testing.T) {
	for _, spec := range []workbookSpec{
		{rows: buildNumberRow("1234567890123450")},
		{rows: buildNumberRow("1.23456789012345E+18"), style: excelize.Style{NumFmt: 1}},
		{rows: buildNumberRow("46447"), style: excelize.Style{NumFmt: 16}},
	} {
		_, err := readFirstRow(t, spec).ParseIdentifier("the_value")
		assert.ErrorContains(t, err, "format the column as text")
	}
}

func TestTextBooleansAndFormulaResultsAreReadAsInCSV(t *testing.T) {
	for cell, expected := range map[string]string{
		`<c s="1" t="inlineStr"><is><t>007</t></is></c>`:                         "007",
		`<c t="inlineStr"><is><r><t>Cap,&#10;</t></r><r><t>red</t></r></is></c>`: "Cap,\nred",
		`<c t="b"><v>1</v></c>`:                      "TRUE",
		`<c s="1" t="b"><v>0</v></c>`:                "FALSE",
		`<c><f>2*3</f><v>6</v></c>`:                  "6",
		`<c><f>1-1</f><v>0</v></c>`:                  "0",
		`<c t="str"><f>"00"&amp;7</f><v>007</v></c>`: "007",
		`<c t="str"><f>""</f><v></v></c>`:            "",
		`<c t="d"><v>2027-03-01T10:00:00</v></c>`:    "2027-03-01T10:00:00",
	} {
		row := readFirstRow(t, workbookSpec{rows: buildRow(cell), style: excelize.Style{NumFmt: 14}})
		assert.Equal(t, expected, row.Text("the_value"))
	}
}

func TestAFormulaWithoutAUsableResultMakesItsRowInvalid(t *testing.T) {
	for cell, expected := range map[string]string{
		`<c><f>2*3</f><v/></c>`:               `"=2*3" in the column "the_value" is a formula with no stored result`,
		`<c t="str"><f>2*3</f></c>`:           "no stored result",
		`<c><f>2*3</f><v>0</v></c>`:           "no stored result",
		`<c t="e"><f>NA()</f><v>#N/A</v></c>`: `"#N/A" in the column "the_value" is the error value`,
	} {
		file := buildWorkbook(t, workbookSpec{rows: buildRow(cell), needsCalculation: true})
		for _, flags := range []string{"", "the_value=id tag=the_value"} {
			options := parseColumnFlags(t, flags)
			options.IsWorkbook = true
			_, _, err := readValues(file, options)
			assert.ErrorContains(t, err, expected)
		}
	}
}

func TestAWorkbookDateIsTheSameInEveryFormatAndDateSystem(t *testing.T) {
	styles := []excelize.Style{
		{NumFmt: 14}, {NumFmt: 22}, {NumFmt: 31}, {NumFmt: 58},
		newCustomStyle("dd/mm/yy"), newCustomStyle(`[$-804]yyyy"年"m"月"d"日"\ h:mm;@`),
		newCustomStyle("mm/dd/yyyy hh:mm AM/PM"),
	}
	rapid.Check(t, func(t *rapid.T) {
		spec := workbookSpec{uses1904: rapid.Bool().Draw(t, "1904"), style: rapid.SampledFrom(styles).Draw(t, "style")}
		day, second := rapid.IntRange(1463, 60_000).Draw(t, "day"), rapid.IntRange(1, 86_399).Draw(t, "second")
		expected := time.Date(1899, time.December, 30+day, 0, 0, second, 0, time.UTC)
		if spec.uses1904 {
			day -= 1462
		}
		spec.rows = buildNumberRow(fmt.Sprintf("%.15g", float64(day)+float64(second)/86_400))
		actual, err := readFirstRow(t, spec).ParseTime("the_value")
		require.NoError(t, err)
		require.Equal(t, expected, actual)
	})
}

func TestAWorkbookDateHasATimeOfDayOnlyIfItsCellHasOne(t *testing.T) {
	for _, testCase := range []struct {
		serial   string
		formatID int
		expected string
	}{
		{"46447", 14, "2027-03-01"}, {"46447", 22, "2027-03-01 00:00:00"}, {"0.5", 20, "12:00:00"},
		{"1", 14, "1900-01-01"}, {"32", 14, "1900-02-01"}, {"61", 14, "1900-03-01"},
	} {
		spec := workbookSpec{rows: buildNumberRow(testCase.serial), style: excelize.Style{NumFmt: testCase.formatID}}
		row := readFirstRow(t, spec)
		assert.Equal(t, testCase.expected, row.Text("the_value"))
	}
}

func TestAWorkbookRowKeepsItsNumberAndItsColumns(t *testing.T) {
	const rows = `<row r="3"/><row r="5"><c r="B5"><v>5</v></c><c r="F5"><v>9</v></c></row>` +
		`<row r="6"><c r="A6"><v>1</v></c></row><row r="900"><c r="B900" t="e"><v>#REF!</v></c></row>`
	options := sheet.Options{IsWorkbook: true, SkipInvalid: true}
	values, report, err := readValues(buildWorkbook(t, workbookSpec{rows: rows}), options)
	require.NoError(t, err)
	assert.Equal(t, []string{"5", ""}, values)
	assert.ErrorContains(t, report.JoinRowErrors(), "line 900: ")
}

func TestAWorkbookWithSeveralSheetsNeedsAName(t *testing.T) {
	file := buildWorkbook(t, workbookSpec{otherSheets: []string{"库存", "South"}})
	_, _, err := readValues(file, sheet.Options{IsWorkbook: true})
	require.ErrorContains(t, err, `the sheets "Sheet1", "库存", "South"; choose one with --sheet`)
	_, _, err = readValues(file, sheet.Options{IsWorkbook: true, Sheet: "North"})
	require.ErrorContains(t, err, `there is no sheet "North"`)
	values, _, err := readValues(file, sheet.Options{IsWorkbook: true, Sheet: "south"})
	require.NoError(t, err)
	assert.Equal(t, []string{"South"}, values)
}

func TestACorruptWorkbookIsRefusedWhole(t *testing.T) {
	validRows := strings.Repeat(buildNumberRow("1234567890"), 10_000)
	valid := buildWorkbook(t, workbookSpec{rows: validRows})
	for expected, file := range map[string]string{
		"not a valid zip file":                "id,the_value\n1,a",
		"checksum error":                      strings.Replace(valid, "1234567890", "1234567891", 1),
		"line 10002: the workbook is corrupt": buildWorkbook(t, workbookSpec{rows: validRows + buildNumberRow("&")}),
		"row 2 follows row 10001":             buildWorkbook(t, workbookSpec{rows: validRows + `<row r="2"/>`}),
	} {
		_, _, err := readValues(file, sheet.Options{IsWorkbook: true, SkipInvalid: true})
		assert.ErrorContains(t, err, expected)
	}
}

func TestAWorkbookOverTheSizeLimitIsRefusedBeforeDecompression(t *testing.T) {
	var file strings.Builder
	writer := zip.NewWriter(&file)
	header := zip.FileHeader{Name: sheetPart, Method: zip.Deflate, UncompressedSize64: sheet.MaxWorkbookBytes + 1}
	_, err := writer.CreateRaw(&header)
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	_, _, err = readValues(file.String(), sheet.Options{IsWorkbook: true})
	assert.ErrorContains(t, err, fmt.Sprintf("exceeds the %d bytes limit", sheet.MaxWorkbookBytes))
}
