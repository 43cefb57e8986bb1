package locking

import (
	"context"
	"errors"
	"net/url"
	"sync"
	"time"
)

const probeTimeout = 700 * time.Millisecond

// Health is the state of one strategy's servers, as this instance sees it.
type Health struct {
	Strategy string
	// Unavailable names the setting that prevents this instance from using the strategy, or is nil.
	Unavailable error
	Nodes       []NodeHealth
}

// NodeHealth is the state of one server. A Sentinel group or a Redis Cluster counts as one.
type NodeHealth struct {
	Address string
	Up      bool
}

// A probe has its own connection to one node, since a driver reports only on its quorum.
type probe struct {
	address string
	ping    func(context.Context) error
}

// A probeSet has the probes of one strategy, or the reason why it has none.
type probeSet struct {
	probes []probe
	err    error
}

// A healthMonitor opens its probes on first use.
type healthMonitor struct {
	config        Config
	databaseProbe probe

	mu        sync.Mutex
	probeSets map[string]probeSet
	backends  []Backend
}

// checkAll pings all nodes of all strategies concurrently.
func (m *healthMonitor) checkAll(ctx context.Context) []Health {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	var results []Health
	var pings sync.WaitGroup
	for _, strategy := range strategies {
		set := m.getProbeSet(strategy)
		nodes := make([]NodeHealth, len(set.probes))
		for i, probe := range set.probes {
			pings.Go(func() { nodes[i] = NodeHealth{Address: probe.address, Up: probe.ping(ctx) == nil} })
		}
		results = append(results, Health{Strategy: strategy.name, Unavailable: set.err, Nodes: nodes})
	}
	pings.Wait()
	return results
}

func (m *healthMonitor) getProbeSet(strategy descriptor) probeSet {
	m.mu.Lock()
	defer m.mu.Unlock()
	set, isOpen := m.probeSets[strategy.name]
	if !isOpen {
		set.probes, set.err = m.openProbes(strategy)
		m.probeSets[strategy.name] = set
	}
	return set
}

func (m *healthMonitor) openProbes(strategy descriptor) ([]probe, error) {
	config, err := m.config.withStrategy(strategy.name)
	if err != nil {
		return nil, err
	}
	if err := config.Check(); err != nil {
		return nil, err
	}
	setting := strategy.servers
	if setting.openNodeDriver == nil {
		return []probe{m.databaseProbe}, nil
	}

	var probes []probe
	for _, address := range setting.listNodes(config.Servers) {
		backend, err := setting.openNodeDriver(address, ServiceNamespace(config.Prefix), config.TTL)
		if err != nil {
			return probes, err
		}
		m.backends = append(m.backends, backend)
		if setting.isRedis {
			// The URL may contain a password. The driver has accepted it, so it parses.
			parsed, _ := url.Parse(address)
			address = parsed.Host
		}
		probes = append(probes, probe{address: address, ping: backend.Ping})
	}
	return probes, nil
}

func (m *healthMonitor) close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	var errs []error
	for _, backend := range m.backends {
		errs = append(errs, backend.Close())
	}
	return errors.Join(errs...)
}
