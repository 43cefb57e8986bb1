package locking

import (
	"context"

	"example.com/seckill/internal/stock/engine"
	"example.com/seckill/internal/stock/store"
)

// None is the strategy that takes no lock. In textbook mode it is the lab's control, which oversells.
// It is not in [Names].
const None = "none"

// Unlocked returns the strategy None.
func Unlocked() engine.Strategy { return engine.Strategy{Name: None, Leases: noLeases{}} }

type noLeases struct{}

func (noLeases) Acquire(context.Context, store.LockSet) (func(), []store.Lock, error) {
	return func() {}, nil, nil
}
