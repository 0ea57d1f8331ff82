package datetime

import (
	"math"

	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/value/numeric"
)

// Extractor takes one field from values of one type. Both functions report false for NULL.
type Extractor[T any] struct {
	// Exact is extract.
	Exact func(T) (numeric.Number, bool)
	// Float is date_part.
	Float func(T) (float64, bool)
}

// scaledField returns the extractor of a field that amount gives as an integer:
// in microseconds for seconds and milliseconds, and otherwise in the unit itself.
func scaledField[T any](unit timeUnit, amount func(T) int64) Extractor[T] {
	var scale int32
	toFloat := func(n int64) float64 { return float64(n) }
	if unit == unitSecond || unit == unitMillisecond {
		size := float64(unitMicros[unit])
		scale = [...]int32{unitMillisecond: 3, unitSecond: 6}[unit]
		toFloat = func(n int64) float64 { return float64(n-n%second)/size + float64(n%second)/size }
	}
	return Extractor[T]{
		Exact: func(v T) (numeric.Number, bool) { return numeric.Decimal(amount(v), scale), true },
		Float: func(v T) (float64, bool) { return toFloat(amount(v)), true },
	}
}

// withInfinities extends e to infinite values, whose sign infinity returns. A field
// that grows without bound is then infinite too, and one that cycles is NULL.
func (e Extractor[T]) withInfinities(infinity func(T) int64, grows bool) Extractor[T] {
	return Extractor[T]{
		Exact: func(v T) (numeric.Number, bool) {
			if sign := infinity(v); sign != 0 {
				n, err := numeric.FromFloat(math.Inf(int(sign)), 64)
				return n, grows && err == nil
			}
			return e.Exact(v)
		},
		Float: func(v T) (float64, bool) {
			if sign := infinity(v); sign != 0 {
				return math.Inf(int(sign)), grows
			}
			return e.Float(v)
		},
	}
}

func (u timeUnit) growsWithDate() bool {
	return u >= unitYear && u <= unitMillennium || u == unitEpoch || u == unitJulian || u == unitISOYear
}

// clockPart takes a unit smaller than a day.
func clockPart(unit timeUnit, micros int64) int64 {
	if unit == unitHour {
		return micros / hour
	}
	if unit == unitMinute {
		return micros % hour / minute
	}
	return micros % minute
}

// signedYear numbers the years ..., -2, -1, 1, 2, ...
func signedYear(year int64) int64 {
	if year <= 0 {
		return year - 1
	}
	return year
}

// ordinalSpan numbers centuries or millennia in the way of signedYear.
func ordinalSpan(year, length int64) int64 { return signedYear(floorDiv(year-1, length) + 1) }

// calendarField returns nil for a unit that a date does not have.
func calendarField(unit timeUnit) func(date int64) int64 {
	return [...]func(int64) int64{
		unitDay:        func(date int64) int64 { return civilOf(date).day },
		unitWeek:       func(date int64) int64 { _, week := isoWeek(date); return week },
		unitMonth:      func(date int64) int64 { return civilOf(date).month },
		unitQuarter:    func(date int64) int64 { return (civilOf(date).month + 2) / 3 },
		unitYear:       func(date int64) int64 { return signedYear(civilOf(date).year) },
		unitDecade:     func(date int64) int64 { return floorDiv(civilOf(date).year, 10) },
		unitCentury:    func(date int64) int64 { return ordinalSpan(civilOf(date).year, 100) },
		unitMillennium: func(date int64) int64 { return ordinalSpan(civilOf(date).year, 1000) },
		unitEpoch:      func(date int64) int64 { return (date - unixEpochDate) * secondsPerDay },
		unitJulian:     func(date int64) int64 { return date - firstDate },
		unitISOYear:    func(date int64) int64 { year, _ := isoWeek(date); return signedYear(year) },
		unitWeekday:    weekday,
		unitISOWeekday: func(date int64) int64 { return date - mondayOf(date) + 1 },
		unitDayOfYear:  dayOfYear,
	}[unit]
}

// DateExtractor returns the extractor of a date's field.
func DateExtractor(name string) (Extractor[int64], error) {
	unit := fieldNamed(lowerASCII(name))
	field := calendarField(unit)
	if field == nil {
		return Extractor[int64]{}, badUnit(unit, name, dateName)
	}
	infinity := func(date int64) int64 {
		if FiniteDate(date) {
			return 0
		}
		return date
	}
	return scaledField(unit, field).withInfinities(infinity, unit.growsWithDate()), nil
}

// TimeExtractor returns the extractor of a time's field.
func TimeExtractor(name string) (Extractor[int64], error) {
	unit := fieldNamed(lowerASCII(name))
	if unit == unitEpoch {
		return epochSince(0), nil
	}
	if unit == 0 || unit > unitHour {
		return Extractor[int64]{}, badUnit(unit, name, timeName)
	}
	return scaledField(unit, func(v int64) int64 { return clockPart(unit, v) }), nil
}

