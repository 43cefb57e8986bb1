package lab

import (
	"context"
	"errors"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"example.com/seckill/internal/locking"
	"example.com/seckill/internal/stock"
	"example.com/seckill/internal/stock/engine"
	"example.com/seckill/internal/stock/rules"
)

// SeedOrders creates the item sku with InexhaustibleStock, and orderCount orders of one unit each.
func (l *Lab) SeedOrders(ctx context.Context, sku string, orderCount int) error {
	err := l.ExecuteCommands(ctx, sku, 1, func(rules.OrderRequest) (rules.Command, error) {
		return rules.CreateItem(sku, InexhaustibleStock, stock.Edit{})
	})
	if err != nil {
		return err
	}
	return l.ExecuteCommands(ctx, sku, orderCount, func(request rules.OrderRequest) (rules.Command, error) {
		return rules.Purchase(request, sku, 1)
	})
}

// ExecuteCommands executes one command for each of buyerCount buyers on an in-process engine, without HTTP.
// The buyers are derived as a LoadGenerator's are, so that later requests spread over the same index range.
func (l *Lab) ExecuteCommands(
	ctx context.Context, sku string, buyerCount int, newCommand func(rules.OrderRequest) (rules.Command, error),
) error {
	const concurrency = 4096
	stockEngine := engine.New(engine.Config{Store: l.Store, Strategy: locking.Unlocked, QueueLimit: concurrency})
	defer stockEngine.Close()
	generator := LoadGenerator{SKU: sku}
	var startedCount atomic.Int64
	var workers errgroup.Group
	for range min(buyerCount, concurrency) {
		workers.Go(func() error {
			for {
				buyerIndex := int(startedCount.Add(1))
				if buyerIndex > buyerCount {
					return nil
				}
				identity := generator.deriveIdentity(buyerIndex)
				request := rules.OrderRequest{Buyer: identity.buyer, IdempotencyKey: identity.idempotencyKey}
				command, err := newCommand(request)
				if err != nil {
					return err
				}
				if err := executeRetryingBusy(ctx, stockEngine, command); err != nil {
					return err
				}
			}
		})
	}
	return workers.Wait()
}

// executeRetryingBusy retries a command that timed out in the engine's queue, as it can on a slow machine.
// stock.ErrBusy guarantees that nothing was changed.
func executeRetryingBusy(ctx context.Context, stockEngine *engine.Engine, command rules.Command) error {
	for {
		_, err := stockEngine.Execute(ctx, command)
		if !errors.Is(err, stock.ErrBusy) || ctx.Err() != nil {
			return err
		}
	}
}
