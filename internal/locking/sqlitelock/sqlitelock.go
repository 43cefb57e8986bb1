// Package sqlitelock is a [lock.Driver] on tables in the embedded database. It excludes all processes
// that open the file. Waiters poll, and get the lock in their order of arrival.
package sqlitelock

import (
	"context"
	"time"

	"gorm.io/gorm"

	"example.com/seckill/internal/database"
	"example.com/seckill/lock"
)

const (
	// maxWaiterTTL bounds how long a waiter that has stopped polling stays in the wait queue.
	maxWaiterTTL    = 3 * time.Second
	minPollInterval = 10 * time.Millisecond
	maxPollInterval = 100 * time.Millisecond
)

const createTables = `
	CREATE TABLE IF NOT EXISTS seckill_locks (
		name TEXT PRIMARY KEY, owner TEXT NOT NULL, expires_at_ms BIGINT NOT NULL);
	CREATE TABLE IF NOT EXISTS seckill_lock_waiters (
		place INTEGER PRIMARY KEY, name TEXT NOT NULL, owner TEXT NOT NULL UNIQUE, expires_at_ms BIGINT NOT NULL)`

// A Driver stores locks in one database.
type Driver struct{ db *database.DB }

// New creates the tables unless they exist.
func New(ctx context.Context, db *database.DB) (*Driver, error) {
	return &Driver{db: db}, db.Lookups.WithContext(ctx).Exec(createTables).Error
}

// Features implements [lock.Driver].
func (*Driver) Features() lock.Features { return lock.Features{} }

// Claim implements [lock.Driver].
func (d *Driver) Claim(request lock.Request) lock.Claim {
	return &claim{db: d.db, Request: request, createdAt: time.Now()}
}

type claim struct {
	db *database.DB
	lock.Request
	createdAt time.Time
	// lastWriteAt is when the claim last tried to insert the lock, which also renews its row in the wait queue.
	lastWriteAt time.Time
}

func (c *claim) Acquire(ctx context.Context) (lock.Attempt, error) {
	// A standby can wait for days, so the poll interval grows with the wait.
	pollInterval := min(max(time.Since(c.createdAt)/8, minPollInterval), maxPollInterval, c.TTL/4)
	attempt := lock.Attempt{RetryAfter: pollInterval}
	db := c.db.Lookups.WithContext(ctx)

	// Most polls only read, since one that took the file's write lock would delay the holder's release.
	if time.Since(c.lastWriteAt) < c.waiterTTL()/3 {
		var isGrantable bool
		err := db.Raw("SELECT "+c.buildGrantCondition(), c.newParameters(0)).Scan(&isGrantable).Error
		if err != nil || !isGrantable {
			return attempt, err
		}
	}

	c.lastWriteAt = time.Now()
	err := db.Transaction(func(tx *gorm.DB) (err error) {
		attempt.Granted, err = c.acquireOrEnqueue(tx)
		return err
	})
	return attempt, err
}

func (c *claim) waiterTTL() time.Duration { return min(c.TTL, maxWaiterTTL) }

// acquireOrEnqueue inserts the lock if it can. Otherwise it adds a waiting claim to the wait queue, or renews it there.
func (c *claim) acquireOrEnqueue(tx *gorm.DB) (isGranted bool, err error) {
	now := c.db.Clock
	for _, table := range []string{"seckill_locks", "seckill_lock_waiters"} {
		if err := tx.Exec("DELETE FROM " + table + " WHERE expires_at_ms <= " + now).Error; err != nil {
			return false, err
		}
	}

	insertLock := "INSERT INTO seckill_locks SELECT @Key, @Owner, " + now + " + @TTLMillis" +
		" WHERE " + c.buildGrantCondition() +
		" ON CONFLICT (name) DO UPDATE SET expires_at_ms = excluded.expires_at_ms"
	result := tx.Exec(insertLock, c.newParameters(c.TTL))
	isGranted = result.RowsAffected == 1
	if isGranted || result.Error != nil || !c.Wait {
		return isGranted, result.Error
	}

	insertWaiter := "INSERT INTO seckill_lock_waiters VALUES (NULL, @Key, @Owner, " + now + " + @TTLMillis)" +
		" ON CONFLICT (owner) DO UPDATE SET expires_at_ms = excluded.expires_at_ms"
	return false, tx.Exec(insertWaiter, c.newParameters(c.waiterTTL())).Error
}

// buildGrantCondition returns SQL that is true if the claim holds the lock, or if the lock is free and no waiter is
// ahead of the claim.
func (c *claim) buildGrantCondition() string {
	unexpired := " WHERE name = @Key AND expires_at_ms > " + c.db.Clock
	holder := "(SELECT owner FROM seckill_locks" + unexpired + ")"
	firstWaiter := "(SELECT owner FROM seckill_lock_waiters" + unexpired + " ORDER BY place LIMIT 1)"
	return "COALESCE(" + holder + ", " + firstWaiter + ", @Owner) = @Owner"
}

func (c *claim) Renew(ctx context.Context) error {
	now := c.db.Clock
	update := "UPDATE seckill_locks SET expires_at_ms = " + now + " + @TTLMillis" +
		" WHERE name = @Key AND owner = @Owner AND expires_at_ms > " + now
	return checkWasHeld(c.db.Lookups.WithContext(ctx).Exec(update, c.newParameters(c.TTL)))
}

func (c *claim) Release(ctx context.Context) error {
	db := c.db.Lookups.WithContext(ctx)
	if err := db.Exec("DELETE FROM seckill_lock_waiters WHERE owner = ?", c.Owner).Error; err != nil {
		return err
	}
	return checkWasHeld(db.Exec("DELETE FROM seckill_locks WHERE name = ? AND owner = ?", c.Key, c.Owner))
}

// parameters are the named parameters of a statement.
type parameters struct {
	Key       string
	Owner     string
	TTLMillis int64
}

func (c *claim) newParameters(ttl time.Duration) parameters {
	return parameters{Key: c.Key, Owner: c.Owner, TTLMillis: ttl.Milliseconds()}
}

// checkWasHeld returns [lock.ErrLost] if a statement on the claim's lock has matched no row.
func checkWasHeld(result *gorm.DB) error {
	if result.Error == nil && result.RowsAffected == 0 {
		return lock.ErrLost
	}
	return result.Error
}
