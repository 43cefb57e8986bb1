package redisnode

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// replicaTimeout is the timeout of WAIT. It is below the read timeout of the clients that Dial creates.
	replicaTimeout = 800 * time.Millisecond
	// maxReplicaLag is the lag from which a replica counts as unresponsive and is no longer waited for. A healthy
	// replica reports every second. Redis counts whole seconds, so the actual lag may be up to one second less.
	maxReplicaLag = 4 * time.Second
	// failoverPause is how long a primary refuses grants and renewals after it has lost a replica. Sentinel reports
	// the new primary about a second after its promotion, and a lease with the default TTL outlasts the pause.
	failoverPause = 4 * time.Second
	// shortPause is long enough for a primary to read its pending input: the failover notification in a Cluster,
	// or the reports of replicas that appear unresponsive only because the primary itself has stalled.
	shortPause = 500 * time.Millisecond

	// sentinelClientAddress is the Options().Addr of a go-redis client that gets its address from Sentinel.
	sentinelClientAddress = "FailoverClient"
)

// runOnPrimary runs acquire.lua or renew.lua. If the server reports a failover pause that this Node has not seen yet,
// runOnPrimary queries Sentinel for the current primary and runs the script again.
//
// Waiting for Sentinel's notification is not sufficient: the Sentinel that leads a failover announces it only after
// the other replicas have resynchronized, which can take minutes.
func (n *Node) runOnPrimary(ctx context.Context, script luaScript, keys []any, args ...any) (scriptReply, error) {
	for {
		verifiedPauseEnd := n.verifiedPauseEnd.Load()
		reply, err := parseScriptReply(n.runScript(ctx, script, keys, args...))
		if err != nil || reply.pauseEnd == 0 || reply.pauseEnd == verifiedPauseEnd {
			return reply, err
		}
		client, isSingleServer := n.client.(*redis.Client)
		if !isSingleServer || client.Options().Addr != sentinelClientAddress {
			return reply, nil
		}
		// Each dial queries Sentinel, and closes the client's connections to every server but the current primary.
		connection, err := client.Options().Dialer(ctx, "tcp", sentinelClientAddress)
		if err != nil {
			return scriptReply{}, fmt.Errorf("query Sentinel for the primary after the loss of a replica: %w", err)
		}
		_ = connection.Close()
		n.verifiedPauseEnd.Store(reply.pauseEnd)
	}
}

// waitForReplicas returns nil once replicaCount replicas have the lock. WAIT covers only the writes of its own
// connection, so it is pipelined after a renewal, which the replicas receive after all earlier writes.
func (c *NodeClaim) waitForReplicas(ctx context.Context, value string, replicaCount int64) error {
	if replicaCount == 0 {
		return nil
	}
	primary, err := c.node.findPrimaryClient(ctx, c.keys.holderKey)
	if err != nil {
		return err
	}
	renewArgs := slices.Concat(
		[]any{"eval", c.scripts.confirm.source, len(c.keys.scriptKeys)},
		c.keys.scriptKeys,
		[]any{value, roundUpToMilliseconds(c.request.TTL)},
	)
	pipeline := primary.Pipeline()
	renewCommand := pipeline.Do(ctx, renewArgs...)
	waitCommand := pipeline.Do(ctx, "wait", replicaCount, replicaTimeout.Milliseconds())
	_, err = pipeline.Exec(ctx)
	if renewCommand.Err() == nil && isWaitForbidden(waitCommand.Err()) {
		return fmt.Errorf("%w: %w", errWaitForbidden, waitCommand.Err())
	}
	if err != nil {
		c.node.reloadClusterState(ctx)
		return fmt.Errorf("confirm the lock on the replicas: %w", err)
	}
	if renewCommand.Val() == int64(0) {
		return errLostBeforeConfirmation
	}
	if confirmedCount, _ := waitCommand.Int64(); confirmedCount < replicaCount {
		return fmt.Errorf("only %d of %d connected replicas confirmed the lock within %v",
			confirmedCount, replicaCount, replicaTimeout)
	}
	return nil
}

// isWaitForbidden reports whether err, the reply to WAIT, means that an ACL or the provider forbids the command.
// Providers use different messages, so any ERR counts, except the one from a primary that has just been demoted.
func isWaitForbidden(err error) bool {
	if _, isReply := errors.AsType[redis.Error](err); !isReply {
		return false
	}
	code, message, _ := strings.Cut(err.Error(), " ")
	return code == "NOPERM" || (code == "ERR" && !strings.Contains(message, "with replica instances"))
}

// findPrimaryClient returns a client that sends a whole pipeline to the primary of key, on one connection.
func (n *Node) findPrimaryClient(ctx context.Context, key string) (redis.Cmdable, error) {
	switch client := n.client.(type) {
	case *redis.ClusterClient:
		return client.MasterForKey(ctx, key)
	case *redis.Ring:
		return client.GetShardClientForKey(key)
	}
	return n.client, nil
}
