package baseline

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"golang.org/x/sync/singleflight"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"example.com/seckill/internal/stock"
)

const (
	// skipLockedConnections lets commits share MySQL's log syncs. More would only add locked rows to skip.
	skipLockedConnections = 32
	// refillBatchSize is the maximum number of unit rows that one refill inserts.
	refillBatchSize = 1000
)

const createUnitTableSQL = `CREATE TABLE IF NOT EXISTS seckill_rival_units (
	item_key VARBINARY(255) NOT NULL, id BIGINT NOT NULL, PRIMARY KEY (item_key, id))`

type unitRow struct {
	ItemKey string
	ID      int64 `gorm:"autoIncrement:false"`
}

func (unitRow) TableName() string { return "seckill_rival_units" }

// skipLocked keeps a pool with one row per unit. A purchase deletes the first row that is not locked. The item row
// counts a unit as sold once it is in the pool, so that a purchase need not update the item row.
type skipLocked struct {
	*sqlStore
	refills singleflight.Group
}

func (d *skipLocked) purchase(ctx context.Context, order orderRow) (stock.ID, error) {
	err := d.claimUnit(ctx, order)
	// claimUnit is retried even after a refill that moved nothing, because another process may have just moved the
	// last units into the pool.
	mayHaveStock := true
	for mayHaveStock && errors.Is(err, errNoUnit) {
		mayHaveStock, err = d.refillPool(ctx, order.SKU)
		if err == nil {
			err = d.claimUnit(ctx, order)
		}
	}
	id, err := d.resolveOrderID(ctx, order, err)
	if errors.Is(err, errNoUnit) && d.hasPooledUnit(ctx, order.SKU) {
		d.falseSoldOutCount.Add(1)
	}
	return id, err
}

// hasPooledUnit reports whether the pool has a unit of sku, locked or not.
func (d *skipLocked) hasPooledUnit(ctx context.Context, sku string) bool {
	return d.orm(ctx).Limit(1).Find(new(unitRow), "item_key = ?", sku).RowsAffected > 0
}

const (
	lockFreeUnitSQL = "SET @unit = (SELECT id FROM seckill_rival_units WHERE item_key = ? " +
		"ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED)"
	deleteUnitSQL = "DELETE FROM seckill_rival_units WHERE item_key = ? AND id = @unit"
)

func (d *skipLocked) claimUnit(ctx context.Context, order orderRow) error {
	return d.withConnection(ctx, func(conn *sql.Conn) error {
		return d.commit(ctx, conn,
			newStatement(lockFreeUnitSQL, order.SKU),
			newStatement(deleteUnitSQL, order.SKU),
			d.buildInsertIfRowChanged(order))
	})
}

// refillPool moves units from the item row to the pool, and reports whether it moved any. Concurrent calls for one
// sku share a transaction.
func (d *skipLocked) refillPool(ctx context.Context, sku string) (bool, error) {
	moved, err, _ := d.refills.Do(sku, func() (any, error) {
		var units []unitRow
		err := d.orm(context.WithoutCancel(ctx)).Transaction(func(tx *gorm.DB) error {
			var item itemRow
			forUpdate := clause.Locking{Strength: clause.LockingStrengthUpdate}
			err := tx.Clauses(forUpdate).Select("available", "sold").Take(&item, "item_key = ?", sku).Error
			if err != nil || item.Available == 0 {
				return err
			}
			units = slices.Repeat([]unitRow{{ItemKey: sku}}, int(min(item.Available, refillBatchSize)))
			for i := range units {
				units[i].ID = item.Sold + int64(i) + 1
			}
			if err := tx.Create(units).Error; err != nil {
				return err
			}
			return moveToPool(tx, sku, int64(len(units)))
		})
		return len(units) > 0, err
	})
	return moved.(bool), err
}

func moveToPool(tx *gorm.DB, sku string, units int64) error {
	const query = "UPDATE seckill_items SET available = available - ?, sold = sold + ? WHERE item_key = ?"
	return tx.Exec(query, units, units, sku).Error
}

func (d *skipLocked) loadStock(ctx context.Context, sku string) error {
	_, err := d.refillPool(ctx, sku)
	return err
}

// reconcile moves the units that remain in the pool back to the item row.
func (d *skipLocked) reconcile(ctx context.Context, sku string) (int64, error) {
	return 0, d.orm(ctx).Transaction(func(tx *gorm.DB) error {
		deletion := tx.Delete(new(unitRow), "item_key = ?", sku)
		if deletion.Error != nil {
			return deletion.Error
		}
		return moveToPool(tx, sku, -deletion.RowsAffected)
	})
}
