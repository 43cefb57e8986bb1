package lab

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"example.com/seckill/internal/lab/baseline"
)

// requestTimeout exceeds the service's longest response time, which is that of a 503.
const requestTimeout = 30 * time.Second

// A Client calls the service's API with one API key.
type Client struct {
	key  string
	http *http.Client
}

// NewClient returns a Client that ignores the proxy environment variables.
func NewClient(key string) *Client {
	transport := &http.Transport{MaxIdleConnsPerHost: 1024}
	return &Client{key: key, http: &http.Client{Transport: transport, Timeout: requestTimeout}}
}

// Key returns the client's API key.
func (c *Client) Key() string { return c.key }

// A Response is an HTTP response whose body has been read.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

// Call sends one request. headers alternates between names and values.
func (c *Client) Call(ctx context.Context, method, url, body string, headers ...string) (Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return Response{}, err
	}
	request.Header.Set("Authorization", "Bearer "+c.key)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := c.http.Do(request)
	if err != nil {
		return Response{}, err
	}
	defer func() { _ = response.Body.Close() }()
	responseBody, err := io.ReadAll(response.Body)
	return Response{Status: response.StatusCode, Header: response.Header, Body: responseBody}, err
}

// CallExpecting is like [Client.Call], but returns an error unless the response has the given status.
func (c *Client) CallExpecting(ctx context.Context, status int, method, url, body string) (Response, error) {
	response, err := c.Call(ctx, method, url, body)
	if err == nil && response.Status != status {
		err = fmt.Errorf("%s %s: %d %s", method, url, response.Status, strings.TrimSpace(string(response.Body)))
	}
	return response, err
}

// CreateItem creates an item with a stock of units.
func (c *Client) CreateItem(ctx context.Context, instanceURL, sku string, units int64) error {
	body := fmt.Sprintf(`{"sku":%q,"stock":%d}`, sku, units)
	_, err := c.CallExpecting(ctx, http.StatusCreated, http.MethodPost, instanceURL+"/v1/items", body)
	return err
}

// CreateSaleItem creates an item in sale, whose items share a per-buyer limit of 2.
func (c *Client) CreateSaleItem(ctx context.Context, instanceURL, sku, sale string, units int64) error {
	body := fmt.Sprintf(`{"sku":%q,"stock":%d,"sale":%q,"per_buyer_limit":2}`, sku, units, sale)
	_, err := c.CallExpecting(ctx, http.StatusCreated, http.MethodPost, instanceURL+"/v1/items", body)
	return err
}

// FetchTickets downloads the tickets.csv of a draw.
func (c *Client) FetchTickets(ctx context.Context, instanceURL, drawID string) (string, error) {
	url := instanceURL + "/v1/draws/" + drawID + "/tickets.csv"
	response, err := c.CallExpecting(ctx, http.StatusOK, http.MethodGet, url, "")
	return string(response.Body), err
}

// CountRejectedWrites returns how many writes the version check has rejected since the instances started.
func (c *Client) CountRejectedWrites(ctx context.Context, instanceURLs []string) (int64, error) {
	total, err := c.FetchCounters(ctx, instanceURLs)
	return total.RejectedWrites, err
}

// FetchCounters sums the counters of the instances. The service reports only RejectedWrites.
func (c *Client) FetchCounters(ctx context.Context, instanceURLs []string) (baseline.Counters, error) {
	var total baseline.Counters
	for _, url := range instanceURLs {
		var counters baseline.Counters
		if err := c.fetchJSON(ctx, http.MethodGet, url+"/v1/strategy", &counters); err != nil {
			return total, err
		}
		total.RejectedWrites += counters.RejectedWrites
		total.FalseSoldOutCount += counters.FalseSoldOutCount
	}
	return total, nil
}

// fetchJSON sends a request with no body, requires status 200, and decodes the response into target.
func (c *Client) fetchJSON(ctx context.Context, method, url string, target any) error {
	response, err := c.CallExpecting(ctx, http.StatusOK, method, url, "")
	if err != nil {
		return err
	}
	return json.Unmarshal(response.Body, target)
}
