package datetime

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// The values that to_date and to_timestamp gather. One that is 0 counts as not given.
const (
	scannedYear = iota
	scannedMonth
	scannedDay
	scannedWeekday
	scannedWeek
	scannedYearDay
	scannedHour
	scannedAfternoon
	scannedMinute
	scannedSecond
	scannedMillis
	scannedMicros
	scannedZoneHours
	scannedZoneMinutes
	scannedCount
)

// scannedNumbers gives the value that each numeric pattern reads.
var scannedNumbers = map[string]int{
	"YYYY": scannedYear, "YYY": scannedYear, "YY": scannedYear, "Y": scannedYear, "MM": scannedMonth, "DD": scannedDay,
	"IYYY": scannedYear, "IW": scannedWeek, "WW": scannedWeek, "ID": scannedWeekday, "DDD": scannedYearDay,
	"HH24": scannedHour, "HH12": scannedHour, "HH": scannedHour, "MI": scannedMinute, "SS": scannedSecond, "MS": scannedMillis, "US": scannedMicros,
	"FF1": scannedMicros, "FF2": scannedMicros, "FF3": scannedMicros, "FF4": scannedMicros, "FF5": scannedMicros, "FF6": scannedMicros,
	"TZH": scannedZoneHours, "TZM": scannedZoneMinutes,
}

// templateScanner reads text by a template, as forgivingly as PostgreSQL does.
type templateScanner struct {
	text, rest string
	// zoneSign is 0 unless an offset was read, and precision is -1 unless FF set it.
	zoneSign   int64
	precision  int32
	values     [scannedCount]int64
	twelveHour bool
	// calendar lists the patterns that have read a part of the date.
	calendar []string
	// slack is how many characters were skipped that the template has not accounted for.
	slack int
}

// Scanned is what a template has read.
type Scanned struct {
	Date, Clock int64
	// Zone is nil unless the text has an offset.
	Zone *Zone
	// Precision is for Round.
	Precision int32
}

// Scan reads UTF-8 text for to_date and to_timestamp. What it lacks at its end is taken from 0001-01-01 BC.
func (t Template) Scan(text string) (_ Scanned, err error) {
	s := templateScanner{text: text, rest: text, precision: -1}
	for i := 0; i < len(t.steps) && s.rest != "" && err == nil; i++ {
		if i == 0 || t.steps[i].pattern != nil {
			s.skipSpaces()
		}
		if step := &t.steps[i]; step.pattern == nil {
			s.skipLiteral(step)
		} else {
			err = s.readField(step, i+1 < len(t.steps) && t.steps[i+1].startsWithDigit())
			s.slack = 0
			s.skipSpaces()
		}
	}
	if err != nil {
		return Scanned{}, err
	}
	return s.result()
}

func (s *step) startsWithDigit() bool {
	if s.pattern == nil {
		return isDigit(s.literal[0])
	}
	return s.pattern.number != nil || s.name == "TZM"
}

func (s *templateScanner) skip(characters int) {
	for range characters {
		_, size := utf8.DecodeRuneInString(s.rest)
		s.rest = s.rest[size:]
	}
}

func (s *templateScanner) skipSpaces() {
	n := run(s.rest, spaces)
	s.skip(n)
	s.slack += n
}

func isSeparator(c byte) bool {
	return strings.IndexByte(spaces, c) >= 0 || c > ' ' && c <= '~' && !isDigit(c) && !isLetter(c|0x20)
}

// skipLiteral lets a separator stand for any other, or for none, and any other character for any one.
func (s *templateScanner) skipLiteral(literal *step) {
	for _, c := range []byte(literal.literal) {
		switch {
		case !utf8.RuneStart(c):
			// This continues a character that has been counted.
		case literal.quoted || !isSeparator(c):
			if s.slack > 0 {
				s.slack--
			} else {
				s.skip(1)
			}
		case s.rest != "" && isSeparator(s.rest[0]):
			s.skip(1)
		default:
			s.slack--
		}
	}
}

