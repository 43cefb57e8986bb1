// Package maintenance does the work that is triggered by the clock, or that takes several batches: it expires holds,
// serves and closes waitlists, advances draws, and makes the events for the start and the end of a sale.
//
// Every instance runs it. The work is submitted to the engine as ordinary commands, which do nothing if another
// instance has already done it.
package maintenance

import (
	"context"
	"time"

	"example.com/seckill/internal/stock/engine"
	"example.com/seckill/internal/stock/store"
)

// DefaultPollInterval is how often an instance looks for due work.
const DefaultPollInterval = 200 * time.Millisecond

// A Service runs the background work of one instance.
type Service struct {
	engine       *engine.Engine
	schedule     store.Schedule
	pollInterval time.Duration
}

// New returns a Service. Its Run methods start the work.
func New(engine *engine.Engine, schedule store.Schedule, pollInterval time.Duration) *Service {
	return &Service{engine: engine, schedule: schedule, pollInterval: pollInterval}
}

// poll calls round once in each pollInterval, until ctx ends.
func (s *Service) poll(ctx context.Context, round func(context.Context) error) {
	for {
		nextRound := time.After(s.pollInterval)
		if err := round(ctx); err != nil {
			s.engine.LogThrottled(err)
		}
		select {
		case <-nextRound:
		case <-ctx.Done():
			return
		}
	}
}
