package handler

import (
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"example.com/seckill/internal/access"
)

type keyJSON struct {
	Name   string         `json:"name"`
	Scopes []access.Scope `json:"scopes"`
}

type storedKeyJSON struct {
	keyJSON
	CreatedAt time.Time  `json:"created_at"`
	RevokedAt *time.Time `json:"revoked_at"`
	// Secret is set only in the response that creates the key.
	Secret string `json:"secret,omitzero"`
}

func toStoredKeyJSON(key access.StoredKey) storedKeyJSON {
	return storedKeyJSON{keyJSON: keyJSON(key.Key), CreatedAt: key.CreatedAt, RevokedAt: nilIfZero(&key.RevokedAt)}
}

func (a *api) readOwnKey(ginCtx *gin.Context) error {
	key, err := authenticate(ginCtx.Request, a.Keys)
	if err != nil {
		return err
	}
	return writeJSON(ginCtx, http.StatusOK, keyJSON{Name: key.Name, Scopes: key.EffectiveScopes()})
}

func (a *api) addKey(ginCtx *gin.Context) error {
	var body struct {
		Name   string   `json:"name"`
		Scopes []string `json:"scopes"`
	}
	if err := decodeBody(ginCtx, &body); err != nil {
		return err
	}
	key, err := access.NewKey(body.Name, body.Scopes)
	if err != nil {
		return err
	}
	stored, secret, err := a.KeyStore.Add(ginCtx.Request.Context(), key)
	if err != nil {
		return a.translateStoreError(ginCtx, err)
	}
	a.refreshKeyCache(ginCtx)
	response := toStoredKeyJSON(stored)
	response.Secret = secret
	ginCtx.Header("Cache-Control", "no-store")
	return writeJSON(ginCtx, http.StatusCreated, response)
}

func (a *api) revokeKey(ginCtx *gin.Context) error {
	if err := a.KeyStore.Revoke(ginCtx.Request.Context(), getPathParameter(ginCtx, "name")); err != nil {
		return a.translateStoreError(ginCtx, err)
	}
	a.refreshKeyCache(ginCtx)
	ginCtx.Status(http.StatusNoContent)
	return nil
}

// refreshKeyCache applies a key change to this instance immediately. If it fails, the periodic refresh applies the
// change, as on the other instances.
func (a *api) refreshKeyCache(ginCtx *gin.Context) { _ = a.Keys.Refresh(ginCtx.Request.Context()) }

func (a *api) listKeys(ginCtx *gin.Context) error {
	page, err := parsePage(ginCtx, func(name []byte) (string, bool) { return string(name), true })
	if err != nil {
		return err
	}
	entries, err := a.KeyStore.List(ginCtx.Request.Context(), page.After, page.Limit)
	if err != nil {
		return a.translateStoreError(ginCtx, err)
	}
	getCursor := func(key access.StoredKey) []byte { return []byte(key.Name) }
	return writePage(ginCtx, entries, page.Limit, toStoredKeyJSON, getCursor)
}
