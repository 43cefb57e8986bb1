package stock

import "time"

// A DrawState is the stage of a draw as the API shows it.
type DrawState string

// The states of a draw.
const (
	DrawOpen      DrawState = "open"
	DrawClosed    DrawState = "closed"
	DrawSealed    DrawState = "sealed"
	DrawMade      DrawState = "made"
	DrawAbandoned DrawState = "abandoned"
)

// A DrawView is a draw as the API shows it at one moment.
type DrawView struct {
	ID         ID
	Sale       string
	SKU        string
	State      DrawState
	Entries    int64
	Digest     string
	SeedSource string
	Seed       string
	CloseAt    time.Time
	SealedAt   time.Time
	MadeAt     time.Time
}

// View shows a draw as it is stored. Before the seal, that omits what only [Draw.ViewAt] can show: the tickets that
// its items count, and a close that has come due.
func (d *Draw) View() *DrawView {
	return d.ViewAt(DrawSummary{TicketCount: d.TicketCount}, time.Time{})
}

// ViewAt shows a draw in any stage.
func (d *Draw) ViewAt(summary DrawSummary, now time.Time) *DrawView {
	view := &DrawView{
		ID:         d.ID,
		Sale:       d.Sale,
		SKU:        d.SKU,
		State:      d.stateAt(now),
		Entries:    d.TicketCount,
		Digest:     d.Digest,
		SeedSource: d.SeedSource,
		Seed:       d.Seed,
		CloseAt:    d.CloseAt,
		SealedAt:   d.SealedAt,
		MadeAt:     d.MadeAt,
	}
	if d.Stage < StageSealed {
		view.Entries = summary.TicketCount
	}
	return view
}

func (d *Draw) stateAt(now time.Time) DrawState {
	switch {
	case d.Stage == StageAbandoned:
		return DrawAbandoned
	case d.Stage == StageMade:
		return DrawMade
	case d.Stage >= StageSealed:
		return DrawSealed
	case d.IsClosed(now):
		return DrawClosed
	default:
		return DrawOpen
	}
}
