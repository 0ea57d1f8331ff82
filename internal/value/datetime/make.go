package datetime

import (
	"math"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// makeDay takes 32-bit fields. A negative year is BC.
func makeDay(year, month, dayOfMonth int64) (int64, error) {
	c := civil{year, month, dayOfMonth}
	if year < 0 {
		c.year++
	}
	if year == 0 || !c.valid() {
		return 0, overflow("date field value out of range: %d-%02d-%02d", year, month, dayOfMonth)
	}
	return c.date(), nil
}

// MakeDate is make_date.
func MakeDate(year, month, dayOfMonth int64) (int64, error) {
	date, err := makeDay(year, month, dayOfMonth)
	if err != nil {
		return 0, err
	}
	return checkDate(date)
}

// MakeTime is make_time.
func MakeTime(hours, minutes int64, seconds float64) (int64, error) {
	var c checked
	clock := clockFields{hours: hours, minutes: minutes, micros: c.truncate(math.RoundToEven(seconds * second))}
	if c.failed || min(hours, minutes, clock.micros) < 0 || minutes > 59 || clock.micros > minute || !clock.withinDay() {
		return 0, overflow("time field value out of range: %d:%02d:%02.6g", hours, minutes, seconds)
	}
	return clock.total(), nil
}

// MakeTimestamp is make_timestamp.
func MakeTimestamp(year, month, dayOfMonth, hours, minutes int64, seconds float64) (int64, error) {
	date, err := makeDay(year, month, dayOfMonth)
	if err != nil {
		return 0, err
	}
	clock, err := MakeTime(hours, minutes, seconds)
	if err != nil {
		return 0, err
	}
	return utc.instantOn(date, clock)
}

// MakeInterval is make_interval. The whole numbers have 32 bits.
func MakeInterval(years, months, weeks, days, hours, minutes int64, seconds float64) (Interval, error) {
	var c checked
	months += int64(c.narrow(years * 12))
	days += int64(c.narrow(weeks * 7))
	micros := c.add(hours*hour+minutes*minute, c.truncate(math.RoundToEven(seconds*second)))
	return c.finiteInterval(months, days, micros)
}

// LookupZoneOrOffset resolves the zone of make_timestamptz, where a bare offset counts east.
func (s *Style) LookupZoneOrOffset(text string) (*Zone, error) {
	if run(text, digits+"+-") == 0 {
		return s.LookupZone(text)
	}
	if !isDigit(text[0]) {
		if zone, err := parseOffset(text); err == nil {
			return zone, nil
		}
	}
	return nil, sqlstate.Errorf(sqlstate.InvalidParameterValue, `invalid input syntax for type numeric time zone: "%s"`, text)
}

// Zone returns the zone that is so far east of UTC, in whole seconds.
func (v Interval) Zone() (*Zone, error) {
	if v.Months != 0 || v.Days != 0 {
		return nil, sqlstate.Errorf(sqlstate.InvalidParameterValue, "interval time zone must be finite, and must not include months or days")
	}
	if magnitude(v.Micros) > zoneSlack*day {
		return nil, sqlstate.Unsupported("an interval time zone of more than %d days", zoneSlack)
	}
	return fixedZone("", "", v.Micros/second), nil
}
