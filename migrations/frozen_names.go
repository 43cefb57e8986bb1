package migrations

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// This file is a frozen copy of the rules for names at the time of migrations 46, 47 and 50. Do not update it when
// the service's rules change: that needs a new migration.

// maxTextBytes is the width of the text columns.
const maxTextBytes = 255

// foldName returns the key of a SKU or a sale name, which is equal for all its letter cases and Unicode forms.
func foldName(name string) string {
	if isASCII(name) {
		return strings.ToLower(name)
	}
	// Convert to upper case first, so that a Turkish word matches its upper-case spelling.
	return foldCase(strings.ToUpper(norm.NFD.String(name)))
}

// foldBuyer returns a buyer as orders store it. Letter case is significant, except in an e-mail address.
func foldBuyer(buyer string) string {
	switch {
	case !strings.Contains(buyer, "@"):
		return norm.NFC.String(buyer)
	case isASCII(buyer):
		return strings.ToLower(buyer)
	}
	return foldCase(buyer)
}

// dottedIPattern matches the case folding of İ, which foldCase replaces with a plain i.
var dottedIPattern = regexp.MustCompile("i\u0307+")

func foldCase(text string) string {
	folded := cases.Fold().String(strings.ToLower(norm.NFD.String(text)))
	return norm.NFC.String(dottedIPattern.ReplaceAllString(norm.NFD.String(folded), "i"))
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}

// normalizeName returns name in NFC, without leading and trailing white space.
func normalizeName(name string) string { return strings.TrimSpace(norm.NFC.String(name)) }

// isValidSaleName reports whether both the normalized name and its key can be stored.
func isValidSaleName(name string) bool {
	normalized := normalizeName(name)
	return isStorableText(normalized) && isStorableText(strings.TrimSpace(foldName(normalized)))
}

// isValidSKU is isValidSaleName for a SKU, which must also be usable as a segment of a URL path.
func isValidSKU(sku string) bool {
	switch normalizeName(sku) {
	case "", ".", "..":
		return false
	}
	return isValidSaleName(sku)
}

func isStorableText(text string) bool {
	return len(text) <= maxTextBytes && utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}
