package servers

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strings"

	"github.com/redis/go-redis/v9"

	"example.com/seckill/internal/locking"
)

// A Redis is a temporary redis-server without persistence, so it restarts empty.
type Redis struct {
	*Process
	Password string
}

// StartRedis starts redis-server, with configLines appended to its redis.conf.
func StartRedis(ctx context.Context, configLines ...string) (*Redis, error) {
	return startRedis(ctx, rand.Text(), configLines)
}

// StartOldestRedis starts Redis 6.2, the oldest that the lock drivers support.
func StartOldestRedis(ctx context.Context) (*Redis, error) {
	program, err := findProgram("redis-server", "redis-server-6.2")
	if err != nil {
		return nil, fmt.Errorf("redis-server-6.2 %w: scripts/install-tools takes it from conda-forge", ErrNotInstalled)
	}
	return startRedisProgram(ctx, program, rand.Text(), nil)
}

func startRedis(ctx context.Context, password string, configLines []string, flags ...string) (*Redis, error) {
	program, err := findProgram("redis-server", "redis-server")
	if err != nil {
		return nil, err
	}
	return startRedisProgram(ctx, program, password, configLines, flags...)
}

func startRedisProgram(
	ctx context.Context, program, password string, configLines []string, flags ...string,
) (*Redis, error) {
	process, err := newProcess("redis")
	if err != nil {
		return nil, err
	}
	r := &Redis{Process: process, Password: password}
	process.argv = append([]string{program, process.resolvePath("redis.conf")}, flags...)
	process.checkReady = func(ctx context.Context) error {
		return r.withClient(func(client *redis.Client) error { return client.Ping(ctx).Err() })
	}
	return r, process.startOrStop(ctx, func() error {
		lines := append([]string{
			"bind 127.0.0.1", "port " + extractPort(process.Addr), "requirepass " + password, `save ""`,
			"masterauth " + password, "repl-diskless-sync-delay 0",
		}, configLines...)
		return os.WriteFile(process.resolvePath("redis.conf"), []byte(strings.Join(lines, "\n")), 0o600)
	})
}

// URL returns the connection URL of the server.
func (r *Redis) URL() string { return RedisURL(r.Addr, r.Password) }

// TrustedURL returns URL with trusted=true, so that a lock driver does not wait for the server's warm-up.
func (r *Redis) TrustedURL() string { return r.URL() + "?trusted=true" }

// Restart kills the server and starts it again, empty.
func (r *Redis) Restart(ctx context.Context) error {
	r.Kill()
	return r.Start(ctx)
}

// NewClient returns a new client, which the caller closes.
func (r *Redis) NewClient() *redis.Client {
	return redis.NewClient(&redis.Options{Addr: r.Addr, Password: r.Password, MaxRetries: -1, DialerRetries: 1})
}

// Do sends one command.
func (r *Redis) Do(ctx context.Context, arguments ...string) error {
	args := make([]any, len(arguments))
	for i, argument := range arguments {
		args[i] = argument
	}
	return r.withClient(func(client *redis.Client) error { return client.Do(ctx, args...).Err() })
}

// IsPrimary reports whether the server is reachable and has the role master.
func (r *Redis) IsPrimary(ctx context.Context) bool {
	client := r.NewClient()
	defer func() { _ = client.Close() }()
	return client.InfoMap(ctx, "replication").Item("Replication", "role") == "master"
}

func (r *Redis) withClient(work func(*redis.Client) error) error {
	client := r.NewClient()
	defer func() { _ = client.Close() }()
	return work(client)
}

// RedisURL returns the connection URL for addr and password.
func RedisURL(addr, password string) string { return fmt.Sprintf("redis://:%s@%s", password, addr) }

// A RedisSet is the lock servers of the Redis strategies: one Redis, and the RedLock nodes.
type RedisSet struct {
	Single *Redis
	Nodes  []*Redis
}

// StartRedisSet starts one redis-server process for Single and one for each of Nodes.
func StartRedisSet(ctx context.Context) (*RedisSet, error) {
	set := &RedisSet{}
	for range 1 + locking.RedLockNodes {
		server, err := StartRedis(ctx)
		if err != nil {
			set.Stop()
			return nil, err
		}
		set.Nodes = append(set.Nodes, server)
	}
	set.Single = set.Nodes[0]
	set.Nodes = set.Nodes[1:]
	return set, nil
}

// Servers returns the settings that point at the set.
func (s *RedisSet) Servers() locking.Servers {
	urls := make([]string, len(s.Nodes))
	for i, node := range s.Nodes {
		urls[i] = node.URL()
	}
	return locking.Servers{RedisURL: s.Single.URL(), RedlockURLs: strings.Join(urls, ",")}
}

// Stop stops all servers of the set.
func (s *RedisSet) Stop() {
	if s.Single != nil {
		s.Single.Stop()
	}
	for _, node := range s.Nodes {
		node.Stop()
	}
}
