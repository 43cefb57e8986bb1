package handler_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/access"
	"example.com/seckill/internal/handler"
	"example.com/seckill/internal/lab/servers/serverstest"
)

// addKey returns the Authorization header of a new key.
func (a testAPI) addKey(name string, scopes ...string) string {
	body := fmt.Sprintf(`{"name":%q,"scopes":["%s"]}`, name, strings.Join(scopes, `","`))
	return "Bearer " + a.call("POST /v1/keys", body).requireStatus(201).getField("secret")
}

// callAs is call with the Authorization header key. It retries a 503, which a stored key gets if a stall of the machine
// lets the key cache expire.
func (a testAPI) callAs(key, route, body string) (response testResponse) {
	for range 10 {
		response = a.call(route, body, "Authorization", key)
		if response.Code != http.StatusServiceUnavailable {
			break
		}
	}
	return response
}

var pathParameterPattern = regexp.MustCompile(`:(\w+)`)

func TestEveryRouteWithEveryScope(t *testing.T) {
	api := newTestAPI(t)
	all := []string{"metrics", "catalog", "read", "inspect", "orders", "stock", "admin"}
	allowed := map[string][]string{
		"Bearer monitor": {"metrics"},
		"Bearer shop":    {"metrics", "catalog", "read", "orders"},
		"Bearer admin":   all,
	}
	for scope, includes := range map[string][]string{
		"metrics": {"metrics"},
		"catalog": {"catalog"},
		"read":    {"metrics", "catalog", "read"},
		"inspect": {"inspect"},
		"orders":  {"orders"},
		"stock":   {"catalog", "stock"},
		"admin":   all,
	} {
		allowed[api.addKey(scope, scope)] = includes
	}
	for key, scopes := range allowed {
		assert.Equal(t, `["`+strings.Join(scopes, `","`)+`"]`,
			api.callAs(key, "GET /v1/key", "").requireStatus(200).getField("scopes"))
	}
	for route, requiredScope := range handler.ListRequiredScopes() {
		if requiredScope == "no key" {
			assert.NotContains(t, route, "/v1/")
			continue
		}
		route = pathParameterPattern.ReplaceAllString(route, "x")
		api.callAs("Bearer wrong", route, "").requireProblem(401, "unauthorized")
		for key, scopes := range allowed {
			response := api.callAs(key, route, "")
			if requiredScope == "any key" || slices.Contains(scopes, requiredScope) {
				assert.Contains(t, []int{200, 400, 404}, response.Code, "%s with %s", route, scopes)
			} else {
				response.requireProblem(403, "forbidden").requireStatus(403, "scope", requiredScope)
				assert.Contains(t, response.getField("detail"), "the scope "+requiredScope)
			}
		}
		if !strings.HasPrefix(route, "GET ") {
			assert.Contains(t, []string{"orders", "stock", "admin"}, requiredScope, "%s changes something", route)
		}
	}
}

func TestOpenAPINamesTheKeysAndTheScopeOfEveryRoute(t *testing.T) {
	var document struct {
		Paths map[string]map[string]struct{ Security []map[string][]string }
	}
	require.NoError(t, json.Unmarshal(newTestAPI(t).call("GET /openapi.json", "").Body.Bytes(), &document))
	for route, requiredScope := range handler.ListRequiredScopes() {
		if requiredScope == "no key" {
			continue
		}
		expected := map[string][]string{"admin": {}, "stored": {requiredScope}}
		switch requiredScope {
		case "any key":
			expected["stored"] = []string{}
			fallthrough
		case "metrics":
			expected["metrics"] = []string{}
			fallthrough
		case "catalog", "read", "orders":
			expected["api"] = []string{}
		}
		method, path, _ := strings.Cut(pathParameterPattern.ReplaceAllString(route, "{$1}"), " ")
		documented := map[string][]string{}
		for _, alternative := range document.Paths[path][strings.ToLower(method)].Security {
			maps.Copy(documented, alternative)
		}
		assert.Equal(t, expected, documented, route)
	}
}