func (s *templateScanner) readField(field *step, beforeDigits bool) error {
	month, weekday := func(n int) string { return time.Month(n).String() }, func(n int) string { return time.Weekday(n - 1).String() }
	slot, known := scannedNumbers[field.name]
	if known && slot < scannedHour || strings.HasPrefix(field.name, "MON") || field.name == "DAY" || field.name == "DY" {
		s.calendar = append(s.calendar, field.name)
	}
	switch {
	case (slot == scannedWeekday || field.name == "DAY" || field.name == "DY") && s.values[scannedWeekday] != 0:
		return sqlstate.Unsupported("reading the day of the week twice")
	case slot >= scannedZoneHours && field.ordinal != "":
		return sqlstate.Unsupported(`reading "%s" with an ordinal suffix`, field.name)
	}
	switch field.name {
	case "MONTH", "MON":
		return s.readName(field, scannedMonth, 1, 12, month)
	case "DAY", "DY":
		return s.readName(field, scannedWeekday, 1, 7, weekday)
	case "AM", "PM", "A.M.", "P.M.":
		s.twelveHour = true
		return s.readName(field, scannedAfternoon, 0, 1, func(n int) string { return "AP"[n:n+1] + field.name[1:] })
	}
	if !known {
		return sqlstate.Unsupported(`reading with the format pattern "%s"`, field.name)
	}
	switch {
	case field.name == "TZH":
		s.readZoneSign()
	case field.name == "TZM":
		s.zoneSign = cmp.Or(s.zoneSign, 1)
	case strings.HasPrefix(field.name, "FF"):
		s.precision = int32(field.pattern.width)
	}
	s.twelveHour = s.twelveHour || field.name == "HH" || field.name == "HH12"
	return s.readNumber(field, slot, beforeDigits && !field.trimmed && field.ordinal == "")
}

// readZoneSign also finds a minus that was skipped as one separator too many.
func (s *templateScanner) readZoneSign() {
	s.zoneSign = 1
	if strings.HasPrefix(s.rest, "-") || !strings.HasPrefix(s.rest, "+") && s.slack > 0 && strings.HasSuffix(s.text, "-"+s.rest) {
		s.zoneSign = -1
	}
	s.skip(min(run(s.rest, "+-"), 1))
}

func (s *templateScanner) invalid(field *step) error {
	return sqlstate.Errorf(sqlstate.InvalidDatetimeFormat, `invalid value "%.*s" for "%s"`, max(field.pattern.width, len(field.name)), s.rest, field.name)
}

func (s *templateScanner) set(field *step, slot int, value int64) error {
	if s.values[slot] != 0 && s.values[slot] != value {
		return sqlstate.Errorf(sqlstate.InvalidDatetimeFormat, `conflicting values for "%s" field in formatting string`, field.name)
	}
	s.values[slot] = value
	return nil
}

func (s *templateScanner) readName(field *step, slot, first, last int, nameOf func(int) string) error {
	for n := first; n <= last; n++ {
		name := nameOf(n)
		if field.name == "MON" || field.name == "DY" {
			name = name[:3]
		}
		if strings.EqualFold(s.rest[:min(len(name), len(s.rest))], name) {
			s.skip(len(name))
			return s.set(field, slot, int64(n))
		}
	}
	return s.invalid(field)
}

