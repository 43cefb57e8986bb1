package lab

import (
	"context"
	"net/http"

	"golang.org/x/sync/errgroup"

	"example.com/seckill/internal/stock"
)

const maxConcurrentPayments = 128

// A PaymentSimulator confirms the holds that appear in the feed, as a merchant's back end would after a payment.
type PaymentSimulator struct {
	client       *Client
	instanceURLs []string
	shouldPay    func(holdNumber int) bool
	holdCount    int
	payments     errgroup.Group
}

// NewPaymentSimulator returns a simulator that confirms the holds for which shouldPay returns true, and lets the
// others expire. holdNumber starts at 1.
func NewPaymentSimulator(client *Client, instanceURLs []string, shouldPay func(holdNumber int) bool) *PaymentSimulator {
	simulator := &PaymentSimulator{client: client, instanceURLs: instanceURLs, shouldPay: shouldPay}
	simulator.payments.SetLimit(maxConcurrentPayments)
	return simulator
}

// HandleOrderChange is meant to be called from [FeedConsumer.OnOrderChange]. A failed confirm request is not retried,
// so its hold expires.
func (p *PaymentSimulator) HandleOrderChange(ctx context.Context, order OrderView) {
	if order.Status != stock.Held {
		return
	}
	p.holdCount++
	if !p.shouldPay(p.holdCount) {
		return
	}
	url := p.instanceURLs[p.holdCount%len(p.instanceURLs)] + "/v1/orders/" + order.ID + "/confirm"
	p.payments.Go(func() error {
		_, err := p.client.Call(ctx, http.MethodPost, url, "")
		return err
	})
}

// Wait blocks until all confirm requests have finished.
func (p *PaymentSimulator) Wait() { _ = p.payments.Wait() }
