package engine

// MainQueueLength returns the number of requests in the main queue, so that a test can wait for them to arrive.
func (e *Engine) MainQueueLength() int {
	e.scheduler.mu.Lock()
	defer e.scheduler.mu.Unlock()
	return e.scheduler.mainQueue.length()
}

// HasDelayedLock reports whether a lock is marked as slow or stuck.
func (e *Engine) HasDelayedLock() bool {
	e.scheduler.mu.Lock()
	defer e.scheduler.mu.Unlock()
	return len(e.scheduler.isolation.lockDelays) > 0
}
