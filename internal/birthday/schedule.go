// Package birthday sends each customer one text message a year, however many instances run. A lock selects the instance
// that sends. A unique row per customer and year, written before the send, prevents duplicates.
package birthday

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"example.com/seckill/internal/sheet"
)

// A TimeOfDay is a wall-clock time, in minutes after midnight.
type TimeOfDay int

// UnmarshalText reads a time such as 10:00, or 24:00 for the end of the day.
func (t *TimeOfDay) UnmarshalText(text []byte) error {
	if string(text) == "24:00" {
		*t = 24 * 60
		return nil
	}
	parsed, err := time.Parse("15:04", string(text))
	if err != nil {
		return fmt.Errorf("%q is not a time such as 10:00", text)
	}
	*t = TimeOfDay(parsed.Hour()*60 + parsed.Minute())
	return nil
}

// A Schedule is the daily send window: from At up to Until, in the customer's time zone.
type Schedule struct {
	At, Until TimeOfDay
	// Zone is the shop's time zone. It applies to customers who have none.
	Zone *time.Location
}

// computeWindow returns the send window on date for a customer in zoneName. An empty zoneName selects s.Zone.
func (s Schedule) computeWindow(date time.Time, zoneName string) (start, end time.Time, err error) {
	location := s.Zone
	if zoneName != "" {
		location, err = loadZone(zoneName)
		if err != nil {
			return time.Time{}, time.Time{}, err
		}
	}
	toTime := func(minutes TimeOfDay) time.Time {
		return time.Date(date.Year(), date.Month(), date.Day(), 0, int(minutes), 0, 0, location)
	}
	return toTime(s.At), toTime(s.Until), nil
}

// listObservedBirthDays returns the days of the month whose birthdays are observed on date. In a non-leap year, 29
// February is observed on 28 February.
func listObservedBirthDays(date time.Time) []int {
	if date.Month() == time.February && date.Day() == 28 && date.AddDate(0, 0, 1).Month() == time.March {
		return []int{28, 29}
	}
	return []int{date.Day()}
}

// zoneCache maps a zone name to its *time.Location, to avoid parsing the zone database for every customer.
var zoneCache sync.Map

func loadZone(name string) (*time.Location, error) {
	if cached, ok := zoneCache.Load(name); ok {
		return cached.(*time.Location), nil
	}
	location, err := time.LoadLocation(name)
	// "Local" would differ between instances, and a name such as CET or EST may denote a zone without daylight saving
	// time.
	if err != nil || (name != "UTC" && !strings.Contains(name, "/")) {
		return nil, fmt.Errorf("timezone %s is not a name such as Europe/Berlin", sheet.Quote(name))
	}
	zoneCache.Store(strings.Clone(name), location)
	return location, nil
}
