package sqlstore_test

import (
	"errors"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/internal/stock"
	"example.com/seckill/internal/stock/store"
)

func TestEachFailedGuardIsNamedInTheError(t *testing.T) {
	serverstest.ForEachDatabase(t, func(t *testing.T, db serverstest.Database) {
		sqlStore := db.OpenStore(t)
		commit := func(changes store.Changes, deadline time.Time) error {
			return commitChanges(t, sqlStore, changes, store.Guards{CheckVersions: true, Deadline: deadline})
		}
		now := time.Now()
		future := now.Add(time.Hour)
		item := stock.Item{Key: "a", SKU: "a", Total: 1, Sold: 1, CreatedAt: now}
		sale := stock.Sale{Key: "drop", Name: "drop"}
		require.NoError(t, commit(store.Changes{Items: []stock.Item{item}, Sales: []stock.Sale{sale}}, future))
		item.Version = 1
		sale.Version = 1

		for message, test := range map[string]struct {
			modify   func(*store.Changes)
			isLate   bool
			expected error
		}{
			"an item has another version": {
				modify:   func(changes *store.Changes) { changes.Items[0].Version = 2 },
				expected: store.ErrStale,
			},
			"deleted": {
				modify:   func(changes *store.Changes) { changes.Items[0].Key = "missing" },
				expected: store.ErrStale,
			},
			"a sale has another version": {
				modify:   func(changes *store.Changes) { changes.Sales = []stock.Sale{sale} },
				expected: store.ErrStale,
			},
			"deadline has passed": {modify: func(*store.Changes) {}, isLate: true, expected: store.ErrLate},
			"seckill_counts_add_up": {
				modify:   func(changes *store.Changes) { changes.Items[0].Available++ },
				expected: store.ErrConstraint,
			},
		} {
			changes := store.Changes{Items: []stock.Item{item}}
			test.modify(&changes)
			deadline := future
			if test.isLate {
				deadline = now
			}
			err := commit(changes, deadline)
			require.ErrorIs(t, err, test.expected, message)
			assert.ErrorContains(t, err, message)
		}
		err := commit(store.Changes{Items: []stock.Item{item}}, future)
		require.NoError(t, err, "no failed write may increment the version")
	})
}

func TestWriteDoesNotWaitForAnUncommittedInsertOfTheSameKey(t *testing.T) {
	serverstest.ForEachServer(t, func(t *testing.T, db serverstest.Database) {
		sqlStore := db.OpenStore(t)
		createItem := func(target store.Store, sku string) error {
			changes := store.Changes{Items: []stock.Item{{Key: stock.ItemKey(sku), SKU: sku}}}
			return commitChanges(t, target, changes, store.Guards{CheckVersions: true})
		}
		// A write that waits gets the row when the import commits, and fails with ErrStale. So does one that a slow
		// machine sends late, which is why the test retries.
		writeErr := store.ErrStale
		for attempt := 0; attempt < 20 && errors.Is(writeErr, store.ErrStale); attempt++ {
			sku := strconv.Itoa(attempt)
			done := make(chan struct{})
			require.NoError(t, sqlStore.InTransaction(t.Context(), func(importStore store.Store) error {
				require.NoError(t, createItem(importStore, sku))
				go func() {
					defer close(done)
					writeErr = createItem(sqlStore, sku)
				}()
				select {
				case <-done:
				case <-time.After(time.Second / 2):
				}
				return nil
			}))
			<-done
		}
		require.ErrorIs(t, writeErr, store.ErrBlocked)
	})
}

func commitChanges(t *testing.T, target store.Store, changes store.Changes, guards store.Guards) error {
	tx, err := target.Begin(t.Context())
	if err != nil {
		return err
	}
	defer tx.Close()
	return tx.Commit(t.Context(), changes, guards)
}
