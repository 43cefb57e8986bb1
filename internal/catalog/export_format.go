package catalog

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/seckill/internal/sheet"
)

const (
	// parentRowReason is the skip reason of a row whose stock is on the rows of its variants.
	parentRowReason = "only group other products"
	// maxOptions is the maximum number of options of a product in Wix and Squarespace. Other systems allow fewer.
	maxOptions = 6
)

var (
	// colorPrefixPattern matches the color value that Wix writes before the name of a color, as in #ff0000:Red.
	colorPrefixPattern = regexp.MustCompile(`^(?:#[[:xdigit:]]{3,8}|rgba?\([^)]*\)):`)
	// parentTypes are the product types that are sold only through other products, which have the stock.
	parentTypes = []string{"variable", "grouped", "configurable", "bundle"}
	totalLabels = []string{
		"total", "totals", "sum", "subtotal", "grand total", "summe", "gesamt", "totale", "totaal", "合计", "总计", "合計",
	}
)

// An exportFormat interprets the columns that are specific to a shop system's export. In a file that lacks such a
// column, its cells read as empty.
type exportFormat struct {
	skuFromHandle bool
	// optionFields are the fields whose values distinguish a product's variants.
	optionFields []string
	names        *productNames
	// stockField is the field of the stock column. findSkipReason needs that column even if it is not imported.
	stockField string
	// totalUnits is the sum of the stock of the items so far.
	totalUnits int64
}

// detectExportFormat maps the system-specific columns of table to additional fields.
func detectExportFormat(table *sheet.Table, skuFromHandle bool) *exportFormat {
	format := &exportFormat{skuFromHandle: skuFromHandle, stockField: "stock"}
	optionHeadingFormats := []string{
		"option%d value",             // Shopify
		"option value %d",            // Square and Squarespace
		"productOptionDescription%d", // Wix, older catalogues
		"productOptionChoices%d",     // Wix, newer catalogues
	}
	table.MapColumn("handle", "handle", "url handle", "handleId")
	if table.Has("handle") {
		table.MapColumn("image", "image src", "product image url", "image source") // Shopify
		table.MapColumn("fieldType", "fieldType")                                  // Wix
	}
	if table.FindHeading("parent", "in stock?") != "" { // WooCommerce
		table.MapColumn("woo type", "type")
		table.MapColumn("type", "type")
		optionHeadingFormats = []string{"attribute %d value(s)"}
	}
	if table.FindHeading("attribute_set_code", "store_view_code") != "" { // Magento
		table.MapColumn("type", "product_type")
		table.MapColumn("store view", "store_view_code")
	}
	table.MapColumn("variant", "variation name", "variant name", "variant title")
	for optionNumber := 1; optionNumber <= maxOptions; optionNumber++ {
		for _, headingFormat := range optionHeadingFormats {
			heading := fmt.Sprintf(headingFormat, optionNumber)
			table.MapColumn(heading, heading)
			if table.Has(heading) {
				format.optionFields = append(format.optionFields, heading)
			}
		}
	}
	table.MapColumn("option list", "optionValues") // Vendure
	format.names = newProductNames(table)
	if !table.Has("stock") {
		format.stockField = "unused stock"
		table.MapColumn(format.stockField, append([]string{"stock"}, slices.Concat(stockHeadings...)...)...)
	}
	return format
}

func isTotalLabel(sku string) bool {
	return slices.Contains(totalLabels, strings.ToLower(strings.TrimRight(sku, ": ")))
}

