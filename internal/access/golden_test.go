package access

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/goldentest"
)

// Commit f1dfe70 generated the fixtures: key.sql has two rows of seckill_keys, and key_secret.txt the secret of "erp".
func TestStoredKeysMatchGoldenFixture(t *testing.T) {
	db := goldentest.OpenDatabase(t, nil)
	_, err := db.Writes.ExecContext(t.Context(), string(goldentest.ReadFixture(t, "key.sql")))
	require.NoError(t, err)
	store := NewStore(db)
	expected := Key{Name: "erp", Scopes: []Scope{Metrics, Read, Inspect, Orders, Stock, Admin}}

	cache, err := NewKeyCache(t.Context(), ConfiguredSecrets{}, store)
	require.NoError(t, err)
	actual, err := cache.FindKey(t.Context(), string(goldentest.ReadFixture(t, "key_secret.txt")))
	require.NoError(t, err)
	assert.Equal(t, expected, actual)

	revoked, err := store.List(t.Context(), "erp", 10)
	require.NoError(t, err)
	require.Len(t, revoked, 1)
	assert.Equal(t, Key{Name: "revoked", Scopes: []Scope{Read}}, revoked[0].Key)
	assert.Equal(t, time.UnixMilli(1_700_000_000_000).UTC(), revoked[0].CreatedAt)
	assert.Equal(t, time.UnixMilli(1_700_000_001_001).UTC(), revoked[0].RevokedAt)

	_, _, err = store.Add(t.Context(), Key{Name: "erp-new", Scopes: expected.Scopes})
	require.NoError(t, err)
	const query = `SELECT stored.scopes, added.scopes FROM seckill_keys stored, seckill_keys added
		WHERE stored.name = 'erp' AND added.name = 'erp-new'`
	var expectedScopes, actualScopes string
	require.NoError(t, db.Reads.QueryRowContext(t.Context(), query).Scan(&expectedScopes, &actualScopes))
	assert.Equal(t, expectedScopes, actualScopes)
}
