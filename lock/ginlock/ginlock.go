// Package ginlock runs gin handlers under the lock of a [lock.Spec].
package ginlock

import (
	"context"
	"errors"
	"net/http"

	"github.com/gin-gonic/gin"

	"example.com/seckill/lock"
)

// Middleware runs the subsequent handlers under the lock of spec. readRequest extracts the spec's request from the
// HTTP request. To read the body, it must use ShouldBindBodyWith, so that the handlers can read the body again.
//
// The request's context carries the lease for the handlers. If they do not run and no response has been written, the
// status is 400 if readRequest failed, 409 if the lock was busy, 503 if the lock server was unavailable, and otherwise
// 500. Every error, including a loss of the lock, is added to [gin.Context.Errors].
func Middleware[R any](spec lock.Spec[R], readRequest func(*gin.Context) (R, error)) gin.HandlerFunc {
	return func(ginContext *gin.Context) {
		request, err := readRequest(ginContext)
		if err != nil {
			abortRequest(ginContext, http.StatusBadRequest, err)
			return
		}
		runHandlersUnderLock(ginContext, spec, request)
	}
}

func runHandlersUnderLock[R any](ginContext *gin.Context, spec lock.Spec[R], request R) {
	// OnBusy replaces ErrBusy with another error or nil, so record that it was called.
	wasBusy := false
	if onBusy := spec.OnBusy; onBusy != nil {
		spec.OnBusy = func(ctx context.Context, request R) error {
			wasBusy = true
			return onBusy(ctx, request)
		}
	}
	// Restore the request afterwards, because the lease's context is cancelled at the release.
	originalRequest := ginContext.Request
	defer func() { ginContext.Request = originalRequest }()

	handlersRan := false
	err := spec.Do(originalRequest.Context(), request, func(ctx context.Context) error {
		handlersRan = true
		ginContext.Request = originalRequest.WithContext(ctx)
		ginContext.Next()
		return nil
	})
	switch {
	case handlersRan:
		if err != nil {
			_ = ginContext.Error(err)
		}
	case errors.Is(err, lock.ErrBusy):
		abortRequest(ginContext, http.StatusConflict, err)
	case errors.Is(err, lock.ErrUnavailable):
		abortRequest(ginContext, http.StatusServiceUnavailable, err)
	case wasBusy:
		abortRequest(ginContext, http.StatusConflict, err)
	default:
		abortRequest(ginContext, http.StatusInternalServerError, err)
	}
}

// abortRequest records err and sets status. It writes no body, so that an outer error handler can still write one.
func abortRequest(ginContext *gin.Context, status int, err error) {
	if err != nil {
		_ = ginContext.Error(err)
	}
	if !ginContext.Writer.Written() {
		ginContext.Status(status)
	}
	ginContext.Abort()
}
