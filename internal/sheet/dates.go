package sheet

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/width"
)

// A DateOrder resolves ambiguous dates such as 01/02/2027. The zero value rejects them.
type DateOrder string

// The values of --date-order.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
)

// A layoutSet has the layouts for a date whose separators have been replaced by spaces.
type layoutSet struct {
	unambiguous []string
	dayFirst    []string
	monthFirst  []string
}

var (
	fullDateLayouts = layoutSet{
		unambiguous: []string{
			"2006 1 2", "20060102", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006",
			"2 Jan 06", "2 January 06", "Jan 2 06", "January 2 06",
		},
		dayFirst:   []string{"2 1 2006", "2 1 06"},
		monthFirst: []string{"1 2 2006", "1 2 06"},
	}
	optionalYearLayouts = layoutSet{
		unambiguous: append([]string{"2 Jan", "2 January", "Jan 2", "January 2"}, fullDateLayouts.unambiguous...),
		dayFirst:    append([]string{"2 1"}, fullDateLayouts.dayFirst...),
		monthFirst:  append([]string{"1 2"}, fullDateLayouts.monthFirst...),
	}
	// placeholderDates are the values that databases and address books store for a missing date.
	placeholderDates = []string{"0001-01-01", "1753-01-01", "1899-12-30", "1900-01-01", "4501-01-01"}

	// timeSuffixPattern captures the time of day and the optional UTC offset that follow a date.
	timeSuffixPattern = regexp.MustCompile(`(?:T|,?[\s\x{A0}]+)` +
		`(\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?[\s\x{A0}\x{202F}]*(?:[AP]M)?)\s*` +
		`(Z|UTC|GMT|(?:UTC|GMT)?[+-]\d\d(?::?\d\d)?)?$`)
	// extraLettersPattern matches a leading weekday, an ordinal suffix and the T of SEPT. Its groups are kept.
	extraLettersPattern = regexp.MustCompile(`^(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*|(\d)(?:ST|ND|RD|TH)\b|(SEP)T\b`)
	dateSerialPattern   = regexp.MustCompile(`^\d{5}(?:[.,]\d+)?$`)
	// monthDayPattern matches vCard's --05-17 and the Chinese 5月17日, which always have the month first.
	monthDayPattern = regexp.MustCompile(`^(?:--(\d\d)-?(\d\d)|(\d\d?)月(\d\d?)日)$`)
)

// parseDate returns midnight UTC of the date in text, which must be in upper case.
func (s layoutSet) parseDate(text string, order DateOrder) (time.Time, error) {
	if strings.ContainsFunc(text, unicode.IsLetter) {
		text = extraLettersPattern.ReplaceAllString(text, "$1$2")
	}
	text = strings.Join(strings.FieldsFunc(text, isDateSeparator), " ")
	var candidates []time.Time
	for _, group := range []struct {
		order   DateOrder
		layouts []string
	}{
		{order: DayFirst, layouts: s.dayFirst},
		{order: MonthFirst, layouts: s.monthFirst},
		{order: "ymd", layouts: []string{"06 1 2"}},
	} {
		date, isValid := parseAnyLayout(text, group.layouts...)
		if !isValid {
			continue
		}
		if group.order == order {
			return date, nil
		}
		candidates = append(candidates, date)
	}
	candidates = slices.Compact(candidates)
	switch {
	case len(candidates) == 0:
		if date, isValid := parseAnyLayout(text, s.unambiguous...); isValid {
			return date, nil
		}
		return time.Time{}, errors.New("is not a date such as 2027-03-01")
	case order != "":
		return time.Time{}, fmt.Errorf("does not fit --date-order %s", order)
	case len(candidates) > 1:
		return time.Time{}, errors.New("could be read in more than one order; " +
			"pass --date-order dmy or --date-order mdy")
	}
	return candidates[0], nil
}

func isDateSeparator(r rune) bool {
	return unicode.IsSpace(r) || strings.ContainsRune(",./-年月日", r)
}

// A timestamp is a parsed date with an optional time of day. Its offset is 0 unless hasOffset is set.
type timestamp struct {
	time.Time
	hasTimeOfDay bool
	hasOffset    bool
}

func (r Row) parseTimestamp(field string, layouts layoutSet) (timestamp, error) {
	cell := strings.ToUpper(width.Fold.String(r.Text(field)))
	if date, err := time.Parse(time.DateOnly, cell); err == nil {
		return timestamp{Time: date}, nil
	}
	if dateSerialPattern.MatchString(cell) {
		return timestamp{}, r.FieldErrorf(field, "is a spreadsheet's number for a date; format the column as dates")
	}
	var timeMatch []string
	if strings.Contains(cell, ":") {
		timeMatch = timeSuffixPattern.FindStringSubmatch(cell)
		if timeMatch == nil {
			return timestamp{}, r.FieldErrorf(field, "has a time of day or a zone that cannot be read; "+
				"write it as 10:00, or as 10:00+01:00 with an offset")
		}
		cell = strings.TrimSuffix(cell, timeMatch[0])
	}
	date, err := layouts.parseDate(cell, r.table.options.DateOrder)
	if err != nil {
		return timestamp{}, r.FieldErrorf(field, "%v", err)
	}
	if timeMatch == nil {
		return timestamp{Time: date}, nil
	}
	timeText := strings.Join(strings.Fields(timeMatch[1]), "")
	offsetText := cmp.Or(strings.TrimLeft(timeMatch[2], "UTCGM"), "Z")
	timeOfDay, isTimeValid := parseAnyLayout(timeText, "15:04", "15:04:05", "3:04PM", "3:04:05PM")
	offset, isOffsetValid := parseAnyLayout(offsetText, "Z07:00", "Z0700", "Z07")
	if !isTimeValid || !isOffsetValid {
		return timestamp{}, r.FieldErrorf(field, "has no valid time of day")
	}
	_, offsetSeconds := offset.Zone()
	return timestamp{
		Time:         combineDateAndTime(date, timeOfDay, time.FixedZone("", offsetSeconds)),
		hasTimeOfDay: true,
		hasOffset:    timeMatch[2] != "",
	}, nil
}

