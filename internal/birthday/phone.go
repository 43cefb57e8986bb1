package birthday

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/nyaruka/phonenumbers"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"
)

// A Region is the ISO code, such as DE, of the country of phone numbers without a country code. It may be empty.
type Region string

// UnmarshalText accepts only a country that has phone numbers.
func (r *Region) UnmarshalText(text []byte) error {
	code := strings.ToUpper(strings.TrimSpace(string(text)))
	if code == "" || phonenumbers.GetSupportedRegions()[code] {
		*r = Region(code)
		return nil
	}
	alias, err := language.ParseRegion(code)
	if err == nil && phonenumbers.GetSupportedRegions()[alias.Canonicalize().String()] {
		return fmt.Errorf("%q is not that country's code; use %s", text, alias.Canonicalize())
	}
	return fmt.Errorf("%q is not a country's code of two letters, such as DE, GB or US", text)
}

var (
	errInvalidPhone = errors.New("is not a valid number")

	// singlePhonePattern rejects input that the library would misread: it converts the letters of a remark to keypad
	// digits, and it picks one of several numbers or joins them.
	singlePhonePattern = regexp.MustCompile(`^[^\d+]*(\+?)[ (]*(\d[\d\s\p{Pd}\p{Cf}−./()]*)$`)
	// decimalSuffixPattern matches a phone number that a program has formatted as an amount, such as 4915112345678.0.
	decimalSuffixPattern = regexp.MustCompile(`^([1-9]\d{6,})[.,]00?$`)
	// embeddedPhonePattern ends a number at a slash only if a space precedes the slash, because 030/123456 is one
	// number.
	embeddedPhonePattern = regexp.MustCompile(`\+?\(?\d(?:[\d\s\p{Pd}.()]|\b/)*\d`)
)

// ParsePhone converts text to E.164. Its error messages are predicates: the caller prepends the subject.
func (r Region) ParsePhone(text string) (string, error) {
	parts := singlePhonePattern.FindStringSubmatch(decimalSuffixPattern.ReplaceAllString(normalizeDigits(text), "$1"))
	if parts == nil {
		return "", errors.New("is not one number alone")
	}
	digits := phonenumbers.NormalizeDigitsOnly(parts[2])
	var number *phonenumbers.PhoneNumber
	var err error
	switch {
	case parts[1] == "+":
		number = parseInternational(digits)
		if number == nil {
			number = parseValidNumber("+"+digits, "") // This also removes a national prefix, as in +49 (0)151
		}
	case r == "":
		err = errors.New("has no country code; start it with +, or pass --region with a country such as DE")
	default:
		number, err = r.parseWithoutPlus(digits)
	}
	if err != nil {
		return "", err
	}
	if number == nil {
		return "", errInvalidPhone
	}
	return formatE164(number), nil
}

// extractPhones returns every phone number that text may contain. It is for input that [Region.ParsePhone] rejects.
func (r Region) extractPhones(text string) []string {
	var phones []string
	for _, match := range embeddedPhonePattern.FindAllString(normalizeDigits(text), -1) {
		if phone, err := r.ParsePhone(match); err == nil {
			phones = append(phones, phone)
			continue
		}
		digits := phonenumbers.NormalizeDigitsOnly(match)
		candidates := []*phonenumbers.PhoneNumber{parseValidNumber(match, string(r)), parseInternational(digits)}
		for _, number := range candidates {
			if number != nil {
				phones = append(phones, formatE164(number))
			}
		}
	}
	return phones
}

// normalizeDigits returns text in NFKC, with the digits of all scripts converted to ASCII.
func normalizeDigits(text string) string { return strings.Map(toASCIIDigit, norm.NFKC.String(text)) }

func toASCIIDigit(r rune) rune {
	if r > unicode.MaxASCII && unicode.IsDigit(r) {
		if digit := phonenumbers.NormalizeDigitsOnly(string(r)); len(digit) == 1 {
			return rune(digit[0])
		}
	}
	return r
}

// parseWithoutPlus parses digits as a national number, or as an international number whose plus sign a spreadsheet
// has removed. A national number may likewise lack its leading zero. The result is nil if digits is invalid.
func (r Region) parseWithoutPlus(digits string) (*phonenumbers.PhoneNumber, error) {
	countryCode := phonenumbers.GetCountryCodeForRegion(string(r))
	national := parseValidNumber(digits, string(r))
	international := parseInternational(digits)
	switch {
	case international == nil && !isMobile(national) && strings.HasPrefix(digits, strconv.Itoa(countryCode)):
		// This may be an international number that lacks a digit as well as its plus sign.
		return nil, nil
	case international == nil || (national != nil && formatE164(national) == formatE164(international)):
		return national, nil
	case isMobile(national) && (formatNationalDigits(national) == digits || !isMobile(international)):
		return national, nil
	case int(international.GetCountryCode()) == countryCode &&
		(national == nil || (isMobile(international) && !isMobile(national))):
		return international, nil
	case national == nil:
		return nil, fmt.Errorf("is not a number in %s; if it is %s, write it with the +", r, formatE164(international))
	}
	return nil, fmt.Errorf("could be %s or %s; write it with a + and its country code",
		formatE164(national), formatE164(international))
}

// formatNationalDigits returns the digits of number in its national format, including any trunk prefix.
func formatNationalDigits(number *phonenumbers.PhoneNumber) string {
	return phonenumbers.NormalizeDigitsOnly(phonenumbers.Format(number, phonenumbers.NATIONAL))
}

// parseValidNumber returns nil unless text is a valid number in region.
func parseValidNumber(text, region string) *phonenumbers.PhoneNumber {
	if number, err := phonenumbers.Parse(text, region); err == nil && phonenumbers.IsValidNumber(number) {
		return number
	}
	return nil
}

// parseInternational splits digits into a country code and a national number, or returns nil if that is invalid. It
// takes a third of the time of parseValidNumber.
func parseInternational(digits string) *phonenumbers.PhoneNumber {
	for codeLength := 1; codeLength <= 3 && codeLength < len(digits) && digits[0] != '0'; codeLength++ {
		code, _ := strconv.Atoi(digits[:codeLength]) // digits has only ASCII digits.
		if !phonenumbers.GetSupportedCallingCodes()[code] {
			continue
		}
		if digits[codeLength] == '0' {
			return parseValidNumber("+"+digits, "") // In some countries the zero is part of the number.
		}
		national, err := strconv.ParseUint(digits[codeLength:], 10, 64)
		number := &phonenumbers.PhoneNumber{CountryCode: new(int32(code)), NationalNumber: &national}
		if err == nil && phonenumbers.IsValidNumber(number) {
			return number
		}
	}
	return nil
}

// isMobile reports whether number may be a mobile number. It is false for nil.
func isMobile(number *phonenumbers.PhoneNumber) bool {
	if number == nil {
		return false
	}
	numberType := phonenumbers.GetNumberType(number)
	return numberType == phonenumbers.MOBILE || numberType == phonenumbers.FIXED_LINE_OR_MOBILE
}

func formatE164(number *phonenumbers.PhoneNumber) string {
	return phonenumbers.Format(number, phonenumbers.E164)
}
