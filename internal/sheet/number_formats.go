package sheet

import (
	"strings"

	"github.com/xuri/excelize/v2"
	"github.com/xuri/nfp"
)

// A formatKind is what a number format says about the meaning of a numeric cell.
type formatKind int

const (
	// plainFormat changes only how the number is displayed, as #,##0.00 does.
	plainFormat formatKind = iota
	// identifierFormat adds zeros or other characters to an integer, as 00000 and "SKU-"000 do.
	identifierFormat
	dateFormat
	dateTimeFormat
)

// classifyStyles returns the kind of each cell style's number format, by style index.
func classifyStyles(workbook *excelize.File) []formatKind {
	styles := workbook.Styles
	if styles.CellXfs == nil {
		return nil
	}
	customKinds := map[int]formatKind{}
	if styles.NumFmts != nil {
		for _, format := range styles.NumFmts.NumFmt {
			customKinds[format.NumFmtID] = classifyFormatCode(format.FormatCode)
		}
	}
	kinds := make([]formatKind, len(styles.CellXfs.Xf))
	for index, style := range styles.CellXfs.Xf {
		if style.NumFmtID == nil {
			continue
		}
		kind, isCustom := customKinds[*style.NumFmtID]
		if !isCustom {
			kind = classifyBuiltInFormat(*style.NumFmtID)
		}
		kinds[index] = kind
	}
	return kinds
}

// keepIdentifierFormats resets all other styles to the default in memory, so that excelize does not apply them.
func keepIdentifierFormats(workbook *excelize.File, kinds []formatKind) {
	const undefinedFormatID = -1
	for index, kind := range kinds {
		if kind != identifierFormat {
			workbook.Styles.CellXfs.Xf[index].NumFmtID = new(undefinedFormatID)
		}
	}
}

// classifyBuiltInFormat takes a format ID that a workbook need not define. Those from 27 to 36 and from 50 to 58 are
// East Asian, and those from 71 to 81 are Thai.
func classifyBuiltInFormat(id int) formatKind {
	isBetween := func(first, last int) bool { return id >= first && id <= last }
	switch {
	case isBetween(18, 22), isBetween(32, 33), isBetween(45, 47), isBetween(75, 80):
		return dateTimeFormat
	case isBetween(14, 17), isBetween(27, 36), isBetween(50, 58), isBetween(71, 81):
		return dateFormat
	}
	return plainFormat
}

// classifyFormatCode uses the first section of code, which applies to positive numbers.
func classifyFormatCode(code string) formatKind {
	parser := nfp.NumberFormatParser()
	sections := parser.Parse(code)
	if len(sections) == 0 {
		return plainFormat
	}
	var hasDate, hasClock, hasDigits, isQuantity bool
	for _, token := range sections[0].Items {
		switch token.TType {
		case nfp.TokenTypeDateTimes, nfp.TokenTypeElapsedDateTimes:
			hasDate = true
			hasClock = hasClock || strings.ContainsAny(token.TValue, "hHsS")
		case nfp.TokenTypeZeroPlaceHolder, nfp.TokenTypeHashPlaceHolder:
			hasDigits = true
		case nfp.TokenTypeDecimalPoint, nfp.TokenTypeThousandsSeparator, nfp.TokenTypePercent,
			nfp.TokenTypeExponential, nfp.TokenTypeFraction, nfp.TokenTypeRepeatsChar:
			isQuantity = true
		}
	}
	switch {
	case hasClock:
		return dateTimeFormat
	case hasDate:
		return dateFormat
	case hasDigits && !isQuantity:
		return identifierFormat
	}
	return plainFormat
}
