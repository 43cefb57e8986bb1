package catalog_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/internal/sheet"
)

func TestHeadingsOfOtherSystemsAreRecognised(t *testing.T) {
	for _, headings := range []string{
		"商品编码,商品名称,库存", "货号,品名,库存数量", "商品編號,商品名稱,庫存", "sku,name,stockOnHand",
		"Variant SKU,Product Title,Variant Inventory Quantity", "Item Code,Item Name,Qty On Hand",
		// The second column of each pair is a worse match, and must not make the file ambiguous.
		"SKU编码,商品名称,可用库存,商品编码,名称,库存", "Reference,Title,Quantity,Item code,商品名称,Stock on hand",
	} {
		f := newFixture(t, serverstest.SQLite(t))
		f.mustImport(headings+"\na,Cap,3", false)
		assert.Equal(t, []string{"a:3:Cap"}, f.listItems(), headings)
	}
}

func TestAVariantTakesTheNameOfItsProduct(t *testing.T) {
	for file, expected := range map[string]string{
		"name,slug,optionValues,sku,stockOnHand\nCap,cap,S|Red,a,1\n,,M|Red,b,1":   "Cap - S / Red,Cap - M / Red",
		"Product ID,Name,SKU,Stock\n1,Cap,a,1\n1,,b,1\n2,,c,1":                     "Cap,Cap,",
		"Handle,Title,SKU,Stock\ncap,Cap,a,1\nmug,Mug,b,1\ncap,,c,1":               "Cap,Mug,Cap",
		"Handle,Title,Option1 Value,SKU,Stock\ncap,Cap,S,a,1\n,,M,b,1\nmug,,L,c,1": "Cap - S,Cap - M,",
		"SKU,Parent SKU,Name,Stock\na,,Cap,1\nb,,Mug,1\nc,a,,1":                    "Cap,Mug,Cap",
		"商品编码,商品名称,规格,库存\na,帽子,S,1\nb,,M,1\nc,,,1":                                 "帽子,帽子,",
		"SKU,Name,Stock\na,Cap,1\nb,,1\nc,Mug,1":                                   "Cap,,Mug",
	} {
		f := newFixture(t, serverstest.SQLite(t))
		summary := f.mustImport(file, false)
		var names, unnamed []string
		for _, item := range f.listItems() {
			sku, name, _ := strings.Cut(item, ":1")
			names = append(names, strings.TrimPrefix(name, ":"))
			if name == "" {
				unnamed = append(unnamed, sku)
			}
		}
		assert.Equal(t, expected, strings.Join(names, ","), file)
		assert.Equal(t, unnamed, summary.UnnamedSKUs, file)
	}
}

func TestARepeatedSKUSuggestsTheColumnForWhere(t *testing.T) {
	const file = "Row,Handle,Name,SKU,Unit,Warehouse,Stock\n" +
		"1,cap,Cap,a,pcs,North,1\n2,cap,,a,pcs,South,2\n3,mug,Mug,b,box,North,3\n4,mug,,b,box,South,4"
	f := newFixture(t, serverstest.SQLite(t))
	_, err := f.prepareImport(file, false)
	require.ErrorContains(t, err, `--where "Warehouse=North"`)

	f.options.Where = []sheet.Condition{{Heading: "Warehouse", Value: "South"}}
	f.mustImport(file, false)
	assert.Equal(t, []string{"a:2:Cap", "b:4:Mug"}, f.listItems())
}

func TestAParentWhoseVariantsAreExcludedIsNoItem(t *testing.T) {
	f := newFixture(t, serverstest.SQLite(t))
	f.options.Where = []sheet.Condition{{Heading: "visible", Value: "true"}}
	f.mustImport("handleId,fieldType,sku,inventory,visible\np,Product,cap,9,true\np,Variant,cap-s,9,false\n"+
		"q,Product,mug,3,true", false)
	assert.Equal(t, []string{"mug:3"}, f.listItems())
}

func TestAValueOutOfRangeIsShown(t *testing.T) {
	f := newFixture(t, serverstest.SQLite(t))
	_, err := f.prepareImport("sku,stock,limit\na,-17,\nb,1000000000001,\nc,1,-2", false)
	require.Error(t, err)
	assert.Regexp(t, `stock .*"-17"\n.*stock .*"1000000000001"\n.*per_buyer_limit .*"-2"`, err.Error())
}

func TestAMergedCellAppliesToAllItsRowsExceptAsAStock(t *testing.T) {
	workbook := excelize.NewFile()
	lines := []string{"sku,name,limit,stock", ",,,", "a,Cap,2,1", "b,,,3", "c,,,4", "d,Mug,,9", "e,,,"}
	for index, line := range lines {
		require.NoError(t, workbook.SetSheetRow("Sheet1", fmt.Sprint("A", index+1), new(strings.Split(line, ","))))
	}
	for _, corners := range [][2]string{{"A1", "A2"}, {"B3", "B4"}, {"C3", "C4"}, {"D6", "D7"}} {
		require.NoError(t, workbook.MergeCell("Sheet1", corners[0], corners[1]))
	}
	file, err := workbook.WriteToBuffer()
	require.NoError(t, err)
	f := newFixture(t, serverstest.SQLite(t))
	f.options.IsWorkbook = true
	f.options.SkipInvalid = true
	summary := f.mustImport(file.String(), false)
	assert.Equal(t, []string{"a:1:Cap::2", "b:3:Cap::2", "c:4", "d:9:Mug"}, f.listItems())
	assert.ErrorContains(t, summary.JoinRowErrors(), `line 7: stock "9" is in a cell that is merged`)
}
