// Package mysqllock is the [lock.Driver] for a table in MySQL or MariaDB: one row for each key,
// which stores its holder and expires by the database's clock.
//
// It supports fencing tokens, and its locks are as durable as the database's commits. MySQL cannot wake
// a waiter, so waiters poll. The earliest waiter reserves the next grant, which prevents
// starvation but is not strictly fair.
package mysqllock

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/go-sql-driver/mysql"

	"example.com/seckill/lock"
	"example.com/seckill/lock/internal/batch"
	"example.com/seckill/lock/mysqlconn"
)

// DefaultTable stores the locks, unless [WithTable] sets another.
const DefaultTable = "distributed_locks"

const poolSize = 8

var validTableName = regexp.MustCompile(`^\w{1,64}$`)

// A Driver keeps locks in one table, which it creates on first use if it does not exist.
type Driver struct {
	db         *sql.DB
	table      string
	statements statements
	batcher    batch.Batcher[*rowUpdate]

	// ownsPool is set if Open created db, with multi-statement support. Only then are the fields below set.
	ownsPool bool
	primary  *mysqlconn.Primary
	// backgroundCtx is the context of background retries. Close cancels it.
	backgroundCtx    context.Context
	cancelBackground context.CancelFunc
}

// An Option configures a Driver.
type Option func(*Driver)

// WithTable stores the locks in the table called name instead of [DefaultTable].
func WithTable(name string) Option { return func(driver *Driver) { driver.table = name } }

// Open returns a Driver with a small pool of its own, which connects on first use.
// The DSN has the form user:password@tcp(host:3306)/database. It may list the members of a group, with
// commas between them. Only the group's primary is used, as package [mysqlconn] describes.
func Open(dsn string, options ...Option) (*Driver, error) {
	parsed, err := mysqlconn.ParseDatabaseDSN(dsn)
	if err != nil {
		return nil, err
	}
	primary := mysqlconn.NewPrimary(parsed, mysqlconn.Options{})
	enableMultiStatements := func(config *mysql.Config) { config.MultiStatements = true }
	listSetupStatements := func(mysqlconn.Server) []string { return nil }
	db := sql.OpenDB(primary.Connector(enableMultiStatements, listSetupStatements))
	db.SetMaxOpenConns(poolSize)
	db.SetMaxIdleConns(poolSize)
	db.SetConnMaxIdleTime(time.Minute)
	driver, err := New(db, options...)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	driver.ownsPool = true
	driver.primary = primary
	driver.backgroundCtx, driver.cancelBackground = context.WithCancel(context.Background())
	return driver, nil
}

// New returns a Driver on the caller's pool, which must use autocommit and connect only to the primary.
// Do not share the pool with work that runs under the locks: if that work exhausts it, renewals are delayed.
func New(db *sql.DB, options ...Option) (*Driver, error) {
	driver := &Driver{db: db, table: DefaultTable}
	for _, option := range options {
		option(driver)
	}
	if !validTableName.MatchString(driver.table) {
		return nil, fmt.Errorf("the table name %q must be 1 to 64 letters, digits and underscores", driver.table)
	}
	driver.statements = newStatements(driver.table)
	return driver, nil
}

// CreateTable creates the table unless it exists. Call it from a migration if the account that takes
// the locks may not create tables.
func (d *Driver) CreateTable(ctx context.Context) error {
	_, err := d.executeStatement(ctx, d.statements.createTable)
	return err
}

// Ping checks that the server responds.
func (d *Driver) Ping(ctx context.Context) error { return d.db.PingContext(ctx) }

// Close closes the pool if [Open] created it.
func (d *Driver) Close() error {
	if !d.ownsPool {
		return nil
	}
	d.cancelBackground()
	defer d.primary.Close()
	return d.db.Close()
}

// Features implements [lock.Driver].
func (*Driver) Features() lock.Features { return lock.Features{Tokens: true} }

// Claim implements [lock.Driver].
func (d *Driver) Claim(request lock.Request) lock.Claim {
	return &claim{Driver: d, request: request, key: []byte(request.Key), arrivalTime: time.Now()}
}

// Inspect implements [lock.Inspector].
func (d *Driver) Inspect(ctx context.Context, key string) (lock.Holder, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var owner string
	var token int64
	err := d.db.QueryRowContext(ctx, d.statements.inspect, []byte(key)).Scan(&owner, &token)
	switch {
	case errors.Is(err, sql.ErrNoRows) || hasErrorCode(err, codeNoSuchTable):
		return lock.Holder{}, nil
	case err != nil:
		return lock.Holder{}, err
	}
	return lock.Holder{Owner: owner, Since: time.UnixMicro(token)}, nil
}
