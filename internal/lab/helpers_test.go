package lab

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"example.com/seckill/internal/stock"
)

func newOrderID(orderNumber byte) stock.ID { return stock.ID{15: orderNumber} }

// withTimes returns result with SentAt and ReceivedAt set to the given Unix times.
func withTimes(sentAt, receivedAt int64, result Result) Result {
	result.SentAt = time.Unix(sentAt, 0)
	result.ReceivedAt = time.Unix(receivedAt, 0)
	return result
}

// startFakeInstance returns the URL of a server that runs handler until the test ends.
func startFakeInstance(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}
