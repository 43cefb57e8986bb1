package stock_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"

	"example.com/seckill/internal/stock"
	"example.com/seckill/internal/testmain"
)

func TestMain(m *testing.M) { os.Exit(testmain.Run(m)) }

func TestSKUMatchesInAnyCaseAndWithSurroundingSpace(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sku := rapid.StringMatching(`[a-zA-Z0-9éÉσςΣжЖ靴/+%-]{1,60}`).Draw(t, "sku")
		key, err := stock.ParseSKU(sku)
		require.NoError(t, err)
		for _, spelling := range []string{strings.ToUpper(sku), strings.ToLower(sku), " " + sku + "\t", string(key)} {
			actual, err := stock.ParseSKU(spelling)
			require.NoError(t, err)
			require.Equal(t, key, actual)
		}
	})
}

// nameGenerator favours the letters and combining marks whose case folding is irregular.
var nameGenerator = rapid.OneOf(
	rapid.String(),
	rapid.StringMatching("[aiIİıßẞsSσςΣéÉeǅᾼꭰᎠ\u0301\u0307\u0323\u0345]{1,8}"),
)

func TestFoldingIsIdempotentAndIgnoresCaseAndUnicodeForm(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := nameGenerator.Draw(t, "name")
		key := stock.Fold(name)
		address := stock.FoldBuyer(name + "@x")
		require.Equal(t, key, stock.Fold(key))
		require.Equal(t, address, stock.FoldBuyer(address))
		for _, form := range []norm.Form{norm.NFC, norm.NFD} {
			require.Equal(t, key, stock.Fold(form.String(name)))
			require.Equal(t, address, stock.FoldBuyer(form.String(name)+"@x"))
		}
		require.Equal(t, key, stock.Fold(strings.ToUpper(norm.NFD.String(name))))
	})
}

func TestNamesThatDifferOnlyInCaseHaveTheSameKey(t *testing.T) {
	for name, otherSpelling := range map[string]string{
		"Straße":  "STRASSE",
		"kırmızı": "KIRMIZI",
		"İzmir":   "izmir",
		"οδός":    "ΟΔΌΣ",
	} {
		require.Equal(t, stock.Fold(name), stock.Fold(otherSpelling))
	}
	require.NotEqual(t, stock.FoldBuyer("Ada"), stock.FoldBuyer("ada"), "only an e-mail address is case-insensitive")
}
