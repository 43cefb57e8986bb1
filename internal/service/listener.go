package service

import (
	"net"
	"net/http"
	"sync"
	"sync/atomic"
)

// maxOverflowConnections bounds the open connections over the connection limit, since they use memory too.
const maxOverflowConnections = 1024

// A limitListener accepts up to maxConnections open connections, and passes further ones to its overflow listener.
// netutil.LimitListener would leave them unaccepted, so their clients would wait without a response.
type limitListener struct {
	net.Listener
	maxConnections int64
	openCount      atomic.Int64
	overflow       *overflowListener
}

func newLimitListener(listener net.Listener, maxConnections int) *limitListener {
	overflow := &overflowListener{
		addr:      listener.Addr(),
		semaphore: make(chan struct{}, maxOverflowConnections),
		conns:     make(chan net.Conn),
		closed:    make(chan struct{}),
	}
	return &limitListener{Listener: listener, maxConnections: int64(maxConnections), overflow: overflow}
}

// trackConnState must be the ConnState hook of the listener's [http.Server].
func (l *limitListener) trackConnState(_ net.Conn, state http.ConnState) {
	if state == http.StateClosed {
		l.openCount.Add(-1)
	}
}

func (l *limitListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		if l.openCount.Load() < l.maxConnections {
			l.openCount.Add(1)
			return conn, nil
		}
		l.overflow.enqueueConn(conn)
	}
}

// An overflowListener accepts the connections that exceed the limit of a [limitListener].
type overflowListener struct {
	addr net.Addr
	// semaphore holds one token for each open connection.
	semaphore chan struct{}
	conns     chan net.Conn
	closed    chan struct{}
	closeOnce sync.Once
}

// enqueueConn passes conn to Accept, or closes it if the listener is closed. It blocks while maxOverflowConnections
// connections are open.
func (l *overflowListener) enqueueConn(conn net.Conn) {
	l.semaphore <- struct{}{}
	select {
	case l.conns <- conn:
	case <-l.closed:
		<-l.semaphore
		_ = conn.Close()
	}
}

// trackConnState must be the ConnState hook of the listener's [http.Server].
func (l *overflowListener) trackConnState(_ net.Conn, state http.ConnState) {
	if state == http.StateClosed {
		<-l.semaphore
	}
}

func (l *overflowListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *overflowListener) Close() error {
	l.closeOnce.Do(func() { close(l.closed) })
	return nil
}

func (l *overflowListener) Addr() net.Addr { return l.addr }
