package stock

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Names are case-folded once, when a command is created. Keys and buyers are stored folded, so a change
// to these functions needs a migration.

// An ItemKey identifies an item. It is the folded SKU.
type ItemKey string

// A SaleKey identifies a sale. It is the folded name, or empty for no sale.
type SaleKey string

// NewItemKey returns the key for a SKU that has been validated.
func NewItemKey(sku string) ItemKey { return ItemKey(Fold(sku)) }

// NewSaleKey returns the key for a name that has been validated.
func NewSaleKey(name string) SaleKey { return SaleKey(Fold(name)) }

// ParseSKU validates a SKU, and returns the key of its item.
func ParseSKU(sku string) (ItemKey, error) {
	_, key, err := cleanSKU(sku)
	return key, err
}

// ParseSale validates the name of a sale, which may be empty, and returns its key.
func ParseSale(name string) (SaleKey, error) {
	_, key, err := cleanName("sale", name)
	return SaleKey(key), err
}

// CleanBuyer validates a buyer, and returns it as orders store it.
func CleanBuyer(buyer string) (string, error) {
	// Folding would replace invalid bytes, which must be refused instead.
	if utf8.ValidString(buyer) {
		buyer = FoldBuyer(buyer)
	}
	return CleanRequiredText("buyer", buyer)
}

// Fold returns the same string for all letter cases and Unicode forms of text.
func Fold(text string) string {
	if isASCII(text) {
		return strings.ToLower(text)
	}
	// Converting to upper case first makes a Turkish word match its upper-case form.
	return foldCase(strings.ToUpper(norm.NFD.String(text)))
}

// FoldBuyer normalizes a buyer. Letter case is significant, except in an e-mail address.
func FoldBuyer(buyer string) string {
	switch {
	case !strings.Contains(buyer, "@"):
		return norm.NFC.String(buyer)
	case isASCII(buyer):
		return strings.ToLower(buyer)
	default:
		return foldCase(buyer)
	}
}

// dottedI matches the case folding of İ. It is replaced by a plain i, which is the Turkish lower case of İ.
var dottedI = regexp.MustCompile("i\u0307+")

func foldCase(text string) string {
	folded := cases.Fold().String(strings.ToLower(norm.NFD.String(text)))
	return norm.NFC.String(dottedI.ReplaceAllString(norm.NFD.String(folded), "i"))
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}

// cleanName validates a SKU or the name of a sale. It checks both results, since normalizing can lengthen a name.
func cleanName(field, name string) (spelling, key string, err error) {
	spelling, err = CleanText(field, norm.NFC.String(name))
	if err != nil {
		return "", "", err
	}
	key, err = CleanText(field, Fold(spelling))
	return spelling, key, err
}

func cleanSKU(sku string) (string, ItemKey, error) {
	sku, key, err := cleanName("sku", sku)
	if err != nil {
		return "", "", err
	}
	if sku == "" {
		return "", "", newBlankError("sku")
	}
	return sku, ItemKey(key), checkPathSegment("sku", sku)
}

// cleanSaleName validates a name that is about to be stored.
func cleanSaleName(name string) (string, error) {
	name, _, err := cleanName("sale", name)
	if err != nil {
		return "", err
	}
	return name, checkPathSegment("sale", name)
}

// checkPathSegment refuses a name that no URL can address.
func checkPathSegment(field, name string) error {
	if name == "." || name == ".." {
		return NewInvalidError(field, "must not be . or .., which HTTP clients drop from a path")
	}
	return nil
}
