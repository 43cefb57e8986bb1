package zklock

import (
	"net"
	"time"
)

// initialHandshakeTimeout is how long a server has to accept a session before the next server is tried.
// The client's own timeout for an unresponsive server is more than six session timeouts.
const initialHandshakeTimeout = time.Second

// A hostProvider is a round-robin [zk.HostProvider] that leaves name resolution to the dialer. The client's default
// provider resolves names only once, and so cannot reach a server that restarts with another IP address.
type hostProvider struct {
	addresses    []string
	currentIndex int
	triedCount   int // the servers tried in the current round
	// failedRoundCount is how many times all servers have failed since the last successful connection.
	failedRoundCount int
}

func (p *hostProvider) Init(addresses []string) error {
	p.addresses = addresses
	return nil
}

func (p *hostProvider) Len() int { return len(p.addresses) }

func (p *hostProvider) Next() (address string, haveAllFailed bool) {
	p.currentIndex = (p.currentIndex + 1) % len(p.addresses)
	haveAllFailed = p.triedCount == len(p.addresses)
	if haveAllFailed {
		p.triedCount = 0
		p.failedRoundCount++
	}
	p.triedCount++
	return p.addresses[p.currentIndex], haveAllFailed
}

func (p *hostProvider) Connected() {
	p.triedCount = 0
	p.failedRoundCount = 0
}

// dial is a [zk.Dialer]. The handshake timeout is callTimeout if all servers have failed or there is only one,
// and initialHandshakeTimeout otherwise.
func (p *hostProvider) dial(network, address string, timeout time.Duration) (net.Conn, error) {
	conn, err := net.DialTimeout(network, address, timeout)
	if err != nil {
		return nil, err
	}
	handshakeTimeout := initialHandshakeTimeout
	if p.failedRoundCount > 0 || len(p.addresses) == 1 {
		handshakeTimeout = callTimeout
	}
	return &handshakeConn{Conn: conn, handshakeTimeout: handshakeTimeout}, nil
}

// A handshakeConn is a connection whose first read has handshakeTimeout instead of the client's own deadline.
type handshakeConn struct {
	net.Conn
	handshakeTimeout time.Duration
	hasRead          bool
}

func (c *handshakeConn) Read(buffer []byte) (int, error) {
	if !c.hasRead {
		c.hasRead = true
		_ = c.SetReadDeadline(time.Now().Add(c.handshakeTimeout)) // if this fails, so does the read
	}
	return c.Conn.Read(buffer)
}
