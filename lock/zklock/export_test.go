package zklock

// WithSequenceLimit recreates a key's node at the sequence number limit, instead of after a billion claims.
func WithSequenceLimit(limit int) Option {
	return func(driver *Driver) { driver.sequenceLimit = limit }
}
