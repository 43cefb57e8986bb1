package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/seckill/internal/stock"
	"example.com/seckill/internal/stock/store"
)

// commit writes the changes of the batch. It returns [stock.ErrOutcomeUnknown] if it cannot tell whether it did.
func (x *execution) commit(ctx context.Context, changes store.Changes) error {
	if changes.IsEmpty() || len(x.active) == 0 {
		return nil
	}
	e := x.engine
	// A new row cannot be locked. In any mode, the version check rejects a concurrent insert of the same key.
	insertsRow := insertsSaleOrItem(&changes)
	guards := store.Guards{CheckVersions: insertsRow}
	if e.config.Mode == Batched {
		guards = store.Guards{CheckVersions: true, Deadline: x.computeWriteDeadline(&changes)}
	}
	tx, err := x.held.getOrBeginTx(ctx)
	if err != nil {
		return err
	}

	err = tx.Commit(ctx, changes, guards)
	if !insertsRow && !x.batch.locksRows() && x.wasLeaseViolated(ctx, err, &changes) {
		e.rejectedWrites.Add(1)
	}
	if errors.Is(err, store.ErrConflict) {
		e.hints.enableOrderKeyReads()
	}
	if errors.Is(err, store.ErrUnconfirmed) {
		return x.resolveUnconfirmedCommit(ctx, &changes, err)
	}
	return err
}

func insertsSaleOrItem(changes *store.Changes) bool {
	isNewItem := func(item stock.Item) bool { return item.Version == 0 }
	isNewSale := func(sale stock.Sale) bool { return sale.Version == 0 }
	return slices.ContainsFunc(changes.Items, isNewItem) ||
		slices.ContainsFunc(changes.DeletedItems, isNewItem) ||
		slices.ContainsFunc(changes.Sales, isNewSale) ||
		slices.ContainsFunc(changes.DeletedSales, isNewSale)
}

// computeWriteDeadline converts the earliest timeout of the active requests to the database's clock.
// It adds the time that remains now to the database's time at the read, so a delay since the read makes it earlier.
func (x *execution) computeWriteDeadline(changes *store.Changes) time.Time {
	earliest := x.active[0].request.reply.computeCommitDeadline()
	for _, o := range x.active[1:] {
		if timeout := o.request.reply.computeCommitDeadline(); timeout.Before(earliest) {
			earliest = timeout
		}
	}
	return changes.LimitDeadline(changes.Now.Add(time.Until(earliest)))
}

// wasLeaseViolated reports whether a write failed because another writer changed its items during the lease.
func (x *execution) wasLeaseViolated(ctx context.Context, commitErr error, changes *store.Changes) bool {
	if !errors.Is(commitErr, store.ErrBlocked) {
		return errors.Is(commitErr, store.ErrStale)
	}
	// A blocked write did not reach its version check, so the versions are compared here.
	var reads store.ReadSet
	versions := map[stock.ItemKey]int64{}
	for _, item := range slices.Concat(changes.DeletedItems, changes.Items) {
		reads.Items = append(reads.Items, item.Key)
		versions[item.Key] = item.Version
	}
	reads.Normalize()
	current, err := x.engine.config.Store.Read(ctx, reads)
	if err != nil {
		return false
	}
	hasChanged := func(item stock.Item) bool { return item.Version != versions[item.Key] }
	return len(current.Items) != len(versions) || slices.ContainsFunc(current.Items, hasChanged)
}

// resolveUnconfirmedCommit returns nil if a commit that got no reply has been stored.
func (x *execution) resolveUnconfirmedCommit(ctx context.Context, changes *store.Changes, cause error) error {
	x.held.releaseRows()
	wasCommitted, err := x.checkCommitted(ctx, changes)
	if err != nil {
		x.engine.config.Log.Error("the outcome of a commit is unknown", "cause", cause, "check", err)
		return stock.ErrOutcomeUnknown
	}
	if !wasCommitted {
		// The cause is not wrapped, so that the batch is not retried.
		return fmt.Errorf("the commit was rolled back: %s", cause.Error())
	}
	return nil
}

// checkCommitted looks for one of the batch's new orders. A missing order proves a rollback only while its sale or
// item is locked, since until then the transaction may still be running.
func (x *execution) checkCommitted(ctx context.Context, changes *store.Changes) (bool, error) {
	if len(changes.NewOrders) == 0 {
		return false, errors.New("the batch has no new order to look for")
	}
	order := changes.NewOrders[0]
	itemKey := stock.NewItemKey(order.Lines[0].SKU)
	reads := store.ReadSet{Items: []stock.ItemKey{itemKey}, Orders: []stock.ID{order.ID}}
	rowLock := store.Lock{Kind: store.ItemRow, Name: string(itemKey)}
	if saleKey := stock.NewSaleKey(order.Lines[0].Sale); saleKey != "" {
		reads.Sales = []stock.SaleKey{saleKey}
		rowLock = store.Lock{Kind: store.SaleRow, Name: string(saleKey)}
	}
	rowLocks := store.LockSet{Awaited: []store.Lock{rowLock}, Timeout: isolatedLockTimeout}
	rows, _, err := x.held.lockAndRead(ctx, reads, rowLocks)
	if err != nil {
		return false, err
	}
	if len(rows.Orders) > 0 {
		return true, nil
	}

	// Under a lease the write held no row lock before it was sent, so it may still be in transit.
	mayBeInTransit := !x.batch.locksRows()
	if len(rows.Items) == 0 || (mayBeInTransit && x.engine.config.Mode == Textbook) {
		return false, errors.New("the write may still be in transit")
	}
	if mayBeInTransit {
		// Incrementing the item's version makes that write fail its version check.
		return false, x.held.tx.Commit(ctx, store.Changes{Items: rows.Items}, store.Guards{CheckVersions: true})
	}
	return false, nil
}
