package handler

import (
	"context"
	_ "embed"
	"net/http"
	"sync"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/goccy/go-yaml"

	"example.com/seckill/internal/stock/engine"
)

const readyTimeout = 2 * time.Second

//go:embed openapi.yaml
var openAPISource []byte

var getOpenAPIJSON = sync.OnceValues(func() ([]byte, error) { return yaml.YAMLToJSON(openAPISource) })

func (*api) serveOpenAPI(ginCtx *gin.Context) error {
	document, err := getOpenAPIJSON()
	if err != nil {
		return err
	}
	ginCtx.Data(http.StatusOK, "application/json", document)
	return nil
}

func (a *api) serveMetrics(ginCtx *gin.Context) error {
	a.Metrics.Handler().ServeHTTP(ginCtx.Writer, ginCtx.Request)
	return nil
}

type healthJSON struct {
	Status string `json:"status"`
}

func (*api) checkHealth(ginCtx *gin.Context) error {
	return writeJSON(ginCtx, http.StatusOK, healthJSON{Status: "ok"})
}

func (a *api) checkReadiness(ginCtx *gin.Context) error {
	ctx, cancel := context.WithTimeout(ginCtx.Request.Context(), readyTimeout)
	defer cancel()
	if a.Ready(ctx) != nil {
		return errNotReady
	}
	return a.checkHealth(ginCtx)
}

type strategyJSON struct {
	Strategy       string      `json:"strategy"`
	Configured     string      `json:"configured"`
	Mode           engine.Mode `json:"mode"`
	RejectedWrites int64       `json:"rejected_writes"`
}

func (a *api) readStrategy(ginCtx *gin.Context) error {
	status := a.Engine.Status()
	return writeJSON(ginCtx, http.StatusOK, strategyJSON{
		Strategy:       a.Strategies.Current().Name,
		Configured:     a.Strategies.Configured(),
		Mode:           status.Mode,
		RejectedWrites: status.RejectedWrites,
	})
}

func (a *api) switchStrategy(ginCtx *gin.Context) error {
	var request struct {
		Strategy string `json:"strategy"`
	}
	if err := decodeBody(ginCtx, &request); err != nil {
		return err
	}
	if err := a.Strategies.Switch(ginCtx.Request.Context(), request.Strategy); err != nil {
		return err
	}
	return a.readStrategy(ginCtx)
}