func TestKeyLifecycle(t *testing.T) {
	serverstest.ForEachDatabase(t, func(t *testing.T, db serverstest.Database) {
		api := newTestAPIOn(t, db)
		added := api.call("POST /v1/keys", `{"name":" ERP ","scopes":["stock","Read","stock"]}`).
			requireStatus(201, "name", "erp", "scopes", `["read","stock"]`, "revoked_at", "null")
		assert.Equal(t, "no-store", added.Header().Get("Cache-Control"))
		secret := added.getField("secret")
		erp := "Bearer " + secret
		ada := api.addKey("ada", "admin")
		api.call("POST /v1/keys", `{"name":"erp","scopes":["admin"]}`).requireProblem(409, "key_exists")
		api.callAs(erp, "GET /v1/key", "").requireStatus(200, "name", "erp")
		api.callAs(erp, "POST /v1/items", `{"sku":"a","stock":1}`).requireStatus(201)
		assert.Regexp(t, `path=/v1/items .* by=erp\n`, api.logs.String())

		for range 2 {
			api.callAs(ada, "DELETE /v1/keys/ERP", "").requireStatus(204)
		}
		api.callAs(erp, "GET /v1/key", "").requireProblem(401, "unauthorized")
		api.call("POST /v1/keys", `{"name":"erp","scopes":["read"]}`).requireProblem(409, "key_exists")
		for _, name := range []string{"nobody", "%FF", "admin:8c6976"} {
			api.call("DELETE /v1/keys/"+name, "").requireProblem(404, "not_found")
		}

		first := api.call("GET /v1/keys?limit=1", "").requireStatus(200)
		assert.Regexp(t, `"name":"ada".*"revoked_at":null`, first.getField("data"))
		second := api.call("GET /v1/keys?limit=1&cursor="+first.getField("next_cursor"), "").
			requireStatus(200, "next_cursor", "null")
		assert.Regexp(t, `"name":"erp".*"revoked_at":"2`, second.getField("data"))

		rows := api.listHistory("")
		assert.Equal(t, []string{
			`ada key.revoked erp {"scopes":{"from":["read","stock"],"to":null}}`,
			`admin:8c6976 key.added ada {"scopes":{"from":null,"to":["admin"]}}`,
			`admin:8c6976 key.added erp {"scopes":{"from":null,"to":["read","stock"]}}`,
		}, slices.DeleteFunc(rows, func(row string) bool { return !strings.Contains(row, " key.") }))

		var stored []map[string]any
		require.NoError(t, api.pools.Lookups.Table("seckill_keys").Find(&stored).Error)
		assert.NotContains(t, fmt.Sprintf("%s", stored)+second.Body.String()+api.logs.String(), secret)
	})
}

func TestInvalidKeyIsNotAdded(t *testing.T) {
	api := newTestAPI(t)
	for _, name := range []string{"", "admin:8c6976", "cli:root", "..", "a b", "é", strings.Repeat("a", 65)} {
		api.call("POST /v1/keys", `{"name":"`+name+`","scopes":["read"]}`).requireStatus(400, "field", "name")
	}
	for _, scopes := range []string{`[]`, `null`, `"read"`, `["read","write"]`, `["read,stock"]`, `["any key"]`} {
		api.call("POST /v1/keys", `{"name":"a","scopes":`+scopes+`}`).requireStatus(400, "field", "scopes")
	}
	api.call("GET /v1/keys", "").requireStatus(200, "data", "[]")

	const insertKeys = `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d)
		INSERT INTO seckill_keys SELECT 'k' || i, randomblob(32), 'read', 0, NULL FROM n`
	require.NoError(t, api.db.Exec(t, fmt.Sprintf(insertKeys, access.MaxKeys)))
	api.call("POST /v1/keys", `{"name":"a","scopes":["read"]}`).requireProblem(409, "too_many_keys")
	api.call("DELETE /v1/keys/k1", "").requireStatus(204)
	api.addKey("a", "read")
}

func TestOpsHandlerRejectsOnlyCheckoutKeys(t *testing.T) {
	api := newTestAPI(t)
	for key, refused := range map[string]bool{
		"Bearer shop": true, api.addKey("checkout", "orders"): true,
		api.addKey("erp", "stock"): false, api.addKey("storefront", "catalog"): false,
		"Bearer admin": false, "Bearer monitor": false, api.addKey("support", "read", "inspect", "orders"): false,
	} {
		request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/v1/key", nil)
		recorder := httptest.NewRecorder()
		request.Header.Set("Authorization", key)
		api.routes.OpsHandler().ServeHTTP(recorder, request)
		assert.Equal(t, refused, recorder.Code == http.StatusForbidden, recorder.Body)
	}
}
