package datetime

import "github.com/pgsift/pgsift/internal/base/sqlstate"

// timeUnit is a length of time, or another field that can be extracted. Zero is none.
type timeUnit uint8

// The lengths come first, in ascending order.
const (
	unitMicrosecond timeUnit = iota + 1
	unitMillisecond
	unitSecond
	unitMinute
	unitHour
	unitDay
	unitWeek
	unitMonth
	unitQuarter
	unitYear
	unitDecade
	unitCentury
	unitMillennium
	unitZone
	unitZoneHour
	unitZoneMinute
	unitEpoch
	unitJulian
	unitISOYear
	unitWeekday
	unitISOWeekday
	unitDayOfYear
)

var (
	unitMicros = [...]int64{unitMicrosecond: 1, unitMillisecond: millisecond, unitSecond: second, unitMinute: minute, unitHour: hour, unitDay: day}
	unitMonths = [...]int64{unitMonth: 1, unitQuarter: 3, unitYear: 12, unitDecade: 120, unitCentury: 1200, unitMillennium: 12000}
)

// significantLetters is how much of a unit's name PostgreSQL compares.
const significantLetters = 10

// unitNamed knows the names, in lower case, that intervals and date_trunc take.
func unitNamed(name string) timeUnit {
	switch name[:min(len(name), significantLetters)] {
	case "us", "usec", "usecs", "usecond", "useconds", "microsecon":
		return unitMicrosecond
	case "ms", "msec", "msecs", "msecond", "mseconds", "millisecon":
		return unitMillisecond
	case "s", "sec", "secs", "second", "seconds":
		return unitSecond
	case "m", "min", "mins", "minute", "minutes":
		return unitMinute
	case "h", "hr", "hrs", "hour", "hours":
		return unitHour
	case "d", "day", "days":
		return unitDay
	case "w", "week", "weeks":
		return unitWeek
	case "mon", "mons", "month", "months":
		return unitMonth
	case "qtr", "quarter":
		return unitQuarter
	case "y", "yr", "yrs", "year", "years":
		return unitYear
	case "dec", "decs", "decade", "decades":
		return unitDecade
	case "c", "cent", "century", "centuries":
		return unitCentury
	case "mil", "mils", "millennium", "millennia":
		return unitMillennium
	case "timezone":
		return unitZone
	case "timezone_h":
		return unitZoneHour
	case "timezone_m":
		return unitZoneMinute
	}
	return 0
}

// fieldNamed knows the names, in lower case, that extract takes.
func fieldNamed(name string) timeUnit {
	switch name {
	case "epoch":
		return unitEpoch
	case "j", "jd", "julian":
		return unitJulian
	case "isoyear":
		return unitISOYear
	case "dow":
		return unitWeekday
	case "isodow":
		return unitISOWeekday
	case "doy":
		return unitDayOfYear
	case "mm":
		return unitMinute
	}
	return unitNamed(name)
}

// The types' names in messages.
const (
	dateName        = "date"
	timeName        = "time without time zone"
	timestampName   = "timestamp without time zone"
	timestampTZName = "timestamp with time zone"
	intervalName    = "interval"
)

// badUnit explains why a type cannot take the unit that a name stands for.
func badUnit(unit timeUnit, name, typeName string) error {
	if unit == 0 {
		return sqlstate.Errorf(sqlstate.InvalidParameterValue, `unit "%s" not recognized for type %s`, lowerASCII(name), typeName)
	}
	return sqlstate.Errorf(sqlstate.FeatureNotSupported, `unit "%s" not supported for type %s`, lowerASCII(name), typeName)
}
