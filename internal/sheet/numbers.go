package sheet

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/width"
)

var (
	// plainIntegerPattern matches an integer with an optional fraction of zeros. It excludes 1.000, which may be one
	// thousand.
	plainIntegerPattern = regexp.MustCompile(`^([+-]?\d+)(?:[.,](?:0{1,2}|0{4,}))?$|^(0|\d{4,})[.,]000$`)
	// groupedIntegerPattern captures an integer with groups of three digits, the group separator, and the decimal
	// separator of an optional fraction of zeros.
	groupedIntegerPattern = regexp.MustCompile(`^([+-]?[1-9]\d{0,2}(?:([ '’.,\x{A0}\x{202F}])\d{3})+)(?:([.,])0+)?$`)
	scientificPattern     = regexp.MustCompile(`^[+-]?\d(?:[.,]\d{1,20})?[eE][+-]?\d\d?$`)
	// truncatedNumberPattern matches a long number that a spreadsheet has saved without its last digits.
	truncatedNumberPattern = regexp.MustCompile(`^\d(?:[.,]\d+)?[eE]\+\d\d$`)
	// escapedCellPattern matches ="007" and '007, which make a spreadsheet keep leading zeros or a plus sign.
	escapedCellPattern = regexp.MustCompile(`^(?:="(.*)"|'(\+.*|-?\d+))$`)
)

func (r Row) getUnescapedText(field string) string {
	cell := r.Text(field)
	if match := escapedCellPattern.FindStringSubmatch(cell); match != nil {
		return match[1] + match[2]
	}
	return cell
}

// ParseInt parses the cell of field as an integer in any local format.
func (r Row) ParseInt(field string) (int64, error) {
	cell := width.Fold.String(r.getUnescapedText(field))
	digits := ""
	if number := r.getTypedCell(field).number; number != "" {
		digits = number
	} else if match := plainIntegerPattern.FindStringSubmatch(cell); match != nil {
		digits = match[1] + match[2]
	} else if match := groupedIntegerPattern.FindStringSubmatch(cell); match != nil && match[2] != match[3] {
		groupSeparator := match[2]
		// A comma that separates cells is not the decimal separator. In other files, 1,000 may be the number one.
		mayBeDecimalSeparator := groupSeparator == "." || (groupSeparator == "," && r.table.separator != ",")
		if match[3] == "" && strings.Count(cell, groupSeparator) == 1 && mayBeDecimalSeparator {
			return 0, r.FieldErrorf(field, "could have decimals or thousands; write it without the %q", groupSeparator)
		}
		digits = strings.ReplaceAll(match[1], groupSeparator, "")
	} else if scientificPattern.MatchString(cell) {
		// SetString accepts everything that scientificPattern matches.
		exact, _ := new(big.Rat).SetString(strings.Replace(cell, ",", ".", 1))
		digits = exact.RatString()
	}
	value, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return 0, r.FieldErrorf(field, "is not a whole number")
	}
	return value, nil
}

// ParseIdentifier returns the cell of field as text, even if it looks like a number. It rejects a value that a
// spreadsheet has converted irreversibly.
func (r Row) ParseIdentifier(field string) (string, error) {
	if truncatedNumberPattern.MatchString(r.Text(field)) {
		return "", r.FieldErrorf(field,
			"is a long number that the spreadsheet has shortened; format the column as text")
	}
	if r.getTypedCell(field).isDate {
		return "", r.FieldErrorf(field,
			"is a date in the workbook; format the column as text, and enter the value again")
	}
	return r.getUnescapedText(field), nil
}
