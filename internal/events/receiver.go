package events

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"example.com/seckill/internal/retryafter"
	"example.com/seckill/internal/settings"
)

const (
	// minSecretBytes is the minimum that Standard Webhooks allows.
	minSecretBytes = 24
	secretHint     = "set it to the output of `echo whsec_$(openssl rand -base64 24)`, " +
		"or to several such secrets with commas between them"

	responseTimeout = 15 * time.Second
	// maxRetryAfter caps Retry-After, so that one extreme value cannot stop the webhook indefinitely.
	maxRetryAfter = time.Hour
	// statusOriginTimeout is the status that Cloudflare uses instead of 504.
	statusOriginTimeout = 524
)

// A Receiver is the HTTP endpoint to which the webhook posts events.
type Receiver struct {
	url     string
	signers []*standardwebhooks.Webhook
	client  *http.Client
}

// NewReceiver validates rawURL and the comma-separated secrets. It returns nil if rawURL is empty.
// Its errors include neither value.
func NewReceiver(rawURL, secrets string) (*Receiver, error) {
	signers, err := parseSecrets(secrets)
	if err != nil || rawURL == "" {
		return nil, err
	}
	parsed, err := url.Parse(rawURL)
	if err != nil || parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return nil, errors.New("SECKILL_WEBHOOK_URL must be an http:// or https:// URL")
	}
	if len(signers) == 0 {
		return nil, errors.New("SECKILL_WEBHOOK_URL needs a SECKILL_WEBHOOK_SECRET; " + secretHint)
	}
	client := &http.Client{
		Transport:     http.DefaultTransport.(*http.Transport).Clone(),
		Timeout:       responseTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return &Receiver{url: rawURL, signers: signers, client: client}, nil
}

func parseSecrets(list string) (signers []*standardwebhooks.Webhook, err error) {
	secrets := settings.SplitList(list)
	for i, secret := range secrets {
		name := "SECKILL_WEBHOOK_SECRET"
		if len(secrets) > 1 {
			name = fmt.Sprintf("secret %d of %s", i+1, name)
		}
		key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))
		if err != nil {
			return nil, fmt.Errorf("%s is not in Base64; %s", name, secretHint)
		}
		if len(key) < minSecretBytes {
			return nil, fmt.Errorf("%s has %d bytes once decoded, and needs at least %d; %s",
				name, len(key), minSecretBytes, secretHint)
		}
		signer, err := standardwebhooks.NewWebhookRaw(key)
		if err != nil {
			return nil, err
		}
		signers = append(signers, signer)
	}
	return signers, nil
}

// A deliveryFailure describes a request that did not get a 2xx response.
type deliveryFailure struct {
	cause error
	kind  failureKind
	// retryAfter is the delay from the response's Retry-After header, or 0.
	retryAfter time.Duration
}

// A failureKind classifies a failure by whether the size of the page may have caused it.
type failureKind int

const (
	// failureUnrelatedToSize would occur with a smaller page too.
	failureUnrelatedToSize failureKind = iota
	failureTooLarge
	failureTimeout
	// failureServerError is a 5xx response or a broken connection. A receiver also fails this way if its worker is
	// killed for exceeding a time or memory limit.
	failureServerError
)

// postMessage sends body with messageID as its webhook-id. It returns nil if the response has a 2xx status.
func (r *Receiver) postMessage(ctx context.Context, messageID string, body []byte) *deliveryFailure {
	var isConnected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { isConnected.Store(true) },
	})
	request, err := r.newSignedRequest(ctx, messageID, body)
	if err != nil {
		return &deliveryFailure{cause: err}
	}
	response, err := r.client.Do(request)
	if err != nil {
		return classifyTransportError(err, isConnected.Load())
	}
	defer func() { _ = response.Body.Close() }()
	_, _ = io.CopyN(io.Discard, response.Body, 1<<16) // so that the connection can be reused
	if response.StatusCode/100 == 2 {
		return nil
	}
	return classifyResponse(response)
}

func (r *Receiver) newSignedRequest(ctx context.Context, messageID string, body []byte) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	now := time.Now()
	signatures := make([]string, len(r.signers))
	for i, signer := range r.signers {
		signatures[i], err = signer.Sign(messageID, now, body)
		if err != nil {
			return nil, err
		}
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(standardwebhooks.HeaderWebhookID, messageID)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, strings.Join(signatures, " "))
	return request, nil
}

func classifyTransportError(err error, isConnected bool) *deliveryFailure {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err // the URL may contain a secret
	}
	if !isConnected {
		return &deliveryFailure{cause: err}
	}
	if netErr, ok := errors.AsType[net.Error](err); ok && netErr.Timeout() {
		return &deliveryFailure{cause: err, kind: failureTimeout}
	}
	return &deliveryFailure{cause: err, kind: failureServerError}
}

func classifyResponse(response *http.Response) *deliveryFailure {
	failure := &deliveryFailure{
		cause:      fmt.Errorf("the receiver answered HTTP %d", response.StatusCode),
		retryAfter: retryafter.ParseDelay(response.Header, time.Now(), maxRetryAfter),
	}
	if failure.retryAfter > 0 {
		failure.cause = fmt.Errorf("%w with Retry-After, so the next post waits %v",
			failure.cause, failure.retryAfter.Round(time.Second))
	}
	status := response.StatusCode
	switch {
	case status == http.StatusRequestEntityTooLarge:
		failure.kind = failureTooLarge
	case status == http.StatusRequestTimeout, status == http.StatusGatewayTimeout, status == statusOriginTimeout:
		failure.kind = failureTimeout
	case status >= 500 && failure.retryAfter == 0:
		failure.kind = failureServerError
	}
	return failure
}
