package serverstest

import (
	"context"
	"io"
	"net"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// NewAlternateSourceDialer returns a dialer with the source address 127.0.0.2, because MySQL never blocks 127.0.0.1.
func NewAlternateSourceDialer() *net.Dialer {
	return &net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 2)}}
}

// A Relay forwards each new connection to its current target. Like a DNS change, a new target does not affect open
// connections.
type Relay struct {
	// Addr is where clients connect.
	Addr string
	// AbortHandshakes makes the relay close both sides of a new connection after the server's first byte.
	AbortHandshakes atomic.Bool

	dialer     *net.Dialer
	targetAddr atomic.Pointer[string]
}

// NewRelay starts a relay that connects to addr through dialer. It runs until the test ends.
func NewRelay(t testing.TB, dialer *net.Dialer, addr string) *Relay {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	context.AfterFunc(t.Context(), func() { _ = listener.Close() })
	r := &Relay{Addr: listener.Addr().String(), dialer: dialer}
	r.SetTarget(addr)
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go r.serve(t.Context(), client)
		}
	}()
	return r
}

// SetTarget forwards later connections to addr.
func (r *Relay) SetTarget(addr string) { r.targetAddr.Store(&addr) }

func (r *Relay) serve(ctx context.Context, client net.Conn) {
	defer func() { _ = client.Close() }()
	server, err := r.dialer.DialContext(ctx, "tcp", *r.targetAddr.Load())
	if err != nil {
		return
	}
	defer func() { _ = server.Close() }()
	if r.AbortHandshakes.Load() {
		_, _ = io.CopyN(client, server, 1)
		return
	}
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	_, _ = io.Copy(client, server)
}
