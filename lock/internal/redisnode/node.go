// Package redisnode implements the atomic lock operations on one Redis deployment, for the redislock and redlock
// drivers. A lock is a key with a TTL, plus a queue of waiters. Only the first live waiter may acquire the lock, and
// a release wakes only that waiter.
package redisnode

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"example.com/seckill/lock"
	"example.com/seckill/lock/internal/batch"
)

// maxWarmUp is the maximum time after its start during which a server grants no lock.
const maxWarmUp = 10 * time.Second

// Settings configure one Node. The zero value enables all safety checks.
type Settings struct {
	// Prefix starts the names of all keys and channels.
	Prefix string
	// Trusted is set if the server keeps its locks across a restart. It disables the warm-up and the check of the
	// eviction and persistence settings.
	Trusted bool
	// AllowEviction accepts a server whose maxmemory-policy can evict locks.
	AllowEviction bool
	// NoReplicaWait disables the confirmation of grants and renewals on the replicas.
	NoReplicaWait bool
	// NoSequence disables the sequence counter, so that every grant has sequence number 1.
	NoSequence bool
}

// A Node is one Redis server, or one Sentinel or Cluster deployment.
type Node struct {
	client        redis.UniversalClient
	settings      Settings
	singleScripts lockScripts // for a claim on one key
	setScripts    lockScripts // for a claim on several keys
	batcher       batch.Batcher[redis.Cmder]
	subscriber    *wakeSubscriber

	// safeCheckTimes is indexed by shard; see getSafeCheckTime.
	safeCheckTimes [shardCount]atomic.Int64
	// verifiedPauseEnd is the end of the last failover pause after which Sentinel was queried for the primary.
	verifiedPauseEnd atomic.Int64
	// Each of these is set once all primaries of a Cluster have passed that check.
	evictionChecked, persistenceChecked atomic.Bool
}

// New returns a Node that uses client.
func New(client redis.UniversalClient, settings Settings) *Node {
	singleScripts, setScripts := buildScripts(settings)
	return &Node{
		client:        client,
		settings:      settings,
		singleScripts: singleScripts,
		setScripts:    setScripts,
		subscriber:    newWakeSubscriber(client, settings.Prefix+"wake:"),
	}
}

// IsSingleServer reports whether all keys are on the same server, so that one script can access any of them.
func (n *Node) IsSingleServer() bool {
	_, isSingleServer := n.client.(*redis.Client)
	return isSingleServer
}

// Ping checks that the server responds.
func (n *Node) Ping(ctx context.Context) error { return n.client.Ping(ctx).Err() }

// Close ends the subscription for wake-up messages. It leaves the client open.
func (n *Node) Close() { n.subscriber.close() }

// MaxRenewalInterval returns how often a holder must renew in order to detect a server restart before the warm-up
// ends. It returns 0 for a trusted server, which has no warm-up.
func (n *Node) MaxRenewalInterval() time.Duration {
	if n.settings.Trusted {
		return 0
	}
	return maxWarmUp / 3
}

// Inspect returns the holder of the lock on key, or the zero Holder if the lock is free.
func (n *Node) Inspect(ctx context.Context, key string) (lock.Holder, error) {
	value, err := n.client.Get(ctx, n.settings.BuildKeys(key, nil).holderKey).Result()
	if errors.Is(err, redis.Nil) {
		return lock.Holder{}, nil
	}
	if err != nil {
		n.reloadClusterState(ctx)
		return lock.Holder{}, err
	}
	return parseValue(value), nil
}

// getSafeCheckTime returns the variable that holds the server time, in microseconds, at which acquire.lua last found
// the server of shard past its warm-up and without replicas. The script skips its server check for 5 ms after that.
func (n *Node) getSafeCheckTime(shard int) *atomic.Int64 {
	if n.IsSingleServer() {
		return &n.safeCheckTimes[0]
	}
	return &n.safeCheckTimes[shard]
}

// reloadClusterState is called after any failed command, since the cause may be a failover. A dead primary sends no
// redirection, so a Cluster client would otherwise keep using it until the periodic slot refresh, a minute later.
func (n *Node) reloadClusterState(ctx context.Context) {
	if cluster, isCluster := n.client.(*redis.ClusterClient); isCluster {
		cluster.ReloadState(ctx)
	}
}
