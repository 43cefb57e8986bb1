package history_test

import (
	"encoding/json/v2"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"example.com/seckill/internal/history"
	"example.com/seckill/internal/testmain"
)

func TestOnlyChangedFieldsAreRecorded(t *testing.T) {
	startsAt := time.Date(2027, 3, 1, 18, 0, 0, 0, time.FixedZone("", 8*60*60))
	changes := history.Changes{}
	changes.Record("paused", history.Bool(false), history.Bool(true))
	changes.Record("capacity", history.Value{}, history.Number(0))
	changes.Record("starts_at", history.Time(startsAt), history.Time(time.Time{}))
	changes.Record("ends_at", history.Time(startsAt), history.Time(startsAt.UTC()))
	changes.Record("name", history.Text(""), history.Value{})
	encoded, err := json.Marshal(changes)
	require.NoError(t, err)
	const expected = `{
		"paused": {"from": false, "to": true},
		"capacity": {"from": null, "to": 0},
		"starts_at": {"from": "2027-03-01T10:00:00Z", "to": null}
	}`
	assert.JSONEq(t, expected, string(encoded))
}

func TestChangesRoundTripThroughJSON(t *testing.T) {
	value := rapid.OneOf(
		rapid.Map(rapid.String(), history.Text),
		rapid.Map(rapid.Int64(), history.Number),
		rapid.Just(history.Text("null")),
	)
	rapid.Check(t, func(t *rapid.T) {
		changes := history.Changes{"field": {From: value.Draw(t, "from"), To: value.Draw(t, "to")}}
		encoded, err := json.Marshal(changes)
		require.NoError(t, err)
		var decoded history.Changes
		require.NoError(t, json.Unmarshal(encoded, &decoded))
		require.Equal(t, changes, decoded)
	})
}

func TestMain(m *testing.M) { os.Exit(testmain.Run(m)) }
