package events_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/events"
	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/internal/locking"
	"example.com/seckill/lock"
)

// A delivery is one request of the webhook. Its body has one line per event, with the event's ID and buyer.
type delivery struct {
	at       time.Time
	id, body string
}

func (d delivery) eventCount() int { return strings.Count(d.body, "\n") }

type webhookFixture struct {
	*feedFixture
	url        string
	deliveries chan delivery
	log        *slog.Logger
	// isLockDown makes every attempt to acquire the sender's lock fail.
	isLockDown *atomic.Bool
}

type faultyDriver struct {
	lock.Driver
	isDown *atomic.Bool
}

func (d faultyDriver) Claim(request lock.Request) lock.Claim {
	return faultyClaim{Claim: d.Driver.Claim(request), isDown: d.isDown}
}

type faultyClaim struct {
	lock.Claim
	isDown *atomic.Bool
}

func (c faultyClaim) Acquire(ctx context.Context) (lock.Attempt, error) {
	if c.isDown.Load() {
		return lock.Attempt{}, errors.New("connection refused")
	}
	return c.Claim.Acquire(ctx)
}

// logLines receives each line that a logger writes.
type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

// newWebhookFixture starts a receiver that records each request and then calls respond.
func newWebhookFixture(
	t *testing.T, db serverstest.Database, respond func(http.ResponseWriter, *http.Request, delivery),
) webhookFixture {
	fixture := webhookFixture{
		feedFixture: newFeedFixture(t, db),
		deliveries:  make(chan delivery, 10_000),
		log:         slog.New(slog.DiscardHandler),
		isLockDown:  new(atomic.Bool),
	}
	server := httptest.NewServer(http.HandlerFunc(func(writer http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		received := delivery{at: time.Now(), id: request.Header.Get("Webhook-Id"), body: string(body)}
		fixture.deliveries <- received
		respond(writer, request, received)
	}))
	t.Cleanup(server.Close)
	fixture.url = server.URL
	return fixture
}

// startWebhook runs a webhook as a new instance would.
func (f webhookFixture) startWebhook(responseTimeout time.Duration) (webhook *events.Webhook, stop func()) {
	receiver, err := events.NewReceiver(f.url, "whsec_"+strings.Repeat("A", 32))
	require.NoError(f.t, err)
	receiver.SetResponseTimeout(responseTimeout)
	encode := func(page []events.Event) (body []byte, _ error) {
		for _, event := range page {
			body = fmt.Appendf(body, "%s %s\n", event.ID, event.Order.Buyer)
		}
		return body, nil
	}
	webhook = &events.Webhook{Feed: f.Feed, Receiver: receiver, Log: f.log, Encode: encode}
	driver, err := locking.NewTableDriver(f.t.Context(), f.db)
	require.NoError(f.t, err)
	locker := lock.New(faultyDriver{Driver: driver, isDown: f.isLockDown})
	ctx, cancel := context.WithCancel(f.t.Context())
	var running sync.WaitGroup
	running.Go(func() { webhook.Run(ctx, locker) })
	stop = sync.OnceFunc(func() {
		cancel()
		running.Wait()
		locker.Close()
	})
	f.t.Cleanup(stop)
	return webhook, stop
}

func (f webhookFixture) awaitDelivery() delivery {
	f.t.Helper()
	select {
	case received := <-f.deliveries:
		return received
	case <-time.After(30 * time.Second):
		require.FailNow(f.t, "no delivery within 30 s")
		return delivery{}
	}
}

func TestWebhookWaitsAsLongAsRetryAfterSays(t *testing.T) {
	t.Parallel()
	for _, status := range []int{429, 503, 413, 307} {
		for _, asDate := range []bool{false, true} {
			t.Run(fmt.Sprint(status, " as a date ", asDate), func(t *testing.T) {
				t.Parallel()
				respond := func(writer http.ResponseWriter, _ *http.Request, received delivery) {
					writer.Header().Set("Retry-After", "2")
					if asDate {
						receiverTime := received.at.Add(-time.Hour).UTC()
						writer.Header().Set("Date", receiverTime.Format(http.TimeFormat))
						writer.Header().Set("Retry-After", receiverTime.Add(2*time.Second).Format(http.TimeFormat))
					}
					writer.WriteHeader(status)
				}
				fixture := newWebhookFixture(t, serverstest.SQLite(t), respond)
				fixture.storeBatches(2)
				fixture.startWebhook(time.Minute)
				first := fixture.awaitDelivery()
				assert.GreaterOrEqual(t, fixture.awaitDelivery().at.Sub(first.at), 2*time.Second)
			})
		}
	}
}

