package datetime

import (
	"cmp"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// The values that to_date and to_timestamp gather. One that is 0 counts as not given.
const (
	scannedQuarter = iota
	scannedYear
	scannedCentury
	scannedBeforeChrist
	scannedMonth
	scannedDay
	// scannedWeekday counts from 1, for Sunday.
	scannedWeekday
	scannedWeek
	scannedWeekOfMonth
	scannedYearDay
	scannedJulian
	scannedHour
	scannedAfternoon
	scannedMinute
	scannedSecond
	scannedSecondOfDay
	scannedMillis
	scannedMicros
	scannedZoneHours
	scannedZoneMinutes
	scannedCount
)

// Parts says what a template has patterns for.
type Parts uint8

// The parts of a moment.
const (
	Dated Parts = 1 << iota
	Timed
	Zoned
)

// calendar is a way to name a day. One template cannot mix the two.
type calendar uint8

const (
	gregorian calendar = iota + 1
	isoWeeks
)

// scannedField is what a pattern reads. width counts only if digits follow it at once.
type scannedField struct {
	slot, width int
	part        Parts
	calendar    calendar
}

var scannedFields = map[string]scannedField{
	"Y,YYY": {scannedYear, 5, Dated, gregorian}, "YYYY": {scannedYear, 4, Dated, gregorian}, "YYY": {scannedYear, 3, Dated, gregorian},
	"YY": {scannedYear, 2, Dated, gregorian}, "Y": {scannedYear, 1, Dated, gregorian},
	"IYYY": {scannedYear, 4, Dated, isoWeeks}, "IYY": {scannedYear, 3, Dated, isoWeeks},
	"IY": {scannedYear, 2, Dated, isoWeeks}, "I": {scannedYear, 1, Dated, isoWeeks},
	"CC": {scannedCentury, 2, Dated, 0}, "Q": {scannedQuarter, 1, Dated, 0}, "J": {scannedJulian, 1, Dated, 0},
	"AD": {scannedBeforeChrist, 0, Dated, 0}, "BC": {scannedBeforeChrist, 0, Dated, 0},
	"A.D.": {scannedBeforeChrist, 0, Dated, 0}, "B.C.": {scannedBeforeChrist, 0, Dated, 0},
	"MM": {scannedMonth, 2, Dated, gregorian}, "MON": {scannedMonth, 0, Dated, gregorian},
	"MONTH": {scannedMonth, 0, Dated, gregorian}, "RM": {scannedMonth, 0, Dated, gregorian},
	"WW": {scannedWeek, 2, Dated, gregorian}, "IW": {scannedWeek, 2, Dated, isoWeeks}, "W": {scannedWeekOfMonth, 1, Dated, gregorian},
	"DDD": {scannedYearDay, 3, Dated, gregorian}, "IDDD": {scannedYearDay, 3, Dated, isoWeeks}, "DD": {scannedDay, 2, Dated, gregorian},
	"D": {scannedWeekday, 1, Dated, gregorian}, "ID": {scannedWeekday, 1, Dated, isoWeeks},
	"DAY": {scannedWeekday, 0, Dated, 0}, "DY": {scannedWeekday, 0, Dated, 0},
	"HH24": {scannedHour, 2, Timed, 0}, "HH12": {scannedHour, 2, Timed, 0}, "HH": {scannedHour, 2, Timed, 0},
	"AM": {scannedAfternoon, 0, Timed, 0}, "PM": {scannedAfternoon, 0, Timed, 0},
	"A.M.": {scannedAfternoon, 0, Timed, 0}, "P.M.": {scannedAfternoon, 0, Timed, 0},
	"MI": {scannedMinute, 2, Timed, 0}, "SS": {scannedSecond, 2, Timed, 0},
	"SSSS": {scannedSecondOfDay, 4, Timed, 0}, "SSSSS": {scannedSecondOfDay, 5, Timed, 0},
	"MS": {scannedMillis, 3, Timed, 0}, "US": {scannedMicros, 6, Timed, 0},
	"FF1": {scannedMicros, 1, Timed, 0}, "FF2": {scannedMicros, 2, Timed, 0}, "FF3": {scannedMicros, 3, Timed, 0},
	"FF4": {scannedMicros, 4, Timed, 0}, "FF5": {scannedMicros, 5, Timed, 0}, "FF6": {scannedMicros, 6, Timed, 0},
	"TZH": {scannedZoneHours, 2, Zoned, 0}, "TZM": {scannedZoneMinutes, 2, Zoned, 0}, "TZ": {part: Zoned}, "OF": {part: Zoned},
}

// Scanned is what a template has read.
type Scanned struct {
	Date, Clock int64
	// Zone is nil unless the text has an offset or an abbreviation.
	Zone *Zone
	// Precision is for Round.
	Precision int32
	Parts     Parts
}

// gathered is the fields that have been read so far.
type gathered struct {
	values   [scannedCount]int64
	parts    Parts
	calendar calendar
	// yearDigits is the width of the year's pattern. precision is -1 unless FF set it.
	yearDigits int
	precision  int32
	twelveHour bool
	// zoneSign is 0 unless an offset was read, and zone is nil unless an abbreviation was.
	zoneSign int64
	zone     *Zone
}

func (g *gathered) follow(c calendar) error {
	g.calendar = cmp.Or(g.calendar, c)
	if c != 0 && c != g.calendar {
		return badFormat("invalid combination of date conventions").WithHint("Do not mix Gregorian and ISO week date conventions in a formatting template.")
	}
	return nil
}

func (g *gathered) set(field *step, slot int, value int64) error {
	if slot != scannedQuarter && g.values[slot] != 0 && g.values[slot] != value {
		return badFormat(`conflicting values for "%s" field in formatting string`, field.name)
	}
	g.values[slot] = value
	return nil
}

// adjust gives a number that was read from text of some length its meaning.
func (g *gathered) adjust(field *step, length int) {
	meaning := scannedFields[field.name]
	value := &g.values[meaning.slot]
	switch meaning.slot {
	case scannedYear:
		g.yearDigits = meaning.width
		if meaning.width < len("YYYY") && length < len("YYYY") {
			*value = yearNear2020(*value)
		}
	case scannedWeekday:
		if field.name == "ID" {
			*value = min(*value, 7)%7 + 1
		}
	case scannedMillis:
		*value = scaledUp(*value, 3-length)
	case scannedMicros:
		*value = scaledUp(*value, maxPrecision-length)
		if strings.HasPrefix(field.name, "FF") {
			g.precision = int32(meaning.width)
		}
	}
}

func scaledUp(value int64, places int) int64 {
	for range places {
		value *= 10
	}
	return value
}

func yearNear2020(partial int64) int64 {
	switch {
	case partial < 70:
		return 2000 + partial
	case partial < 100:
		return 1900 + partial
	}
	return 1520 + (partial+480)%1000
}

// year counts 1 BC as 0. A century completes a short year, or stands for its own first one.
func (g *gathered) year() int64 {
	year, century := g.values[scannedYear], g.values[scannedCentury]
	if g.values[scannedBeforeChrist] != 0 {
		century = -century
	}
	switch {
	case century > 0 && year == 0:
		return century*100 - 99
	case century < 0 && year == 0:
		return century*100 + 1
	case century == 0 || g.yearDigits > 2:
		if g.values[scannedBeforeChrist] != 0 {
			year = -year
		}
	case year%100 == 0:
		year = century * 100
	case century > 0:
		return (century-1)*100 + year%100
	default:
		return (century+1)*100 - year%100 + 1
	}
	if year < 0 {
		year++
	}
	return year
}

// date puts the parts together. A day that names no year or no month is not checked against its month's length.
func (g *gathered) date() (_ int64, err error) {
	const julianEpoch = 2451545
	v := &g.values
	c, yearDay := civil{g.year(), 1, 1}, v[scannedYearDay]
	isWhole := v[scannedJulian] != 0
	if isWhole {
		c = civilOf(v[scannedJulian] - julianEpoch)
	}
	firstMonday := func() int64 { return mondayOf(civil{c.year, 1, 4}.date()) }
	switch week := v[scannedWeek]; {
	case week != 0 && g.calendar == isoWeeks:
		c, isWhole = civilOf(firstMonday()+7*(week-1)+(cmp.Or(v[scannedWeekday], 2)+5)%7), true
	case week != 0:
		yearDay = 7*week - 6
	}
	day := v[scannedDay]
	if v[scannedWeekOfMonth] != 0 {
		day = 7*v[scannedWeekOfMonth] - 6
	}
	c.month, c.day = cmp.Or(v[scannedMonth], c.month), cmp.Or(day, c.day)
	hasYear := v[scannedYear] != 0 || v[scannedCentury] != 0
	isWhole = isWhole || hasYear && v[scannedMonth] != 0 && day != 0
	switch {
	case yearDay == 0 || c.month > 1 && c.day > 1:
	case c.year == 0 && v[scannedBeforeChrist] == 0:
		return 0, badFormat("cannot calculate day of year without year information")
	case g.calendar == isoWeeks:
		c, isWhole = civilOf(firstMonday()+yearDay-1), true
	default:
		c, isWhole = c.withYearDay(yearDay), isWhole || hasYear
	}
	if c.month > 12 || c.day > 31 || isWhole && !c.valid() {
		return 0, errFieldRange
	}
	return checkDate(civil{c.year, c.month, 1}.date() + c.day - 1)
}

// withYearDay fills in the month and the day, unless they are given. A day beyond the year is in its thirteenth month.
func (c civil) withYearDay(yearDay int64) civil {
	named := civilOf(civil{c.year, 1, 1}.date() + yearDay - 1)
	if named.year != c.year {
		named = civil{c.year, 13, yearDay - dayOfYear(civil{c.year, 12, 31}.date())}
	}
	if c.month == 1 {
		c.month = named.month
	}
	if c.day == 1 {
		c.day = named.day
	}
	return c
}

func (g *gathered) clock() (clockFields, error) {
	v := &g.values
	seconds := v[scannedSecondOfDay]
	hours := cmp.Or(v[scannedHour], seconds/3600)
	if g.twelveHour {
		if hours < 1 || hours > 12 {
			return clockFields{}, badFormat(`hour "%d" is invalid for the 12-hour clock`, hours).WithHint("Use the 24-hour clock, or give an hour between 1 and 12.")
		}
		hours = hours%12 + 12*v[scannedAfternoon]
	}
	return clockFields{hours, cmp.Or(v[scannedMinute], seconds/60%60), cmp.Or(v[scannedSecond], seconds%60), v[scannedMillis]*1000 + v[scannedMicros]}, nil
}

// isFarOut reports whether a field is so large that a server's answer depends on how its release overflows.
func (g *gathered) isFarOut() bool {
	const large, maxYear, maxJulian = 1 << 20, 294_000, 100_000_000
	v := &g.values
	year := g.year()
	return year > maxYear || year < -4712 || v[scannedJulian] > maxJulian || v[scannedYear] < 0 && v[scannedCentury] != 0 ||
		max(v[scannedMillis], v[scannedWeek], v[scannedWeekOfMonth], v[scannedYearDay], v[scannedWeekday]) > large
}

func (g *gathered) result(text string) (read Scanned, _ error) {
	const maxZoneHours = 15
	clock, err := g.clock()
	if err != nil {
		return read, err
	}
	if g.isFarOut() {
		return read, sqlstate.Unsupported(`reading "%s", whose fields are far out of range,`, text)
	}
	read = Scanned{Clock: clock.total(), Zone: g.zone, Precision: g.precision, Parts: g.parts}
	read.Date, err = g.date()
	if err == nil && (clock.hours > 23 || clock.minutes > 59 || clock.seconds > 59 || clock.micros >= second) {
		err = errFieldRange
	}
	hours, minutes := g.values[scannedZoneHours], g.values[scannedZoneMinutes]
	switch {
	case err != nil:
		return read, explain(err, dateName, text)
	case g.zoneSign == 0:
	case hours > maxZoneHours || minutes > 59:
		return read, sqlstate.Errorf(sqlstate.InvalidTimeZoneDisplacement, `time zone displacement out of range: "%s"`, text)
	default:
		read.Zone = fixedZone("", "", g.zoneSign*(hours*3600+minutes*60))
	}
	return read, nil
}
