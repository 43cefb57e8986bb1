package locking

import (
	"crypto/rand"
	"fmt"
	"strings"
	"sync"

	"github.com/alicebob/miniredis/v2"
)

// RedLockNodes is the usual number of RedLock nodes.
const RedLockNodes = 5

// EmbeddedRedis is a set of Redis nodes inside this process. They lock correctly, but slowly.
type EmbeddedRedis struct {
	// OnStart, if set, is called once the nodes have been started.
	OnStart func()

	mu    sync.Mutex
	nodes []*miniredis.Miniredis
	urls  []string
}

// Servers returns the addresses of one single Redis and of the RedLock nodes. Its first call starts them.
func (e *EmbeddedRedis) Servers() (Servers, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for len(e.nodes) < 1+RedLockNodes {
		node := miniredis.NewMiniRedis()
		password := rand.Text()
		node.RequireAuth(password)
		// By default, no key of a miniredis ever expires.
		node.ClockTTL(true)
		if err := node.Start(); err != nil {
			return Servers{}, fmt.Errorf("start an in-process Redis node: %w", err)
		}
		e.nodes = append(e.nodes, node)
		e.urls = append(e.urls, fmt.Sprintf("redis://:%s@%s", password, node.Addr()))
	}
	if e.OnStart != nil {
		e.OnStart()
		e.OnStart = nil
	}
	return Servers{RedisURL: e.urls[0], RedlockURLs: strings.Join(e.urls[1:], ",")}, nil
}

// Stop stops the nodes.
func (e *EmbeddedRedis) Stop() {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, node := range e.nodes {
		node.Close()
	}
}
