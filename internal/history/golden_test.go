package history_test

import (
	"encoding/json/v2"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/goldentest"
	"example.com/seckill/internal/history"
	"example.com/seckill/internal/history/sqlhistory"
)

func TestStoredJSONFieldsHaveTags(t *testing.T) {
	goldentest.AssertJSONTags(t, reflect.TypeFor[history.Changes]())
}

// Commit f1dfe70 generated the fixture.
func TestChangesMatchGoldenFixture(t *testing.T) {
	expected := history.Changes{
		"total":     {From: history.Number(-1), To: history.Number(1<<62 + 1)},
		"paused":    {From: history.Bool(false), To: history.Bool(true)},
		"name":      {From: history.Text(""), To: history.Text("<Maß> & \"Co\"")},
		"starts_at": {From: history.Time(time.UnixMilli(1_700_000_000_120)), To: history.Time(time.Time{})},
		"scopes":    {To: history.List([]string{"read", "stock"})},
	}
	columns := sqlhistory.BuildInsertArgs(history.Row{Changes: expected})
	goldentest.AssertFixture(t, "changes.json", columns[len(columns)-1].([]byte))

	var actual history.Changes
	require.NoError(t, json.Unmarshal(goldentest.ReadFixture(t, "changes.json"), &actual))
	assert.Equal(t, expected, actual)
}