// TimestampExtractor returns the extractor of a timestamptz's field in a zone, or with nil of a timestamp's.
func TimestampExtractor(name string, zone *Zone) (Extractor[int64], error) {
	unit, typeName := fieldNamed(lowerASCII(name)), timestampTZName
	if zone == nil {
		zone, typeName = utc, timestampName
	}
	var e Extractor[int64]
	switch field := calendarField(unit); {
	case unit == unitEpoch:
		e = epochSince(unixEpochDate * day)
	case unit != 0 && zone.doubt != nil:
		return e, zone.doubt
	case unit == unitJulian:
		e = julianDay(zone)
	case field != nil:
		e = scaledField(unit, func(v int64) int64 { return field(floorDiv(zone.local(v), day)) })
	case unit == 0 || unit > unitHour && typeName == timestampName:
		return e, badUnit(unit, name, typeName)
	case unit == unitZone:
		e = scaledField(unit, zone.offsetAt)
	case unit == unitZoneHour:
		e = scaledField(unit, func(v int64) int64 { return zone.offsetAt(v) / 3600 })
	case unit == unitZoneMinute:
		e = scaledField(unit, func(v int64) int64 { return zone.offsetAt(v) / 60 % 60 })
	default:
		e = scaledField(unit, func(v int64) int64 { return clockPart(unit, zone.TimeOf(v)) })
	}
	return e.withInfinities(timestampInfinity, unit.growsWithDate()), nil
}

// epochSince counts seconds from an origin that is not positive. Where the
// microseconds exceed 64 bits, PostgreSQL divides and so loses the last digits.
func epochSince(origin int64) Extractor[int64] {
	return Extractor[int64]{
		Exact: func(v int64) (numeric.Number, bool) {
			if v < math.MaxInt64+origin {
				return numeric.Decimal(v-origin, 6), true
			}
			seconds, err := numeric.Int(v).Sub(numeric.Int(origin)).Div(numeric.Int(second))
			return seconds.Round(6), err == nil
		},
		Float: func(v int64) (float64, bool) {
			if v < math.MaxInt64+origin {
				return float64(v-origin) / second, true
			}
			return (float64(v) - float64(origin)) / second, true
		},
	}
}

func julianDay(zone *Zone) Extractor[int64] {
	return Extractor[int64]{
		Exact: func(v int64) (numeric.Number, bool) {
			date, clock := split(zone.local(v))
			fraction, err := numeric.Int(clock).Div(numeric.Int(day))
			return numeric.Int(date - firstDate).Add(fraction), err == nil
		},
		Float: func(v int64) (float64, bool) {
			date, clock := split(zone.local(v))
			seconds := float64(clock/second) + float64(clock%second)/second
			return float64(date-firstDate) + seconds/secondsPerDay, true
		},
	}
}

// IntervalExtractor returns the extractor of an interval's field.
func (s *Style) IntervalExtractor(name string) (Extractor[Interval], error) {
	unit := fieldNamed(lowerASCII(name))
	signed := s.Release.Has(version.SignedIntervalQuarters)
	var e Extractor[Interval]
	switch {
	case unit == unitEpoch:
		e = Extractor[Interval]{Exact: Interval.exactSeconds, Float: Interval.floatSeconds}
	case unit == 0 || unit > unitMillennium || unit == unitWeek && !signed:
		return e, badUnit(unit, name, intervalName)
	case unit == unitQuarter && !signed:
		e = scaledField(unit, func(v Interval) int64 { return int64(v.Months)%12/3 + 1 })
	default:
		e = scaledField(unit, func(v Interval) int64 { return v.field(unit) })
	}
	return e.withInfinities(Interval.infinity, unit == unitHour || unit == unitDay || unit.growsWithDate()), nil
}

func (v Interval) field(unit timeUnit) int64 {
	months := int64(v.Months)
	switch {
	case unit < unitDay:
		return clockPart(unit, v.Micros)
	case unit == unitDay:
		return int64(v.Days)
	case unit == unitWeek:
		return int64(v.Days) / 7
	case unit == unitMonth:
		return months % 12
	case unit == unitQuarter && months < 0:
		// The most negative count wraps around when negated, as it does in PostgreSQL.
		return -int64(-v.Months%12/3 + 1)
	case unit == unitQuarter:
		return months%12/3 + 1
	}
	return months / unitMonths[unit]
}

// secondsOfParts returns the lengths of the years, of 365.25 days, the months and the days.
func (v Interval) secondsOfParts() (years, months, days int64) {
	return int64(v.Months/12) * (365.25 * secondsPerDay), int64(v.Months%12) * daysPerMonth * secondsPerDay, int64(v.Days) * secondsPerDay
}

func (v Interval) exactSeconds() (numeric.Number, bool) {
	years, months, days := v.secondsOfParts()
	return numeric.Decimal(v.Micros, 6).Add(numeric.Int(years + months + days)), true
}

func (v Interval) floatSeconds() (float64, bool) {
	years, months, days := v.secondsOfParts()
	return float64(v.Micros)/second + float64(years) + float64(months) + float64(days), true
}
