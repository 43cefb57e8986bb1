package lock

import (
	"errors"
	"iter"
	"strconv"
)

// A semaphore with n slots consists of n plain locks, so it is exactly as safe as a plain lock on any driver.
// A call first tries each slot once. If all are held, it joins a semaphoreQueue, which waits for all slots at once.

// formatSlotKey returns the key of a slot's lock. Slot 0 uses key itself, so a plain lock is a one-slot semaphore.
func formatSlotKey(key string, slot int) string {
	if slot == 0 {
		return key
	}
	return Key(key, "semaphore-slot", strconv.Itoa(slot))
}

// acquireSlot returns the grant of one slot of key, and the index of that slot.
func (l *Locker) acquireSlot(key string, options lockOptions, limit waitLimit) (*grant, int, error) {
	if options.slotCount == 1 {
		acquired, err := l.acquireGrant(key, options, limit)
		return acquired, 0, err
	}
	if options.isFair && options.waitTimeout > 0 {
		orderingGrant, err := l.acquireOrderingLock(key, options, limit)
		if err != nil {
			return nil, 0, err
		}
		defer l.discardGrant(orderingGrant)
	}
	if options.isFair {
		// The ordering lock provides the fairness. The slots are plain locks, and hand-overs would bypass the order.
		options.isFair = false
		options.isHandOverDisabled = true
	}
	if options.waitTimeout <= 0 {
		return l.tryEachSlot(key, options, limit)
	}
	return l.waitForAnySlot(key, options, limit)
}

// acquireOrderingLock acquires the additional fair lock that orders the fair waiters of a semaphore.
// Only its holder waits for a slot.
func (l *Locker) acquireOrderingLock(key string, options lockOptions, limit waitLimit) (*grant, error) {
	orderingOptions := lockOptions{ttl: options.ttl, isFair: true, warmUp: options.warmUp}
	return l.acquireGrant(Key(key, "semaphore-line"), orderingOptions, limit)
}

// waitForAnySlot joins the semaphoreQueue of key if there is one. Otherwise it tries each slot, and creates the queue
// if all are refused.
func (l *Locker) waitForAnySlot(key string, options lockOptions, limit waitLimit) (*grant, int, error) {
	queueKey := semaphoreQueueKey{key: key, slotCount: options.slotCount, options: options.grantOptions}
	caller := newWaiter(options)
	queue := l.semaphoreQueues.joinExistingQueue(queueKey, caller)
	if queue != nil {
		return l.waitInSemaphoreQueue(queue, caller, limit)
	}

	acquired, slot, err := l.tryEachSlot(key, options, limit)
	isRefused := errors.Is(err, ErrBusy) || isWarmUpError(err)
	if !isRefused || !limit.hasTimeLeft() || limit.ctx.Err() != nil {
		return acquired, slot, err
	}
	if warmUp, isWarmingUp := errors.AsType[warmUpError](err); isWarmingUp && options.warmUp.notify != nil {
		options.warmUp.notify(warmUp.remaining)
	}
	queue = l.semaphoreQueues.joinOrCreateQueue(queueKey, caller, func() *semaphoreQueue {
		return l.startSemaphoreQueue(queueKey, err)
	})
	return l.waitInSemaphoreQueue(queue, caller, limit)
}

// tryEachSlot makes one attempt on each slot until one is granted. The attempts are sequential, because concurrent
// ones could acquire surplus slots and so make another call fail.
func (l *Locker) tryEachSlot(key string, options lockOptions, limit waitLimit) (*grant, int, error) {
	noWait := newWaitLimit(limit.ctx, limit.closed, 0)
	hint := l.slotHints.getHint(key)
	refusal := ErrBusy
	for slot := range l.iterateSlots(key, int(hint.Load()), options.slotCount) {
		acquired, err := l.acquireGrant(formatSlotKey(key, slot), options, noWait)
		switch {
		case err == nil:
			hint.Store(uint32(slot))
			return acquired, slot, nil
		case limit.ctx.Err() != nil:
			return nil, 0, err
		case isWarmUpError(err):
			// Continue, because in a cluster the next slot may be on another server.
			refusal = err
		case !errors.Is(err, ErrBusy):
			return nil, 0, err
		}
	}
	return nil, 0, refusal
}

// iterateSlots yields each slot index once, starting at firstSlot modulo slotCount. Slots that this Locker already
// holds or requests come last.
func (l *Locker) iterateSlots(key string, firstSlot, slotCount int) iter.Seq[int] {
	return func(yield func(int) bool) {
		var slotsInUse []int
		for i := range slotCount {
			slot := (firstSlot + i) % slotCount
			if l.localQueues.hasHead(formatSlotKey(key, slot)) {
				slotsInUse = append(slotsInUse, slot)
			} else if !yield(slot) {
				return
			}
		}
		for _, slot := range slotsInUse {
			if !yield(slot) {
				return
			}
		}
	}
}
