package mysqlconn

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// connectTimeout bounds a dial, a discovery, and the opening of a pool's connection.
const connectTimeout = 3 * time.Second

// A Primary connects pools to the one server that has the latest data and is writable. It closes all connections
// when that server stops being the primary, or when it is unresponsive and another server has become the primary.
type Primary struct {
	hosts   []*host
	options Options
	// lastPrimary is the latest state of a primary. It outlives the epoch, because the next primary is validated
	// against it.
	lastPrimary atomic.Pointer[serverState]
	// requiredWatermark is the lowest result of [Options.WatermarkQuery] that a server may have. It never decreases.
	requiredWatermark atomic.Int64

	// Close cancels ctx and waits for goroutines.
	ctx        context.Context
	cancel     context.CancelFunc
	goroutines sync.WaitGroup

	mu sync.Mutex
	// epoch and discovery are the most recent ones, which may have ended. Both are nil initially.
	epoch     *primaryEpoch
	discovery *discovery
}

// Options configure a Primary. All fields are optional.
type Options struct {
	// Accept rejects a writable server by returning an error.
	Accept func(Server) error
	// Dial opens the connections, and may return any [net.Conn]. A wrapper should forward two methods of
	// [net.TCPConn] if it can. Without SyscallConn, an idle connection that the server has closed fails one
	// statement before it is replaced. Without SetLinger, a handshake that is pending when the process
	// exits counts towards max_connect_errors.
	Dial func(ctx context.Context, network, addr string) (net.Conn, error)
	// WatermarkQuery detects a stale copy without GTIDs. It selects two integers: a counter that the application
	// increments after its commits, and the highest value of that counter that is known to be durable. A server is
	// rejected if its counter is below a durable value that any primary has returned. Both count as 0 if the query
	// returns no row, or if its table or column is missing or may not be read.
	WatermarkQuery string
}

// NewPrimary returns a Primary for the hosts of dsn. It does not contact them until a connection is requested.
func NewPrimary(dsn *DSN, options Options) *Primary {
	if options.Accept == nil {
		options.Accept = func(Server) error { return nil }
	}
	if options.Dial == nil {
		options.Dial = new(net.Dialer).DialContext
	}
	primary := &Primary{options: options}
	for _, config := range dsn.hosts {
		primary.hosts = append(primary.hosts, &host{config: config})
	}
	primary.ctx, primary.cancel = context.WithCancel(context.Background())
	return primary
}

// Close closes all connections, and waits for the background goroutines.
func (p *Primary) Close() {
	p.mu.Lock()
	p.cancel()
	p.mu.Unlock()
	p.goroutines.Wait()
}

// startGoroutine runs task in the background and returns true, unless p is closed.
func (p *Primary) startGoroutine(task func()) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ctx.Err() != nil {
		return false
	}
	p.goroutines.Go(task)
	return true
}

// Server returns the variables of the primary. It runs a discovery if no primary is known.
func (p *Primary) Server(ctx context.Context) (Server, error) {
	epoch, err := p.awaitEpoch(ctx)
	if err != nil {
		return nil, err
	}
	return epoch.server, nil
}

// HandleError closes all connections to the current server if err shows that it is read-only.
func (p *Primary) HandleError(err error) {
	if !IsReadOnly(err) {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.epoch != nil {
		p.epoch.cancel()
	}
}

// awaitEpoch returns the current epoch. If there is none, it waits for a discovery that concurrent callers share.
func (p *Primary) awaitEpoch(ctx context.Context) (*primaryEpoch, error) {
	p.mu.Lock()
	if epoch := p.epoch; epoch != nil && epoch.ctx.Err() == nil {
		p.mu.Unlock()
		return epoch, nil
	}
	if p.ctx.Err() != nil {
		p.mu.Unlock()
		return nil, net.ErrClosed
	}
	if p.discovery == nil || p.discovery.isStale() {
		started := &discovery{done: make(chan struct{})}
		p.discovery = started
		p.goroutines.Go(func() { p.runDiscovery(started) })
	}
	shared := p.discovery
	p.mu.Unlock()
	select {
	case <-shared.done:
		return shared.epoch, shared.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// runDiscovery finds the primary, starts its epoch, and publishes the result in shared.
func (p *Primary) runDiscovery(shared *discovery) {
	found, err := p.findPrimary(p.ctx, connectTimeout)
	p.mu.Lock()
	defer p.mu.Unlock()
	shared.err = err
	shared.endedAt = time.Now()
	if err == nil {
		p.setLastPrimary(found.state)
		epoch := &primaryEpoch{host: found.host, server: found.state.Server}
		epoch.ctx, epoch.cancel = context.WithCancel(p.ctx)
		shared.epoch = epoch
		p.epoch = epoch
		p.goroutines.Go(func() { p.monitorEpoch(epoch) })
	}
	close(shared.done)
}

// recordState stores state as that of the last primary, unless a newer epoch has replaced epoch.
func (p *Primary) recordState(epoch *primaryEpoch, state *serverState) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.epoch == epoch {
		p.setLastPrimary(state)
	}
}

// setLastPrimary must be called with p.mu held.
func (p *Primary) setLastPrimary(state *serverState) {
	p.lastPrimary.Store(state)
	p.RequireWatermark(state.durableWatermark)
}
