package datetime

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/format/version"
)

// ParseInterval reads an interval. The typmod's fields also say what a number with no unit means.
func ParseInterval(text string, typmod int32, s *Style) (Interval, error) {
	switch word := specialWord(text); {
	case !s.Release.Has(version.InfiniteIntervals):
	case word == "infinity" || word == "+infinity":
		return longestInterval, nil
	case word == "-infinity":
		return shortestInterval, nil
	}
	sum := intervalSum{roundMonths: math.RoundToEven}
	if !s.Release.Has(version.RoundedIntervalMonths) {
		sum.roundMonths = math.Trunc
	}
	var err error
	if strings.HasPrefix(text, "P") {
		err = sum.readISO(text[1:])
	} else {
		err = sum.readTerms(text, typmod, s)
	}
	if err == nil && sum.failed {
		err = errFieldRange
	}
	if err != nil {
		return Interval{}, explain(err, intervalName, text)
	}
	v := Interval{sum.micros, int32(sum.days), sum.narrow(sum.years*12 + sum.months)}
	if sum.failed {
		return Interval{}, errIntervalRange
	}
	return v.Coerce(typmod)
}

// intervalSum adds up the terms of a literal. All but micros stay within 32 bits.
type intervalSum struct {
	checked
	years, months, days, micros int64
	// seen has a bit for each unit that has been given, since none may repeat.
	seen        uint32
	roundMonths func(float64) float64
}

const (
	secondUnits = 1<<unitSecond | 1<<unitMillisecond | 1<<unitMicrosecond
	clockUnits  = 1<<unitHour | 1<<unitMinute | secondUnits
)

func (s *intervalSum) claim(units uint32) error {
	if s.seen&units != 0 {
		return errSyntax
	}
	s.seen |= units
	return nil
}

func (s *intervalSum) addTo(part *int64, amount, factor int64) {
	*part = int64(s.narrow(*part + int64(s.narrow(int64(s.narrow(amount))*factor))))
}

// addAmount lets a fraction spill into smaller units, but that of a year no further than months.
func (s *intervalSum) addAmount(unit timeUnit, whole int64, fraction float64) {
	switch {
	case unit >= unitYear:
		years := unitMonths[unit] / 12
		s.addTo(&s.years, whole, years)
		s.addTo(&s.months, int64(s.roundMonths(fraction*float64(years)*12)), 1)
	case unit == unitMonth:
		s.addTo(&s.months, whole, 1)
		s.spillDays(fraction * daysPerMonth)
	case unit == unitWeek:
		s.addTo(&s.days, whole, 7)
		s.spillDays(fraction * 7)
	case unit == unitDay:
		s.addTo(&s.days, whole, 1)
		s.spillMicros(fraction * day)
	default:
		s.micros = s.add(s.micros, s.scale(whole, unitMicros[unit]))
		s.spillMicros(fraction * float64(unitMicros[unit]))
	}
}

func (s *intervalSum) spillDays(days float64) {
	whole, fraction := math.Modf(float64(days))
	s.addTo(&s.days, int64(whole), 1)
	s.spillMicros(fraction * day)
}

// spillMicros rounds halves toward zero.
func (s *intervalSum) spillMicros(micros float64) {
	whole, fraction := math.Modf(float64(micros))
	if math.Abs(fraction) > 0.5 {
		whole += math.Copysign(1, fraction)
	}
	s.micros = s.add(s.micros, int64(whole))
}

// term is a quantity, and the unit that was written after it, if any.
type term struct {
	text     string
	negative bool
	unit     timeUnit
}

func splitTerms(input tokens, style *Style) ([]term, error) {
	// In the SQL standard a leading minus covers everything, unless more signs follow.
	oneMinus := input[0].text[0] == '-' && !slices.ContainsFunc(input[1:], func(t token) bool { return t.kind == signedToken })
	allNegative := oneMinus && style.intervals == sqlIntervals
	var terms []term
	for len(input) > 0 {
		quantity := input.next()
		if quantity.kind == wordToken || quantity.kind == nameToken {
			return nil, strayWord(quantity.text)
		}
		t := term{text: strings.TrimLeft(quantity.text, "+-"), negative: allNegative || quantity.text[0] == '-'}
		// The most negative number needs its own sign.
		if t.negative && quantity.kind != signedToken && wholeNumber(t.text[:run(t.text, digits)]) == math.MaxInt64 {
			return nil, errSpelling
		}
		if input.peek().kind == wordToken {
			if strings.ContainsAny(t.text, ":-") {
				return nil, errSpelling
			}
			word := input.next().text
			t.unit = unitNamed(word)
			if t.unit == 0 {
				return nil, strayWord(word)
			} else if t.unit == unitQuarter || t.unit > unitMillennium {
				return nil, errSyntax
			}
		}
		terms = append(terms, t)
	}
	if oneMinus && len(terms) > 1 {
		return terms, style.Doubts.Intervals
	}
	return terms, nil
}

