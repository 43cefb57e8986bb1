package lockrun

import (
	"context"
	"errors"
	"os"
	"time"

	"example.com/seckill/lock"
)

// ErrAlreadyRan means that the program was not run, because another process runs it or has run it in this period.
var ErrAlreadyRan = errors.New("another process has started the command in this period")

// splitVoteWait is how long a process stays in the wait queue of the period lock. Without a wait, a RedLock split vote
// could refuse all processes that cron starts at the same time.
const splitVoteWait = 500 * time.Millisecond

// jobLocks are the locks that are held while a job runs.
type jobLocks struct {
	lease       *lock.Lease // on Job.Key
	periodLease *lock.Lease // nil unless Job.OncePer is set; see acquirePeriodLock
}

// release releases both leases, and returns the error of the lease on Job.Key.
func (l jobLocks) release() error {
	err := l.lease.Release()
	if l.periodLease != nil {
		_ = l.periodLease.Release() // the lock expires if this fails
	}
	return err
}

// acquireUntilSignal waits for the job's locks. If a signal arrives first, it calls cancel, which must cancel ctx.
func acquireUntilSignal(
	ctx context.Context, cancel context.CancelFunc, locker *lock.Locker, job Job, signals <-chan os.Signal,
) (jobLocks, error) {
	var acquired jobLocks
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		acquired, err = acquireJobLocks(ctx, locker, job)
	}()
	select {
	case received := <-signals:
		cancel()
		<-done
		if err == nil {
			_ = acquired.release() // the lock expires if this fails
		}
		return jobLocks{}, &ExitError{Status: statusSignalBase + int(getSignalNumber(received))}
	case <-done:
	}
	if errors.Is(err, lock.ErrBusy) {
		return jobLocks{}, &ExitError{Status: statusBusy, Cause: err}
	}
	return acquired, err
}

func acquireJobLocks(ctx context.Context, locker *lock.Locker, job Job) (jobLocks, error) {
	if job.OncePer == 0 {
		lease, err := locker.Lock(ctx, job.Key)
		return jobLocks{lease: lease}, err
	}
	periodLease, err := acquirePeriodLock(ctx, locker, job)
	if err != nil {
		return jobLocks{}, err
	}
	lease, err := acquireLockAndTick(ctx, locker, job)
	if err != nil {
		_ = periodLease.Release() // the lock expires if this fails
		return jobLocks{}, err
	}
	return jobLocks{lease: lease, periodLease: periodLease}, nil
}

// acquirePeriodLock selects the one process of the current period that waits for the job's lock. The others get
// ErrAlreadyRan without waiting for the end of its run. It is the tick, not this lock, that prevents a second run.
func acquirePeriodLock(ctx context.Context, locker *lock.Locker, job Job) (*lock.Lease, error) {
	key := lock.Key(job.Key, "period", locker.CurrentTick(job.OncePer).Format(time.RFC3339Nano))
	for {
		lease, err := locker.Lock(ctx, key, lock.WithWait(splitVoteWait))
		if !errors.Is(err, lock.ErrBusy) {
			return lease, err
		}
		// ErrBusy does not prove that the lock has a holder. If all processes gave up on it, none would run the job.
		status, err := locker.Status(ctx, key)
		if err != nil {
			return nil, err
		}
		if status.Held {
			return nil, ErrAlreadyRan
		}
	}
}

// acquireLockAndTick waits for the job's lock, which the run of an earlier period may still hold, and then claims the
// tick of the current period.
func acquireLockAndTick(ctx context.Context, locker *lock.Locker, job Job) (*lock.Lease, error) {
	lease, err := locker.Lock(ctx, job.Key)
	if err != nil {
		return nil, err
	}
	tickLease, err := locker.LockTick(lease.Context(), job.Key, job.OncePer)
	if err != nil {
		_ = lease.Release() // the lock expires if this fails
		if errors.Is(err, lock.ErrBusy) {
			return nil, ErrAlreadyRan
		}
		return nil, err
	}
	_ = tickLease.Release() // tickLease only re-entered lease; the tick stays claimed
	return lease, nil
}
