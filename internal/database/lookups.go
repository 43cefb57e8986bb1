package database

import (
	"context"
	"database/sql"
	"errors"
)

// A LookupClass groups lookups by their cost. Each class uses one connection at a time, so that expensive
// lookups neither delay cheap ones nor occupy more than one thread of the server.
type LookupClass int

const (
	// LightLookup reads items, or a few rows.
	LightLookup LookupClass = iota
	// PagedLookup reads a page of orders.
	PagedLookup
	// HeavyLookup may read all orders.
	HeavyLookup
	lookupClassCount
)

// RunLookup waits until no other lookup of class is running, and calls read with a connection of [DB.Lookups].
// If ctx is cancelled during read, it also kills the query, which the server would otherwise run to completion.
func (db *DB) RunLookup(ctx context.Context, class LookupClass, read func(*sql.Conn) error) error {
	select {
	case db.lookupSemaphores[class] <- struct{}{}:
		defer func() { <-db.lookupSemaphores[class] }()
	case <-ctx.Done():
		return ctx.Err()
	}
	pool, err := db.Lookups.DB()
	if err != nil {
		return err
	}
	conn, err := pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	if db.Embedded {
		return read(conn)
	}

	tag := newSessionTag()
	row := conn.QueryRowContext(ctx, "SELECT "+tag.acquireSQL()+", "+db.WritableClock)
	if err := row.Scan(new(sql.NullInt64), new(sql.NullInt64), new(Timestamp)); err != nil {
		return err
	}
	err = read(conn)
	if err != nil && errors.Is(err, ctx.Err()) {
		DiscardConn(conn)
		db.killQuery(context.WithoutCancel(ctx), tag)
	}
	return err
}
