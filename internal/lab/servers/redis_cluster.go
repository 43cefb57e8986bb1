package servers

import (
	"context"
	"errors"
	"net/url"
	"strconv"

	"github.com/redis/go-redis/v9"
)

// StartRedisCluster starts a Redis Cluster of three primaries.
func StartRedisCluster(ctx context.Context) (*RedisGroup, error) {
	const (
		primaryCount = 3
		slotCount    = 16384
	)
	return startRedisGroup(func(group *RedisGroup, password string) error {
		for i := range primaryCount {
			node, err := group.startClusterNode(ctx, password)
			if err != nil {
				return err
			}
			firstSlot := strconv.Itoa(i * slotCount / primaryCount)
			lastSlot := strconv.Itoa((i+1)*slotCount/primaryCount - 1)
			if err := node.Do(ctx, "CLUSTER", "ADDSLOTSRANGE", firstSlot, lastSlot); err != nil {
				return err
			}
		}
		for _, node := range group.Servers {
			if err := node.waitForClusterOK(ctx); err != nil {
				return err
			}
		}
		group.URL = formatGroupURL(group.Servers, url.Values{"cluster": {"true"}})
		return nil
	})
}

// startClusterNode starts a node, appends it to Servers and sends CLUSTER MEET for it to every node.
func (g *RedisGroup) startClusterNode(ctx context.Context, password string) (*Redis, error) {
	busAddr, err := ReserveAddr()
	if err != nil {
		return nil, err
	}
	busPort := extractPort(busAddr)
	node, err := startRedis(ctx, password, []string{"cluster-enabled yes", "cluster-port " + busPort})
	if err != nil {
		return nil, err
	}
	g.Servers = append(g.Servers, node)
	for _, member := range g.Servers {
		err = errors.Join(err, member.Do(ctx, "CLUSTER", "MEET", "127.0.0.1", extractPort(node.Addr), busPort))
	}
	return node, err
}

// AddClusterReplica starts a replica of primary, and waits until it is synchronized.
func (g *RedisGroup) AddClusterReplica(ctx context.Context, primary *Redis) (*Redis, error) {
	replica, err := g.startClusterNode(ctx, primary.Password)
	if err != nil {
		return nil, err
	}
	err = primary.withClient(func(client *redis.Client) error {
		primaryID := client.ClusterMyID(ctx).Val()
		return replica.waitUntil(ctx, func(ctx context.Context) error {
			return replica.Do(ctx, "CLUSTER", "REPLICATE", primaryID)
		})
	})
	if err != nil {
		return nil, err
	}
	return replica, errors.Join(primary.waitForReplicaOnline(ctx, replica), replica.waitForClusterOK(ctx))
}

func (r *Redis) waitForClusterOK(ctx context.Context) error {
	return r.waitForReply(ctx, "cluster_state:ok", "CLUSTER", "INFO")
}
