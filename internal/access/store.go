package access

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"example.com/seckill/internal/database"
	"example.com/seckill/internal/history"
	"example.com/seckill/internal/history/sqlhistory"
)

// MaxKeys is the maximum number of stored keys that are not revoked. Every instance loads them twice a second.
const MaxKeys = 500

// secretPrefix makes a secret recognizable to people and to secret scanners.
const secretPrefix = "seckill_"

// The history actions for keys.
const (
	keyAdded   history.Action = "key.added"
	keyRevoked history.Action = "key.revoked"
)

// The errors of a [Store].
var (
	ErrKeyExists   = errors.New("a key has or had this name; choose another")
	ErrNoKey       = errors.New("there is no stored key with this name")
	ErrTooManyKeys = fmt.Errorf("there are %d keys already; revoke one first", MaxKeys)
)

// A StoredKey is a key in the database.
type StoredKey struct {
	Key
	CreatedAt time.Time
	// RevokedAt is zero for an active key.
	RevokedAt  time.Time
	secretHash secretHash
}

// A Store persists keys, and records each change in the history.
type Store struct{ db *database.DB }

// NewStore returns a Store on db, which must be migrated.
func NewStore(db *database.DB) *Store { return &Store{db: db} }

// Add stores key, which comes from [NewKey], and returns its generated secret. Only the secret's hash is stored.
func (s *Store) Add(ctx context.Context, key Key) (stored StoredKey, secret string, err error) {
	const (
		insertKey       = "INSERT INTO seckill_keys (name, secret_hash, scopes, created_at_ms) VALUES (?, ?, ?, ?)"
		countActiveKeys = "SELECT COUNT(*) FROM seckill_keys WHERE revoked_at_ms IS NULL"
	)
	secret = secretPrefix + rand.Text()
	stored = StoredKey{Key: key, secretHash: hashSecret(secret)}
	err = s.db.RunTransaction(ctx, func(tx database.Tx) error {
		stored.CreatedAt = tx.Now
		scopes := JoinScopes(key.Scopes, ",")
		_, err := tx.ExecContext(ctx, insertKey, key.Name, stored.secretHash[:], scopes, tx.Now.UnixMilli())
		if s.db.ClassifyError(err) == database.WriteConflict {
			return ErrKeyExists
		}
		if err != nil {
			return err
		}
		var activeCount int
		if err := tx.QueryRowContext(ctx, countActiveKeys).Scan(&activeCount); err != nil {
			return err
		}
		if activeCount > MaxKeys {
			return ErrTooManyKeys
		}
		changes := history.Changes{"scopes": {To: history.List(key.Scopes)}}
		return sqlhistory.Append(ctx, tx, history.Row{Action: keyAdded, Key: key.Name, Changes: changes})
	})
	if err != nil {
		return StoredKey{}, "", err
	}
	return stored, secret, nil
}

// Revoke permanently disables the key with the given name. It is idempotent.
func (s *Store) Revoke(ctx context.Context, name string) error {
	const revokeKey = "UPDATE seckill_keys SET revoked_at_ms = ? WHERE name = ? AND revoked_at_ms IS NULL"
	name = normalizeName(name)
	if !keyNamePattern.MatchString(name) {
		return ErrNoKey
	}
	return s.db.RunTransaction(ctx, func(tx database.Tx) error {
		result, err := tx.ExecContext(ctx, revokeKey, tx.Now.UnixMilli(), name)
		if err != nil {
			return err
		}
		keys, err := s.selectKeys(ctx, tx, "name = ?", name)
		if err != nil {
			return err
		}
		// A key that is still active was inserted after the UPDATE.
		if len(keys) == 0 || keys[0].RevokedAt.IsZero() {
			return ErrNoKey
		}
		if rowCount, err := result.RowsAffected(); rowCount == 0 {
			return err // nil if the key was already revoked
		}
		changes := history.Changes{"scopes": {From: history.List(keys[0].Scopes)}}
		return sqlhistory.Append(ctx, tx, history.Row{Action: keyRevoked, Key: name, Changes: changes})
	})
}

// List returns up to limit keys, including revoked ones, in name order. It starts behind the name after.
func (s *Store) List(ctx context.Context, after string, limit int) ([]StoredKey, error) {
	return s.selectKeys(ctx, s.db.Reads, "name > ? ORDER BY name LIMIT ?", after, limit)
}

// listActive returns the keys that are not revoked. It uses the Reads pool, so that slow list queries on the Lookups
// pool cannot delay a revocation.
func (s *Store) listActive(ctx context.Context) ([]StoredKey, error) {
	return s.selectKeys(ctx, s.db.Reads, "revoked_at_ms IS NULL")
}

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// selectKeys returns the keys that match the SQL condition. Selecting WritableClock makes it fail on a server that is
// no longer the primary, which may have missed a revocation.
func (s *Store) selectKeys(ctx context.Context, db querier, condition string, args ...any) (_ []StoredKey, err error) {
	defer func() { s.db.HandleError(err) }()
	query := "SELECT name, secret_hash, scopes, created_at_ms, revoked_at_ms, " + s.db.WritableClock +
		" FROM seckill_keys WHERE " + condition
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	var keys []StoredKey
	for rows.Next() {
		key, err := scanKey(rows)
		if err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	return keys, rows.Err()
}

func scanKey(rows *sql.Rows) (StoredKey, error) {
	var (
		key       StoredKey
		hash      sql.RawBytes
		scopes    string
		createdAt int64
		revokedAt sql.NullInt64
	)
	if err := rows.Scan(&key.Name, &hash, &scopes, &createdAt, &revokedAt, new(database.Timestamp)); err != nil {
		return StoredKey{}, err
	}
	copy(key.secretHash[:], hash)
	for scope := range strings.SplitSeq(scopes, ",") {
		key.Scopes = append(key.Scopes, Scope(scope))
	}
	key.CreatedAt = time.UnixMilli(createdAt).UTC()
	if revokedAt.Valid {
		key.RevokedAt = time.UnixMilli(revokedAt.Int64).UTC()
	}
	return key, nil
}
