package datetime

import (
	"math"
	"time"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/epoch"
)

// Lengths of time, in microseconds.
const (
	millisecond = 1000
	second      = 1000 * millisecond
	minute      = 60 * second
	hour        = 60 * minute
	day         = 24 * hour
)

// MicrosecondsPerDay is what a date is multiplied by to make a timestamp.
const MicrosecondsPerDay = day

const (
	secondsPerDay = day / second
	// daysPerMonth is what a month counts as where there is no calendar to consult.
	daysPerMonth = 30
	// daysPerCycle is 400 years, after which the calendar and the weekdays repeat.
	daysPerCycle = 146097
	// zoneSlack is the most days by which a zone's offset can move a date.
	zoneSlack = 7

	unixEpochDate = -epoch.UnixDays
	// firstDate is Julian day 0, 4714-11-24 BC. The ends are exclusive.
	firstDate        = -2451545
	endDate          = 2145031949
	endTimestampDate = 106751983
	firstTimestamp   = firstDate * day
	endTimestamp     = endTimestampDate * day
)

// The infinities. Those of timestamp are also those of timestamptz.
const (
	earliestDate      = math.MinInt32
	latestDate        = math.MaxInt32
	earliestTimestamp = math.MinInt64
	latestTimestamp   = math.MaxInt64
)

var (
	errDateRange      = overflow("date out of range")
	errTimestampRange = overflow("timestamp out of range")
	errIntervalRange  = overflow("interval out of range")
)

func overflow(format string, args ...any) *sqlstate.Error {
	return sqlstate.Errorf(sqlstate.DatetimeFieldOverflow, format, args...)
}

// FiniteDate reports whether a date is neither infinity.
func FiniteDate(date int64) bool { return date != earliestDate && date != latestDate }

// FiniteTimestamp reports whether a timestamp or timestamptz is neither infinity.
func FiniteTimestamp(v int64) bool { return v != earliestTimestamp && v != latestTimestamp }

// FromTime returns an instant as a timestamptz.
func FromTime(t time.Time) int64 { return t.UnixMicro() + unixEpochDate*day }

func checkDate(date int64) (int64, error) {
	if date < firstDate || date >= endDate {
		return 0, errDateRange
	}
	return date, nil
}

func checkTimestamp(v int64) (int64, error) {
	if v < firstTimestamp || v >= endTimestamp {
		return 0, errTimestampRange
	}
	return v, nil
}

// civil is a day of the proleptic Gregorian calendar. Year 0 is 1 BC.
type civil struct{ year, month, day int64 }

// Conversions count years from March, which puts the leap day last, and from so
// many cycles back that every 32-bit date is positive.
const (
	cyclesBack  = 1 << 14
	marchOrigin = cyclesBack*daysPerCycle - 60
	yearOrigin  = cyclesBack*400 - 2000
)

func civilOf(date int64) civil {
	quarterDays := 4*uint64(date+marchOrigin) + 3
	century := quarterDays / daysPerCycle
	inCentury := quarterDays%daysPerCycle | 3
	inYear := inCentury % 1461 / 4
	fromMarch := (5*inYear + 2) / 153
	c := civil{
		year:  int64(100*century+inCentury/1461) - yearOrigin,
		month: int64(fromMarch) + 3,
		day:   int64(inYear-(153*fromMarch+2)/5) + 1,
	}
	if c.month > 12 {
		c.year, c.month = c.year+1, c.month-12
	}
	return c
}

// date is exact for every year that a date can have, and out of range for the others.
func (c civil) date() int64 {
	year, fromMarch := c.year+yearOrigin, c.month-3
	if fromMarch < 0 {
		year, fromMarch = year-1, fromMarch+12
	}
	return 365*year + year/4 - year/100 + year/400 + (153*fromMarch+2)/5 + c.day - 1 - marchOrigin
}

func (c civil) monthLength() int64 {
	return civil{c.year, c.month + 1, 1}.date() - civil{c.year, c.month, 1}.date()
}

func (c civil) valid() bool {
	return c.month >= 1 && c.month <= 12 && c.day >= 1 && c.day <= c.monthLength()
}

// eraYear returns the year as it is written next to AD or BC.
func eraYear(year int64) int64 {
	if year <= 0 {
		return 1 - year
	}
	return year
}

// weekday is 0 for Sunday.
func weekday(date int64) int64 { return floorMod(date+6, 7) }

func mondayOf(date int64) int64 { return date - floorMod(date+5, 7) }

func dayOfYear(date int64) int64 { return date - civil{civilOf(date).year, 1, 1}.date() + 1 }

// isoWeek numbers a week within the year that its Thursday is in.
func isoWeek(date int64) (year, week int64) {
	thursday := mondayOf(date) + 3
	return civilOf(thursday).year, (dayOfYear(thursday) + 6) / 7
}

// split returns a timestamp's date and time.
func split(v int64) (date, clock int64) { return floorDiv(v, day), floorMod(v, day) }

// midnight returns the start of a date. It may lie a little outside the range
// of timestamps, because a time or a zone's offset can still bring it inside.
func midnight(date int64) (int64, error) {
	if date < firstDate-zoneSlack || date > endTimestampDate+zoneSlack {
		return 0, errTimestampRange
	}
	return date * day, nil
}
