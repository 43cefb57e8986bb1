package access

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var erpKey = StoredKey{Name: "erp", Scopes: []Scope{Stock}, secretHash: hashSecret("erp's secret")}

// A fakeStore replaces the database, so that the tests can run on a fake clock.
type fakeStore struct {
	mu        sync.Mutex
	keys      []StoredKey
	err       error
	latency   time.Duration
	loadCount int
}

func (f *fakeStore) setResult(latency time.Duration, err error, keys ...StoredKey) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.latency = latency
	f.err = err
	f.keys = keys
}

func (f *fakeStore) loadKeys(context.Context) ([]StoredKey, error) {
	f.mu.Lock()
	f.loadCount++
	keys, err := f.keys, f.err
	latency := f.latency
	f.mu.Unlock()
	time.Sleep(latency)
	return keys, err
}

func newTestCache(t testing.TB) (*KeyCache, *fakeStore) {
	store := &fakeStore{keys: []StoredKey{erpKey}}
	configured := ConfiguredSecrets{API: []string{"shop", "both"}, Admin: []string{"both"}}
	cache, err := newKeyCache(t.Context(), configured, store.loadKeys)
	require.NoError(t, err)
	return cache, store
}

func authenticate(t *testing.T, cache *KeyCache, secret string) error {
	_, err := cache.FindKey(t.Context(), secret)
	return err
}

func TestLookupNeverQueriesTheStore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache, store := newTestCache(t)
		for i := range 1000 {
			require.ErrorIs(t, authenticate(t, cache, strconv.Itoa(i)), ErrUnauthenticated)
			require.NoError(t, authenticate(t, cache, "erp's secret"))
		}
		time.Sleep(time.Hour)
		require.ErrorIs(t, authenticate(t, cache, ""), ErrUnauthenticated)
		assert.Equal(t, 1, store.loadCount)
	})
}

func TestSecretOfTwoKindsGetsTheMorePrivileged(t *testing.T) {
	cache, _ := newTestCache(t)
	key, err := cache.FindKey(t.Context(), "both")
	require.NoError(t, err)
	assert.Regexp(t, `^admin:[0-9a-f]{6}$`, key.Name)
	assert.Equal(t, AllScopes(), key.EffectiveScopes())
}

func TestRevokedKeyFailsWithinTwoSecondsInEveryDatabaseState(t *testing.T) {
	for name, testCase := range map[string]struct {
		latency           time.Duration
		loadErr, expected error
	}{
		"healthy": {expected: ErrUnauthenticated},
		"slow":    {latency: 2500 * time.Millisecond, expected: ErrUnauthenticated},
		"hung":    {latency: time.Minute, expected: ErrCacheStale},
		"down":    {loadErr: errors.New("down"), expected: ErrCacheStale},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				cache, store := newTestCache(t)
				ctx, stop := context.WithCancel(t.Context())
				var refresher sync.WaitGroup
				refresher.Go(func() { cache.RunRefresh(ctx) })
				defer refresher.Wait()
				defer stop()
				time.Sleep(time.Minute)
				synctest.Wait()
				require.NoError(t, authenticate(t, cache, "erp's secret"))

				store.setResult(testCase.latency, testCase.loadErr)
				time.Sleep(2 * time.Second)
				assert.ErrorIs(t, authenticate(t, cache, "erp's secret"), testCase.expected)
				assert.NoError(t, authenticate(t, cache, "shop"))
				store.setResult(0, nil)
			})
		})
	}
}

func TestShortDatabaseStallRejectsNoRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache, _ := newTestCache(t)
		time.Sleep(time.Minute)
		time.AfterFunc(time.Second, func() { assert.NoError(t, cache.Refresh(t.Context())) })
		assert.NoError(t, authenticate(t, cache, "erp's secret"))
	})
}

func TestSlowRefreshDoesNotRestoreARevokedKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache, store := newTestCache(t)
		store.setResult(time.Second, nil, erpKey)
		var slowRefresh sync.WaitGroup
		slowRefresh.Go(func() { assert.NoError(t, cache.Refresh(t.Context())) })
		time.Sleep(time.Millisecond)
		store.setResult(0, nil)
		require.NoError(t, cache.Refresh(t.Context()))
		slowRefresh.Wait()
		assert.ErrorIs(t, authenticate(t, cache, "erp's secret"), ErrUnauthenticated)
	})
}

func BenchmarkFindKey(b *testing.B) {
	cache, _ := newTestCache(b)
	go cache.RunRefresh(b.Context())
	for b.Loop() {
		if _, err := cache.FindKey(b.Context(), "erp's secret"); err != nil {
			b.Fatal(err)
		}
	}
}
