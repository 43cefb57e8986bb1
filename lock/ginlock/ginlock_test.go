package ginlock_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/gin-gonic/gin"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/lock"
	"example.com/seckill/lock/ginlock"
	"example.com/seckill/lock/memlock"
	"example.com/seckill/lock/redislock"
)

func getStatus(router *gin.Engine, path string) int {
	recorder := httptest.NewRecorder()
	router.ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, path, nil))
	return recorder.Code
}

func ExampleMiddleware() {
	locker := lock.New(memlock.New())
	defer locker.Close()
	spec := lock.Spec[string]{
		Locker: locker,
		Name:   "cart",
		Key:    func(id string) []string { return []string{id} },
		Wait:   lock.NoWait,
	}
	readCartID := func(ginContext *gin.Context) (string, error) { return ginContext.Param("id"), nil }

	gin.SetMode(gin.ReleaseMode)
	router := gin.New()
	router.GET("/carts/:id", ginlock.Middleware(spec, readCartID), func(ginContext *gin.Context) {
		ginContext.Status(http.StatusOK)
	})

	_ = spec.Do(context.Background(), "7", func(context.Context) error {
		fmt.Println(getStatus(router, "/carts/7"), getStatus(router, "/carts/8"))
		return nil
	})
	// Output: 409 200
}

func TestMiddleware(t *testing.T) {
	gin.SetMode(gin.ReleaseMode)
	locker := lock.New(memlock.New())
	defer locker.Close()
	unreachableDriver, err := redislock.Open("redis://127.0.0.1:1")
	require.NoError(t, err)
	defer func() { _ = unreachableDriver.Close() }()

	spec := lock.Spec[*gin.Context]{Locker: locker, Name: "job", Wait: lock.NoWait}
	customSpec := spec
	customSpec.OnBusy = func(_ context.Context, ginContext *gin.Context) error {
		ginContext.String(http.StatusTooManyRequests, "later")
		return nil
	}
	skippingSpec := spec
	skippingSpec.OnBusy = func(context.Context, *gin.Context) error { return nil }
	unreachableSpec := spec
	unreachableSpec.Locker = lock.New(unreachableDriver)
	defer unreachableSpec.Locker.Close()
	readContext := func(ginContext *gin.Context) (*gin.Context, error) { return ginContext, nil }
	failToRead := func(*gin.Context) (*gin.Context, error) { return nil, errors.New("no id") }
	unexpectedHandler := func(*gin.Context) { t.Error("the handler ran without its lock") }

	middleware := ginlock.Middleware(spec, readContext)
	router := gin.New()
	router.Use(gin.RecoveryWithWriter(io.Discard))
	router.GET("/panic", middleware, func(*gin.Context) { panic("boom") })
	router.GET("/busy", middleware, unexpectedHandler)
	router.GET("/custom", ginlock.Middleware(customSpec, readContext), unexpectedHandler)
	router.GET("/skipped", ginlock.Middleware(skippingSpec, readContext), unexpectedHandler)
	router.GET("/outage", ginlock.Middleware(unreachableSpec, readContext), unexpectedHandler)
	router.GET("/unreadable", ginlock.Middleware(spec, failToRead), unexpectedHandler)
	router.GET("/holder", middleware, middleware, func(ginContext *gin.Context) {
		assert.NoError(t, lock.FromContext(ginContext.Request.Context()).Err())
		for path, expectedStatus := range map[string]int{
			"/busy":       409,
			"/custom":     429,
			"/skipped":    409,
			"/outage":     503,
			"/unreadable": 400,
		} {
			assert.Equal(t, expectedStatus, getStatus(router, path), path)
		}
		ginContext.Status(http.StatusAccepted)
	})
	assert.Equal(t, http.StatusInternalServerError, getStatus(router, "/panic"))
	assert.Equal(t, http.StatusAccepted, getStatus(router, "/holder"))
}
