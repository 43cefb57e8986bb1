package birthday

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"example.com/seckill/internal/retryafter"
)

const (
	// maxRetryAfter caps the Retry-After header, so that one excessive value cannot stop all greetings indefinitely.
	maxRetryAfter = 6 * time.Hour
	// maxDrainedBytes limits how much of a response body is read so that its connection can be reused.
	maxDrainedBytes = 64 << 10
)

// senderErrorCodes are the 4xx statuses that apply to every message. Gateways return the others, such as 403 and 404,
// for a blocked phone number as well as for an invalid account or URL.
var senderErrorCodes = []int{
	http.StatusUnauthorized, http.StatusProxyAuthRequired, http.StatusRequestTimeout, http.StatusTooManyRequests,
}

// A Gateway is the HTTP client of an SMS gateway.
type Gateway struct {
	url    string
	token  string
	client *http.Client
}

// NewGateway returns a Gateway that posts to rawURL. A non-empty token is sent as the bearer token.
func NewGateway(rawURL, token string, timeout time.Duration, maxIdleConnections int) (*Gateway, error) {
	parsed, err := url.Parse(rawURL)
	if err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Host == "" {
		return nil, errors.New("not an http:// or https:// URL")
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = maxIdleConnections
	// The timeout is short, because a request on a connection that the gateway is closing has an unknown outcome.
	transport.IdleConnTimeout = time.Second
	client := &http.Client{
		Transport:     transport,
		Timeout:       timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return &Gateway{url: rawURL, token: token, client: client}, nil
}

// Close closes the idle connections.
func (g *Gateway) Close() { g.client.CloseIdleConnections() }

// sendMessage makes one request, with no retry.
func (g *Gateway) sendMessage(ctx context.Context, greeting Greeting, text string) outcome {
	body, err := json.Marshal(struct {
		To   string `json:"to"`
		Text string `json:"text"`
	}{To: greeting.Phone, Text: text})
	if err != nil {
		return outcome{status: Failed, detail: "the text is not valid UTF-8"}
	}
	var hasConnected atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { hasConnected.Store(true) }}
	response, err := g.client.Do(g.newRequest(httptrace.WithClientTrace(ctx, trace), greeting, body))
	if err != nil {
		// Unwrap removes the URL, which may contain a secret.
		detail := fmt.Sprintf("%.200s", errors.Unwrap(err))
		if !hasConnected.Load() {
			return outcome{status: Retrying, detail: detail}
		}
		return outcome{status: Unknown, detail: detail}
	}
	defer func() { _ = response.Body.Close() }()
	_, _ = io.CopyN(io.Discard, response.Body, maxDrainedBytes)
	return classifyResponse(response)
}

func (g *Gateway) newRequest(ctx context.Context, greeting Greeting, body []byte) *http.Request {
	// NewGateway has validated the URL.
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, g.url, bytes.NewReader(body))
	// net/http automatically retries a request that has an Idempotency-Key, unless it cannot rewind the body.
	request.GetBody = nil
	request.Header.Set("Content-Type", "application/json")
	customerHash := sha256.Sum256([]byte(greeting.CustomerID))
	request.Header.Set("Idempotency-Key", fmt.Sprintf("birthday-%d-%x", greeting.Year, customerHash[:16]))
	if g.token != "" {
		request.Header.Set("Authorization", "Bearer "+g.token)
	}
	return request
}

func classifyResponse(response *http.Response) outcome {
	code := response.StatusCode
	result := outcome{status: classifyStatusCode(code), detail: "HTTP " + strconv.Itoa(code)}
	// In other responses, Retry-After applies only to this message, such as when to poll for its delivery.
	if result.status == Retrying || code >= 500 {
		result.retryDelay = retryafter.ParseDelay(response.Header, time.Now(), maxRetryAfter)
	}
	isSenderError := result.retryDelay > 0 || slices.Contains(senderErrorCodes, code)
	result.mayBeRecipientError = result.status == Retrying && code/100 == 4 && !isSenderError
	return result
}

func classifyStatusCode(code int) Status {
	switch code {
	case http.StatusBadRequest, http.StatusGone, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return Failed
	case http.StatusFound, http.StatusSeeOther, http.StatusConflict:
		// Some gateways return these for a message that they have accepted.
		return Unknown
	}
	switch {
	case code/100 == 2:
		return Sent
	case code < 500, code == http.StatusServiceUnavailable:
		// The cause may be temporary: a rate limit, an invalid token or URL, or a blocked phone number.
		return Retrying
	}
	return Unknown
}
