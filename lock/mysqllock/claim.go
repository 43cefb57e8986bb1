package mysqllock

import (
	"context"
	"math/rand/v2"
	"time"

	"example.com/seckill/lock"
)

const (
	// maxReservationTTL is the maximum time that a waiter keeps its reservation without polling.
	maxReservationTTL = 3 * time.Second
	minPollInterval   = time.Millisecond
	maxPollInterval   = 100 * time.Millisecond
	// rowRecheckInterval is how long a claim assumes that its key's row exists. An operator may delete it at any time.
	rowRecheckInterval = 5 * maxPollInterval

	// On average one insert in insertsPerSweep first deletes up to rowsPerSweep rows that are idle for maxRowIdleTime.
	insertsPerSweep = 32
	rowsPerSweep    = 2 * insertsPerSweep
	maxRowIdleTime  = 10 * time.Minute
)

type claim struct {
	*Driver
	request        lock.Request
	key            []byte
	arrivalTime    time.Time
	rowCheckedAt   time.Time // when an insert last ensured that the key's row exists
	mayBeNextOwner bool      // the claim may have reserved the next grant
	mayHold        bool      // an attempt has succeeded, or its outcome is unknown
}

func (c *claim) Acquire(ctx context.Context) (lock.Attempt, error) {
	token, err := c.acquireRow(ctx)
	if hasErrorCode(err, codeNoSuchTable) {
		err = c.CreateTable(ctx)
		if err == nil {
			token, err = c.acquireRow(ctx)
		}
	}
	isGranted := token > 0
	if isGranted || err != nil {
		c.mayHold = true
	}
	if isGranted {
		c.mayBeNextOwner = false // the acquire statement has cleared the reservation
	}
	if isGranted || err != nil || !c.request.Wait {
		return lock.Attempt{Granted: isGranted, Sequence: token}, err
	}

	reservationTTL := min(c.request.TTL, maxReservationTTL)
	err = c.reserveNextGrant(ctx, reservationTTL)
	// The poll interval is proportional to the time waited so far, so it adds at most an eighth to the wait.
	pollInterval := max(time.Since(c.arrivalTime)/8, minPollInterval)
	return lock.Attempt{RetryAfter: min(pollInterval, maxPollInterval, reservationTTL/4)}, err
}

// acquireRow makes the claim the owner of the key's row, inserting the row if it is missing.
// It returns the fencing token, or 0 if the lock is held or reserved by another claim.
func (c *claim) acquireRow(ctx context.Context) (int64, error) {
	owner := c.request.Owner
	ttl := c.request.TTL.Microseconds()
	arrival := c.arrivalTime.UnixMicro()
	token, err := extractToken(c.executeBatched(ctx, c.statements.acquire, owner, ttl, owner, c.key, owner, arrival))
	if err != nil || token > 0 || time.Since(c.rowCheckedAt) < rowRecheckInterval {
		return token, err
	}
	if rand.N(insertsPerSweep) == 0 {
		// The error is ignored, because a later sweep deletes the same rows.
		idleTime := maxRowIdleTime.Microseconds()
		_, _ = c.executeStatement(ctx, c.statements.sweep, idleTime, idleTime, rowsPerSweep)
	}
	token, err = extractToken(c.executeStatement(ctx, c.statements.insert, c.key, owner, ttl))
	if err == nil {
		c.rowCheckedAt = time.Now()
	}
	return token, err
}

// reserveNextGrant reserves the lock for reservationTTL, unless an earlier waiter has a reservation.
// It extends the claim's own reservation only when less than half of reservationTTL remains.
func (c *claim) reserveNextGrant(ctx context.Context, reservationTTL time.Duration) error {
	owner := c.request.Owner
	arrival := c.arrivalTime.UnixMicro()
	ttl := reservationTTL.Microseconds()
	c.mayBeNextOwner = true
	_, err := c.executeStatement(ctx, c.statements.reserve, owner, arrival, ttl, c.key, arrival, owner, ttl/2)
	return err
}

func (c *claim) Renew(ctx context.Context) error {
	ttl := c.request.TTL.Microseconds()
	return checkRowChanged(c.executeStatement(ctx, c.statements.renew, ttl, c.key, c.request.Owner))
}
