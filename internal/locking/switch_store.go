package locking

import (
	"cmp"
	"context"

	"example.com/seckill/internal/database"
	"example.com/seckill/internal/history"
	"example.com/seckill/internal/history/sqlhistory"
)

const selectSwitch = "SELECT COALESCE(MAX(strategy), '') FROM seckill_strategy"

// A switchStore is the table through which instances learn of a switch. It uses the connections of the engine's
// reads, so that a slow list query cannot delay a switch.
type switchStore struct{ db *database.DB }

// read returns the strategy that all instances were switched to, or an empty string if there is no switch.
func (s switchStore) read(ctx context.Context) (string, error) {
	var strategy string
	err := s.db.Reads.QueryRowContext(ctx, selectSwitch).Scan(&strategy)
	return strategy, err
}

// write stores a switch to strategy. configured and current are this instance's configured and current strategies.
func (s switchStore) write(ctx context.Context, strategy, configured, current string) error {
	return s.db.RunTransaction(ctx, func(tx database.Tx) error {
		// This statement only locks the row. Another instance may have stored a switch that is not yet current here.
		if _, err := tx.ExecContext(ctx, "UPDATE seckill_strategy SET strategy = strategy WHERE id = 1"); err != nil {
			return err
		}
		var stored string
		if err := tx.QueryRowContext(ctx, selectSwitch).Scan(&stored); err != nil {
			return err
		}
		const replace = "REPLACE INTO seckill_strategy (id, strategy, configured, switched_at_ms) VALUES (1, ?, ?, ?)"
		if _, err := tx.ExecContext(ctx, replace, strategy, configured, tx.Now.UnixMilli()); err != nil {
			return err
		}
		return appendSwitchToHistory(ctx, tx, cmp.Or(stored, current), strategy)
	})
}

// deleteIfOutdated deletes the stored switch if it was made under another configured strategy.
func (s switchStore) deleteIfOutdated(ctx context.Context, configured string) error {
	stored, err := s.read(ctx)
	if err != nil || stored == "" {
		return err
	}
	return s.db.RunTransaction(ctx, func(tx database.Tx) error {
		result, err := tx.ExecContext(ctx, "DELETE FROM seckill_strategy WHERE id = 1 AND configured <> ?", configured)
		if err != nil {
			return err
		}
		deletedCount, err := result.RowsAffected()
		if err != nil || deletedCount == 0 {
			return err
		}
		return appendSwitchToHistory(ctx, tx, stored, configured)
	})
}

func appendSwitchToHistory(ctx context.Context, tx database.Tx, from, to string) error {
	if from == to {
		return nil
	}
	changes := history.Changes{"strategy": {From: history.Text(from), To: history.Text(to)}}
	return sqlhistory.Append(ctx, tx, history.Row{Action: "strategy.switched", Changes: changes})
}
