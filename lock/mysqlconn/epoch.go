package mysqlconn

import (
	"context"
	"database/sql/driver"
	"sync"
	"sync/atomic"
	"time"
)

const (
	healthCheckInterval = 400 * time.Millisecond
	// healthCheckTimeout is how long the primary may take to respond before all hosts are probed for a new one.
	healthCheckTimeout = 500 * time.Millisecond
	// epochIdleTimeout ends an epoch that has no connections, so that an idle program stops its health checks.
	epochIdleTimeout = time.Minute
)

// A primaryEpoch is the period during which one server is used as the primary.
type primaryEpoch struct {
	host   *host
	server Server
	// Cancelling ctx ends the epoch and closes its connections. Calls on them fail immediately, and the pools
	// replace them.
	ctx         context.Context
	cancel      context.CancelFunc
	socketCount atomic.Int64
}

// registerSocket arranges for conn to be closed when the epoch ends.
func (e *primaryEpoch) registerSocket(conn *socket) {
	e.socketCount.Add(1)
	unregister := context.AfterFunc(e.ctx, func() { _ = conn.Conn.Close() })
	conn.onClose = sync.OnceFunc(func() {
		unregister()
		e.socketCount.Add(-1)
	})
}

// monitorEpoch ends epoch when its server is rejected, or is unresponsive while another server is the primary.
// A server that is only slow keeps its connections.
func (p *Primary) monitorEpoch(epoch *primaryEpoch) {
	defer epoch.cancel()
	checker := &healthChecker{primary: p, epoch: epoch}
	defer checker.closeConnection()
	lastUsedAt := time.Now()
	delay := healthCheckInterval
	for time.Since(lastUsedAt) < epochIdleTimeout {
		sleep(epoch.ctx, delay)
		if epoch.ctx.Err() != nil {
			return
		}
		if epoch.socketCount.Load() > 0 {
			lastUsedAt = time.Now()
		}
		state, err := checker.checkServer()
		if isRejection(err) {
			return
		}
		delay = healthCheckInterval
		if err != nil {
			delay = discoveryRetryDelay
			found, err := p.findPrimary(epoch.ctx, 2*healthCheckTimeout)
			if err != nil {
				continue
			}
			state = found.state
		}
		if state.identity() != epoch.server.identity() {
			return
		}
		p.recordState(epoch, state)
	}
}

// A healthChecker checks the server of one epoch, and reuses its connection between checks.
type healthChecker struct {
	primary *Primary
	epoch   *primaryEpoch
	conn    driver.Conn // nil while disconnected
}

// checkServer returns the server's state, or an error if it is unresponsive or rejected.
func (c *healthChecker) checkServer() (*serverState, error) {
	ctx, cancel := context.WithTimeout(c.epoch.ctx, healthCheckTimeout)
	defer cancel()
	if c.conn == nil {
		conn, state, err := c.primary.connectAndValidate(ctx, c.epoch.host, keepConfig)
		c.conn = conn.Conn
		return state, err
	}
	// The open connection shows that the server has not restarted since it was validated. So its self-reported
	// state is sufficient, however many members have left its group since.
	state, err := c.primary.inspectServer(ctx, c.conn)
	if err != nil {
		c.closeConnection()
		return nil, err
	}
	return state, state.rejection
}

func (c *healthChecker) closeConnection() {
	if c.conn != nil {
		_ = c.conn.Close()
		c.conn = nil
	}
}