// readNumber takes all the digits that there are, or if fixed is set, exactly the pattern's width.
func (s *templateScanner) readNumber(field *step, slot int, fixed bool) error {
	if run(s.rest, "+-") > 0 {
		return sqlstate.Unsupported(`reading a signed number for "%s"`, field.name)
	}
	n, width := run(s.rest, digits), field.pattern.width
	if slot >= scannedZoneHours {
		width = 2
	}
	if n == 0 || fixed && n < width {
		return s.invalid(field)
	}
	if fixed {
		n = width
	}
	value := wholeNumber(s.rest[:n])
	if value > math.MaxInt32 {
		return overflow(`value for "%s" in source string is out of range`, field.name)
	}
	if err := s.set(field, slot, value); err != nil {
		return err
	}
	s.skip(n + len(field.ordinal))
	if slot == scannedMicros {
		width = maxPrecision
	}
	for i := n; field.pattern.fraction && i < width; i++ {
		s.values[slot] *= 10
	}
	if slot == scannedYear && len(field.name) < len("YYYY") && n < len("YYYY") {
		s.values[slot] = yearNear2020(value)
	}
	return nil
}

func yearNear2020(partial int64) int64 {
	if partial < 100 {
		return 1970 + (partial+30)%100
	}
	return 1520 + (partial+480)%1000
}

// date puts the parts together. Weeks and days of the year count only in their usual company, and within range.
func (s *templateScanner) date() (_ civil, counted bool) {
	v := &s.values
	year, week, day := v[scannedYear], v[scannedWeek], v[scannedYearDay]
	if !slices.ContainsFunc(s.calendar, func(name string) bool { return name[0] == 'I' || name == "WW" || name == "DDD" }) {
		return civil{year, max(v[scannedMonth], 1), max(v[scannedDay], 1)}, true
	}
	if year < 1 || year > 9999 || week > 53 || week+day == 0 || v[scannedWeekday] > 7 {
		return civil{}, false
	}
	monday := mondayOf(civil{year, 1, 4}.date()) + 7*(week-1)
	slices.Sort(s.calendar)
	switch strings.Join(s.calendar, " ") {
	case "IW IYYY":
		return civilOf(monday), true
	case "ID IW IYYY":
		return civilOf(monday + v[scannedWeekday] - 1), v[scannedWeekday] > 0
	case "WW YYYY", "DDD YYYY":
		c := civilOf(civil{year, 1, 1}.date() + max(day-1, 7*(week-1)))
		return c, c.year == year
	}
	return civil{}, false
}

func (s *templateScanner) result() (read Scanned, _ error) {
	const maxYear, maxMillis, maxZoneHours = 294_000, 1 << 20, 15
	v := &s.values
	if s.twelveHour {
		if v[scannedHour] < 1 || v[scannedHour] > 12 {
			return read, sqlstate.Errorf(sqlstate.InvalidDatetimeFormat, `hour "%d" is invalid for the 12-hour clock`, v[scannedHour]).
				WithHint("Use the 24-hour clock, or give an hour between 1 and 12.")
		}
		v[scannedHour] = v[scannedHour]%12 + 12*v[scannedAfternoon]
	}
	c, counted := s.date()
	micros := v[scannedMillis]*1000 + v[scannedMicros]
	switch {
	case !counted:
		return read, sqlstate.Unsupported(`reading "%s" as weeks or days of a year in this way`, s.text)
	case c.year > maxYear || v[scannedMillis] > maxMillis || c.year == 0 && c.month <= 12 && c.day <= 31 && !c.valid():
		return read, sqlstate.Unsupported(`reading "%s", whose fields are far out of range,`, s.text)
	case !c.valid() || v[scannedHour] > 23 || v[scannedMinute] > 59 || v[scannedSecond] > 59 || micros >= second:
		return read, explain(errFieldRange, dateName, s.text)
	case v[scannedZoneHours] > maxZoneHours || v[scannedZoneMinutes] > 59:
		return read, sqlstate.Errorf(sqlstate.InvalidTimeZoneDisplacement, `time zone displacement out of range: "%s"`, s.text)
	case s.zoneSign != 0:
		read.Zone = fixedZone("", "", s.zoneSign*(v[scannedZoneHours]*3600+v[scannedZoneMinutes]*60))
	}
	read.Date, read.Clock, read.Precision = c.date(), clockFields{v[scannedHour], v[scannedMinute], v[scannedSecond], micros}.total(), s.precision
	return read, nil
}
