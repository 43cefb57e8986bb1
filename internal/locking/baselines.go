package locking

import "slices"

// The baselines are designs that need no lock. Only the lab runs them. The service knows their names so that
// it can explain why it refuses them.
const (
	Optimistic   = "optimistic"
	Conditional  = "conditional"
	SkipLocked   = "skip-locked"
	RedisCounter = "redis-counter"
)

// Baselines lists the baselines.
func Baselines() []string { return []string{Optimistic, Conditional, SkipLocked, RedisCounter} }

// IsBaseline reports whether name is that of a baseline.
func IsBaseline(name string) bool { return slices.Contains(Baselines(), name) }
