package birthday

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"time"

	"github.com/go-sql-driver/mysql"
	"gorm.io/gorm"

	"example.com/seckill/internal/database"
)

// commitTimeout bounds the wait for the reply to a COMMIT. The driver ignores a context there, and the read timeout
// of the store's connections is ten minutes.
const commitTimeout = 30 * time.Second

// runTransaction commits the changes of work, unless work fails. The error wraps [database.ErrUnconfirmed] if the
// COMMIT got no reply; after any other error, nothing is stored.
func (s Store) runTransaction(ctx context.Context, work func(tx *gorm.DB) error) error {
	tx := s.DB.WithContext(ctx).Begin()
	if tx.Error != nil {
		return tx.Error
	}
	if err := cmp.Or(work(tx), ctx.Err()); err != nil {
		tx.Rollback()
		return err
	}
	err := commitWithTimeout(ctx, tx)
	if err == nil || isCommitRefused(err) {
		return err
	}
	return fmt.Errorf("%w: %w", database.ErrUnconfirmed, err)
}

func commitWithTimeout(ctx context.Context, tx *gorm.DB) error {
	result := make(chan error, 1)
	go func() { result <- tx.Commit().Error }()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(commitTimeout):
		return fmt.Errorf("no reply within %v", commitTimeout)
	}
}

// isCommitRefused reports whether err shows that the COMMIT was never sent, or that the server rolled back.
func isCommitRefused(err error) bool {
	// These are the errors of a MySQL group that refuses a transaction. Others, such as that of a killed
	// connection, may come after the commit.
	const replicationHookFailed, certificationFailed, writeSetTooLarge = 3100, 3101, 3231
	if reply, isReply := errors.AsType[*mysql.MySQLError](err); isReply {
		return reply.Number == replicationHookFailed || reply.Number == certificationFailed ||
			reply.Number == writeSetTooLarge
	}
	return errors.Is(err, driver.ErrBadConn) || errors.Is(err, sql.ErrTxDone)
}
