package zklock

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-zookeeper/zk"

	"example.com/seckill/lock"
)

const callTimeout = 3 * time.Second

var errDisconnected = errors.New("the connection to ZooKeeper dropped")

// A session owns the ZooKeeper client, and notifies the lock holders when the connection drops.
type session struct {
	addresses         []string
	requestedTimeout  time.Duration
	negotiatedTimeout atomic.Int64  // a time.Duration, chosen by the server
	closed            chan struct{} // closed by close
	workers           sync.WaitGroup

	mu              sync.Mutex
	conn            *zk.Conn // nil before the first use
	generation      int      // the number of the current client; events of earlier clients are ignored
	isConnected     bool
	isClosed        bool
	disconnectedAt  time.Time // zero unless the current client has lost its connection and not reconnected
	disconnectCount int
	holders         map[*claim]struct{}
}

func newSession(addresses []string) *session {
	return &session{
		addresses:        addresses,
		requestedTimeout: lock.DefaultTTL,
		holders:          map[*claim]struct{}{},
		closed:           make(chan struct{}),
	}
}

// startWorker runs work on a goroutine that close waits for. It creates the client on first use.
func (s *session) startWorker(work func(*zk.Conn)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isClosed {
		return zk.ErrClosing
	}
	// A server that has lost its data rejects a client that has seen later transactions, forever and without an error
	// code. After a session timeout no holder depends on the old session, so the client can safely be replaced.
	if !s.disconnectedAt.IsZero() && time.Since(s.disconnectedAt) > s.getTimeout() {
		s.workers.Go(s.conn.Close)
		s.conn = nil
		s.disconnectedAt = time.Time{}
	}
	if s.conn == nil {
		if err := s.connectLocked(); err != nil {
			return err
		}
	}
	conn := s.conn
	s.workers.Go(func() { work(conn) })
	return nil
}

// connectLocked creates a client, which connects in the background. The caller must hold s.mu.
func (s *session) connectLocked() error {
	s.generation++
	generation := s.generation
	hosts := &hostProvider{}
	s.negotiatedTimeout.Store(int64(s.requestedTimeout))
	conn, _, err := zk.Connect(s.addresses, s.requestedTimeout,
		zk.WithHostProvider(hosts),
		zk.WithDialer(hosts.dial),
		zk.WithLogger(s),
		zk.WithEventCallback(func(event zk.Event) { s.handleEvent(generation, event) }),
	)
	s.conn = conn
	return err
}

// callWithTimeout runs work on a worker goroutine, and waits for its result until ctx ends or callTimeout elapses.
// work keeps running after that, because the ZooKeeper client's methods take no context.
func callWithTimeout[T any](ctx context.Context, session *session, work func(*zk.Conn) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	type result struct {
		value T
		err   error
	}
	results := make(chan result, 1)
	err := session.startWorker(func(conn *zk.Conn) {
		value, err := work(conn)
		results <- result{value: value, err: err}
	})
	if err != nil {
		results <- result{err: err}
	}
	select {
	case received := <-results:
		return received.value, received.err
	case <-ctx.Done():
		var zero T
		return zero, ctx.Err()
	}
}

// runWithTimeout is callWithTimeout for work that returns only an error.
func runWithTimeout(ctx context.Context, session *session, work func(*zk.Conn) error) error {
	_, err := callWithTimeout(ctx, session, func(conn *zk.Conn) (struct{}, error) { return struct{}{}, work(conn) })
	return err
}

// Printf implements [zk.Logger]. The client reports the negotiated session timeout only in its log.
func (s *session) Printf(format string, args ...any) {
	var sessionID, timeoutMilliseconds int64
	message := fmt.Sprintf(format, args...)
	if _, err := fmt.Sscanf(message, "authenticated: id=%d, timeout=%d", &sessionID, &timeoutMilliseconds); err == nil {
		s.negotiatedTimeout.Store(int64(time.Duration(timeoutMilliseconds) * time.Millisecond))
	}
}

func (s *session) getTimeout() time.Duration { return time.Duration(s.negotiatedTimeout.Load()) }

// handleEvent treats a disconnect as the loss of all locks, because the client reports a session expiry only after
// it has reconnected.
func (s *session) handleEvent(generation int, event zk.Event) {
	s.mu.Lock()
	isCurrentSession := event.Type == zk.EventSession && generation == s.generation
	isDisconnect := isCurrentSession && (event.State == zk.StateDisconnected || event.State == zk.StateExpired)
	switch {
	case isCurrentSession && event.State == zk.StateHasSession:
		s.isConnected = true
		s.disconnectedAt = time.Time{}
	case isDisconnect && s.isConnected:
		s.isConnected = false
		s.disconnectedAt = time.Now()
	}
	s.mu.Unlock()
	if isDisconnect {
		s.reportDisconnect()
	}
}

// reportDisconnect unregisters all holders, and tells each that it has lost its lock.
func (s *session) reportDisconnect() {
	s.mu.Lock()
	s.disconnectCount++
	holders := slices.Collect(maps.Keys(s.holders))
	clear(s.holders)
	s.mu.Unlock()
	for _, holder := range holders {
		holder.request.Lost(errDisconnected)
	}
}

func (s *session) getDisconnectCount() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.disconnectCount
}

// addHolder registers holder and returns true, unless the session is closed or has disconnected since
// disconnectCount was read.
func (s *session) addHolder(holder *claim, disconnectCount int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.disconnectCount != disconnectCount || s.isClosed {
		return false
	}
	s.holders[holder] = struct{}{}
	return true
}

func (s *session) removeHolder(holder *claim) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.holders, holder)
}

func (s *session) close() {
	s.reportDisconnect()
	s.mu.Lock()
	conn := s.conn
	wasClosed := s.isClosed
	s.isClosed = true
	clear(s.holders)
	s.mu.Unlock()
	if wasClosed {
		return
	}
	close(s.closed)
	if conn != nil {
		conn.Close()
	}
	s.workers.Wait()
}
