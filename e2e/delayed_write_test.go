package e2e

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers"
	"example.com/seckill/internal/locking"
)

// A delayedDeployment has two instances. The first connects to the database through proxy, which can delay its writes.
type delayedDeployment struct {
	deployment
	proxy *servers.Proxy
}

func startDelayedDeployment(t *testing.T, strategy string) delayedDeployment {
	env := newFullEnv(t)
	instanceConfig := batchedConfig(strategy)
	instanceConfig.Env = map[string]string{"SECKILL_LOCK_TTL": "1s"}
	delayed, proxy := env.withDatabaseProxy(instanceConfig)
	return delayedDeployment{deployment: env.deploy(delayed, instanceConfig), proxy: proxy}
}

func (d delayedDeployment) retryPurchase(sku string) apiResponse {
	return d.call(1, "POST /v1/items/"+sku+"/purchase", `{"buyer":"ada"}`, "Idempotency-Key", "key")
}

// abandonPurchase sends a purchase to the first instance and disconnects when its INSERT reaches the proxy. The proxy
// delivers the INSERT after whileInFlight returns. The result is false if the instance responded without a write.
func (d delayedDeployment) abandonPurchase(sku string, whileInFlight func()) bool {
	ctx, disconnect := context.WithCancel(d.t.Context())
	defer disconnect()
	deliver := make(chan struct{})
	defer close(deliver)
	d.proxy.InterceptRequest("INSERT INTO seckill_order_lines", func() servers.InterceptAction {
		disconnect()
		<-deliver
		return servers.Deliver
	})
	_, err := d.Client.Call(ctx, http.MethodPost, d.cluster[0].URL()+"/v1/items/"+sku+"/purchase", `{"buyer":"ada"}`,
		"Idempotency-Key", "key")
	if err == nil {
		return false
	}
	whileInFlight()
	return true
}

// requireNeverStored waits until the queue of the first instance is empty, and requires that no unit of sku is sold.
func (d delayedDeployment) requireNeverStored(sku string) {
	require.Eventually(d.t, func() bool {
		rawResponse, err := d.Client.Call(d.t.Context(), http.MethodGet, d.cluster[0].URL()+"/metrics", "")
		return err == nil && strings.Contains(string(rawResponse.Body), "\nseckill_queue_depth 0\n")
	}, time.Minute, 10*time.Millisecond)
	d.requireSold(d.cluster, sku, 0)
}

func TestPurchaseInFlightAtSaleEndIsNeverStored(t *testing.T) {
	runInParallel(t)
	for _, strategy := range []string{locking.MySQL, locking.Redis} {
		service := startDelayedDeployment(t, strategy)
		// The purchase must arrive before ends_at, so saleDuration doubles until the machine is fast enough.
		for saleDuration, wasSent := time.Second/2, false; !wasSent; saleDuration *= 2 {
			sku := fmt.Sprint("ending-", saleDuration.Milliseconds())
			end := time.Now().Add(saleDuration)
			service.createItem(sku, 1, fmt.Sprintf(`,"ends_at":%q`, end.Format(time.RFC3339Nano)))
			wasSent = service.abandonPurchase(sku, func() {
				time.Sleep(time.Until(end))
				service.call(1, "GET /v1/items/"+sku, "")
				require.Equal(t, "ended", service.retryPurchase(sku).Code)
			})
			service.requireNeverStored(sku)
		}
	}
}

func TestPausedInstanceDoesNotConfirmAPurchaseWhoseRetryWasRejected(t *testing.T) {
	runInParallel(t)
	service := startDelayedDeployment(t, locking.Redis)
	service.createItem("last", 1, "")
	require.True(t, service.abandonPurchase("last", func() {
		require.NoError(t, service.cluster[0].Pause())
		competingOrder := service.purchase(1, "last", "bob")
		require.Equal(t, http.StatusCreated, competingOrder.StatusCode)
		require.Equal(t, "sold_out", service.retryPurchase("last").Code)
		require.Equal(t, http.StatusOK, service.call(1, "POST /v1/orders/"+competingOrder.ID+"/return", "").StatusCode)
		require.NoError(t, service.cluster[0].Resume())
	}))
	service.requireNeverStored("last")
}
