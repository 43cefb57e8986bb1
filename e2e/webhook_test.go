package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers/serverstest"
)

const webhookSecret = "whsec_bm90IGEgcmVhbCBzZWNyZXQsIGEgdGVzdCdz"

// A webhookReceiver records the IDs of the events that it accepts. While isDown is set, it responds with a redirect.
type webhookReceiver struct {
	*httptest.Server
	isDown        atomic.Bool
	redirectCount atomic.Int64
	handlerMutex  sync.Mutex
	mu            sync.Mutex
	eventIDs      []string
}

func startWebhookReceiver(t *testing.T) *webhookReceiver {
	verifier, err := standardwebhooks.NewWebhook(webhookSecret)
	require.NoError(t, err)
	receiver := &webhookReceiver{}
	receiver.Server = httptest.NewServer(http.HandlerFunc(func(writer http.ResponseWriter, request *http.Request) {
		if !assert.True(t, receiver.handlerMutex.TryLock(), "two instances send at once") {
			return
		}
		defer receiver.handlerMutex.Unlock()
		body, _ := io.ReadAll(request.Body)
		assert.Equal(t, "/hook", request.URL.Path, "a redirect was followed")
		assert.NoError(t, verifier.Verify(body, request.Header))
		if receiver.isDown.Load() {
			receiver.redirectCount.Add(1)
			http.Redirect(writer, request, "/elsewhere", http.StatusTemporaryRedirect)
			return
		}
		if len(body) > 2000 { // the size of a few events
			writer.WriteHeader(http.StatusRequestEntityTooLarge)
			return
		}
		var page struct{ Data []struct{ ID string } }
		assert.NoError(t, json.Unmarshal(body, &page))
		receiver.mu.Lock()
		defer receiver.mu.Unlock()
		for _, event := range page.Data {
			if !slices.Contains(receiver.eventIDs, event.ID) {
				receiver.eventIDs = append(receiver.eventIDs, event.ID)
			}
		}
	}))
	t.Cleanup(receiver.Close)
	return receiver
}

func (r *webhookReceiver) waitForEvents(t *testing.T, minCount int) []string {
	t.Helper()
	copyEventIDs := func() []string {
		r.mu.Lock()
		defer r.mu.Unlock()
		return slices.Clone(r.eventIDs)
	}
	require.Eventually(t, func() bool { return len(copyEventIDs()) >= minCount }, time.Minute, 10*time.Millisecond)
	return copyEventIDs()
}

func TestWebhookLosesNoEventToAReceiverOutageOrASenderCrash(t *testing.T) {
	runInParallel(t)
	receiver := startWebhookReceiver(t)
	settings := []string{
		"SECKILL_MYSQL_DSN=" + serverstest.MySQL(t).FormatDSN(),
		"SECKILL_WEBHOOK_URL=" + receiver.URL + "/hook?token=hunter2", "SECKILL_WEBHOOK_SECRET=" + webhookSecret,
	}
	sender := startStandalone(t, findProgram(t), settings...)
	sender.createItem("a", 100, "")
	sender.assertStatus(201, sender.purchase(0, "a", "first"))
	receiver.waitForEvents(t, len(sender.listEntries("/v1/events")))

	other := startStandalone(t, findProgram(t), settings...)
	receiver.isDown.Store(true)
	for i := range 20 {
		other.assertStatus(201, other.purchase(0, "a", strconv.Itoa(i)))
	}
	require.Eventually(t, func() bool { return receiver.redirectCount.Load() >= 2 }, time.Minute, 10*time.Millisecond)
	for path, expected := range map[string]string{
		"/v1/webhook": `"lag_seconds":(0\.)?\d*[1-9].*"last_error":"the receiver answered HTTP 307"`,
		"/metrics":    `seckill_webhook_lag_seconds (0\.)?\d*[1-9]`,
	} {
		rawResponse, err := other.Client.CallExpecting(t.Context(), 200, "GET", other.cluster[0].URL()+path, "")
		require.NoError(t, err)
		assert.Regexp(t, expected, string(rawResponse.Body))
	}
	sender.cluster[0].Kill()
	receiver.isDown.Store(false)

	var feed []string
	for _, event := range other.listEntries("/v1/events") {
		id, _ := strconv.Unquote(string(event["id"]))
		feed = append(feed, id)
	}
	assert.Equal(t, feed, receiver.waitForEvents(t, len(feed)))
	assert.NotRegexp(t, "hunter2|"+webhookSecret, sender.cluster[0].Output()+other.cluster[0].Output())
}

