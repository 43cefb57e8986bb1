package migrations

import (
	"database/sql"
	"encoding/json/v2"
	"time"

	"github.com/oklog/ulid/v2"
)

// encodeSaleBody encodes a sale that has no settings of its own, in the format that migration 50 writes.
func encodeSaleBody(sale *saleRecord, draws []pendingDraw) ([]byte, error) {
	type storedAggregate struct {
		StartsAt   *int64    `json:"starts,omitzero"`
		EndsAt     *int64    `json:"ends,omitzero"`
		Paused     bool      `json:"paused,omitzero"`
		Archived   bool      `json:"archived,omitzero"`
		Limited    bool      `json:"limited,omitzero"`
		Items      int64     `json:"items"`
		Available  int64     `json:"available,omitzero"`
		Unreserved int64     `json:"spare,omitzero"`
		Waiting    int64     `json:"waiting,omitzero"`
		DrawID     ulid.ULID `json:"draw,omitzero"`
		Entries    int64     `json:"entries,omitzero"`
	}
	var aggregates []storedAggregate
	for _, a := range sale.Aggregates {
		aggregates = append(aggregates, storedAggregate{
			StartsAt: toNullableMillis(a.StartsAt), EndsAt: toNullableMillis(a.EndsAt),
			Paused: a.Paused, Archived: a.Archived, Limited: a.Limited, DrawID: a.DrawID,
			Items: a.ItemCount, Available: a.AvailableUnits, Unreserved: a.UnreservedUnits,
			Waiting: a.WaitingUnits, Entries: a.DrawEntryCount,
		})
	}
	return json.Marshal(struct {
		ID         int64             `json:"id"`
		Held       int64             `json:"held,omitzero"`
		Sold       int64             `json:"sold,omitzero"`
		Aggregates []storedAggregate `json:"shelves,omitempty"`
		Ordered    bool              `json:"ordered,omitzero"`
		Arrivals   int64             `json:"arrivals,omitzero"`
		Draws      []pendingDraw     `json:"draws,omitempty"`
		Milestone  milestone         `json:"announced,omitzero"`
		CreatedAt  int64             `json:"created"`
	}{
		sale.ID, sale.Held, sale.Sold, aggregates, sale.Ordered, sale.Arrivals, draws,
		sale.Milestone, sale.CreatedAt.UnixMilli(),
	})
}

func toNullableMillis(t time.Time) *int64 {
	if t.IsZero() {
		return nil
	}
	return new(t.UnixMilli())
}

func fromNullableMillis(millis sql.NullInt64) time.Time {
	if !millis.Valid {
		return time.Time{}
	}
	return time.UnixMilli(millis.Int64).UTC()
}
