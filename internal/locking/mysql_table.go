package locking

import (
	"context"
	"errors"
	"time"

	"example.com/seckill/internal/database"
	"example.com/seckill/internal/locking/sqlitelock"
	"example.com/seckill/lock"
	"example.com/seckill/lock/mysqllock"
)

// MySQLTable is the strategy that holds a lease as a row with an expiry time in a lock table.
// The driver is package lock/mysqllock.
const MySQLTable = "mysql-table"

const serviceLockTable = "seckill_locks"

var mysqlTableStrategy = descriptor{
	name:        MySQLTable,
	description: "A row in a lock table that expires unless it is renewed.",
	servers:     mysqlServer,
	openDriver:  openMySQLTableDriver,
}

func openMySQLTableDriver(dsn string, namespace Namespace, _ time.Duration) (Backend, error) {
	return mysqllock.Open(dsn, mysqllock.WithTable(namespace.Table))
}

// CreateTable creates the table of the strategy. It does nothing for an empty dsn.
func CreateTable(ctx context.Context, dsn string) error {
	if dsn == "" {
		return nil
	}
	driver, err := mysqllock.Open(dsn, mysqllock.WithTable(serviceLockTable))
	if err != nil {
		return err
	}
	return errors.Join(driver.CreateTable(ctx), driver.Close())
}

// NewTableDriver returns a driver on a lock table in the service's own database, which may be the embedded one.
// It shares the connections of the engine's reads, so it suits only a lock that is seldom requested.
func NewTableDriver(ctx context.Context, db *database.DB) (lock.Driver, error) {
	if db.Embedded {
		return sqlitelock.New(ctx, db)
	}
	return mysqllock.New(db.Reads, mysqllock.WithTable(serviceLockTable))
}
