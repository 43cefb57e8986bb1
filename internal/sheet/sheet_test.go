package sheet_test

import (
	"encoding/csv"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"example.com/seckill/internal/sheet"
	"example.com/seckill/internal/testmain"
)

func TestMain(m *testing.M) { os.Exit(testmain.Run(m)) }

var fields = []sheet.Field{
	{Name: "id", Required: true},
	{Name: "the_value", Required: true, Aliases: [][]string{{"amount", "count"}, {"sum"}}},
	{Name: "extra"},
	{Name: "tag", IsMultiColumn: true},
}

// readValues returns the cells of the field the_value.
func readValues(file string, options sheet.Options) (values []string, report sheet.Report, err error) {
	table, err := sheet.Open(strings.NewReader(file), fields, options)
	if err != nil {
		return nil, report, err
	}
	for row := range table.Rows() {
		values = append(values, row.Text("the_value"))
	}
	return values, table.Report(), table.Err(len(values))
}

func TestTitleSeparatorAndLineEndingDoNotAffectTheValues(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.StringMatching(`[a-zé"]([a-z,;|"\t ]{0,6}[a-z"])?`), 1, 5).Draw(t, "values")
		var file strings.Builder
		titles := []string{"", "\uFEFF", "sep=;\n", "Stock list, \"final\"; v2\n\n", "\"Spring\n"}
		file.WriteString(rapid.SampledFrom(titles).Draw(t, "title"))
		writer := csv.NewWriter(&file)
		writer.Comma = rapid.SampledFrom([]rune(",;\t|")).Draw(t, "separator")
		heading := rapid.SampledFrom([]string{"the_value", " The Value ", "THE-VALUE", "The\nvalue"}).Draw(t, "heading")
		require.NoError(t, writer.Write([]string{"Notes", heading, "ID"}))
		for i, value := range values {
			if rapid.Bool().Draw(t, "gap") {
				require.NoError(t, writer.Write([]string{"", " ", ""}))
			}
			notes := rapid.StringMatching(`[a,;"]{0,8}|[a,;]?["\n]{0,4}[a,;]`).Draw(t, "notes")
			require.NoError(t, writer.Write([]string{notes, value, fmt.Sprint(i)}))
		}
		writer.Flush()

		lineEnd := rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "line end")
		actual, report, err := readValues(strings.ReplaceAll(file.String(), "\n", lineEnd), sheet.Options{})
		require.NoError(t, err)
		require.Equal(t, []string{"Notes"}, report.IgnoredHeadings)
		require.Equal(t, values, actual)
	})
}

func TestAStrayQuoteNeverDropsARowSilently(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.StringMatching(`[a" ]{1,4}`), 1, 6).Draw(t, "values")
		file := "id,the_value,extra\n1," + strings.Join(values, ",x\n1,") + ",x"
		if actual, report, err := readValues(file, sheet.Options{SkipInvalid: true}); err == nil {
			require.Len(t, values, len(actual)+report.InvalidCount)
		}
	})
}

func TestQuotesInACellThatIsNotQuotedAreText(t *testing.T) {
	file := "id,the_value\n1,Monitor 27\" black\n2,\"Big\" screen\n3,Rule 12\"\n4, \"a, b\" \n"
	actual, _, err := readValues(file, sheet.Options{})
	require.NoError(t, err)
	assert.Equal(t, []string{`Monitor 27" black`, `"Big" screen`, `Rule 12"`, "a, b"}, actual)
}

func TestACellOfSeveralLinesMayHaveSeparatorsInIt(t *testing.T) {
	actual, _, err := readValues("id,extra,the_value\n1,x,\"Shirt, blue,\nlarge\"", sheet.Options{})
	require.NoError(t, err)
	assert.Equal(t, []string{"Shirt, blue,\nlarge"}, actual)
}

func TestRowsAboveTheHeadingsAreCounted(t *testing.T) {
	_, report, err := readValues("Spring,\nid,Menge\n1,a\n\nid,the_value\n2,b", sheet.Options{})
	require.NoError(t, err)
	assert.Equal(t, map[string]int{"stand above the headings": 2}, report.SkippedCounts)
}

func TestAnyNumberOfEmptyLinesHidesNoRow(t *testing.T) {
	for _, gap := range []string{"\n", "\r\n", ",\n"} {
		actual, _, err := readValues("id,the_value\n1,a\n"+strings.Repeat(gap, 1_100_000)+"2,b\n3,c", sheet.Options{})
		require.NoError(t, err)
		assert.Equal(t, []string{"a", "b", "c"}, actual)
	}
}

