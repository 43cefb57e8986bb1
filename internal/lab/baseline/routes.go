package baseline

import (
	"crypto/subtle"
	"errors"
	"net/http"

	"github.com/gin-gonic/gin"
	"github.com/oklog/ulid/v2"

	"example.com/seckill/internal/stock"
)

// Counters are cumulative since the start of a process.
type Counters struct {
	// RejectedWrites counts the attempts that failed the version check.
	RejectedWrites int64 `json:"rejected_writes"`
	// FalseSoldOutCount counts the sold_out responses sent while uncommitted purchases had locked the last units.
	FalseSoldOutCount int64 `json:"hasty_refusals"`
}

// A ReconcileResponse is the response of the reconcile route. The item row is up to date once Queued is 0.
type ReconcileResponse struct {
	Queued int64 `json:"queued"`
}

type purchaseResponse struct {
	ID     stock.ID     `json:"id"`
	Status stock.Status `json:"status"`
}

// newRouter serves the subset of the service's API that the lab calls, and a reconcile route for the audit.
func newRouter(store *sqlStore, selected design, key string) http.Handler {
	gin.SetMode(gin.ReleaseMode)
	router := gin.New()
	for _, probe := range []string{"/healthz", "/readyz"} {
		router.GET(probe, func(c *gin.Context) { c.JSON(http.StatusOK, gin.H{"status": "ok"}) })
	}
	authorization := []byte("Bearer " + key)
	api := router.Group("/v1", func(c *gin.Context) {
		if subtle.ConstantTimeCompare([]byte(c.GetHeader("Authorization")), authorization) == 0 {
			c.AbortWithStatus(http.StatusUnauthorized)
		}
	})

	api.POST("/items/:sku/purchase", func(c *gin.Context) {
		var body struct{ Buyer string }
		if c.BindJSON(&body) != nil {
			return
		}
		order := newOrderRow(ulid.Make(), c.Param("sku"), body.Buyer, c.GetHeader("Idempotency-Key"))
		id, err := selected.purchase(c.Request.Context(), order)
		if err == nil && id != order.id() {
			c.Header("Idempotent-Replayed", "true")
		}
		writeResponse(c, err, http.StatusCreated, purchaseResponse{ID: id, Status: order.Status})
	})
	api.POST("/items", func(c *gin.Context) {
		var body struct {
			SKU   string
			Stock int64
		}
		if c.BindJSON(&body) != nil {
			return
		}
		err := store.createItem(c.Request.Context(), body.SKU, body.Stock)
		if err == nil {
			err = selected.loadStock(c.Request.Context(), body.SKU)
		}
		writeResponse(c, err, http.StatusCreated, gin.H{})
	})
	// The item must have been reconciled since its last purchase.
	api.POST("/items/:sku/adjustments", func(c *gin.Context) {
		var body struct{ Delta int64 }
		if c.BindJSON(&body) != nil {
			return
		}
		err := store.adjustStock(c.Request.Context(), c.Param("sku"), body.Delta)
		if err == nil {
			err = selected.loadStock(c.Request.Context(), c.Param("sku"))
		}
		writeResponse(c, err, http.StatusCreated, gin.H{})
	})
	api.POST("/items/:sku/reconcile", func(c *gin.Context) {
		queued, err := selected.reconcile(c.Request.Context(), c.Param("sku"))
		writeResponse(c, err, http.StatusOK, ReconcileResponse{Queued: queued})
	})
	api.GET("/strategy", func(c *gin.Context) {
		c.JSON(http.StatusOK, Counters{
			RejectedWrites:    store.rejectedWrites.Load(),
			FalseSoldOutCount: store.falseSoldOutCount.Load(),
		})
	})
	return router
}

func writeResponse[Body any](c *gin.Context, err error, status int, body Body) {
	switch {
	case err == nil:
		c.JSON(status, body)
	case errors.Is(err, errNoUnit):
		c.JSON(http.StatusConflict, gin.H{"code": "sold_out"})
	default:
		// The order may have been stored despite the error. A retry with the same idempotency key resolves that.
		c.JSON(http.StatusServiceUnavailable, gin.H{"code": "outcome_unknown", "detail": err.Error()})
	}
}
