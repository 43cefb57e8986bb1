package lab

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"strings"

	"golang.org/x/sync/errgroup"

	"example.com/seckill/internal/lab/servers"
	"example.com/seckill/internal/stock/engine"
)

// An InstanceConfig configures one instance of a Cluster.
type InstanceConfig struct {
	Strategy string
	Mode     engine.Mode
	// Program, if set, overrides Config.Program.
	Program string
	// Env adds to or overrides the environment variables that the lab sets.
	Env map[string]string
}

// A Cluster is a set of service instances that share the lab's database and lock servers.
type Cluster []*servers.Instance

// StartCluster concurrently starts one instance for each of configs.
func (l *Lab) StartCluster(ctx context.Context, configs ...InstanceConfig) (Cluster, error) {
	cluster := make(Cluster, len(configs))
	var startups errgroup.Group
	for i, config := range configs {
		env := l.buildInstanceEnv(config)
		startInstance := servers.StartInstance
		if config.Mode == BaselineMode {
			startInstance = servers.StartBaseline
			env[baselineIndexVariable] = fmt.Sprintf(baselineIndexFormat, i, len(configs))
		}
		startups.Go(func() error {
			instance, err := startInstance(ctx, cmp.Or(config.Program, l.config.Program), env)
			cluster[i] = instance
			return err
		})
	}
	if err := startups.Wait(); err != nil {
		cluster.Stop()
		return nil, err
	}
	return cluster, nil
}

func (l *Lab) buildInstanceEnv(config InstanceConfig) map[string]string {
	env := map[string]string{
		"SECKILL_LOCK_STRATEGY":   config.Strategy,
		"SECKILL_MODE":            string(config.Mode),
		"SECKILL_UNSAFE":          "true",
		"SECKILL_MYSQL_DSN":       l.location.MySQLDSN,
		"SECKILL_DATA_DIR":        l.location.DataDir,
		"SECKILL_REDIS_URL":       l.config.Servers.RedisURL,
		"SECKILL_REDLOCK_URLS":    l.config.Servers.RedlockURLs,
		"SECKILL_ZOOKEEPER_ADDRS": l.config.Servers.ZooKeeperAddrs,
		"SECKILL_LOCK_PREFIX":     l.prefix,
		"SECKILL_ADMIN_KEY":       l.Client.key,
		"SECKILL_API_KEY":         rand.Text(),
	}
	addrReplacer := strings.NewReplacer(l.addrReplacements...)
	for name, value := range env {
		env[name] = addrReplacer.Replace(value)
	}
	maps.Copy(env, config.Env)
	return env
}

// URLs returns the base URL of each instance.
func (c Cluster) URLs() []string {
	urls := make([]string, len(c))
	for i, instance := range c {
		urls[i] = instance.URL()
	}
	return urls
}

// Stop stops all instances.
func (c Cluster) Stop() {
	for _, instance := range c {
		if instance != nil {
			instance.Stop()
		}
	}
}

// PeakMemoryMB returns the largest peak resident set size of any instance.
func (c Cluster) PeakMemoryMB() int64 {
	var peakMB int64
	for _, instance := range c {
		peakMB = max(peakMB, instance.PeakMemory()>>20)
	}
	return peakMB
}
