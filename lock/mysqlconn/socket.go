package mysqlconn

import (
	"net"
	"sync/atomic"
	"syscall"
	"time"
)

// A socket is the network connection underlying a driver connection.
type socket struct {
	net.Conn
	hasReceivedData atomic.Bool
	isHandshakeDone atomic.Bool
	onClose         func()
}

// newSocket sets SO_LINGER to 0 for the duration of the handshake, so that Close or a process exit resets the
// connection. A server that was suspended meanwhile then cannot read the peer address, and does not count the
// handshake towards any host's max_connect_errors.
func newSocket(conn net.Conn) *socket {
	wrapped := &socket{Conn: conn, onClose: func() {}}
	wrapped.setLinger(0)
	return wrapped
}

func (s *socket) endHandshake() {
	s.isHandshakeDone.Store(true)
	s.setLinger(-1)
}

func (s *socket) setLinger(seconds int) {
	if tcp, ok := s.Conn.(interface{ SetLinger(int) error }); ok {
		_ = tcp.SetLinger(seconds) // fails only on a closed connection
	}
}

func (s *socket) Read(buffer []byte) (int, error) {
	byteCount, err := s.Conn.Read(buffer)
	if byteCount > 0 {
		s.hasReceivedData.Store(true)
	}
	return byteCount, err
}

// SetReadDeadline does nothing during the handshake, so that the driver's readTimeout cannot abort it.
func (s *socket) SetReadDeadline(deadline time.Time) error {
	if !s.isHandshakeDone.Load() {
		return nil
	}
	return s.Conn.SetReadDeadline(deadline)
}

func (s *socket) Close() error {
	s.onClose()
	return s.Conn.Close()
}

// A syscallSocket is a socket that exposes its file descriptor.
type syscallSocket struct {
	*socket
	syscall.Conn
}

// exposeDescriptor returns s as a [syscall.Conn] if the dialed connection is one. The driver then detects that
// an idle connection has been closed, before it sends anything on it. Otherwise it skips that check.
func (s *socket) exposeDescriptor() net.Conn {
	if descriptor, ok := s.Conn.(syscall.Conn); ok {
		return syscallSocket{socket: s, Conn: descriptor}
	}
	return s
}
