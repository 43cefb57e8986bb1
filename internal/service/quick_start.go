package service

import (
	"fmt"
	"io"
	"os"
	"strings"
)

// printQuickStart prints two curl commands that run unmodified, if a key was generated. The commands read each key from
// its file or variable, so no key is printed.
func (s *Settings) printQuickStart(out io.Writer, url string) {
	if !s.getAdminKeySetting().isGenerated() && !s.getAPIKeySetting().isGenerated() {
		return
	}
	_, _ = fmt.Fprintf(out, `
Put an item on sale, then buy one:

  curl %[1]s/v1/items -H "Authorization: Bearer %[2]s" -d '{"sku":"sneaker","stock":100}'
  curl %[1]s/v1/items/sneaker/purchase -H "Authorization: Bearer %[3]s" -d '{"buyer":"ada"}'

Watch it at %[1]s, with the key from: echo "%[2]s"

`, url, s.getAdminKeySetting().formatShellExpression(), s.getAPIKeySetting().formatShellExpression())
}

// formatShellExpression returns a shell expression that expands to a key of the setting.
func (k keySetting) formatShellExpression() string {
	switch {
	case !k.isGenerated() && os.Getenv(k.variable+"_FILE") != "":
		return `$(cut -d, -f1 "$` + k.variable + `_FILE")`
	case !k.isGenerated():
		return "${" + k.variable + "%%,*}"
	}
	return "$(cat '" + strings.ReplaceAll(k.file, "'", `'\''`) + "')"
}
