package migrations_test

import (
	"go/build"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A migration that calls the service's code changes its output whenever that code changes.
func TestMigrationsDoNotImportServiceCode(t *testing.T) {
	pkg, err := build.ImportDir(".", 0)
	require.NoError(t, err)
	require.NotEmpty(t, pkg.Imports)
	// Rejecting every package of the module also rules out an indirect import of internal/stock.
	for _, path := range pkg.Imports {
		assert.NotContains(t, path, "example.com/seckill/", "copy the code into this package instead")
	}
	for _, path := range slices.Concat(pkg.TestImports, pkg.XTestImports) {
		assert.NotContains(t, path, "example.com/seckill/internal/stock", "assert on the stored rows instead")
	}
}
