package sheet

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const encodingAdvice = `pass the file's encoding with --encoding, such as gbk or windows-1252, ` +
	`or save the sheet as "CSV UTF-8" or .xlsx`

// An Encoding is the character encoding of a CSV file. The zero value is UTF-8.
type Encoding struct {
	name    string
	charset encoding.Encoding
}

// UnmarshalText accepts the labels of the WHATWG Encoding Standard.
func (e *Encoding) UnmarshalText(name []byte) error {
	charset, err := htmlindex.Get(string(name))
	if err != nil {
		return fmt.Errorf("%q is not an encoding name such as gbk, big5, shift_jis, windows-1252 or utf-16le", name)
	}
	*e = Encoding{name: string(name), charset: charset}
	return nil
}

func (e Encoding) isUTF8() bool { return e.charset == nil || e.charset == unicode.UTF8 }

// newDecoder returns a transformer to UTF-8. A byte order mark takes precedence over e.
func (e Encoding) newDecoder() transform.Transformer {
	if e.isUTF8() {
		return unicode.BOMOverride(transform.Nop)
	}
	return unicode.BOMOverride(e.charset.NewDecoder())
}

// checkLine returns an error if a decoded line had an invalid byte. UTF-8 passes through the decoder unchanged, and
// the other decoders replace an invalid byte with U+FFFD.
func (e Encoding) checkLine(line []byte) error {
	if e.isUTF8() && !utf8.Valid(line) {
		return fmt.Errorf("the file is not text in UTF-8; %s", encodingAdvice)
	}
	if !e.isUTF8() && bytes.ContainsRune(line, utf8.RuneError) {
		return fmt.Errorf("the file is not text in %s; %s", e.name, encodingAdvice)
	}
	return nil
}
