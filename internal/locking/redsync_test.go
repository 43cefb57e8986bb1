package locking_test

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers"
	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/internal/locking"
	"example.com/seckill/internal/stock"
	"example.com/seckill/internal/stock/store"
)

func TestRedsyncExcludesAnotherInstanceAndTellsContentionFromAnOutage(t *testing.T) {
	serverstest.SkipIfShort(t)
	var nodes []*servers.Redis
	var urls []string
	for range 3 {
		node, err := servers.StartRedis(t.Context())
		require.NoError(t, err)
		t.Cleanup(node.Kill)
		nodes = append(nodes, node)
		urls = append(urls, node.URL())
	}
	openInstance := func() *locking.Strategy {
		strategy, err := locking.Open(locking.Config{
			Name:    locking.Redsync,
			Servers: locking.Servers{RedlockURLs: strings.Join(urls, ",")},
			TTL:     time.Minute,
			Log:     slog.Default(),
		})
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, strategy.Close()) })
		return strategy
	}
	first, second := openInstance(), openInstance()
	sale := store.Lock{Kind: store.SaleLease, Name: "a"}
	item := store.Lock{Kind: store.ItemLease, Name: "a"}
	awaitSale := store.LockSet{Awaited: []store.Lock{sale}, Timeout: 20 * time.Millisecond}

	releaseSale, _, err := first.Leases.Acquire(t.Context(), awaitSale)
	require.NoError(t, err)
	_, _, err = second.Leases.Acquire(t.Context(), awaitSale)
	require.ErrorIs(t, err, stock.ErrBusy)
	releaseItem, busy, err := second.Leases.Acquire(t.Context(), store.LockSet{Tried: []store.Lock{sale, item}})
	require.NoError(t, err)
	assert.Equal(t, []store.Lock{sale}, busy)
	releaseItem()
	releaseSale()

	nodes[0].Kill()
	releaseSale, _, err = second.Leases.Acquire(t.Context(), awaitSale)
	require.NoError(t, err, "two of three nodes are a majority")
	releaseSale()

	nodes[1].Kill()
	_, _, err = second.Leases.Acquire(t.Context(), awaitSale)
	require.Error(t, err)
	assert.NotErrorIs(t, err, stock.ErrBusy)
}

func TestRedsyncRefusesAnEvenNumberOfNodes(t *testing.T) {
	addresses := locking.Servers{RedlockURLs: "redis://127.0.0.1:1,redis://127.0.0.1:2"}
	err := locking.Config{Name: locking.Redsync, Servers: addresses, TTL: time.Second}.Check()
	assert.ErrorContains(t, err, "SECKILL_REDLOCK_URLS")
}
