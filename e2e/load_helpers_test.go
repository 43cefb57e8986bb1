package e2e

import (
	"context"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab"
	"example.com/seckill/internal/stock"
	"example.com/seckill/internal/stock/store"
)

func (e testEnv) newLoadGenerator(cluster lab.Cluster, sku string, buyers int) lab.LoadGenerator {
	return lab.LoadGenerator{
		Client: e.Client, InstanceURLs: cluster.URLs(), SKU: sku, MaxBuyers: buyers, Connections: 64,
	}
}

// retryAndAudit retries each request in first that has no definitive response, and requires a clean audit.
func (e testEnv) retryAndAudit(load lab.LoadGenerator, first []lab.Result) lab.Audit {
	e.t.Helper()
	audit, err := e.AuditRun(e.t.Context(), first, load.RetryUnresolved(e.t.Context(), first), load.SKU)
	require.NoError(e.t, err)
	require.Empty(e.t, audit.Violations())
	return audit
}

// runLoadWithRetries runs load, retries each request until its response is definitive, and returns the definite
// responses.
func (e testEnv) runLoadWithRetries(load lab.LoadGenerator) []lab.Result {
	first := load.SendRequests(e.t.Context())
	return slices.DeleteFunc(append(first, load.RetryUnresolved(e.t.Context(), first)...),
		func(response lab.Result) bool {
			return !response.IsDefinitive()
		})
}

// runLoadDuring starts load, waits until units are being sold, runs action, and then stops load and returns its
// responses.
func (e testEnv) runLoadDuring(load lab.LoadGenerator, action func()) []lab.Result {
	e.t.Helper()
	ctx, stop := context.WithCancel(e.t.Context())
	defer stop()
	load.Duration = time.Minute
	responses := make(chan []lab.Result, 1)
	go func() { responses <- load.SendRequests(ctx) }()
	e.waitForMoreSales(load.SKU)
	action()
	stop()
	return <-responses
}

func (e testEnv) waitForMoreSales(sku string) {
	e.t.Helper()
	readSoldCount := func() int64 {
		snapshot, err := e.Store.Read(e.t.Context(), store.ReadSet{Items: []stock.ItemKey{stock.ItemKey(sku)}})
		if err != nil {
			return 0
		}
		return snapshot.Items[0].Sold
	}
	before := readSoldCount()
	require.Eventually(e.t, func() bool { return readSoldCount() > before+200 }, 30*time.Second, 10*time.Millisecond)
}
