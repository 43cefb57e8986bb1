package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

// ErrUnconfirmed means that a commit returned an error, and may still have been applied.
var ErrUnconfirmed = errors.New("the database did not confirm the commit")

// A Tx is a transaction of [DB.RunTransaction].
type Tx struct {
	*sql.Tx
	// Now is the database's time just before the transaction began.
	Now time.Time
}

// RunTransaction calls change in a transaction, and commits unless change returns an error. It is for small changes
// outside the stock tables. It uses [DB.Reads], so that it waits neither for slow lookups nor for blocked writers.
//
// The first statement must be a write. SQLite makes such a write wait for another writer, but fails a write that
// follows a read.
func (db *DB) RunTransaction(ctx context.Context, change func(Tx) error) (err error) {
	defer func() { db.HandleError(err) }()
	var tx Tx
	tx.Now, err = db.Now(ctx)
	if err != nil {
		return err
	}
	tx.Tx, err = db.Reads.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := change(tx); err != nil {
		return err
	}
	if err := tx.Commit(); err != nil {
		return fmt.Errorf("%w: %w", ErrUnconfirmed, err)
	}
	db.RecordCommit()
	return nil
}
