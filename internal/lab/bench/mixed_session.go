package bench

import (
	"context"
	"encoding/json/v2"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"example.com/seckill/internal/lab"
	"example.com/seckill/internal/stock"
)

const (
	// longHoldSeconds is for a hold that must not expire during its session.
	longHoldSeconds = 3600
	// shortHoldSeconds, the minimum, is for a hold that is left to expire.
	shortHoldSeconds = 1
	// One buyer in soldOutProbePeriod requests its preferred size even if that is marked as sold out. These requests
	// find the units that cancelled and expired holds return.
	soldOutProbePeriod = 4
)

// behaviors lists what buyers do after they read the product page. Its length is coprime with sizeCount, so that
// every behavior occurs with every size.
var behaviors = []func(*buyerSession){
	(*buyerSession).holdAndConfirm,
	(*buyerSession).repeatRequests,
	(*buyerSession).holdAndCancel,
	(*buyerSession).holdAndConfirm,
	(*buyerSession).doNothing,
	(*buyerSession).swapSize,
	(*buyerSession).holdAndConfirm,
	(*buyerSession).holdAndConfirm,
	(*buyerSession).abandonHold,
	(*buyerSession).exceedLimit,
	(*buyerSession).doNothing,
	(*buyerSession).holdAndConfirm,
	(*buyerSession).holdAndCancel,
}

var cancelReasons = []stock.CancelReason{stock.ReasonBuyer, stock.ReasonPayment, stock.ReasonFraud}

// A buyerSession is the sequence of requests of one buyer in a mixed run. Its methods that return a bool report
// whether the response was the expected one.
type buyerSession struct {
	*lab.Session
	ctx  context.Context
	sale *mixedSale
	// order is the buyer's order as of the latest response.
	order lab.OrderView
	// cart has the size of each unit in order.
	cart []int
	// lastHoldBody and lastHoldKey are the body and the idempotency key of the latest hold request.
	lastHoldBody     string
	lastHoldKey      string
	holdRequestCount int
}

// An orderResponse is the result of a request to an order endpoint.
type orderResponse struct {
	lab.Result
	// order is the zero value unless the request succeeded.
	order lab.OrderView
}

// runSession reads the product page, runs the buyer's behavior and records the buyer's order.
func (m *mixedSale) runSession(ctx context.Context, session *lab.Session) {
	buyer := buyerSession{Session: session, ctx: ctx, sale: m}
	for _, path := range m.productPagePaths {
		result, _ := buyer.Send(ctx, http.MethodGet, path, "", "")
		buyer.checkResult(result, result.Status == http.StatusOK)
	}
	behavior := behaviors[buyer.BuyerIndex%len(behaviors)]
	behavior(&buyer)
	if buyer.order.ID != "" {
		m.updateObservations(func(observed *observations) { observed.orders[buyer.order.ID] = buyer.order })
	}
}

func (s *buyerSession) doNothing() {}

func (s *buyerSession) holdAndConfirm() {
	if s.createHold(longHoldSeconds) && s.pollOrder() {
		s.confirmOrder()
	}
}

// repeatRequests sends the hold and the confirmation twice each, as a client does after a lost response.
func (s *buyerSession) repeatRequests() {
	if !s.createHold(longHoldSeconds) {
		return
	}
	s.SwitchInstance()
	response := s.sendOrderRequest(http.MethodPost, "/v1/orders", s.lastHoldBody, s.lastHoldKey)
	if !s.checkResult(response.Result, response.Replayed && response.order.Equal(s.order)) {
		return
	}
	if !s.confirmOrder() {
		return
	}
	s.sale.updateObservations(func(observed *observations) { observed.retriedOrders++ })
	s.SwitchInstance()
	response = s.sendOrderRequest(http.MethodPost, s.orderPath()+"/confirm", "", "")
	s.checkResult(response.Result, response.order.Equal(s.order))
}

func (s *buyerSession) swapSize() {
	if s.createHold(longHoldSeconds) && s.replaceLines(nil) {
		s.confirmOrder()
	}
}

// exceedLimit fills the cart to perBuyerLimit, and expects another instance to refuse one more unit.
func (s *buyerSession) exceedLimit() {
	if !s.createHold(longHoldSeconds) || !s.replaceLines(s.cart) {
		return
	}
	s.SwitchInstance()
	response := s.sendHoldRequest(unlimitedSize, longHoldSeconds)
	if s.checkResult(response.Result, response.ErrorCode == "limit_reached") {
		s.sale.updateObservations(func(observed *observations) { observed.limitRefusals++ })
	}
	s.confirmOrder()
}

func (s *buyerSession) holdAndCancel() {
	if s.createHold(longHoldSeconds) && s.pollOrder() {
		reason := cancelReasons[s.BuyerIndex%len(cancelReasons)]
		response := s.sendOrderRequest(http.MethodPost, s.orderPath()+"/cancel", `{"reason":"`+string(reason)+`"}`, "")
		s.updateOrder(response, stock.Cancelled, reason, s.cart)
	}
}

func (s *buyerSession) abandonHold() { s.createHold(shortHoldSeconds) }

// pollOrder reads the order from another instance, which must already return its latest revision.
func (s *buyerSession) pollOrder() bool {
	s.SwitchInstance()
	response := s.sendOrderRequest(http.MethodGet, s.orderPath(), "", "")
	return s.checkResult(response.Result, response.order.Equal(s.order))
}