func TestTheNextSenderHonoursRetryAfter(t *testing.T) {
	t.Parallel()
	serverstest.ForEachDatabase(t, func(t *testing.T, db serverstest.Database) {
		fixture := newWebhookFixture(t, db, func(writer http.ResponseWriter, _ *http.Request, _ delivery) {
			writer.Header().Set("Retry-After", "2")
			writer.WriteHeader(http.StatusTooManyRequests)
		})
		fixture.storeBatches(1)
		webhook, stop := fixture.startWebhook(time.Minute)
		first := fixture.awaitDelivery()
		require.Eventually(t, func() bool {
			status, err := webhook.ReadStatus(t.Context())
			const expected = "the receiver answered HTTP 429 with Retry-After, so the next post waits 2s"
			return err == nil && status.LastError == expected
		}, 30*time.Second, 10*time.Millisecond)
		stop()
		fixture.startWebhook(time.Minute)
		// The database's clock has a resolution of one millisecond.
		assert.Greater(t, fixture.awaitDelivery().at.Sub(first.at), 1990*time.Millisecond)
	})
}

func TestTheWebhookLogsAnOutageOfItsLockAndSendsAfterIt(t *testing.T) {
	t.Parallel()
	fixture := newWebhookFixture(t, serverstest.SQLite(t), func(http.ResponseWriter, *http.Request, delivery) {})
	lines := make(logLines, 100)
	fixture.log = slog.New(slog.NewTextHandler(lines, nil))
	fixture.isLockDown.Store(true)
	fixture.storeBatches(2)
	_, stop := fixture.startWebhook(time.Minute)
	require.Eventually(t, func() bool { return len(lines) > 0 }, 30*time.Second, 10*time.Millisecond)
	assert.Regexp(t, "cannot follow the feed.*connection refused", <-lines)
	fixture.isLockDown.Store(false)
	assert.Equal(t, 2, fixture.awaitDelivery().eventCount())
	stop()
	assert.Empty(t, lines)
}

func TestAPageIsNotPostedAgainBecauseSQLiteWasLocked(t *testing.T) {
	t.Parallel()
	db := serverstest.SQLite(t)
	proceed := make(chan struct{})
	fixture := newWebhookFixture(t, db, func(http.ResponseWriter, *http.Request, delivery) { <-proceed })
	fixture.storeBatches(2)
	fixture.startWebhook(time.Minute)
	fixture.awaitDelivery()
	unlock := lockSQLite(t, db)
	close(proceed)
	assert.Never(t, func() bool { return len(fixture.deliveries) > 0 }, 200*time.Millisecond, 10*time.Millisecond)
	unlock()
	fixture.storeBatches(1)
	assert.Equal(t, 1, fixture.awaitDelivery().eventCount())
}

func TestRetriedPageKeepsItsIDButNotAnErasedBuyer(t *testing.T) {
	t.Parallel()
	proceed := make(chan struct{})
	respond := func(writer http.ResponseWriter, _ *http.Request, _ delivery) {
		<-proceed
		writer.WriteHeader(http.StatusInternalServerError)
	}
	fixture := newWebhookFixture(t, serverstest.SQLite(t), respond)
	fixture.storeBatches(2)
	fixture.startWebhook(time.Minute)
	first := fixture.awaitDelivery()
	fixture.storeBatches(1)
	fixture.buyer.Store(new("erased"))
	close(proceed)
	second := fixture.awaitDelivery()
	assert.Equal(t, first.id, second.id)
	assert.Equal(t, strings.ReplaceAll(first.body, " ada", " erased"), second.body)
}

func TestPagesShrinkForAnOverloadedReceiverAndGrowAgain(t *testing.T) {
	t.Parallel()
	respondWith := func(status int) http.HandlerFunc {
		return func(writer http.ResponseWriter, _ *http.Request) { writer.WriteHeader(status) }
	}
	for name, testCase := range map[string]struct {
		responseTimeout time.Duration
		failRequest     http.HandlerFunc
	}{
		"no response": {
			responseTimeout: 2 * time.Second,
			failRequest:     func(_ http.ResponseWriter, request *http.Request) { <-request.Context().Done() },
		},
		"aborted connection": {
			responseTimeout: time.Minute,
			failRequest:     func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		},
		"408": {
			responseTimeout: time.Minute,
			failRequest:     respondWith(408),
		},
		"413": {
			responseTimeout: time.Minute,
			failRequest:     respondWith(413),
		},
		"502": {
			responseTimeout: time.Minute,
			failRequest:     respondWith(502),
		},
		"504": {
			responseTimeout: time.Minute,
			failRequest:     respondWith(504),
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var recovered atomic.Bool
			respond := func(writer http.ResponseWriter, request *http.Request, received delivery) {
				if received.eventCount() <= 500 {
					recovered.Store(true)
				} else if !recovered.Load() {
					testCase.failRequest(writer, request)
				}
			}
			fixture := newWebhookFixture(t, serverstest.SQLite(t), respond)
			fixture.storeBatches(1000, 1000, 1000)
			fixture.startWebhook(testCase.responseTimeout)
			var sizes []int
			for !slices.Contains(sizes, 500) || sizes[len(sizes)-1] != 1000 {
				sizes = append(sizes, fixture.awaitDelivery().eventCount())
				require.Less(t, len(sizes), 10, sizes)
			}
			assert.Equal(t, []int{500, 500, 500, 500, 1000}, sizes[slices.Index(sizes, 500):])
		})
	}
}
