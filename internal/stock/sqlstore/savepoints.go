package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"example.com/seckill/internal/stock"
	"example.com/seckill/internal/stock/store"
)

// InTransaction passes work a store whose batches are savepoints of one transaction, and commits that if work
// returns nil. The store has one connection, so work must wait for each command before it submits the next.
func (s *Store) InTransaction(ctx context.Context, work func(store.Store) error) error {
	outer, err := s.beginTransaction(ctx)
	if err != nil {
		return err
	}
	defer outer.Close()

	nested := &savepointStore{Store: s, outer: outer}
	if err := nested.exec(ctx, "SAVEPOINT outer_transaction"); err != nil {
		return err
	}
	workErr := work(nested)
	if err := errors.Join(workErr, nested.rollbackErr); err != nil {
		return err
	}
	// This fails if the server has rolled back meanwhile, as it does after a deadlock.
	if err := nested.exec(ctx, "RELEASE SAVEPOINT outer_transaction"); err != nil {
		return err
	}
	err = outer.Commit(context.WithoutCancel(ctx), store.Changes{}, store.Guards{})
	if errors.Is(err, store.ErrUnconfirmed) {
		return fmt.Errorf("%w: %w", stock.ErrOutcomeUnknown, err)
	}
	return err
}

// A savepointStore runs each batch as a savepoint of the outer transaction.
type savepointStore struct {
	*Store
	outer *transaction
	// mu is held from Begin until Close of each savepoint.
	mu sync.Mutex
	// rollbackErr is set if a savepoint could not be rolled back.
	rollbackErr error
}

func (s *savepointStore) exec(ctx context.Context, statement string) error {
	_, err := s.outer.conn.ExecContext(ctx, statement)
	return s.translateError("write", err)
}

// Read implements [store.Batches].
func (s *savepointStore) Read(ctx context.Context, reads store.ReadSet) (store.ReadResult, error) {
	return s.readOnConnection(ctx, s.outer.conn, reads)
}

// Begin implements [store.Batches].
func (s *savepointStore) Begin(ctx context.Context) (store.Tx, error) {
	s.mu.Lock()
	if err := s.exec(ctx, "SAVEPOINT batch"); err != nil {
		s.mu.Unlock()
		return nil, err
	}
	tx := &transaction{store: s.Store, conn: s.outer.conn, needsRollback: true}
	return &savepoint{transaction: tx, parent: s}, nil
}

type savepoint struct {
	*transaction
	parent *savepointStore
}

// Commit implements [store.Tx].
func (s *savepoint) Commit(ctx context.Context, changes store.Changes, guards store.Guards) error {
	batch := s.buildWrite(&changes, guards)
	batch.exec("RELEASE SAVEPOINT batch", nil)
	err := batch.run(ctx, s.conn)
	s.needsRollback = err != nil
	return s.store.translateWriteError(err)
}

// Close implements [store.Tx].
func (s *savepoint) Close() {
	defer s.parent.mu.Unlock()
	if s.needsRollback {
		err := s.parent.exec(context.Background(), "ROLLBACK TO SAVEPOINT batch")
		s.parent.rollbackErr = errors.Join(s.parent.rollbackErr, err)
	}
}
