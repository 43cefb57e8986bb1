package mysqlconn

import (
	"context"
	"database/sql/driver"
	"errors"

	"github.com/go-sql-driver/mysql"
)

var errPrimaryChanged = errors.New("the primary has changed")

// Connector returns the connector for one pool. configure adjusts a copy of the DSN's settings, and
// initStatements returns the statements to execute on each new connection.
func (p *Primary) Connector(configure func(*mysql.Config), initStatements func(Server) []string) driver.Connector {
	return connector{primary: p, configure: configure, initStatements: initStatements}
}

type connector struct {
	primary        *Primary
	configure      func(*mysql.Config)
	initStatements func(Server) []string
}

func (connector) Driver() driver.Driver { return mysql.MySQLDriver{} }

// Connect validates the server of every new connection, because an address can move to another server.
func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	epoch, err := c.primary.awaitEpoch(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	conn, state, err := c.primary.connectAndValidate(ctx, epoch.host, c.configure)
	if err == nil && state.identity() != epoch.server.identity() {
		err = errors.Join(errPrimaryChanged, conn.Close())
	}
	if IsReadOnly(err) || errors.Is(err, errPrimaryChanged) {
		epoch.cancel()
	}
	if err != nil {
		return nil, err
	}
	epoch.registerSocket(conn.socket)
	for _, statement := range c.initStatements(state.Server) {
		if err := executeStatement(ctx, conn.Conn, statement); err != nil {
			return nil, errors.Join(err, conn.Close())
		}
	}
	return conn.Conn, nil
}

// connectAndValidate connects to target, and fails unless its server passes [primaryValidator.validatePrimary].
func (p *Primary) connectAndValidate(
	ctx context.Context, target *host, configure func(*mysql.Config),
) (connection, *serverState, error) {
	conn, err := p.connect(ctx, target, configure)
	if err != nil {
		return connection{}, nil, err
	}
	// Load lastPrimary before the server's state: a newer value would make the server appear to be behind.
	validator := primaryValidator{
		lastPrimary: p.lastPrimary.Load(),
		serverCount: len(p.hosts),
		resolve:     newHostResolver(ctx),
	}
	state, err := p.inspectServer(ctx, conn.Conn)
	if err == nil {
		err = validator.validatePrimary(state)
	}
	if err != nil {
		_ = conn.Close()
		return connection{}, nil, err
	}
	return conn, state, nil
}

// inspectServer is [readServerState], and also sets the state's rejection if [Options.Accept] returns an error or
// the server's watermark is too low.
func (p *Primary) inspectServer(ctx context.Context, conn driver.Conn) (*serverState, error) {
	state, err := readServerState(ctx, conn)
	if err != nil || state.rejection != nil {
		return state, err
	}
	if err := p.options.Accept(state.Server); err != nil {
		return state, state.recordRejection(rejectionError{error: err})
	}
	return state, state.recordRejection(p.checkWatermark(ctx, conn, state))
}
