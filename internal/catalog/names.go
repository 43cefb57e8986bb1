package catalog

import (
	"cmp"
	"slices"
	"strings"

	"example.com/seckill/internal/sheet"
)

var (
	// productKeyHeadings are the headings of a column whose value all variants of a product share.
	productKeyHeadings = []string{
		"product handle", "slug", "product slug", "product id", "parent id", "group id", "item group id",
		"style code", "style number", "spu", "spu编码", "商品id", "款号",
	}
	// parentHeadings are the headings of a column in which a variant has the SKU of its product.
	parentHeadings = []string{"parent sku", "parent"}
	// attributeHeadings are the headings of columns that mark a row as a variant, but are not part of its name.
	attributeHeadings = []string{
		"size", "color", "colour", "variant", "variation", "option", "options", "option value",
		"option1", "option2", "option3", "规格", "商品规格", "规格名称", "尺码", "尺寸", "颜色", "規格", "尺碼", "顏色",
	}
)

// productNames gives a variant the name of its product, which most systems write only on the product's first row.
type productNames struct {
	// These are column indexes.
	keyColumns, parentColumns, attributeColumns []int
	// byKey has the name of each product so far, by its handle or another key.
	byKey map[string]string
	// lastKey and lastName are the key and the name of the product on the previous row.
	lastKey, lastName string
}

func newProductNames(table *sheet.Table) *productNames {
	return &productNames{
		keyColumns:       table.FindIndexes(productKeyHeadings...),
		parentColumns:    table.FindIndexes(parentHeadings...),
		attributeColumns: table.FindIndexes(attributeHeadings...),
		byKey:            map[string]string{},
	}
}

// resolveName returns the name of the product on row, or "" if the file does not show it. It must be called for every
// row, in order.
func (n *productNames) resolveName(row sheet.Row, rowProduct product) string {
	key := cmp.Or(rowProduct.handle, findValue(row, n.parentColumns), findValue(row, n.keyColumns))
	name := rowProduct.name
	if name == "" {
		name = n.byKey[key]
	}
	if name == "" && n.continuesProduct(row, rowProduct, key) {
		return n.lastName
	}
	n.lastKey = key
	n.lastName = name
	if rowProduct.name != "" {
		n.addName(key, name)
	}
	if rowProduct.name != "" && len(n.parentColumns) > 0 {
		n.addName(rowProduct.sku, name)
	}
	return name
}

// continuesProduct reports whether a row with no name, and no known key, is a variant of the previous row's product.
func (n *productNames) continuesProduct(row sheet.Row, rowProduct product, key string) bool {
	if len(rowProduct.options) > 0 {
		// In some files a product ID differs on every row, so only a new handle begins another product.
		return rowProduct.handle == "" || rowProduct.handle == n.lastKey
	}
	return key == "" && findValue(row, n.attributeColumns) != ""
}

// endProduct prevents the following rows from inheriting lastName, except through a key in byKey.
func (n *productNames) endProduct() { n.lastName = "" }

func (n *productNames) addName(key, name string) {
	if key != "" {
		// The strings are cloned, because the map would otherwise keep whole rows in memory.
		n.byKey[strings.Clone(key)] = strings.Clone(name)
	}
}

// findValue returns the first cell in columns that is not empty, or "".
func findValue(row sheet.Row, columns []int) string {
	index := slices.IndexFunc(columns, func(column int) bool { return row.Cell(column) != "" })
	if index < 0 {
		return ""
	}
	return row.Cell(columns[index])
}
