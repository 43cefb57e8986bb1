package e2e

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab"
	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/internal/locking"
)

// eventLatencies records, for each order.confirmed event, the time from its timestamp until a consumer received it.
type eventLatencies struct {
	mu        sync.Mutex
	latencies []time.Duration
}

func (l *eventLatencies) recordPage(b *testing.B, body []byte) (next string) {
	var page struct {
		Data []struct {
			Type string    `json:"type"`
			At   time.Time `json:"at"`
		} `json:"data"`
		Next string `json:"next_cursor"`
	}
	assert.NoError(b, json.Unmarshal(body, &page))
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, event := range page.Data {
		if event.Type == "order.confirmed" {
			l.latencies = append(l.latencies, time.Since(event.At))
		}
	}
	return page.Next
}

func (l *eventLatencies) reportMetrics(b *testing.B, eventCount int, name string) {
	require.Eventually(b, func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		return len(l.latencies) == eventCount
	}, time.Minute, 10*time.Millisecond)
	b.ReportMetric(median(l.latencies).Seconds()*1000, name+"-p50-ms")
	b.ReportMetric(slices.Max(l.latencies).Seconds()*1000, name+"-max-ms")
}

func BenchmarkAReaderAndTheWebhookFollowASale(b *testing.B) {
	for name, sale := range map[string]struct{ connections, orders int }{
		"full": {connections: benchConnections, orders: 50_000}, "one-buyer-at-a-time": {connections: 1, orders: 1000},
	} {
		b.Run(name, func(b *testing.B) {
			var readerLatencies, webhookLatencies eventLatencies
			webhookServer := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
				body, _ := io.ReadAll(request.Body)
				webhookLatencies.recordPage(b, body)
			}))
			defer webhookServer.Close()
			service := startBenchDeployment(b,
				map[string]string{"SECKILL_WEBHOOK_URL": webhookServer.URL, "SECKILL_WEBHOOK_SECRET": webhookSecret})
			service.createItem("hot", lab.InexhaustibleStock, "")
			ctx, stop := context.WithCancel(b.Context())
			defer stop()
			go func() {
				for after := ""; ctx.Err() == nil; {
					if rawResponse, err := service.Client.CallExpecting(ctx, 200, "GET",
						service.cluster[0].URL()+"/v1/events?limit=1000&wait=25&after="+after, ""); err == nil {
						after = readerLatencies.recordPage(b, rawResponse.Body)
					}
				}
			}()
			rate := measureRate(sale.connections, limitCount(int64(sale.orders)), service.newPurchaseFunc("hot"))
			b.ReportMetric(rate, "purchases/s")
			readerLatencies.reportMetrics(b, sale.orders, "reader")
			webhookLatencies.reportMetrics(b, sale.orders, "webhook")
		})
	}
}

func BenchmarkRemovingOldEventsBesideASale(b *testing.B) {
	service := startBenchDeployment(b, nil)
	require.NoError(b, service.SeedOrders(b.Context(), "old", 500_000))
	service.createItem("hot", lab.InexhaustibleStock, "")
	service.execSQL("UPDATE seckill_events SET at_ms = 1")
	service.cluster[0].Kill()
	// An instance starts to delete expired events at startup.
	service.cluster = service.startInstances(batchedConfig(locking.MySQL))
	rateDuringRemoval := measureRate(benchConnections, limitDuration(3*time.Second), service.newPurchaseFunc("hot"))
	require.Eventually(b, func() bool {
		return !slices.Equal(service.listEntries("/v1/events?limit=1")[0]["at"], []byte(`"1970-01-01T00:00:00.001Z"`))
	}, time.Minute, 100*time.Millisecond)
	rateAfter := measureRate(benchConnections, limitDuration(3*time.Second), service.newPurchaseFunc("hot"))
	b.ReportMetric(rateDuringRemoval/rateAfter, "beside/after")
}

// BenchmarkManyReadersFollowTheFeed adds 2 ms of database latency. Each metric is the time of the slowest reader.
func BenchmarkManyReadersFollowTheFeed(b *testing.B) {
	for _, readerCount := range []int{200, 2000} {
		b.Run(strconv.Itoa(readerCount), func(b *testing.B) {
			env := newEnv(b, locking.Servers{MySQLDSN: serverstest.MySQL(b).FormatDSN()})
			instanceConfig, proxy := env.withDatabaseProxy(batchedConfig(locking.MySQL))
			service := env.deploy(instanceConfig)
			service.createItem("hot", lab.InexhaustibleStock, "")
			const eventCount = 10_000
			measureRate(benchConnections, limitCount(eventCount), service.newPurchaseFunc("hot"))
			var cursors []string
			for last := ""; len(cursors) < eventCount; last = cursors[len(cursors)-1] {
				for _, event := range service.listEntries("/v1/events?limit=1000&after=" + last) {
					cursors = append(cursors, strings.Trim(string(event["id"]), `"`))
				}
			}
			require.NoError(b, proxy.Delay(2*time.Millisecond))

			group := newFeedReaders(b, service, readerCount)
			spreadCursors := func(from, limit int) func(int) string {
				return func(reader int) string {
					return fmt.Sprintf("limit=%d&after=%s", limit, cursors[from+reader*500/readerCount])
				}
			}
			measureSlowest := func(query func(int) string) float64 {
				return measureMedianMillis(5, func() { group.readConcurrently(query) })
			}
			b.ReportMetric(measureSlowest(spreadCursors(eventCount-600, 100)), "page-ms")
			b.ReportMetric(measureSlowest(spreadCursors(0, 100)), "page-far-behind-ms")
			b.ReportMetric(measureSlowest(spreadCursors(eventCount-1500, 1000)), "page-of-1000-ms")

			queryAtHead := func(int) string { return "wait=3&after=" + cursors[eventCount-1] }
			b.ReportMetric(measureMedianMillis(1, func() { group.readConcurrently(queryAtHead) }), "wait-3s-ms")

			var waiting sync.WaitGroup
			waiting.Go(func() { group.readConcurrently(queryAtHead) })
			time.Sleep(time.Second)
			b.ReportMetric(measureMedianMillis(1, func() {
				service.assertStatus(201, service.purchase(0, "hot", "ada"))
				waiting.Wait()
			}), "new-event-ms")
			b.ReportMetric(float64(service.cluster[0].PeakMemory())/(1<<20), "peak-MB")
		})
	}
}

// feedReaders is a set of event feed clients with one connection each. They discard response bodies to leave the CPU to
// the service.
type feedReaders struct {
	deployment
	clients []*http.Client
}

func newFeedReaders(b *testing.B, service deployment, readerCount int) feedReaders {
	group := feedReaders{deployment: service, clients: make([]*http.Client, readerCount)}
	for i := range group.clients {
		group.clients[i] = &http.Client{Transport: &http.Transport{}, Timeout: 2 * time.Minute}
		b.Cleanup(group.clients[i].CloseIdleConnections)
	}
	return group
}

// readConcurrently sends one request from every reader concurrently, and waits for all responses.
func (f feedReaders) readConcurrently(query func(reader int) string) {
	var waitGroup sync.WaitGroup
	for reader, client := range f.clients {
		waitGroup.Go(func() { assert.NoError(f.t, f.readPage(client, query(reader))) })
	}
	waitGroup.Wait()
}

func (f feedReaders) readPage(client *http.Client, query string) error {
	request, err := http.NewRequestWithContext(f.t.Context(), http.MethodGet, f.cluster[0].URL()+"/v1/events?"+query,
		nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+f.Client.Key())
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	_, err = io.Copy(io.Discard, response.Body)
	return err
}
