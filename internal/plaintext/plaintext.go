// Package plaintext validates user-supplied text before it is stored.
package plaintext

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxBytes is the width of the database's text columns.
const MaxBytes = 255

// Check returns nil if every supported database stores text unchanged. Its error messages are predicates: the caller
// prepends the field's name.
func Check(text string) error {
	switch {
	case len(text) > MaxBytes:
		return fmt.Errorf("has %d bytes; the limit is %d", len(text), MaxBytes)
	case !utf8.ValidString(text):
		return errors.New("must be valid UTF-8")
	case strings.ContainsFunc(text, unicode.IsControl):
		return errors.New("must not contain control characters")
	}
	return nil
}
