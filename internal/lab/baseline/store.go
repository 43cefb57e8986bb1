package baseline

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"gorm.io/gorm"

	"example.com/seckill/internal/database"
	"example.com/seckill/internal/stock"
)

// A sqlStore has the database access and the counters that all designs share. Its connections are configured like
// the service's.
type sqlStore struct {
	db                *database.DB
	rejectedWrites    atomic.Int64
	falseSoldOutCount atomic.Int64
}

func (s *sqlStore) orm(ctx context.Context) *gorm.DB { return s.db.Lookups.WithContext(ctx) }

// setPoolSize limits the write pool to this process's share of connections. SQLite keeps its single writer.
func (s *sqlStore) setPoolSize(connections, instances int) {
	if !s.db.Embedded {
		size := max(1, connections/instances)
		s.db.Writes.SetMaxOpenConns(size)
		s.db.Writes.SetMaxIdleConns(size)
	}
}

func (s *sqlStore) createItem(ctx context.Context, sku string, units int64) error {
	return s.orm(ctx).Create(&itemRow{
		ItemKey:     sku,
		SKU:         sku,
		FirstStock:  units,
		Total:       units,
		Available:   units,
		CreatedAtMs: time.Now().UnixMilli(),
		Version:     1,
	}).Error
}

func (s *sqlStore) adjustStock(ctx context.Context, sku string, delta int64) error {
	const query = "UPDATE seckill_items SET total = total + ?, available = available + ? WHERE item_key = ?"
	return s.orm(ctx).Exec(query, delta, delta, sku).Error
}

func (s *sqlStore) readAvailable(ctx context.Context, sku string) (int64, error) {
	var item itemRow
	err := s.orm(ctx).Select("available").Take(&item, "item_key = ?", sku).Error
	return item.Available, err
}

// withConnection calls work with a write connection, on which the first statement opens a transaction. It rolls
// back if work fails.
func (s *sqlStore) withConnection(ctx context.Context, work func(*sql.Conn) error) error {
	conn, err := s.db.Writes.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	err = work(conn)
	if err != nil {
		_, rollbackErr := conn.ExecContext(context.WithoutCancel(ctx), "ROLLBACK")
		if rollbackErr != nil && !s.db.Embedded {
			database.DiscardConn(conn)
		}
	}
	return err
}

type statement struct {
	query string
	args  []any
}

func newStatement(query string, args ...any) statement { return statement{query: query, args: args} }

// joinStatements combines statements into one multi-statement query.
func joinStatements(statements []statement) statement {
	var queries []string
	var args []any
	for _, part := range statements {
		queries = append(queries, part.query)
		args = append(args, part.args...)
	}
	return newStatement(strings.Join(queries, "; "), args...)
}

// buildInsertIfRowChanged returns an INSERT of order that succeeds only if the previous statement changed a row.
// Otherwise the quantity is 0, which violates a constraint.
func (s *sqlStore) buildInsertIfRowChanged(order orderRow) statement {
	if s.db.Embedded {
		return order.buildInsert("changes()")
	}
	return order.buildInsert("ROW_COUNT()")
}

// commit executes statements in a transaction and commits it. On MySQL that takes one round trip, like the service's
// write, so no row stays locked across a round trip. The client cannot check a row count between the statements, so
// a purchase that obtains no unit aborts them by violating a constraint, which commit returns as errNoUnit.
func (s *sqlStore) commit(ctx context.Context, conn *sql.Conn, statements ...statement) error {
	statements = append(statements, statement{query: "COMMIT"})
	if !s.db.Embedded {
		statements = []statement{joinStatements(statements)}
	}
	err := s.db.Begin(ctx, conn)
	for i := 0; err == nil && i < len(statements); i++ {
		_, err = conn.ExecContext(ctx, statements[i].query, statements[i].args...)
	}
	if s.db.ClassifyError(err) == database.ConstraintViolation {
		return errNoUnit
	}
	return err
}

// resolveOrderID converts err, the result of order's transaction, into the result of the purchase. A retried request
// fails on its own idempotency key or finds no stock, and then receives the ID of its existing order.
func (s *sqlStore) resolveOrderID(ctx context.Context, order orderRow, err error) (stock.ID, error) {
	if !errors.Is(err, errNoUnit) && s.db.ClassifyError(err) != database.WriteConflict {
		return order.id(), err
	}
	var existing orderRow
	lookup := s.orm(ctx).Select("order_id").
		Find(&existing, "buyer = ? AND idempotency_key = ?", order.Buyer, order.IdempotencyKey)
	if lookup.Error != nil || lookup.RowsAffected == 0 {
		return stock.ID{}, cmp.Or(lookup.Error, err)
	}
	return existing.id(), nil
}
