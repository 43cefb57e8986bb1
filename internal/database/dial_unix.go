//go:build unix

package database

import (
	"context"
	"errors"
	"net"
	"runtime"

	"golang.org/x/sys/unix"
)

const (
	// pollTimeoutMillis bounds how long a read ignores deadlines and Close.
	pollTimeoutMillis = 250
	// Up to overloadGoroutineCount goroutines, the runtime's network poller has no backlog and is cheaper
	// than poll(2).
	overloadGoroutineCount = 1000
)

// A priorityConn waits for the database's reply in poll(2), on its own thread, while the process is overloaded.
// The runtime's network poller schedules ready sockets in order. Without this, each round trip of a batch would wait
// behind thousands of HTTP requests, and almost nothing would be sold while the service rejected them.
type priorityConn struct{ *net.TCPConn }

func dialWithPriority(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if tcpConn, ok := conn.(*net.TCPConn); ok {
		return priorityConn{TCPConn: tcpConn}, nil
	}
	return conn, err
}

func (c priorityConn) Read(buffer []byte) (int, error) {
	// After any error here, the read below waits in the runtime's network poller.
	if rawConn, err := c.SyscallConn(); err == nil && runtime.NumGoroutine() > overloadGoroutineCount {
		_ = rawConn.Control(waitUntilReadable)
	}
	return c.TCPConn.Read(buffer)
}

// waitUntilReadable blocks the thread until descriptor is readable, for at most pollTimeoutMillis after the
// last signal.
func waitUntilReadable(descriptor uintptr) {
	for {
		_, err := unix.Poll([]unix.PollFd{{Fd: int32(descriptor), Events: unix.POLLIN}}, pollTimeoutMillis)
		if !errors.Is(err, unix.EINTR) {
			return
		}
	}
}
