// Package query serves the reads that are not a single command: lists, reports, audits and the files of draws.
package query

import (
	"context"
	"errors"

	"example.com/seckill/internal/stock"
	"example.com/seckill/internal/stock/engine"
	"example.com/seckill/internal/stock/rules"
	"example.com/seckill/internal/stock/store"
)

// maxConcurrentQueries bounds the queries that are running or waiting for a connection.
const maxConcurrentQueries = 1024

// A Service runs queries. It is safe for concurrent use.
type Service struct {
	engine    *engine.Engine
	store     store.Queries
	semaphore chan struct{}
}

// New returns a Service. It uses the engine for the reads that are shared between callers.
func New(engine *engine.Engine, store store.Queries) *Service {
	return &Service{engine: engine, store: store, semaphore: make(chan struct{}, maxConcurrentQueries)}
}

func (s *Service) execute(ctx context.Context, command rules.Command) (rules.Result, error) {
	return s.engine.Submit(ctx, command, engine.SubmitOptions{}).Wait()
}

// runQuery calls the store within maxConcurrentQueries, and translates its error for the caller.
func runQuery[T any](s *Service, query func() (T, error)) (T, error) {
	select {
	case s.semaphore <- struct{}{}:
		defer func() { <-s.semaphore }()
	default:
		var zero T
		return zero, stock.ErrQueueFull
	}
	result, err := query()
	if err != nil && !isNotFound(err) {
		return result, s.engine.TranslateError(err)
	}
	return result, err
}

func isNotFound(err error) bool {
	return errors.Is(err, stock.ErrNoItem) || errors.Is(err, stock.ErrNoSale) || errors.Is(err, stock.ErrNoDraw)
}
