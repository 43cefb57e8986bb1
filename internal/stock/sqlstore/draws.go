package sqlstore

import (
	"context"
	"database/sql"

	"example.com/seckill/internal/stock"
)

const drawsTable = "seckill_draws"

func (b *statementBatch) upsertDraws(draws []stock.Draw) {
	var values []any
	for _, draw := range draws {
		values = append(values, draw.ID[:], encodeDraw(&draw))
	}
	b.insert(drawsTable, "id, body", values, b.overwriteOnConflict("id", "body"))
}

// ReadDraw implements [store.Queries].
func (s *Store) ReadDraw(ctx context.Context, id stock.ID) (*stock.Draw, error) {
	var body []byte
	batch := s.newStatementBatch()
	batch.query("SELECT body FROM "+drawsTable+" WHERE id = ?", []any{id[:]}, func(rows *sql.Rows) error {
		return rows.Scan(&body)
	})
	if err := s.runRead(ctx, batch); err != nil {
		return nil, err
	}
	if body == nil {
		return nil, stock.ErrNoDraw
	}
	return decodeDraw(body)
}
