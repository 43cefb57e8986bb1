package sheet_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/htmlindex"

	"example.com/seckill/internal/sheet"
)

func parseEncoding(t *testing.T, name string) (encoding sheet.Encoding) {
	require.NoError(t, encoding.UnmarshalText([]byte(name)))
	return encoding
}

func TestAFileIsDecodedWithTheNamedEncoding(t *testing.T) {
	// The second byte of 東 in GBK is a vertical bar, which is the separator here.
	for name, expected := range map[string]string{
		"GBK": "東北大米", "big5": "許功蓋", "shift_jis": "ポット", "windows-1252": "Café €", "utf-16le": "茶", "utf-8": "茶",
	} {
		charset, err := htmlindex.Get(name)
		require.NoError(t, err)
		file, err := charset.NewEncoder().String("id|the_value\r\n1|" + expected)
		require.NoError(t, err)
		values, _, err := readValues(file, sheet.Options{Encoding: parseEncoding(t, name)})
		require.NoError(t, err, name)
		assert.Equal(t, []string{expected}, values)
	}
	assert.ErrorContains(t, new(sheet.Encoding).UnmarshalText([]byte("ansi")), `"ansi" is not an encoding name`)
}

func TestAByteOrderMarkTakesPrecedenceOverTheNamedEncoding(t *testing.T) {
	values, _, err := readValues("\uFEFFid,the_value\n1,茶", sheet.Options{Encoding: parseEncoding(t, "gbk")})
	require.NoError(t, err)
	assert.Equal(t, []string{"茶"}, values)
}

func TestAnInvalidByteAnywhereRefusesTheWholeFile(t *testing.T) {
	const header = "id,the_value,note\n"
	for file, expectedLine := range map[string]string{
		"\xff title\n" + header + "1,a,":                           "line 1",
		"id,the_value,\xff\n1,a,":                                  "line 1",
		header + "1,a,\n2,b,\xff":                                  "line 3",
		header + strings.Repeat("1,a,\n", 30_000) + "2,\xff,\n3,c": "line 30002",
	} {
		for _, name := range []string{"utf-8", "gbk"} {
			_, _, err := readValues(file, sheet.Options{SkipInvalid: true, Encoding: parseEncoding(t, name)})
			require.ErrorContains(t, err, expectedLine+": the file is not text in")
			assert.ErrorContains(t, err, "--encoding")
		}
	}
}

func TestAReplacementCharacterMakesOnlyItsRowInvalid(t *testing.T) {
	values, report, err := readValues("id,the_value,note\n1,a,\uFFFD\n2,\uFFFD,", sheet.Options{SkipInvalid: true})
	require.NoError(t, err)
	assert.Equal(t, []string{"a"}, values)
	assert.ErrorContains(t, report.JoinRowErrors(), "U+FFFD")
}
