package bench

import (
	"bytes"
	"encoding/xml"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab"
	"example.com/seckill/internal/lab/chaos"
	"example.com/seckill/internal/stock/engine"
)

func TestSVGMarksEachBarWithItsFaultOutcome(t *testing.T) {
	result := newSustainedReport(
		newSustainedRun("redis", engine.Batched, 1000),
		newSustainedRun("redis", engine.Textbook, 100),
		newSustainedRun("redis-counter", lab.BaselineMode, 2000),
		newSustainedRun("none", engine.Textbook, 50),
	)
	result.Environment.Database = "<b>&" // must be escaped for the XML to parse
	newFaultRun := func(run lab.Run, scenario string, audit lab.Audit) chaos.Result {
		run.Scenario = scenario
		run.Audit = audit
		return chaos.Result{Run: run, Faults: audit.Violations()}
	}
	result.OwnFaults = &chaos.Report{Runs: []chaos.Result{
		newFaultRun(result.Runs[2], "counter-failover", lab.Audit{LostOrders: 2}),
		newFaultRun(result.Runs[1], "redis-failover", lab.Audit{Oversold: 1}),
		newFaultRun(result.Runs[0], "redis-failover", lab.Audit{}),
	}}
	var output bytes.Buffer
	require.NoError(t, result.WriteSVG(&output))

	type row struct {
		Texts []string `xml:"text"`
		Bar   struct {
			Class string  `xml:"class,attr"`
			Width float64 `xml:"width,attr"`
		} `xml:"rect"`
	}
	var svg struct {
		Rows []row `xml:"g"`
	}
	require.NoError(t, xml.Unmarshal(output.Bytes(), &svg))
	require.Len(t, svg.Rows, 3)
	assert.Equal(t, []string{"redis", "1,000", "✓ survived redis-failover"}, svg.Rows[0].Texts)
	assert.Equal(t, []string{"redis-counter", "2,000", "✗ lost orders in counter-failover"}, svg.Rows[1].Texts)
	assert.Equal(t, []string{"redis", "100", "✗ oversold in redis-failover"}, svg.Rows[2].Texts)
	assert.Equal(t, "failed", svg.Rows[1].Bar.Class)
	assert.Equal(t, 2*svg.Rows[0].Bar.Width, svg.Rows[1].Bar.Width)
}
