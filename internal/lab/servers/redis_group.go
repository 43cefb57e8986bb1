package servers

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"
)

// A RedisGroup is a Redis Cluster, or a primary with its replicas and Sentinels.
type RedisGroup struct {
	// URL is the connection URL of the whole group.
	URL string
	// Servers are the data nodes. Under Sentinel they are the initial primary, followed by its replicas.
	Servers   []*Redis
	Sentinels []*Redis
}

// Stop stops all servers and Sentinels.
func (g *RedisGroup) Stop() {
	for _, server := range slices.Concat(g.Sentinels, g.Servers) {
		server.Stop()
	}
}

// startRedisGroup calls startMembers with an empty group. If that fails, it stops the members started so far.
func startRedisGroup(startMembers func(group *RedisGroup, password string) error) (*RedisGroup, error) {
	group := &RedisGroup{}
	if err := startMembers(group, rand.Text()); err != nil {
		group.Stop()
		return nil, err
	}
	return group, nil
}

func formatGroupURL(members []*Redis, query url.Values) string {
	for _, member := range members[1:] {
		query.Add("addr", member.Addr)
	}
	return members[0].URL() + "?" + query.Encode()
}

// StartReplica starts a replica that connects to r through primaryAddr, and waits until it is synchronized.
func (r *Redis) StartReplica(ctx context.Context, primaryAddr string) (*Redis, error) {
	configLines := []string{"replicaof " + strings.Replace(primaryAddr, ":", " ", 1)}
	replica, err := startRedisProgram(ctx, r.argv[0], r.Password, configLines)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(r.waitForReplicaOnline(ctx, replica), r.waitForReplication(ctx)); err != nil {
		replica.Stop()
		return nil, err
	}
	return replica, nil
}

// waitForReplicaOnline waits until both r and replica report that the initial synchronization is complete.
func (r *Redis) waitForReplicaOnline(ctx context.Context, replica *Redis) error {
	if err := replica.waitForReply(ctx, "master_link_status:up", "INFO", "replication"); err != nil {
		return err
	}
	return r.waitForReply(ctx, "port="+extractPort(replica.Addr)+",state=online", "INFO", "replication")
}

// waitForReplication waits up to 2 s for the connected replicas to acknowledge all writes so far.
func (r *Redis) waitForReplication(ctx context.Context) error {
	return r.withClient(func(primary *redis.Client) error {
		replicaCount := primary.InfoMap(ctx, "replication").Item("Replication", "connected_slaves")
		// WAIT covers the replication stream only up to this connection's last write, which PUBLISH provides.
		_, err := primary.Pipelined(ctx, func(pipe redis.Pipeliner) error {
			pipe.Publish(ctx, "catch-up", "")
			pipe.Do(ctx, "WAIT", replicaCount, 2000)
			return nil
		})
		return err
	})
}

// BreakReplication lets the first replica catch up, then disconnects it and gives it a wrong password for the
// primary. Sentinel can still reach the replica, and may promote it for some seconds.
func (g *RedisGroup) BreakReplication(ctx context.Context) error {
	waitErr := g.Servers[0].waitForReplication(ctx)
	disconnectErr := g.Servers[1].withClient(func(replica *redis.Client) error {
		return errors.Join(
			replica.ConfigSet(ctx, "masterauth", "wrong").Err(),
			replica.ClientKillByFilter(ctx, "TYPE", "master").Err())
	})
	return errors.Join(waitErr, disconnectErr)
}

// waitForReply repeats a command until its reply contains expected.
func (r *Redis) waitForReply(ctx context.Context, expected, command, argument string) error {
	return r.withClient(func(client *redis.Client) error {
		return r.waitUntil(ctx, func(ctx context.Context) error {
			reply, err := client.Do(ctx, command, argument).Text()
			if err == nil && !strings.Contains(reply, expected) {
				err = fmt.Errorf("the reply to %s %s does not contain %q", command, argument, expected)
			}
			return err
		})
	})
}
