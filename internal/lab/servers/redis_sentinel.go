package servers

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// SentinelMaster is the master name that the Sentinels monitor.
const SentinelMaster = "primary"

// StartSentinel starts a primary, a replica and three Sentinels that fail over within seconds.
func StartSentinel(ctx context.Context) (*RedisGroup, error) {
	return startSentinel(ctx, 1, "down-after-milliseconds %s 500", "failover-timeout %s 2000")
}

// StartSentinelWithDefaultTimeouts starts a primary, replicaCount replicas and three Sentinels. Redis's default
// timeouts are long enough that a busy machine causes no failover.
func StartSentinelWithDefaultTimeouts(ctx context.Context, replicaCount int) (*RedisGroup, error) {
	return startSentinel(ctx, replicaCount)
}

// startSentinel takes Sentinel directives as settings, each with %s for the master name.
func startSentinel(ctx context.Context, replicaCount int, settings ...string) (*RedisGroup, error) {
	return startRedisGroup(func(group *RedisGroup, password string) error {
		primary, err := startRedis(ctx, password, nil)
		if err != nil {
			return err
		}
		group.Servers = append(group.Servers, primary)
		for range replicaCount {
			replica, err := primary.StartReplica(ctx, primary.Addr)
			if err != nil {
				return err
			}
			group.Servers = append(group.Servers, replica)
		}
		configLines := []string{
			fmt.Sprintf("sentinel monitor %s %s 2", SentinelMaster, strings.Replace(primary.Addr, ":", " ", 1)),
			fmt.Sprintf("sentinel auth-pass %s %s", SentinelMaster, password),
		}
		for _, setting := range settings {
			configLines = append(configLines, "sentinel "+fmt.Sprintf(setting, SentinelMaster))
		}
		for range 3 {
			sentinel, err := startRedis(ctx, password, configLines, "--sentinel")
			if err != nil {
				return err
			}
			group.Sentinels = append(group.Sentinels, sentinel)
		}
		expectedTopology := fmt.Sprintf("slaves=%d,sentinels=3", replicaCount)
		for _, sentinel := range group.Sentinels {
			if err := sentinel.waitForReply(ctx, expectedTopology, "INFO", "sentinel"); err != nil {
				return err
			}
		}
		query := url.Values{"master_name": {SentinelMaster}, "password": {password}}
		group.URL = formatGroupURL(group.Sentinels, query)
		return nil
	})
}

// NewFailoverClient returns a new client with go-redis's defaults, which the caller closes.
// It learns of the primary from the Sentinel that leads a planned failover.
func (g *RedisGroup) NewFailoverClient() *redis.Client {
	leader := g.Sentinels[0]
	return redis.NewFailoverClient(&redis.FailoverOptions{
		MasterName:       SentinelMaster,
		SentinelAddrs:    []string{leader.Addr},
		SentinelPassword: leader.Password,
		Password:         leader.Password,
	})
}

// BeginFailover sends SENTINEL FAILOVER, and returns a replica as soon as it has been promoted.
// The Sentinels still report the old primary for most of a second after that.
func (g *RedisGroup) BeginFailover(ctx context.Context) (promoted *Redis, err error) {
	leader := g.Sentinels[0]
	if err := leader.waitUntil(ctx, g.checkInfoRefreshDue); err != nil {
		return nil, err
	}
	if err := leader.Do(ctx, "SENTINEL", "FAILOVER", SentinelMaster); err != nil {
		return nil, err
	}
	err = leader.waitUntil(ctx, func(ctx context.Context) error {
		for _, replica := range g.Servers[1:] {
			if replica.IsPrimary(ctx) {
				promoted = replica
				return nil
			}
		}
		return errors.New("no replica has been promoted")
	})
	return promoted, err
}

// checkInfoRefreshDue returns an error unless a failover would make Sentinel send INFO to the replicas immediately.
// The next INFO, which detects the promotion, then comes a full second later. Otherwise it could come at any time.
func (g *RedisGroup) checkInfoRefreshDue(ctx context.Context) error {
	return g.Sentinels[0].withSentinelClient(func(sentinel *redis.SentinelClient) error {
		replicas, err := sentinel.Replicas(ctx, SentinelMaster).Result()
		for _, replica := range replicas {
			milliseconds, _ := strconv.Atoi(replica["info-refresh"])
			// Outside a failover, Sentinel sends INFO every 10 s.
			age := time.Duration(milliseconds) * time.Millisecond
			if age < time.Second || age > 9*time.Second {
				return fmt.Errorf("a replica's info-refresh is %v, expected 1s to 9s", age)
			}
		}
		return err
	})
}

// WaitForPrimary waits until all Sentinels report primary as the master.
func (g *RedisGroup) WaitForPrimary(ctx context.Context, primary *Redis) (err error) {
	for _, sentinel := range g.Sentinels {
		err = errors.Join(err, sentinel.withSentinelClient(func(client *redis.SentinelClient) error {
			return sentinel.waitUntil(ctx, func(ctx context.Context) error {
				hostAndPort, err := client.GetMasterAddrByName(ctx, SentinelMaster).Result()
				if err == nil && strings.Join(hostAndPort, ":") != primary.Addr {
					err = fmt.Errorf("the Sentinel's primary is %v, expected %s", hostAndPort, primary.Addr)
				}
				return err
			})
		}))
	}
	return err
}

func (r *Redis) withSentinelClient(work func(*redis.SentinelClient) error) error {
	sentinel := redis.NewSentinelClient(&redis.Options{Addr: r.Addr, Password: r.Password})
	defer func() { _ = sentinel.Close() }()
	return work(sentinel)
}
