package mysqlconn

import (
	"context"
	"database/sql/driver"
	"errors"
	"maps"
	"net"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"
)

// A connection that is closed within proxyCloseThreshold, before any greeting, is assumed to be from a proxy that
// has no backend server.
const proxyCloseThreshold = time.Second

// sessionDefaults overrides the server settings that would reject statements or truncate their results.
var sessionDefaults = map[string]string{
	"autocommit":       "ON",
	"sql_safe_updates": "OFF",
	"sql_select_limit": "18446744073709551615",
	"sql_big_selects":  "ON",
}

// A host is one address of the DSN.
type host struct {
	config  *mysql.Config
	backoff handshakeBackoff
	// hasInvalidCertificate is set from a failed certificate verification until a successful one.
	hasInvalidCertificate atomic.Bool
}

// A connection is a driver connection with its underlying socket.
type connection struct {
	driver.Conn
	socket *socket
}

// keepConfig is the configure function of connections that need no further settings.
func keepConfig(*mysql.Config) {}

// connect logs in to target without checking the server's role. configure adjusts a copy of the DSN's settings.
func (p *Primary) connect(ctx context.Context, target *host, configure func(*mysql.Config)) (connection, error) {
	config := target.config.Clone()
	config.InterpolateParams = true // saves a round trip for each statement
	config.CheckConnLiveness = true
	config.RejectReadOnly = false
	if config.Params == nil {
		config.Params = map[string]string{}
	}
	maps.Copy(config.Params, sessionDefaults)
	configure(config)
	return p.awaitHandshake(ctx, target, config)
}

// awaitHandshake runs a handshake in the background and waits for its result. If ctx is cancelled, it returns but
// the handshake continues: MySQL counts an aborted handshake towards max_connect_errors, and a pending one
// completes as soon as an unresponsive server recovers.
func (p *Primary) awaitHandshake(ctx context.Context, target *host, config *mysql.Config) (connection, error) {
	streak, err := target.backoff.beginAttempt(ctx)
	if err != nil {
		return connection{}, err
	}
	type handshakeResult struct {
		conn connection
		err  error
	}
	results := make(chan handshakeResult)
	isStarted := p.startGoroutine(func() {
		conn, outcome, err := p.runHandshakeIfTrusted(target, config)
		target.backoff.endAttempt(streak, outcome, err)
		select {
		case results <- handshakeResult{conn: conn, err: err}:
		case <-ctx.Done():
			if err == nil {
				_ = conn.Close()
			}
		}
	})
	if !isStarted {
		target.backoff.endAttempt(streak, handshakeNotCounted, nil)
		return connection{}, net.ErrClosed
	}
	select {
	case result := <-results:
		return result.conn, result.err
	case <-ctx.Done():
		return connection{}, ctx.Err()
	}
}

// runHandshake dials and logs in. Only the dial has a timeout: the login waits until the server responds, the
// connection is lost or p is closed.
func (p *Primary) runHandshake(config *mysql.Config) (connection, handshakeOutcome, error) {
	config.Logger = &mysql.NopLogger{} // the driver also returns the errors that it logs
	var dialed *socket
	var dialedAt time.Time
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		ctx, cancel := context.WithTimeout(ctx, connectTimeout)
		defer cancel()
		conn, err := p.options.Dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		dialed = newSocket(conn)
		dialedAt = time.Now()
		return dialed.exposeDescriptor(), nil
	}
	driverConnector, err := mysql.NewConnector(config)
	if err != nil {
		return connection{}, handshakeNotCounted, err
	}
	conn, err := driverConnector.Connect(p.ctx)
	if err != nil {
		return connection{}, classifyHandshakeError(err, dialed, dialedAt), err
	}
	dialed.endHandshake()
	return connection{Conn: conn, socket: dialed}, handshakeNotCounted, nil
}

// classifyHandshakeError returns the outcome of a handshake that failed with err. dialed is nil if the dial failed.
func classifyHandshakeError(err error, dialed *socket, dialedAt time.Time) handshakeOutcome {
	_, isServerError := errors.AsType[*mysql.MySQLError](err)
	isLoginDenied := isServerError && !hasErrorCode(err, codeBadHandshake, codeNetReadError, codeNetReadTimeout)
	switch {
	case dialed == nil, isLoginDenied:
		return handshakeNotCounted
	case dialed.hasReceivedData.Load():
		return handshakeInterrupted
	case time.Since(dialedAt) > proxyCloseThreshold:
		return handshakeUnanswered
	default:
		return handshakeNotCounted
	}
}
