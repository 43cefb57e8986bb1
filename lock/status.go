package lock

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"
)

// slotStatusBatchSize is how many slots SlotStatus reads concurrently.
const slotStatusBatchSize = 32

// A Status describes the holder of a lock. It may be stale by the time it is read.
type Status struct {
	Held bool
	// Host and PID identify the holder's process. They are empty if the holder's client does not record them.
	// In a host name of more than 42 bytes, the middle may be replaced by "..".
	Host string
	PID  int
	// Since is when that process was granted the lock, or zero if that is not recorded.
	Since time.Time
}

// Status reads the holder of the lock on key, and changes nothing at the server. If the driver is not an [Inspector],
// the error is [ErrUnsupported]. For a semaphore it reads only slot 0; use [Locker.SlotStatus] for all slots.
func (l *Locker) Status(ctx context.Context, key string) (Status, error) {
	if err := validateKey(key); err != nil {
		return Status{}, wrapWithTruncatedKey(key, err)
	}
	inspector, isInspector := l.driver.(Inspector)
	if !isInspector {
		return Status{}, fmt.Errorf("lock %q: reading the holder is %w", key, ErrUnsupported)
	}
	holder, err := inspector.Inspect(ctx, key)
	if err != nil {
		return Status{}, wrapWithKey(key, wrapUnavailable(err))
	}
	host, pid := parseOwner(holder.Owner)
	return Status{Held: holder.Owner != "", Host: host, PID: pid, Since: holder.Since}, nil
}

// SlotStatus is [Locker.Status] for the first slotCount slots of a semaphore. The result is not an atomic snapshot.
func (l *Locker) SlotStatus(ctx context.Context, key string, slotCount int) ([]Status, error) {
	if err := validateSlotCount(slotCount); err != nil {
		return nil, wrapWithTruncatedKey(key, err)
	}
	statuses := make([]Status, slotCount)
	errs := make([]error, slotCount)
	for batchStart := 0; batchStart < slotCount; batchStart += slotStatusBatchSize {
		batchEnd := min(batchStart+slotStatusBatchSize, slotCount)
		var batch sync.WaitGroup
		for slot := batchStart; slot < batchEnd; slot++ {
			batch.Go(func() { statuses[slot], errs[slot] = l.Status(ctx, formatSlotKey(key, slot)) })
		}
		batch.Wait()
		if err := cmp.Or(errs...); err != nil {
			return nil, err
		}
	}
	return statuses, nil
}