// strayWord is the error for a word that is no quantity's unit. PostgreSQL skips some, and its older releases more.
func strayWord(word string) error {
	if isKeyword(word) || word == "ago" || unitNamed(word) != 0 {
		return errSpelling
	}
	return errSyntax
}

// readTerms reads the postgres, verbose and SQL-standard forms.
func (s *intervalSum) readTerms(text string, typmod int32, style *Style) error {
	input, err := tokenize(nil, text, maxIntervalLength)
	if err != nil {
		return err
	}
	if input[0].kind == wordToken && input[0].text == specialWord(text) {
		return errSyntax
	}
	fields, _ := unpackModifier(typmod)
	implied := fieldRanges[fields].smallest
	ago := len(input) > 1 && input[len(input)-1].text == "ago"
	if ago {
		input, implied = input[:len(input)-1], 0
	}
	terms, err := splitTerms(input, style)
	if err != nil {
		return err
	}
	// A bare number takes its unit from what follows it.
	for _, t := range slices.Backward(terms) {
		switch {
		case strings.Contains(t.text, ":"):
			err, implied = s.addClock(t, fields == minuteField|secondField), unitDay
		case strings.Contains(t.text, "-"):
			err, implied = s.addYearMonth(t), unitMonth
		default:
			if t.unit == 0 {
				t.unit = implied
			}
			err, implied = s.addNumber(t), t.unit
			if implied == unitHour {
				implied = unitDay
			}
		}
		if err != nil {
			return err
		}
	}
	if ago {
		s.years, s.months, s.days = int64(s.narrow(-s.years)), int64(s.narrow(-s.months)), int64(s.narrow(-s.days))
		s.micros = s.subtract(0, s.micros)
	}
	return nil
}

func (t term) sign() int64 {
	if t.negative {
		return -1
	}
	return 1
}

func (s *intervalSum) addNumber(t term) error {
	text, fraction, err := cutFraction(t.text)
	if err != nil || t.unit == 0 || !onlyOf(text, digits) {
		return errSpelling
	}
	if t.negative {
		text, fraction = "-0"+text, -fraction
	} else {
		text = "0" + text
	}
	whole, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return errFieldRange
	}
	s.addAmount(t.unit, whole, fraction)
	if t.unit == unitSecond && fraction != 0 {
		return s.claim(secondUnits)
	}
	return s.claim(1 << t.unit)
}

func (s *intervalSum) addYearMonth(t term) error {
	years, months, _ := strings.Cut(t.text, "-")
	if !isNumber(years) || !isNumber(months) {
		return errSpelling
	}
	s.require(wholeNumber(months) < 12)
	s.addAmount(unitMonth, t.sign()*s.add(s.scale(wholeNumber(years), 12), wholeNumber(months)), 0)
	return s.claim(1 << unitMonth)
}

func (s *intervalSum) addClock(t term, minutesFirst bool) error {
	c, err := parseClock(t.text, minutesFirst)
	if err == nil {
		err = s.claim(clockUnits)
	}
	if err != nil {
		return err
	}
	// PostgreSQL drops a fraction of a day that follows a clock.
	if s.micros != 0 {
		return errSpelling
	}
	hours := s.scale(c.hours, hour)
	c.hours = 0
	s.micros = t.sign() * s.add(hours, c.total())
	return nil
}

// readISO reads what follows the P of P1Y2M3DT4H5M6S or P0001-02-03T04:05:06.
func (s *intervalSum) readISO(text string) error {
	if text == "" {
		return errSyntax
	}
	date, clock, _ := strings.Cut(text, "T")
	if err := s.readISOHalf(date, "-", "YMDW", []timeUnit{unitYear, unitMonth, unitDay, unitWeek}); err != nil {
		return err
	}
	return s.readISOHalf(clock, ":", "HMS", []timeUnit{unitHour, unitMinute, unitSecond})
}

func (s *intervalSum) readISOHalf(text, separator, designators string, units []timeUnit) error {
	if parts := strings.SplitN(text, separator, 4); len(parts) == 3 && !strings.ContainsAny(text, designators) {
		for i, part := range parts {
			if err := s.addISONumber(part, units[i]); err != nil {
				return err
			}
		}
		return nil
	}
	for text != "" {
		end := strings.IndexAny(text, designators)
		if end < 0 {
			return errSpelling
		}
		if err := s.addISONumber(text[:end], units[strings.IndexByte(designators, text[end])]); err != nil {
			return err
		}
		text = text[end+1:]
	}
	return nil
}

func (s *intervalSum) addISONumber(text string, unit timeUnit) error {
	// Beyond this a float no longer holds the whole part exactly.
	const largest = 1e15
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || !onlyOf(text, digits+".-") || len(text) > maxIntervalLength {
		return errSpelling
	}
	if math.Abs(number) > largest {
		return errFieldRange
	}
	whole, fraction := math.Modf(number)
	s.addAmount(unit, int64(whole), fraction)
	return nil
}
