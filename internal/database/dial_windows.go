package database

import (
	"context"
	"net"
)

// dialWithPriority is an ordinary dial on Windows, which has no poll(2).
func dialWithPriority(ctx context.Context, network, address string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, network, address)
}
