package locking

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/go-redsync/redsync/v4"
	redsyncredis "github.com/go-redsync/redsync/v4/redis"
	"github.com/go-redsync/redsync/v4/redis/goredis/v9"
	"github.com/redis/go-redis/v9"

	"example.com/seckill/internal/settings"
	"example.com/seckill/lock"
	"example.com/seckill/lock/redislock"
	"example.com/seckill/lock/redlock"
)

// Redsync is the strategy that uses the redsync library unchanged, on the same nodes as [RedLock].
// Waiters poll, a lease is never renewed, and every call waits for all nodes.
const Redsync = "redsync"

var redsyncStrategy = descriptor{
	name:        Redsync,
	description: "The redsync library on the RedLock nodes. Waiters poll, and a lease is not renewed.",
	servers:     redlockServers,
	openLeases:  openRedsync,
}

// A batch holds its lease for 5 to 20 ms, so redsync's default delay of 50 to 250 ms would leave the lock idle.
// The delay is random, so that two waiters that split the vote do not collide again.
const (
	minRedsyncDelay = 2 * time.Millisecond
	maxRedsyncDelay = 10 * time.Millisecond
)

type redsyncClient struct {
	redsync *redsync.Redsync
	nodes   []redis.UniversalClient
	config  Config
}

func openRedsync(urls string, config Config) (leaseClient, error) {
	// The RedLock driver checks the list: an odd number of distinct nodes, at least three.
	driver, err := redlock.Open(settings.SplitList(urls))
	if err != nil {
		return nil, err
	}
	_ = driver.Close() // it has no connection yet

	client := &redsyncClient{config: config}
	var pools []redsyncredis.Pool
	for _, url := range settings.SplitList(urls) {
		// This go-redis client obeys context deadlines, which redsync needs to get past a frozen node.
		node, err := redislock.NewClient(url)
		if err != nil {
			return nil, errors.Join(err, client.close())
		}
		client.nodes = append(client.nodes, node)
		pools = append(pools, goredis.NewPool(node))
	}
	client.redsync = redsync.New(pools...)
	return client, nil
}

func (c *redsyncClient) lock(ctx context.Context, key string, timeout time.Duration) (releaseFunc, error) {
	// The wait is bounded by the number of tries. A context deadline would also abort redsync's cleanup
	// of a failed try, and leave keys behind.
	tries := 1 + int(timeout/((minRedsyncDelay+maxRedsyncDelay)/2))
	mutex := c.redsync.NewMutex(c.config.Prefix+"redsync:"+key,
		redsync.WithExpiry(c.config.TTL),
		redsync.WithTries(tries),
		redsync.WithRetryDelayFunc(chooseRedsyncDelay),
	)
	if err := mutex.LockContext(ctx); err != nil {
		return nil, translateRedsyncError(err)
	}
	return func() error {
		// Unlock has no timeout of its own. This is the one that redsync uses for each try.
		unlockCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), c.config.TTL/20)
		defer cancel()
		if wasHeld, err := mutex.UnlockContext(unlockCtx); !wasHeld {
			return errors.Join(lock.ErrLost, err)
		}
		return nil
	}, nil
}

func chooseRedsyncDelay(int) time.Duration {
	return minRedsyncDelay + rand.N(maxRedsyncDelay-minRedsyncDelay)
}

// translateRedsyncError tells contention from an outage, in which no node reports another holder.
func translateRedsyncError(err error) error {
	_, isTaken := errors.AsType[*redsync.ErrTaken](err)
	_, isTakenOnSomeNode := errors.AsType[*redsync.ErrNodeTaken](err)
	if isTaken || isTakenOnSomeNode || errors.Is(err, redsync.ErrFailed) {
		return fmt.Errorf("%w: %w", lock.ErrBusy, err)
	}
	return fmt.Errorf("%w: %w", lock.ErrUnavailable, err)
}

func (c *redsyncClient) close() error {
	var errs []error
	for _, node := range c.nodes {
		errs = append(errs, node.Close())
	}
	return errors.Join(errs...)
}
