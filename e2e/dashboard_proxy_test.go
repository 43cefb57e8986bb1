package e2e

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// A faultProxy is a reverse proxy between the browser and an instance. It injects at most one fault at a time.
type faultProxy struct {
	upstream http.Handler
	fault    atomic.Pointer[proxyFault]
}

// A proxyFault routes each request whose "METHOD /path?query" contains requestSubstring to handler.
type proxyFault struct {
	requestSubstring string
	handler          http.HandlerFunc
}

// openDashboard opens the dashboard of the first instance through a faultProxy, signed in with the admin key.
func openDashboard(service deployment) (browserTab, *faultProxy) {
	return openDashboardWithKey(service, service.Client.Key())
}

func openDashboardWithKey(service deployment, key string) (browserTab, *faultProxy) {
	target, err := url.Parse(service.cluster[0].URL())
	require.NoError(service.t, err)
	upstream := httputil.NewSingleHostReverseProxy(target)
	upstream.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError) // the browser aborts requests
	proxy := &faultProxy{upstream: upstream}
	server := httptest.NewServer(proxy)
	service.t.Cleanup(server.Close)
	return openBrowser(service.t, server.URL+"/#key="+key), proxy
}

func (p *faultProxy) ServeHTTP(writer http.ResponseWriter, request *http.Request) {
	if fault := p.fault.Load(); fault != nil && strings.Contains(request.Method+" "+request.RequestURI,
		fault.requestSubstring) {
		fault.handler(writer, request)
		return
	}
	p.upstream.ServeHTTP(writer, request)
}

func (p *faultProxy) injectFault(requestSubstring string, handler http.HandlerFunc) (clearFault func()) {
	p.fault.Store(&proxyFault{requestSubstring: requestSubstring, handler: handler})
	return func() { p.fault.Store(nil) }
}

// dropRequests responds to matching requests with 502 and does not forward them.
func (p *faultProxy) dropRequests(requestSubstring string) (clearFault func()) {
	return p.injectFault(requestSubstring, func(writer http.ResponseWriter, _ *http.Request) {
		writer.WriteHeader(http.StatusBadGateway)
	})
}

// dropResponses forwards matching requests and replaces their responses with 502.
func (p *faultProxy) dropResponses(requestSubstring string) (clearFault func()) {
	return p.injectFault(requestSubstring, func(writer http.ResponseWriter, request *http.Request) {
		p.upstream.ServeHTTP(httptest.NewRecorder(), request)
		writer.WriteHeader(http.StatusBadGateway)
	})
}

// delayRequests blocks matching requests until clearFault is called. arrived is closed when the first one arrives, or
// after a minute.
func (p *faultProxy) delayRequests(t testing.TB, requestSubstring string) (arrived <-chan struct{}, clearFault func()) {
	delayCtx, release := context.WithCancel(t.Context())
	arrivalCtx, signalArrival := context.WithTimeout(delayCtx, time.Minute)
	p.injectFault(requestSubstring, func(writer http.ResponseWriter, request *http.Request) {
		signalArrival()
		<-delayCtx.Done()
		p.upstream.ServeHTTP(writer, request)
	})
	return arrivalCtx.Done(), release
}