func (s *buyerSession) confirmOrder() bool {
	response := s.sendOrderRequest(http.MethodPost, s.orderPath()+"/confirm", "", "")
	return s.updateOrder(response, stock.Confirmed, "", s.cart)
}

// createHold holds one unit of an available size.
func (s *buyerSession) createHold(holdSeconds int) bool {
	size, response := s.findAvailableSize(func(size int) orderResponse { return s.sendHoldRequest(size, holdSeconds) })
	// A short hold can expire before a retry succeeds. The order is then stored, but the buyer never gets its ID.
	if response.ErrorCode == "hold_expired" && holdSeconds == shortHoldSeconds {
		s.sale.updateObservations(func(observed *observations) { observed.buyersWithExpiredHold[s.Buyer] = true })
		return false
	}
	return s.updateOrder(response, stock.Held, "", []int{size})
}

// sendHoldRequest requests one unit of size, with a new idempotency key.
func (s *buyerSession) sendHoldRequest(size, holdSeconds int) orderResponse {
	s.holdRequestCount++
	s.lastHoldKey = s.IdempotencyKey + strconv.Itoa(s.holdRequestCount)
	s.lastHoldBody = `{"buyer":"` + s.Buyer + `","hold_seconds":` + strconv.Itoa(holdSeconds) + `,` +
		s.formatLinesField([]int{size}) + `}`
	return s.sendOrderRequest(http.MethodPost, "/v1/orders", s.lastHoldBody, s.lastHoldKey)
}

// replaceLines changes the order to keptSizes plus one unit of an available size.
func (s *buyerSession) replaceLines(keptSizes []int) bool {
	var cart []int
	_, response := s.findAvailableSize(func(size int) orderResponse {
		cart = append(slices.Clone(keptSizes), size)
		return s.sendOrderRequest(http.MethodPut, s.orderPath()+"/lines", `{`+s.formatLinesField(cart)+`}`, "")
	})
	if response.order.Revision > s.order.Revision {
		s.sale.updateObservations(func(observed *observations) { observed.changedOrders++ })
	}
	return s.updateOrder(response, stock.Held, "", cart)
}

// findAvailableSize calls requestSize with one size after another until the response is not sold_out or the size is
// unlimitedSize. It returns the last size and its response.
func (s *buyerSession) findAvailableSize(requestSize func(size int) orderResponse) (int, orderResponse) {
	size := (s.BuyerIndex + len(s.cart)) % sizeCount
	ignoreSoldOut := s.Random%soldOutProbePeriod == 0
	for {
		for !s.canRequestSize(size, ignoreSoldOut) {
			size = rand.IntN(sizeCount)
		}
		response := requestSize(size)
		isSoldOut := response.ErrorCode == "sold_out"
		s.sale.soldOut[size].Store(isSoldOut)
		s.sale.updateObservations(func(observed *observations) {
			observed.sizes[size].recordResponse(isSoldOut, s.Elapsed())
		})
		if !isSoldOut || size == unlimitedSize {
			return size, response
		}
		ignoreSoldOut = false
	}
}

func (s *buyerSession) canRequestSize(size int, ignoreSoldOut bool) bool {
	if size == unlimitedSize {
		return true
	}
	return !slices.Contains(s.cart, size) && (ignoreSoldOut || !s.sale.soldOut[size].Load())
}

// updateOrder stores the order in response, if any, as the buyer's order. It reports whether that order has the
// expected status, cancel reason and cart, and the same ID as before.
func (s *buyerSession) updateOrder(
	response orderResponse, status stock.Status, reason stock.CancelReason, cart []int,
) bool {
	order := response.order
	isExpected := order.Status == status &&
		order.CancelReason == reason &&
		(s.order.ID == "" || order.ID == s.order.ID) &&
		slices.Equal(order.Lines, s.sale.buildLines(cart))
	if order.ID != "" {
		s.order = order
		s.cart = cart
	}
	return s.checkResult(response.Result, isExpected)
}

// checkResult counts an unexpected result as an invalid response, unless it is a retryable error.
// It returns isExpected.
func (s *buyerSession) checkResult(result lab.Result, isExpected bool) bool {
	if !isExpected && !result.IsRetryable() {
		s.sale.updateObservations(func(observed *observations) { observed.invalidResponses++ })
	}
	return isExpected
}

func (s *buyerSession) sendOrderRequest(method, path, body, idempotencyKey string) orderResponse {
	result, responseBody := s.Send(s.ctx, method, path, body, idempotencyKey)
	if result.Status/100 != 2 {
		return orderResponse{Result: result}
	}
	var order lab.OrderView
	if err := json.Unmarshal(responseBody, &order); err != nil {
		return orderResponse{Result: result}
	}
	return orderResponse{Result: result, order: order}
}

func (s *buyerSession) orderPath() string { return "/v1/orders/" + s.order.ID }

// formatLinesField returns the JSON member "lines" for cart.
func (s *buyerSession) formatLinesField(cart []int) string {
	var lines []string
	for _, line := range s.sale.buildLines(cart) {
		lines = append(lines, `{"sku":"`+line.SKU+`","quantity":`+strconv.FormatInt(line.Quantity, 10)+`}`)
	}
	return `"lines":[` + strings.Join(lines, ",") + `]`
}
