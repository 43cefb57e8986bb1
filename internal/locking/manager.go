package locking

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"example.com/seckill/internal/database"
	"example.com/seckill/internal/pause"
	"example.com/seckill/internal/stock"
	"example.com/seckill/internal/stock/engine"
	"example.com/seckill/lock"
)

const switchPollInterval = 500 * time.Millisecond

// A StrategyManager has the current strategy of an instance, and switches it at run time.
// Instances need not switch at the same moment: while they differ, the version check keeps the stock correct.
type StrategyManager struct {
	config      Config
	monitor     *healthMonitor
	switchStore switchStore
	current     atomic.Pointer[Strategy]
	logThrottle rate.Sometimes

	// switchMu keeps the stored switch and current consistent. It is held during queries.
	switchMu sync.Mutex
	// openedMu guards opened. A strategy stays open until Close, since a batch may still hold its leases.
	openedMu sync.Mutex
	opened   map[string]*Strategy
}

// NewStrategyManager starts with the stored switch if that was made under the same configured strategy.
// Otherwise it deletes that switch, so that a change of the setting always takes effect.
func NewStrategyManager(ctx context.Context, config Config, db *database.DB) (*StrategyManager, error) {
	m := &StrategyManager{
		config: config,
		monitor: &healthMonitor{
			config:        config,
			databaseProbe: probe{address: "database", ping: db.Ping},
			probeSets:     map[string]probeSet{},
		},
		switchStore: switchStore{db: db},
		logThrottle: rate.Sometimes{Interval: time.Minute},
		opened:      map[string]*Strategy{},
	}
	if err := m.start(ctx); err != nil {
		return nil, errors.Join(err, m.Close())
	}
	return m, nil
}

func (m *StrategyManager) start(ctx context.Context) error {
	configured, err := m.getOrOpen(m.config.Name)
	if err != nil {
		return err
	}
	m.current.Store(configured)
	if err := m.switchStore.deleteIfOutdated(ctx, m.config.Name); err != nil {
		return err
	}
	return m.applyStoredSwitch(ctx)
}

// Current returns the strategy for the next batch.
func (m *StrategyManager) Current() engine.Strategy { return m.current.Load().Strategy }

// Configured returns the name of the strategy in this instance's settings.
func (m *StrategyManager) Configured() string { return m.config.Name }

// LostLeases returns the number of leases that ended before their batch did.
func (m *StrategyManager) LostLeases() int64 {
	m.openedMu.Lock()
	defer m.openedMu.Unlock()
	var count int64
	for _, strategy := range m.opened {
		if strategy.leases != nil {
			count += strategy.leases.lostCount.Load()
		}
	}
	return count
}

// Check returns an error unless the servers of the current strategy grant a lock.
func (m *StrategyManager) Check(ctx context.Context) error { return m.current.Load().Check(ctx) }

// Health pings every node of every strategy.
func (m *StrategyManager) Health(ctx context.Context) []Health { return m.monitor.checkAll(ctx) }

// Switch moves all instances to the named strategy, if its servers are configured and grant a lock here.
func (m *StrategyManager) Switch(ctx context.Context, name string) error {
	name = strings.ToLower(strings.TrimSpace(name))
	if !slices.Contains(Names(), name) {
		return stock.NewInvalidError("strategy", "must be one of "+strings.Join(Names(), ", "))
	}
	next, err := m.getOrOpen(name)
	if err != nil {
		return stock.NewInvalidError("strategy", "cannot be used: "+err.Error())
	}
	err = next.Check(ctx)
	if errors.Is(err, lock.ErrUnsupported) {
		return stock.NewInvalidError("strategy", "cannot be used: "+err.Error())
	}
	if err != nil {
		return fmt.Errorf("%w: %w", stock.ErrUnavailable, err)
	}

	m.switchMu.Lock()
	defer m.switchMu.Unlock()
	if err := m.switchStore.write(ctx, name, m.config.Name, m.Current().Name); err != nil {
		m.config.Log.Warn("cannot store the switch", "cause", err)
		return stock.ErrOutcomeUnknown
	}
	m.setCurrent(next)
	return nil
}

// Follow applies the switches that other instances store, until ctx ends.
func (m *StrategyManager) Follow(ctx context.Context) {
	// The error is dropped, since the engine logs an outage of the database.
	pause.Repeat(ctx, switchPollInterval, func() { _ = m.applyStoredSwitch(ctx) })
}

func (m *StrategyManager) applyStoredSwitch(ctx context.Context) error {
	m.switchMu.Lock()
	defer m.switchMu.Unlock()
	name, err := m.switchStore.read(ctx)
	if err != nil || name == "" {
		return err
	}
	if next, err := m.getOrOpen(name); err == nil {
		m.setCurrent(next)
	} else {
		m.logThrottle.Do(func() { m.config.Log.Warn("cannot follow the switch", "to", name, "cause", err) })
	}
	return nil
}

func (m *StrategyManager) setCurrent(next *Strategy) {
	if previous := m.current.Swap(next); previous != next {
		m.config.Log.Info("switched the lock strategy", "from", previous.Name, "to", next.Name)
	}
}

func (m *StrategyManager) getOrOpen(name string) (*Strategy, error) {
	m.openedMu.Lock()
	defer m.openedMu.Unlock()
	if strategy := m.opened[name]; strategy != nil {
		return strategy, nil
	}
	config, err := m.config.withStrategy(name)
	if err != nil {
		return nil, err
	}
	strategy, err := Open(config)
	if err != nil {
		return nil, err
	}
	m.opened[name] = strategy
	return strategy, nil
}

// Close closes the connections to all lock servers.
func (m *StrategyManager) Close() error {
	m.openedMu.Lock()
	defer m.openedMu.Unlock()
	errs := []error{m.monitor.close()}
	for _, strategy := range m.opened {
		errs = append(errs, strategy.Close())
	}
	return errors.Join(errs...)
}