// findSkipReason returns the argument for [sheet.Table.CountSkipped] if row is not an item, and "" otherwise.
// It must be called for every row, in order.
func (f *exportFormat) findSkipReason(row sheet.Row) string {
	units, err := row.ParseInt(f.stockField)
	isStockValid := err == nil
	isStockEmpty := row.Text(f.stockField) == ""
	lacksSKU := row.Text("sku") == "" || row.Text("sku") == row.Text("handle")
	hasOnlyImage := row.Text("image") != "" && lacksSKU && row.Text("name") == "" && row.Text("option1 value") == ""
	productType, _, _ := strings.Cut(row.Text("type"), ",")
	switch {
	case strings.EqualFold(row.Text("fieldType"), "media"), isStockEmpty && hasOnlyImage:
		return "only add an image"
	case isStockEmpty && row.Text("store view") != "":
		return "only translate a product"
	case (isStockEmpty || (isStockValid && units == 0)) && slices.Contains(parentTypes, productType):
		return parentRowReason
	case isStockValid && units == f.totalUnits && isTotalLabel(row.Text("sku")):
		return "only add up the others"
	}
	f.totalUnits += units
	return ""
}

// A product has the identifiers of a row, and its relation to other variants.
type product struct {
	sku     string
	name    string
	handle  string
	options []string
	// mayBeParent is set for a Wix row of the type Product, which is an item only if no variant follows it.
	mayBeParent bool
	// isVariant is set for a Wix row of the type Variant.
	isVariant bool
}

func (p product) isParentOf(next product) bool {
	return p.mayBeParent && next.isVariant && p.handle == next.handle
}

// readProduct is peekProduct with the full name: a variant gets its product's name and its options, as in
// "Shirt - M / Blue". It must be called for every row, in order.
func (f *exportFormat) readProduct(row sheet.Row) product {
	result := f.peekProduct(row)
	inheritsName := result.name == ""
	result.name = f.names.resolveName(row, result)
	// In a WooCommerce export, most names already end with the options.
	if result.name != "" && len(result.options) > 0 && (inheritsName || !endsWithOptions(result.name, result.options)) {
		result.name += " - " + strings.Join(result.options, " / ")
	}
	return result
}

func endsWithOptions(name string, options []string) bool {
	return slices.ContainsFunc([]string{" / ", ", "}, func(separator string) bool {
		return strings.HasSuffix(" - "+name, " - "+strings.Join(options, separator))
	})
}

// peekProduct parses row without using or changing the state from other rows. The name is the row's own cell.
func (f *exportFormat) peekProduct(row sheet.Row) product {
	result := product{
		name:        row.SingleLineText("name"),
		handle:      row.Text("handle"),
		mayBeParent: strings.EqualFold(row.Text("fieldType"), "product"),
		isVariant:   strings.EqualFold(row.Text("fieldType"), "variant"),
	}
	// In Wix and WooCommerce, the option columns of a row that is not a variant list all values of each option.
	if !result.mayBeParent && (row.Text("woo type") == "" || strings.HasPrefix(row.Text("woo type"), "variation")) {
		result.options = f.readOptions(row)
	}
	// checkProduct reports this error.
	result.sku, _ = row.ParseIdentifier("sku")
	if row.Text("sku") == "" && f.skuFromHandle && result.handle != "" {
		optionWords := strings.Fields(strings.ToLower(strings.Join(result.options, " ")))
		result.sku = strings.Join(append([]string{result.handle}, optionWords...), "-")
	}
	return result
}

// readOptions returns the option values of row, without the placeholders for a product that has only one variant.
func (f *exportFormat) readOptions(row sheet.Row) []string {
	const shopifyPlaceholder, squarePlaceholder = "Default Title", "Regular"
	var options []string
	for _, field := range f.optionFields {
		if value := row.SingleLineText(field); value != "" && value != shopifyPlaceholder {
			options = append(options, colorPrefixPattern.ReplaceAllString(value, ""))
		}
	}
	for part := range strings.SplitSeq(row.SingleLineText("option list"), "|") {
		if value := strings.TrimSpace(part); value != "" {
			options = append(options, value)
		}
	}
	variant := row.SingleLineText("variant")
	if len(options) == 0 && variant != "" && variant != squarePlaceholder && variant != shopifyPlaceholder {
		return []string{variant}
	}
	return options
}
