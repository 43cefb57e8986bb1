package locking

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"example.com/seckill/internal/stock/engine"
	"example.com/seckill/lock"
)

// Config has the settings of one strategy.
type Config struct {
	Name    string
	Servers Servers
	// Prefix starts the names of the strategy's keys on its servers.
	Prefix string
	TTL    time.Duration
	Mode   engine.Mode
	Log    *slog.Logger
	// FallbackRedis, if set, provides the servers for a Redis strategy whose setting is empty.
	FallbackRedis func() (Servers, error)
}

// Check validates the settings, without contacting a server.
func (c Config) Check() error {
	strategy, err := Open(c)
	if err != nil {
		return err
	}
	return strategy.Close()
}

// withStrategy returns the settings for the named strategy, with the fallback servers if it needs them.
func (c Config) withStrategy(name string) (Config, error) {
	c.Name = name
	if !UsesRedis(name) || c.FallbackRedis == nil || len(c.Servers.RedisURLs(name)) > 0 {
		return c, nil
	}
	servers, err := c.FallbackRedis()
	c.Servers = servers
	return c, err
}

// A Strategy is an [engine.Strategy] together with its connections.
type Strategy struct {
	engine.Strategy
	// leases is nil for a strategy without a lock client.
	leases *batchLeases
}

// Open prepares a strategy. It does not contact the servers, so they may be down when the service starts.
func Open(config Config) (*Strategy, error) {
	if config.Name == None {
		return &Strategy{Strategy: Unlocked()}, nil
	}
	strategy, exists := findStrategy(config.Name)
	if !exists {
		return nil, newUnknownStrategyError(config.Name)
	}

	var client leaseClient
	var err error
	switch {
	case strategy.openDriver != nil:
		client, err = openDriverClient(config)
	case strategy.openLeases != nil:
		client, err = openWithSetting(strategy.servers, config.Servers, func(addresses string) (leaseClient, error) {
			return strategy.openLeases(addresses, config)
		})
	default:
		return &Strategy{Name: config.Name}, nil
	}
	if err != nil {
		return nil, err
	}
	leases := newBatchLeases(client, config.Log)
	return &Strategy{Name: config.Name, Leases: leases, leases: leases}, nil
}

// Check takes and releases a lease, to see that the strategy's servers grant one.
func (s *Strategy) Check(ctx context.Context) error {
	if s.leases == nil {
		return nil
	}
	release, err := s.leases.client.lock(ctx, "check", 0)
	if errors.Is(err, lock.ErrBusy) {
		// Another instance is running the same check.
		return nil
	}
	if err != nil {
		return err
	}
	return release()
}

// Close closes the connections to the lock servers.
func (s *Strategy) Close() error {
	if s.leases == nil {
		return nil
	}
	return s.leases.client.close()
}
