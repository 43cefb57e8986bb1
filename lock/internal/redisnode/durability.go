package redisnode

import (
	"context"
	"errors"
	"fmt"

	"github.com/redis/go-redis/v9"

	"example.com/seckill/lock"
)

// checkClusterDurability checks the eviction policy of every primary of a Cluster, and also the persistence settings
// if durable is set. A check that has passed is not repeated. acquire.lua checks only the primary of its own key, so
// a misconfigured primary would otherwise be detected only when a later key hashes to it.
func (n *Node) checkClusterDurability(ctx context.Context, durable bool) error {
	checked := &n.evictionChecked
	if durable {
		checked = &n.persistenceChecked
	}
	cluster, isCluster := n.client.(*redis.ClusterClient)
	if !isCluster || n.settings.Trusted || checked.Load() {
		return nil
	}
	err := cluster.ForEachMaster(ctx, func(ctx context.Context, primary *redis.Client) error {
		err := primary.Eval(ctx, n.singleScripts.checkServer.source, nil, durable).Err()
		if err == nil {
			return nil
		}
		if refusal := translateScriptError(err); errors.Is(refusal, lock.ErrUnsupported) {
			return fmt.Errorf("primary %s: %w", primary.Options().Addr, refusal)
		}
		return nil // an unreachable primary must not block the keys of the other primaries
	})
	if err == nil && ctx.Err() == nil {
		checked.Store(true)
	}
	return err
}
