package sheet_test

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"example.com/seckill/internal/sheet"
)

func newRowWithSeparator(t require.TestingT, separator, cell string, options sheet.Options) sheet.Row {
	file := "id" + separator + "the_value\n1" + separator + `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
	table, err := sheet.Open(strings.NewReader(file), fields, options)
	require.NoError(t, err)
	for row := range table.Rows() {
		return row
	}
	panic("no row")
}

func newRow(t require.TestingT, cell string, options sheet.Options) sheet.Row {
	return newRowWithSeparator(t, ",", cell, options)
}

func loadZone(t *testing.T, name string) *time.Location {
	location, err := time.LoadLocation(name)
	require.NoError(t, err)
	return location
}

// formatResult returns the message of err, or else "= " and instant in layout.
func formatResult(layout string, instant time.Time, err error) string {
	if err != nil {
		return err.Error()
	}
	return "= " + instant.Format(layout)
}

func TestParseInt(t *testing.T) {
	for cell, expected := range map[string]int64{
		"7": 7, "007": 7, "-3": -3, "'-3": -3, "12.0": 12, "12,00": 12, "100.0000": 100,
		"1,000": 1000, "1 200": 1200, "1'200": 1200,
		"1.200.000": 1200000, "1.200,00": 1200, "1.200E+03": 1200, "1,2E+03": 1200,
		"1e3": 1000, "１２００": 1200, "0.000E+00": 0,
	} {
		number, err := newRow(t, cell, sheet.Options{}).ParseInt("the_value")
		require.NoError(t, err, cell)
		assert.Equal(t, expected, number, cell)
	}
	for _, cell := range []string{
		"1.5", "1,5", "1.000", "1,000", "12,34,567", "1,234.567", "ten", "1.2345E+03", "1E+99", "99999999999999999999",
	} {
		_, err := newRowWithSeparator(t, ";", cell, sheet.Options{}).ParseInt("the_value")
		assert.ErrorContains(t, err, cell)
	}
}

func TestParseIdentifierPreservesTheText(t *testing.T) {
	for cell, expected := range map[string]string{
		"007": "007", `="007"`: "007", "'007": "007", "'+49 151": "+49 151",
		"'90s": "'90s", "1E5": "1E5", "Zoe\u0308": "Zo\u00eb",
	} {
		code, err := newRow(t, cell, sheet.Options{}).ParseIdentifier("the_value")
		require.NoError(t, err)
		assert.Equal(t, expected, code)
	}
	for _, cell := range []string{"4.00638E+12", "4E+12", "4,9e+12"} {
		_, err := newRow(t, cell, sheet.Options{}).ParseIdentifier("the_value")
		assert.ErrorContains(t, err, "format the column as text")
	}
}

func TestAnInvalidCellIsTruncatedAndEscapedInTheError(t *testing.T) {
	_, err := newRow(t, "\x1b[2J"+strings.Repeat("é", 450_000), sheet.Options{}).ParseInt("the_value")
	require.ErrorContains(t, err, `"\x1b[2Jéé`)
	assert.Less(t, len(err.Error()), 200)
}

func TestABirthdayIsParsedCorrectlyOrRejected(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		date := time.Date(1920, 1, 1+rapid.IntRange(0, 40_000).Draw(t, "day"), 0, 0, 0, 0, time.UTC)
		for order, layouts := range map[sheet.DateOrder][]string{
			"": {
				"2006-01-02", "2006/1/2", "2006年1月2日", "2 Jan 2006", "02-Jan-06", "Monday, January 2, 2006",
				"2006-01-02 15:04:05", time.RFC3339,
				"--01-02", "--0102", "1月2日", "2 January", "Jan 2", "0000-01-02",
			},
			sheet.DayFirst:   {"02.01.2006", "2/1/2006", "2/1/06", "02.01.", "2/1"},
			sheet.MonthFirst: {"1/2/2006", "01-02-2006 3:04 PM", "1/2/06", "1/2"},
		} {
			for _, layout := range layouts {
				row := newRow(t, date.Format(layout), sheet.Options{DateOrder: order})
				actual, err := row.ParseAnniversary("the_value", nil)
				require.Equal(t, date.Format("= Jan 2"), formatResult("Jan 2", actual, err), layout)
				actual, err = newRow(t, date.Format(layout), sheet.Options{}).ParseAnniversary("the_value", nil)
				require.Regexp(t, date.Format("= Jan 2$|--date-order"), formatResult("Jan 2", actual, err), layout)
			}
		}
	})
}

func TestABirthdayThatWasExportedAsATimestamp(t *testing.T) {
	berlin, newYork := loadZone(t, "Europe/Berlin"), loadZone(t, "America/New_York")
	for _, testCase := range []struct {
		cell                 string
		personZone, shopZone *time.Location
		expected             string
	}{
		{"1990-05-16T22:00:00Z", berlin, nil, "= May 17"},
		{"1990-05-16 22:00:00+00", newYork, berlin, "= May 17"},
		{"1990-05-17T00:00:00.000Z", newYork, nil, "= May 17"},
		{"1990-05-17T04:00:00Z", nil, nil, "= May 17"},
		{"1990-05-17T12:00:00Z", berlin, nil, "= May 17"},
		{"1990-05-17T18:30:00+02:00", nil, nil, "= May 17"},
		{"1990-05-16T22:00:00Z", nil, nil, "different days"},
		{"1990-05-16T22:00:00Z", newYork, nil, "different days"},
		{"1990-05-16T23:12:00Z", berlin, nil, "different days"},
		{"1900-01-01", nil, nil, "for no date"},
		{"Thursday, Sept. 17th, 1990", nil, nil, "= Sep 17"},
		{"0/0/00", nil, nil, "not a date"},
		{"33010", nil, nil, "format the column as dates"},
		{"１９９０年５月１７日", nil, nil, "= May 17"},
	} {
		row := newRow(t, testCase.cell, sheet.Options{Zone: testCase.shopZone})
		actual, err := row.ParseAnniversary("the_value", testCase.personZone)
		assert.Contains(t, formatResult("Jan 2", actual, err), testCase.expected, testCase.cell)
	}
}

func TestParseTime(t *testing.T) {
	for cell, expected := range map[string]string{
		"2027-03-01T10:00:00+08:00": "= 27-03-01 02:00",
		"2027-03-01T10:00:00.5Z":    "= 27-03-01 10:00",
		"2027-03-01 10:00 UTC":      "= 27-03-01 10:00",
		"1 Mar 2027, 2:30 pm":       "= 27-03-01 13:30",
		"2027-07-01 9:00":           "= 27-07-01 07:00",
		"3/14/27 9:00\u202fAM":      "= 27-03-14 08:00",
		"2027-03-28 02:30":          "clocks change",
		"2027-10-31 02:30":          "clocks change",
		"2027-03-01":                "no time of day",
		"2027-02-30 10:00":          "not a date",
		"14/03/27 9:00":             "--date-order",
		"14 March 9:00":             "not a date",
	} {
		actual, err := newRow(t, cell, sheet.Options{Zone: loadZone(t, "Europe/Berlin")}).ParseTime("the_value")
		assert.Contains(t, formatResult("06-01-02 15:04", actual.UTC(), err), expected, cell)
	}
	_, err := newRow(t, "2027-03-01 10:00", sheet.Options{}).ParseTime("the_value")
	assert.ErrorContains(t, err, "--timezone")
}
