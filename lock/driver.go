package lock

import (
	"context"
	"math"
	"time"
)

// MaxSequence is the largest [Attempt.Sequence]. It leaves each grant a range of fencing tokens for its hand-overs.
const MaxSequence = math.MaxInt64 / maxOwnersPerGrant

// A Driver connects a [Locker] to one back end. It must be safe for concurrent use.
type Driver interface {
	// Features reports what the back end can guarantee.
	Features() Features
	// Claim prepares one acquisition. It does not contact the server.
	Claim(Request) Claim
}

// Features lists the guarantees that not every back end can give.
type Features struct {
	// Fair is set if waiting claims are granted strictly in their order of arrival.
	Fair bool
	// Tokens is set if [Attempt.Sequence] increases with every grant of a key.
	Tokens bool
	// Sets is set if the driver supports [Request.Others].
	Sets bool
}

// A Request describes one acquisition.
type Request struct {
	Key string
	// Others are additional keys. The claim acquires Key and all of them atomically, or none, and never waits.
	Others []string
	// Owner is unique to this acquisition among all processes, and at most 64 ASCII bytes long.
	Owner string
	// TTL is how long a grant or a renewal must last at the server.
	TTL time.Duration
	// Wait is set if a refused claim will retry, and so should keep its position in the server's wait queue.
	Wait bool
	// Durable is set if the lock must survive a crash of the server, as the locks of [Locker.LockTick] must.
	// If the server is configured to lose it, the driver fails the attempt with [ErrUnsupported].
	Durable bool
	// AcceptsSince is set if a grant may have [Attempt.Since], because the holder will renew the lock in time.
	AcceptsSince bool
	// Wake makes a waiting claim retry immediately. It never blocks, and spurious calls are harmless.
	Wake func()
	// Lost reports a loss of the lock that the driver detects between renewals. It never blocks.
	Lost func(cause error)
}

// A Claim is one owner's state at the server, from its first attempt to its release.
// The Locker never calls its methods concurrently.
//
// A call that fails may still have taken effect, so each method must be idempotent.
// Each must also time out within a few seconds if the server does not respond, even if ctx has no deadline.
type Claim interface {
	// Acquire makes one attempt. A claim that already holds the lock is granted a full TTL again.
	// An error means an outage, never contention, unless it wraps [ErrUnsupported]. If it wraps [ErrFailingOver],
	// the Locker repeats the attempt for some seconds, even for a caller that does not wait.
	Acquire(ctx context.Context) (Attempt, error)
	// Renew extends the grant by its TTL. If the claim does not hold the lock, Renew returns [ErrLost]
	// and must not acquire the lock again.
	Renew(ctx context.Context) error
	// Release frees the lock and leaves the wait queue. The Locker calls it for every claim, granted or not.
	// If the claim does not hold the lock, Release returns [ErrLost] and must not affect the current holder.
	Release(ctx context.Context) error
}

// An Attempt is the server's reply to [Claim.Acquire].
type Attempt struct {
	Granted bool
	// Sequence is the number of the grant, from 1 to [MaxSequence], if the driver has [Features.Tokens].
	Sequence int64
	// Since is set if the server granted the lock before this call, at the previous holder's release.
	// The TTL counts from that time.
	Since time.Time
	// TTL is set if the lock is bound to a session instead of expiring, and is the session timeout.
	// Renew must then only verify the lock, and is called for [Fixed] leases too.
	TTL time.Duration
	// RetryAfter is the maximum delay before a refused claim retries, if [Request.Wake] is not called.
	RetryAfter time.Duration
	// WarmUp is set on a refusal by a server that has just started and may have lost the record of a holder.
	// It is the remaining time in which the server grants no lock.
	WarmUp time.Duration
	// RenewEvery, if set, is the maximum interval between renewals, whatever the TTL.
	RenewEvery time.Duration
}

// A Keeper is a [Claim] whose lock would end with its process unless the server is instructed to keep it.
type Keeper interface {
	// Keep leaves the lock held for duration from now, even if the process exits.
	// If the claim does not hold the lock, Keep returns [ErrLost].
	Keep(ctx context.Context, duration time.Duration) error
}

// An Inspector is a [Driver] that can report the holder of a lock.
type Inspector interface {
	// Inspect returns the holder of key, or the zero Holder if the lock is free.
	Inspect(ctx context.Context, key string) (Holder, error)
}

// A Holder is the server's record of a grant.
type Holder struct {
	// Owner is the holder's [Request.Owner].
	Owner string
	// Since is the time of the grant, or zero if it is unknown.
	Since time.Time
}
