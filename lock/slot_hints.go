package lock

import (
	"hash/maphash"
	"math/rand/v2"
	"sync/atomic"
)

// slotHints caches the slot that was last granted for each semaphore key, which is the most likely to be free again.
// Keys are hashed into a fixed number of entries. A collision only costs additional attempts.
type slotHints struct {
	seed    maphash.Seed
	entries [64]atomic.Uint32
}

// newSlotHints returns random hints, so that processes do not all try the same slot first.
func newSlotHints() *slotHints {
	hints := &slotHints{seed: maphash.MakeSeed()}
	for i := range hints.entries {
		hints.entries[i].Store(rand.Uint32N(MaxSlots))
	}
	return hints
}

func (h *slotHints) getHint(key string) *atomic.Uint32 {
	return &h.entries[maphash.String(h.seed, key)%uint64(len(h.entries))]
}
