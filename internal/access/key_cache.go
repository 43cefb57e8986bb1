package access

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"example.com/seckill/internal/pause"
)

const (
	refreshInterval = 500 * time.Millisecond
	// maxSnapshotAge is how long a snapshot is valid, measured from the start of its query. It bounds how long a
	// revoked key keeps working, even on an instance that cannot reach the database.
	maxSnapshotAge = 2 * time.Second
	// refreshWaitTimeout is how long a request waits for an expired snapshot to be replaced, so that a short database
	// stall rejects no request.
	refreshWaitTimeout = 2 * time.Second
)

// The errors of [KeyCache.FindKey].
var (
	ErrUnauthenticated = errors.New("send a valid key as Authorization: Bearer KEY")
	ErrCacheStale      = errors.New("the database is unavailable to validate this key; nothing was changed")
)

// ConfiguredSecrets are the secrets from the settings. Each kind can have several, for rotation.
type ConfiguredSecrets struct{ API, Admin, Metrics []string }

// buildKeys returns a key for each secret, named by its kind and a prefix of its hash. A secret that is configured as
// several kinds gets the most privileged one.
func (c ConfiguredSecrets) buildKeys() map[secretHash]Key {
	keys := map[secretHash]Key{}
	addKeys := func(kind string, secrets []string, scopes ...Scope) {
		for _, secret := range secrets {
			hash := hashSecret(secret)
			keys[hash] = Key{Name: fmt.Sprintf("%s:%x", kind, hash[:3]), Scopes: scopes}
		}
	}
	addKeys("metrics", c.Metrics, Metrics)
	addKeys("api", c.API, Read, Orders)
	addKeys("admin", c.Admin, Admin)
	return keys
}

// A KeyCache holds all valid keys in memory. A lookup never queries the database, whether it hits or misses.
type KeyCache struct {
	configuredKeys map[secretHash]Key
	loadStoredKeys keyLoader
	snapshot       atomic.Pointer[keySnapshot]
}

// A keyLoader returns the stored keys that are not revoked.
type keyLoader func(context.Context) ([]StoredKey, error)

// A keySnapshot holds the stored keys that were not revoked at startedAt.
type keySnapshot struct {
	// startedAt is when the query for keys started.
	startedAt time.Time
	keys      map[secretHash]Key
	// replaced is closed when a newer snapshot is published.
	replaced chan struct{}
}

// NewKeyCache loads the stored keys once. They expire after maxSnapshotAge unless [KeyCache.RunRefresh] is running.
func NewKeyCache(ctx context.Context, configured ConfiguredSecrets, store *Store) (*KeyCache, error) {
	return newKeyCache(ctx, configured, store.listActive)
}

func newKeyCache(ctx context.Context, configured ConfiguredSecrets, loadStoredKeys keyLoader) (*KeyCache, error) {
	cache := &KeyCache{configuredKeys: configured.buildKeys(), loadStoredKeys: loadStoredKeys}
	cache.snapshot.Store(&keySnapshot{replaced: make(chan struct{})})
	if err := cache.Refresh(ctx); err != nil {
		return nil, fmt.Errorf("read the stored keys: %w", err)
	}
	return cache, nil
}

// FindKey returns the key that secret authenticates, or [ErrUnauthenticated]. For a stored key in an expired snapshot
// it waits up to refreshWaitTimeout for a refresh, and then returns [ErrCacheStale].
func (c *KeyCache) FindKey(ctx context.Context, secret string) (Key, error) {
	hash := hashSecret(secret)
	if key, found := c.configuredKeys[hash]; found {
		return key, nil
	}
	var timeout <-chan time.Time
	for {
		snapshot := c.snapshot.Load()
		key, found := snapshot.keys[hash]
		if !found {
			return Key{}, ErrUnauthenticated
		}
		if time.Since(snapshot.startedAt) < maxSnapshotAge {
			return key, nil
		}
		if timeout == nil {
			timeout = time.After(refreshWaitTimeout)
		}
		select {
		case <-snapshot.replaced:
		case <-timeout:
			return Key{}, ErrCacheStale
		case <-ctx.Done():
			return Key{}, ErrCacheStale
		}
	}
}

// Refresh reloads the stored keys.
func (c *KeyCache) Refresh(ctx context.Context) error {
	snapshot := &keySnapshot{startedAt: time.Now(), keys: map[secretHash]Key{}, replaced: make(chan struct{})}
	storedKeys, err := c.loadStoredKeys(ctx)
	if err != nil {
		return err
	}
	for _, key := range storedKeys {
		snapshot.keys[key.secretHash] = key.Key
	}
	c.publishSnapshot(snapshot)
	return nil
}

// publishSnapshot makes next the current snapshot, unless the current one started later. Otherwise a slow query could
// restore a revoked key.
func (c *KeyCache) publishSnapshot(next *keySnapshot) {
	for {
		current := c.snapshot.Load()
		if next.startedAt.Before(current.startedAt) {
			return
		}
		if c.snapshot.CompareAndSwap(current, next) {
			close(current.replaced)
			return
		}
	}
}

// RunRefresh calls Refresh every refreshInterval until ctx is done, to apply the changes of other processes.
func (c *KeyCache) RunRefresh(ctx context.Context) {
	pause.Repeat(ctx, refreshInterval, func() {
		_ = c.Refresh(ctx) // the engine already logs a database outage
	})
}