func TestErrorsForInvalidFilesNameTheLineAndTheCause(t *testing.T) {
	for file, expected := range map[string]string{
		"":                   "the file is empty",
		"PK\x03\x04\x00\xff": "not text in UTF-8",
		"id,the_value\n":     "nothing to import",
		"id,the_value,id\n":  `line 1: two columns are headed "id"`,
		"id,Amount,Count\n": `the_value could be the column "Amount" or "Count"; ` +
			`choose one with --column the_value=HEADING`,
		"Prices\nID;Menge;Preis\n1;2;3": "there is no column for the_value\n" +
			"line 2 has the headings \"ID\", \"Menge\", \"Preis\"\n" +
			"say which to read with --column the_value=HEADING",
		"title\nid,the_value\n1,\"open\n2":                   "line 3: a quote is opened and not closed",
		"id,the_value\n1,\"open\n2,27\"\n":                   "line 2: a quote is opened and not closed",
		"id,the_value,note\n1,a,\"\n2,b,\"\n":                "line 2: a quote is opened and not closed",
		"id,the_value,x,y\n1,\"a,1\n2,27\",2\n":              "line 2: a quote is opened and not closed",
		"id,the_value\n1,\"a 27\" b\"\n":                     "line 2: a cell in quotes has a quote in it",
		"id,the_value\n\n1,caf\xe9":                          "line 3: the file is not text in UTF-8",
		"id,the_value\n1,1,000":                              "line 2: there are more cells than headings",
		"id,the_value\n1,a\n2," + strings.Repeat("x", 2<<20): "line 3: the row is longer than",
	} {
		_, _, err := readValues(file, sheet.Options{SkipInvalid: true})
		assert.ErrorContains(t, err, expected)
	}
}

func parseColumnFlags(t *testing.T, flags string) (options sheet.Options) {
	for flag := range strings.FieldsSeq(flags) {
		var column sheet.Column
		require.NoError(t, column.UnmarshalText([]byte(flag)))
		options.Columns = append(options.Columns, column)
	}
	return options
}

func TestTheUserChoosesColumns(t *testing.T) {
	const file = "#;Sum;Amount;Größe;Extra\n1;a;b;c;d"
	for expected, flags := range map[string]string{
		"[b] [{id #} {the_value Amount} {extra Extra}]":         "id=#",
		"[c] [{id #} {the_value Größe}]":                        "ID=# the-value=größe extra=",
		"[d] [{id Sum} {the_value Extra}]":                      "id=sum the_value=extra",
		"[b] [{id #} {the_value Amount} {tag Sum} {tag Extra}]": "id=# tag=sum tag=extra",
	} {
		actual, report, err := readValues(file, parseColumnFlags(t, flags))
		require.NoError(t, err)
		assert.Equal(t, expected, fmt.Sprint(actual, report.Columns))
	}
	for expected, flags := range map[string]string{
		`no field "size"; choose from id, the_value, extra`: "size=Größe",
		"id cannot be left out":                             "id=",
		"id is given twice":                                 "id=# id=Sum",
		`no column for extra ("Typo")`:                      "id=# extra=Typo",
		`no column for tag ("Typo")`:                        "id=# tag=Sum tag=Typo",
	} {
		_, _, err := readValues(file, parseColumnFlags(t, flags))
		assert.ErrorContains(t, err, expected)
	}
}

func TestAlignmentsOfARowWithStraySeparatorsIncludeTheIntendedOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cells := []string{"a", "1", "b", "value", "c", "more"}
		cells[2*rapid.IntRange(0, 2).Draw(t, "column")] = rapid.StringMatching(`x(,x){1,3}|"x,x" x"`).Draw(t, "cell")
		file := "a,id,b,the_value,c,extra\n" + strings.Join(cells, ",")
		table, err := sheet.Open(strings.NewReader(file), fields, sheet.Options{})
		require.NoError(t, err)
		var alignedValues []string
		table.OnMalformed = func(row sheet.Row) {
			for aligned := range row.Alignments() {
				values := aligned.Text("id") + " " + aligned.Text("the_value") + " " + aligned.Text("extra")
				alignedValues = append(alignedValues, values)
			}
		}
		require.Empty(t, slices.Collect(table.Rows()))
		require.Contains(t, alignedValues, "1 value more")
	})
}

func TestInvalidRowsAreListedTogetherAndAllCounted(t *testing.T) {
	file := "id,the_value\n" + strings.Repeat("1,a\n2,b,c\n", 70)
	_, _, err := readValues(file, sheet.Options{})
	require.ErrorContains(t, err, "70 of 140 rows are wrong")
	assert.Regexp(t, `(?s)--skip-invalid.*line 3: .*line 101: [^\n]*\nand 20 more$`, err.Error())

	actual, report, err := readValues(file, sheet.Options{SkipInvalid: true})
	require.NoError(t, err)
	assert.Equal(t, []int{70, 70}, []int{len(actual), report.InvalidCount})
}

func TestALongFileShowsProgress(t *testing.T) {
	var reportedCounts []int
	options := sheet.Options{OnProgress: func(rows int) { reportedCounts = append(reportedCounts, rows) }}
	_, _, err := readValues("id,the_value\n"+strings.Repeat("1,a\n", 2*sheet.ProgressRows+1), options)
	require.NoError(t, err)
	assert.Equal(t, []int{sheet.ProgressRows, 2 * sheet.ProgressRows}, reportedCounts)
}
