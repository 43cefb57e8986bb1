package rules_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/stock/rules"
	"example.com/seckill/internal/stock/stocktest"
)

// Results of describeReply and describeConfirmation.
const (
	accepted  = "accepted"
	confirmed = "accepted: confirmed"
	lapsed    = "the hold has expired: cancelled lapsed"
)

// A boundaryRow is a behaviour that depends on whether a time has been reached. time_boundaries_test.go has the tables.
type boundaryRow struct {
	given    []step
	boundary time.Time
	// when runs after the clock has been advanced.
	when    []step
	observe observer
	// before is the expected observation 1 ms before the boundary, and at is the one exactly at the boundary.
	before string
	at     string
}

// An observer describes some part of a fixture as text.
type observer func(*stocktest.Fixture) string

// checkBoundaries runs each row twice, on separate fixtures.
func checkBoundaries(t *testing.T, rows map[string]boundaryRow) {
	for name, row := range rows {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, row.before, row.observeAt(t, row.boundary.Add(-time.Millisecond)), "before the boundary")
			assert.Equal(t, row.at, row.observeAt(t, row.boundary), "at the boundary")
		})
	}
}

func (row boundaryRow) observeAt(t *testing.T, moment time.Time) string {
	fixture := runSteps(t, row.given...)
	fixture.TakeEvents()
	fixture.AdvanceTo(moment)
	for _, run := range row.when {
		require.NoError(t, run(fixture))
	}
	return row.observe(fixture)
}

// describeReply runs a step, and gives the text of its error or accepted.
func describeReply(run step) observer {
	return func(fixture *stocktest.Fixture) string {
		if err := run(fixture); err != nil {
			return err.Error()
		}
		return accepted
	}
}

// describeOrder gives the stored status and cancel reason of the order with a sequence number.
func describeOrder(sequence uint64) observer {
	return func(fixture *stocktest.Fixture) string {
		order := fixture.Order(stocktest.NewID(sequence))
		return strings.TrimSpace(fmt.Sprintf("%s %s", order.Status, order.CancelReason))
	}
}

// describeConfirmation confirms the first order, and gives the reply and the stored status.
func describeConfirmation(fixture *stocktest.Fixture) string {
	reply := describeReply(confirmOrder(firstOrder))(fixture)
	return reply + ": " + describeOrder(1)(fixture)
}

// describeCounts gives the counts of item "a".
func describeCounts(fixture *stocktest.Fixture) string {
	item := fixture.Item("a")
	return fmt.Sprintf("%d available, %d held, %d sold", item.Available, item.Held, item.Sold)
}

func describeSaleState(fixture *stocktest.Fixture) string {
	return string(fixture.MustExecute(rules.ReadSale("x")).Sale.State)
}

func describeRaffle(fixture *stocktest.Fixture) string {
	draw := fixture.MustExecute(rules.ProcessSale("x"), nil).Draw
	return fmt.Sprintf("%s, %d tickets", draw.State, draw.Entries)
}

// describeEvents gives the types of the events since the clock was advanced.
func describeEvents(fixture *stocktest.Fixture) string {
	var eventTypes []string
	for _, event := range fixture.TakeEvents() {
		eventTypes = append(eventTypes, string(event.Type))
	}
	return strings.Join(eventTypes, " ")
}
