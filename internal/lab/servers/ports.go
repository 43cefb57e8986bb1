package servers

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
	"syscall"
)

// reservations holds a UDP socket on each reserved port. The TCP port stays free for its server, but no other lab
// on the machine can reserve it while that server is starting or down.
var reservations sync.Map

// ReserveAddr reserves a free loopback port. The port is below the ephemeral range, so that no outgoing connection
// takes it while its server restarts.
func ReserveAddr() (string, error) {
	const (
		firstPort = 12000
		portCount = 20000
	)
	var err error
	for range 100 {
		addr := net.JoinHostPort("127.0.0.1", strconv.Itoa(firstPort+rand.N(portCount)))
		err = reservePort(addr)
		if err == nil {
			return addr, nil
		}
	}
	return "", fmt.Errorf("find a free port: %w", err)
}

func reservePort(addr string) error {
	var config net.ListenConfig
	socket, err := config.ListenPacket(context.Background(), "udp", addr)
	if err != nil {
		return err
	}
	reservations.Store(addr, socket)
	// Block forks: a child would inherit the listener, and keep the port bound until it calls exec.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	listener, err := config.Listen(context.Background(), "tcp", addr)
	if err != nil {
		return err
	}
	return listener.Close()
}
