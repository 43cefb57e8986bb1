// Package goldentest compares stored formats with the fixtures in a package's testdata/golden directory.
//
// A fixture holds bytes that a release wrote to the database, so it is never regenerated: a difference means that
// existing rows would be misread. Add a fixture for each new stored field.
package goldentest

import (
	"encoding"
	"encoding/json/v2"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/database"
)

// ReadFixture returns the content of testdata/golden/name.
func ReadFixture(t testing.TB, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", "golden", name))
	require.NoError(t, err)
	return content
}

// AssertFixture checks that actual equals the fixture byte for byte.
func AssertFixture(t testing.TB, name string, actual []byte) {
	t.Helper()
	assert.Equal(t, string(ReadFixture(t, name)), string(actual), name)
}

// AssertJSONTags checks that each struct field reachable from stored has a JSON name in its tag.
// Without one, renaming the Go field would make stored values decode as zero.
func AssertJSONTags(t testing.TB, stored reflect.Type) {
	t.Helper()
	if stored.Implements(reflect.TypeFor[json.Marshaler]()) ||
		stored.Implements(reflect.TypeFor[encoding.TextMarshaler]()) {
		return
	}
	switch stored.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		AssertJSONTags(t, stored.Elem())
	case reflect.Struct:
		for field := range stored.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			assert.NotEmpty(t, name, "%s.%s has no JSON name", stored, field.Name)
			AssertJSONTags(t, field.Type)
		}
	}
}

// OpenDatabase returns a temporary SQLite database that has run script, which may be empty, and then all migrations.
func OpenDatabase(t testing.TB, script []byte) *database.DB {
	t.Helper()
	db, err := database.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "seckill.db"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	if len(script) > 0 {
		_, err = db.Writes.ExecContext(t.Context(), string(script))
		require.NoError(t, err)
	}
	_, err = db.Migrate(t.Context(), slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	return db
}
