package lock

import "sync"

// A lifecycle tracks what Locker.Close must end: the active grants and the background goroutines.
type lifecycle struct {
	mu           sync.Mutex
	closed       chan struct{} // closed by markClosed, under mu
	activeGrants map[*grant]struct{}
	goroutines   sync.WaitGroup
}

func newLifecycle() *lifecycle {
	return &lifecycle{closed: make(chan struct{}), activeGrants: map[*grant]struct{}{}}
}

// markClosed closes the lifecycle and returns the grants that were active. Later calls return nil.
func (l *lifecycle) markClosed() map[*grant]struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	if isClosed(l.closed) {
		return nil
	}
	close(l.closed)
	grants := l.activeGrants
	l.activeGrants = nil
	return grants
}

// registerGrant adds an active grant. It returns false if the Locker is closed.
func (l *lifecycle) registerGrant(activeGrant *grant) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if isClosed(l.closed) {
		return false
	}
	l.activeGrants[activeGrant] = struct{}{}
	return true
}

func (l *lifecycle) unregisterGrant(releasedGrant *grant) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.activeGrants, releasedGrant)
}

// startGoroutine runs work on a goroutine that Close waits for. If the Locker is closed, it returns false and does
// not run work.
func (l *lifecycle) startGoroutine(work func()) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if isClosed(l.closed) {
		return false
	}
	l.goroutines.Go(work)
	return true
}

func (l *lifecycle) waitForGoroutines() {
	l.goroutines.Wait()
}

// isClosed reports whether signal, a channel on which nothing is ever sent, is closed.
func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
