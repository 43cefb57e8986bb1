// Package access implements API authorization: scopes, stored keys, and each instance's in-memory key cache.
package access

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/seckill/internal/stock"
)

// A Scope is a group of routes that a key may use.
type Scope string

// The scopes. Admin includes all the others, Read includes Metrics and Catalog, and Stock includes Catalog.
const (
	Metrics Scope = "metrics"
	Catalog Scope = "catalog"
	Read    Scope = "read"
	Inspect Scope = "inspect"
	Orders  Scope = "orders"
	Stock   Scope = "stock"
	Admin   Scope = "admin"
)

// AllScopes returns every scope, in display order.
func AllScopes() []Scope { return []Scope{Metrics, Catalog, Read, Inspect, Orders, Stock, Admin} }

// includes reports whether s allows everything that other allows.
func (s Scope) includes(other Scope) bool {
	switch s {
	case Admin, other:
		return true
	case Read:
		return other == Metrics || other == Catalog
	case Stock:
		return other == Catalog
	default:
		return false
	}
}

// JoinScopes concatenates the names of scopes, with separator between them.
func JoinScopes(scopes []Scope, separator string) string {
	names := make([]string, len(scopes))
	for i, scope := range scopes {
		names[i] = string(scope)
	}
	return strings.Join(names, separator)
}

// A Key is the identity and the permissions that a secret authenticates.
type Key struct {
	Name string
	// Scopes are the granted scopes, without those that they include implicitly.
	Scopes []Scope
}

// HasScope reports whether the key was granted required, or a scope that includes it.
func (k Key) HasScope(required Scope) bool {
	return slices.ContainsFunc(k.Scopes, func(granted Scope) bool { return granted.includes(required) })
}

// EffectiveScopes returns the granted scopes and those that they include.
func (k Key) EffectiveScopes() []Scope {
	return slices.DeleteFunc(AllScopes(), func(scope Scope) bool { return !k.HasScope(scope) })
}

// keyNamePattern excludes the colon, so a stored key cannot impersonate a configured key ("admin:8c6976") or a
// command-line user ("cli:root").
var keyNamePattern = regexp.MustCompile(`^[a-z0-9][a-z0-9._@-]{0,63}$`)

func normalizeName(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// NewKey validates and normalizes the name and the scopes of a key for [Store.Add].
func NewKey(name string, scopeNames []string) (Key, error) {
	name = normalizeName(name)
	if !keyNamePattern.MatchString(name) {
		const problem = "must be 1 to 64 of a-z, 0-9 and . _ @ -, and start with a letter or a digit"
		return Key{}, &stock.InvalidError{Field: "name", Problem: problem}
	}
	scopes, err := parseScopes(scopeNames)
	if err != nil {
		return Key{}, err
	}
	return Key{Name: name, Scopes: scopes}, nil
}

// parseScopes returns the scopes in names, without duplicates and in the order of [AllScopes].
func parseScopes(names []string) ([]Scope, error) {
	choices := "; choose from " + JoinScopes(AllScopes(), ", ")
	if len(names) == 0 {
		return nil, &stock.InvalidError{Field: "scopes", Problem: "must name at least one" + choices}
	}
	requested := map[Scope]bool{}
	for _, name := range names {
		scope := Scope(normalizeName(name))
		if !slices.Contains(AllScopes(), scope) {
			problem := fmt.Sprintf("contains the unknown scope %.40q%s", name, choices)
			return nil, &stock.InvalidError{Field: "scopes", Problem: problem}
		}
		requested[scope] = true
	}
	return slices.DeleteFunc(AllScopes(), func(scope Scope) bool { return !requested[scope] }), nil
}

// A secretHash is the SHA-256 of a secret. Stored secrets are long and random, so a fast unsalted hash is sufficient.
// The timing of a lookup by hash does not reveal how much of a guessed secret is correct.
type secretHash = [sha256.Size]byte

func hashSecret(secret string) secretHash { return sha256.Sum256([]byte(secret)) }