func TestWebhookNeedsASecret(t *testing.T) {
	runInParallel(t)
	result := runCommand(t, "SECKILL_DATA_DIR="+t.TempDir(), "SECKILL_WEBHOOK_URL=http://127.0.0.1:1/hunter2",
		"timeout", "60", "seckill", "serve", "--addr", "127.0.0.1:0")
	assert.Equal(t, exitUsage, result.ExitCode)
	assert.Contains(t, result.Stderr, "SECKILL_WEBHOOK_SECRET")
	assert.NotContains(t, result.String(), "hunter2")
}

func TestWebhookSignsWithEverySecret(t *testing.T) {
	runInParallel(t)
	secrets := []string{"whsec_" + strings.Repeat("new0", 8), webhookSecret}
	var postCount atomic.Int64
	webhookServer := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		for _, secret := range secrets {
			verifier, err := standardwebhooks.NewWebhook(secret)
			if assert.NoError(t, err) {
				assert.NoError(t, verifier.Verify(body, request.Header))
			}
		}
		postCount.Add(1)
	}))
	t.Cleanup(webhookServer.Close)
	service := startStandalone(t, findProgram(t), "SECKILL_DATA_DIR="+t.TempDir(),
		"SECKILL_WEBHOOK_URL="+webhookServer.URL, "SECKILL_WEBHOOK_SECRET="+strings.Join(secrets, ", "))
	service.createItem("a", 100, "")
	service.assertStatus(201, service.purchase(0, "a", "ada"))
	require.Eventually(t, func() bool { return postCount.Load() > 0 }, time.Minute, 10*time.Millisecond)
}

func TestWebhookHonorsRetryAfterAcrossASenderCrash(t *testing.T) {
	runInParallel(t)
	var postCount atomic.Int64
	webhookServer := httptest.NewServer(http.HandlerFunc(func(writer http.ResponseWriter, _ *http.Request) {
		postCount.Add(1)
		writer.Header().Set("Retry-After", "86400")
		writer.WriteHeader(http.StatusTooManyRequests)
	}))
	t.Cleanup(webhookServer.Close)
	settings := []string{
		"SECKILL_MYSQL_DSN=" + serverstest.MySQL(t).FormatDSN(),
		"SECKILL_WEBHOOK_URL=" + webhookServer.URL,
		"SECKILL_WEBHOOK_SECRET=" + webhookSecret,
	}
	sender := startStandalone(t, findProgram(t), settings...)
	sender.createItem("a", 100, "")
	sender.assertStatus(201, sender.purchase(0, "a", "ada"))
	require.Eventually(t, func() bool {
		rawResponse, err := sender.Client.CallExpecting(t.Context(), 200, "GET", sender.cluster[0].URL()+"/v1/webhook",
			"")
		return err == nil && strings.Contains(string(rawResponse.Body), "the next post waits 1h0m0s")
	}, time.Minute, 10*time.Millisecond)
	sender.cluster[0].Kill()

	other := startStandalone(t, findProgram(t), settings...)
	require.Eventually(t, func() bool {
		return postCount.Load() > 1 || strings.Contains(other.cluster[0].Output(),
			"the webhook waits, as its receiver has asked")
	}, time.Minute, 10*time.Millisecond)
	assert.EqualValues(t, 1, postCount.Load())
}
