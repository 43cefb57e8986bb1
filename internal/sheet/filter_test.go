package sheet_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/sheet"
)

const warehouseFile = "id,the_value,Warehouse,Grade\n1,a,North,A=1\n1,b, NORTH ,\n1,c,South,A=1\n1,\uFFFD,East,"

func parseConditions(t *testing.T, flags ...string) sheet.Options {
	conditions := make([]sheet.Condition, len(flags))
	for index, flag := range flags {
		require.NoError(t, conditions[index].UnmarshalText([]byte(flag)))
	}
	return sheet.Options{Where: conditions}
}

func TestWhereSelectsRowsAndCountsTheOthers(t *testing.T) {
	for _, testCase := range []struct{ flags, expected []string }{
		{[]string{"warehouse=north"}, []string{"a", "b"}},
		{[]string{"Warehouse=North", "Warehouse=South"}, []string{"a", "b", "c"}},
		{[]string{"Warehouse=North", "Grade=A=1"}, []string{"a"}},
		{[]string{"Warehouse=North", "Grade="}, []string{"b"}},
	} {
		values, report, err := readValues(warehouseFile, parseConditions(t, testCase.flags...))
		require.NoError(t, err)
		assert.Equal(t, testCase.expected, values)
		assert.Equal(t, map[string]int{"do not match --where": 4 - len(values)}, report.SkippedCounts)
	}
}

func TestAWhereThatSelectsNothingListsTheChoices(t *testing.T) {
	for flag, expected := range map[string]string{
		"Warehouse=West": `no row matches --where; the values of "Warehouse" include "North", "NORTH", "South", "East"`,
		"Depot=North":    "there is no column \"Depot\"\nline 1 has the headings \"id\"",
	} {
		_, _, err := readValues(warehouseFile, parseConditions(t, flag))
		assert.ErrorContains(t, err, expected)
	}
	assert.ErrorContains(t, new(sheet.Condition).UnmarshalText([]byte("North")), "is not HEADING=VALUE")
}

func TestWhereDoesNotHideARowWhoseCellsHaveShifted(t *testing.T) {
	const file = "id,the_value,Warehouse\n1,a,North\n2,Cap, red,North"
	_, _, err := readValues(file, parseConditions(t, "Warehouse=North"))
	assert.ErrorContains(t, err, "line 3: there are more cells than headings")
}
