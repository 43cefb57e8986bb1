package engine

import (
	"context"

	"example.com/seckill/internal/stock/store"
)

// heldLocks are the leases of a batch, and its transaction with the row locks.
type heldLocks struct {
	store         store.Batches
	tx            store.Tx
	releaseLeases func()
}

// getOrBeginTx returns the open transaction. On SQLite, beginning one waits for the lock on the whole file.
func (h *heldLocks) getOrBeginTx(ctx context.Context) (store.Tx, error) {
	if h.tx == nil {
		tx, err := h.store.Begin(ctx)
		if err != nil {
			return nil, err
		}
		h.tx = tx
	}
	return h.tx, nil
}

// lockAndRead is [store.Tx.Read] on the batch's transaction.
func (h *heldLocks) lockAndRead(
	ctx context.Context, reads store.ReadSet, rowLocks store.LockSet,
) (result store.ReadResult, busy []store.Lock, err error) {
	tx, err := h.getOrBeginTx(ctx)
	if err != nil {
		return store.ReadResult{}, nil, err
	}
	return tx.Read(ctx, reads, rowLocks)
}

func (h *heldLocks) releaseRows() {
	if h.tx != nil {
		h.tx.Close()
		h.tx = nil
	}
}

// release releases the rows first, so that the next holder of a lease does not find them locked.
func (h *heldLocks) release() {
	h.releaseRows()
	if h.releaseLeases != nil {
		h.releaseLeases()
		h.releaseLeases = nil
	}
}
