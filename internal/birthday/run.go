package birthday

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/go-co-op/gocron/v2"

	"example.com/seckill/lock"
)

const lockName = "birthday"

// Run runs one pass per period, on the instance that acquires the lock first, until ctx ends. All progress is in the
// database, so the next pass resumes the work of an instance that crashed.
func (g *Greeter) Run(ctx context.Context, locker *lock.Locker, period time.Duration, log *slog.Logger) error {
	// The stop timeout lets the sends in flight finish and store their outcomes.
	scheduler, err := gocron.NewScheduler(gocron.WithStopTimeout(g.Gateway.client.Timeout + time.Minute))
	if err != nil {
		return err
	}
	runPass := func(ctx context.Context) error { return g.runAndLogPass(ctx, log) }
	// gocron's distributed locker is not used, because it would not cancel a pass that has lost its lock.
	runScheduledPass := func() {
		_, err := locker.OncePer(ctx, lockName, period, runPass)
		if err != nil && ctx.Err() == nil {
			log.Warn("the pass did not finish; the next pass continues it", "cause", err)
		}
	}
	_, err = scheduler.NewJob(gocron.DurationJob(period), gocron.NewTask(runScheduledPass),
		gocron.WithStartAt(gocron.WithStartImmediately()), gocron.WithSingletonMode(gocron.LimitModeReschedule))
	if err == nil {
		scheduler.Start()
		<-ctx.Done()
	}
	return errors.Join(err, scheduler.Shutdown())
}

// RunOnce runs one pass, unless another instance holds the lock.
func (g *Greeter) RunOnce(ctx context.Context, locker *lock.Locker, log *slog.Logger) error {
	runPass := func(ctx context.Context) error { return g.runAndLogPass(ctx, log) }
	err := locker.Do(ctx, lockName, runPass, lock.WithWait(0))
	if errors.Is(err, lock.ErrBusy) {
		log.Info("another instance is sending")
		return nil
	}
	return err
}

func (g *Greeter) runAndLogPass(ctx context.Context, log *slog.Logger) error {
	counts, err := g.RunPass(ctx)
	if len(counts) > 0 {
		log.Info("greetings",
			"sent", counts[Sent], "retrying", counts[Retrying], "failed", counts[Failed],
			"unknown", counts[Unknown], "missed", counts[Missed], "shared", counts[Shared])
	}
	return err
}