func combineDateAndTime(date, timeOfDay time.Time, zone *time.Location) time.Time {
	hour, minute, second := timeOfDay.Clock()
	return time.Date(date.Year(), date.Month(), date.Day(), hour, minute, second, timeOfDay.Nanosecond(), zone)
}

// ParseTime parses the cell of field as a date with a time of day. Without an offset, it is in [Options.Zone].
func (r Row) ParseTime(field string) (time.Time, error) {
	parsed, err := r.parseTimestamp(field, fullDateLayouts)
	zone := r.table.options.Zone
	switch {
	case err != nil || parsed.hasOffset:
		return parsed.Time, err
	case !parsed.hasTimeOfDay:
		return time.Time{}, r.FieldErrorf(field, "has no time of day")
	case zone == nil:
		return time.Time{}, r.FieldErrorf(field, "has no offset; add one such as +08:00, or pass --timezone")
	}
	instant := combineDateAndTime(parsed.Time, parsed.Time, zone)
	isSkipped := !hasSameWallClock(instant, parsed.Time)
	isRepeated := hasSameWallClock(instant, instant.Add(time.Hour)) ||
		hasSameWallClock(instant, instant.Add(-time.Hour))
	if isSkipped || isRepeated {
		const format = "is skipped or repeated when the clocks change in %s; add an offset"
		return time.Time{}, r.FieldErrorf(field, format, zone)
	}
	return instant, nil
}

func hasSameWallClock(first, second time.Time) bool {
	return first.Hour() == second.Hour() && first.Minute() == second.Minute()
}

// ParseAnniversary parses the cell of field as a date whose year is optional. Only the month and the day of the result
// are meaningful. personZone is the time zone of the person to whom the date belongs, or nil.
func (r Row) ParseAnniversary(field string, personZone *time.Location) (time.Time, error) {
	if match := monthDayPattern.FindStringSubmatch(r.Text(field)); match != nil {
		if date, isValid := parseAnyLayout(match[1]+match[3]+" "+match[2]+match[4], "1 2"); isValid {
			return date, nil
		}
	}
	parsed, err := r.parseTimestamp(field, optionalYearLayouts)
	switch {
	case err != nil:
		return time.Time{}, err
	case slices.Contains(placeholderDates, parsed.Format(time.DateOnly)):
		return time.Time{}, r.FieldErrorf(field,
			"is what some programs store for no date; if it is meant, leave out the year")
	case !parsed.hasOffset || isMidnight(parsed.Time):
		return parsed.Time, nil
	}
	// Many programs store a date as its local midnight, and export that instant in UTC.
	shopZone := r.table.options.Zone
	for _, zone := range []*time.Location{personZone, shopZone} {
		if zone != nil && isMidnight(parsed.In(zone)) {
			return parsed.In(zone), nil
		}
	}
	if isDateAmbiguous(parsed.Time, cmp.Or(personZone, shopZone)) {
		return time.Time{}, r.FieldErrorf(field, "is on different days in different zones; "+
			"write the date alone, or pass the --timezone in which it is midnight")
	}
	return parsed.Time, nil
}

func isMidnight(instant time.Time) bool {
	return instant.Hour() == 0 && instant.Minute() == 0 && instant.Second() == 0
}

// isDateAmbiguous reports whether instant may denote another date than the one in its own offset. zone may be nil.
func isDateAmbiguous(instant time.Time, zone *time.Location) bool {
	if zone != nil && instant.In(zone).Day() != instant.Day() {
		return true
	}
	// From 10:00 UTC on, a quarter hour may be the next midnight in some zone. If zone is known, the hours up to 12 are
	// accepted, so that a date stored as noon UTC is valid.
	_, offsetSeconds := instant.Zone()
	mayBeMidnight := offsetSeconds == 0 && instant.Hour() >= 10 && instant.Minute()%15 == 0 && instant.Second() == 0
	return mayBeMidnight && (zone == nil || instant.Hour() > 12)
}

// parseAnyLayout parses text with the first of layouts that matches, and reports whether one did.
func parseAnyLayout(text string, layouts ...string) (time.Time, bool) {
	for _, layout := range layouts {
		if parsed, err := time.Parse(layout, text); err == nil {
			return parsed, true
		}
	}
	return time.Time{}, false
}
