package servers

import (
	"bytes"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/Shopify/toxiproxy/v2/stream"
	"github.com/Shopify/toxiproxy/v2/toxics"
)

// An InterceptAction is what a Proxy does with an intercepted request.
type InterceptAction int

const (
	// Deliver forwards the request to the server.
	Deliver InterceptAction = iota
	// DeliverThenDisconnect forwards the request, and closes the connection before the server can respond.
	DeliverThenDisconnect
	// Disconnect closes the connection without forwarding the request.
	Disconnect
)

type interceptor struct {
	substring []byte
	handle    func() InterceptAction
}

// An interceptToxic inspects the requests on all connections of one proxy.
type interceptToxic struct {
	pending atomic.Pointer[interceptor]
	// disconnecting is set during a DeliverThenDisconnect, to a channel that is closed when that is complete.
	disconnecting atomic.Pointer[chan struct{}]
}

var registerInterceptToxic = sync.OnceFunc(func() {
	toxics.Register("intercept", new(interceptToxic))
	toxics.Register("response_gate", new(responseGateToxic))
})

func (p *Proxy) addInterceptToxic() error {
	registerInterceptToxic()
	wrapper, err := p.proxy.Toxics.AddToxicJson(strings.NewReader(`{"type":"intercept","stream":"upstream"}`))
	if err != nil {
		return err
	}
	p.interceptToxic = wrapper.Toxic.(*interceptToxic)
	wrapper, err = p.proxy.Toxics.AddToxicJson(strings.NewReader(`{"type":"response_gate","stream":"downstream"}`))
	if err != nil {
		return err
	}
	wrapper.Toxic.(*responseGateToxic).requests = p.interceptToxic
	return nil
}

// InterceptRequest blocks the next request that contains substring until handle returns. Other connections are not
// affected. It intercepts one request, and has no effect after [Proxy.ClearFaults].
func (p *Proxy) InterceptRequest(substring string, handle func() InterceptAction) {
	p.interceptToxic.pending.Store(&interceptor{substring: []byte(substring), handle: handle})
}

func (t *interceptToxic) Pipe(stub *toxics.ToxicStub) {
	for {
		select {
		case <-stub.Interrupt:
			return
		case chunk := <-stub.Input:
			action := Disconnect // a nil chunk means that the client has disconnected
			if chunk != nil {
				action = t.chooseAction(chunk.Data)
			}
			switch action {
			case Deliver:
				stub.Output <- chunk
			case DeliverThenDisconnect:
				t.deliverThenDisconnect(stub, chunk)
				return
			case Disconnect:
				stub.Close()
				return
			}
		}
	}
}

func (t *interceptToxic) deliverThenDisconnect(stub *toxics.ToxicStub, request *stream.StreamChunk) {
	done := make(chan struct{})
	t.disconnecting.Store(&done)
	stub.Output <- request
	stub.Close()
	// The input ends when the proxy has closed the client's side too.
	for isOpen := true; isOpen; {
		isOpen = <-stub.Input != nil
	}
	t.disconnecting.CompareAndSwap(&done, nil)
	close(done)
}

func (t *interceptToxic) chooseAction(data []byte) InterceptAction {
	pending := t.pending.Load()
	if pending == nil || !bytes.Contains(data, pending.substring) {
		return Deliver
	}
	isClaimed := t.pending.CompareAndSwap(pending, nil)
	if !isClaimed {
		return Deliver // another connection matched first
	}
	return pending.handle()
}

// A responseGateToxic discards a response that arrives between the delivery and the disconnect of a
// DeliverThenDisconnect. It cannot tell which connection that is, so it holds all responses meanwhile, and discards
// those of a connection that ends.
type responseGateToxic struct{ requests *interceptToxic }

func (t *responseGateToxic) Pipe(stub *toxics.ToxicStub) {
	for {
		select {
		case <-stub.Interrupt:
			return
		case chunk := <-stub.Input:
			chunks := t.holdDuringDisconnect(stub, chunk)
			if chunks == nil {
				stub.Close()
				return
			}
			for _, response := range chunks {
				stub.Output <- response
			}
		}
	}
}

// holdDuringDisconnect returns first and the chunks that have arrived after it, or nil if the connection has ended.
func (t *responseGateToxic) holdDuringDisconnect(
	stub *toxics.ToxicStub, first *stream.StreamChunk,
) []*stream.StreamChunk {
	var held []*stream.StreamChunk
	for chunk := first; chunk != nil; {
		held = append(held, chunk)
		done := t.requests.disconnecting.Load()
		if done == nil {
			return held
		}
		select {
		case chunk = <-stub.Input:
		case <-*done:
			return held
		}
	}
	return nil
}
