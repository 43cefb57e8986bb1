package chaos

import (
	"context"
	"fmt"
	"time"

	"example.com/seckill/internal/lab"
)

const (
	// defaultRequestRate is the number of buyers per second at each instance.
	defaultRequestRate = 400
	// unlimitedRate makes each connection send its next request as soon as it has a response.
	unlimitedRate = 0
)

// A load is one generator and the results of its requests, without retries.
type load struct {
	generator lab.LoadGenerator
	results   []lab.Result
}

// newGenerator returns a generator for the sale's item. name must be unique within the sale.
func (h *harness) newGenerator(name string, instanceURLs ...string) lab.LoadGenerator {
	return lab.LoadGenerator{
		Name:         name,
		Client:       h.lab.Client,
		InstanceURLs: instanceURLs,
		SKU:          h.sku,
		Connections:  32,
		ConfirmHolds: h.confirmsHolds,
	}
}

// startLoad starts one generator per instance, so that a blocked instance does not stop the load on the other.
func (h *harness) startLoad() {
	if h.err != nil {
		return
	}
	ctx, cancel := context.WithCancel(h.ctx)
	h.cancelLoad = cancel
	for i, url := range h.cluster.URLs() {
		generator := h.newGenerator(fmt.Sprintf("%d-%d", len(h.loads), i), url)
		generator.Rate = h.requestRate
		generator.Duration = 3 * time.Minute
		instanceLoad := &load{generator: generator}
		h.loads = append(h.loads, instanceLoad)
		h.runningGenerators.Go(func() { instanceLoad.results = generator.SendRequests(ctx) })
	}
}

// stopLoad stops the generators, and waits for their outstanding responses.
func (h *harness) stopLoad() {
	h.runStep(func() error {
		h.cancelLoad()
		h.runningGenerators.Wait()
		return h.ctx.Err()
	})
}

// retryUnresolved retries the requests of loads that have no definitive response, on all instances.
// It returns the results of the first attempts and of the retries.
func (h *harness) retryUnresolved(loads ...*load) (firstAttempts, retries []lab.Result) {
	for _, load := range loads {
		generator := load.generator
		generator.InstanceURLs = h.cluster.URLs()
		firstAttempts = append(firstAttempts, load.results...)
		retries = append(retries, generator.RetryUnresolved(h.ctx, load.results)...)
	}
	return firstAttempts, retries
}
