package datetime

import (
	"cmp"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/version"
)

// templateScanner reads text by a template, as forgivingly as PostgreSQL does.
type templateScanner struct {
	style      *Style
	text, rest string
	// isExact is set by FX, after which each character of the template takes one of the text. If isStandard is set, they must be the same.
	isExact, isStandard bool
	// slack is how many characters were skipped that the template has not accounted for.
	slack int
	gathered
}

// Scan reads UTF-8 text for to_date and to_timestamp. What it lacks at its end is taken from 0001-01-01 BC.
func (t Template) Scan(text string) (Scanned, error) {
	return t.scan(templateScanner{style: t.style, text: text, rest: text})
}

// ScanStandard is Scan as the SQL standard has it, for jsonpath: the text must be all that the template says, and no more.
func (t Template) ScanStandard(text string) (Scanned, error) {
	return t.scan(templateScanner{style: t.style, text: text, rest: text, isExact: true, isStandard: true})
}

// CheckStandard fails if the template has a separator that the SQL standard lacks.
func (t Template) CheckStandard() error {
	for _, s := range t.steps {
		const separators = "-./,':; "
		if s.pattern == nil && !s.quoted && !strings.Contains(separators, s.literal) {
			return badFormat(`invalid datetime format separator: "%s"`, strings.ToValidUTF8(s.literal, "?"))
		}
	}
	return nil
}

func badFormat(format string, args ...any) *sqlstate.Error {
	return sqlstate.Errorf(sqlstate.InvalidDatetimeFormat, format, args...)
}

func (t Template) scan(s templateScanner) (Scanned, error) {
	s.precision = -1
	steps := t.steps
	for ; len(steps) > 0 && s.rest != ""; steps = steps[1:] {
		if err := s.take(steps, len(steps) == len(t.steps)); err != nil {
			return Scanned{}, err
		}
	}
	switch {
	case s.isStandard && len(steps) > 0:
		return Scanned{}, badFormat("input string is too short for datetime format")
	case s.isStandard && trimSpace(s.rest) != "":
		return Scanned{}, badFormat("trailing characters remain in input string after datetime format")
	}
	return s.result(s.text)
}

// take reads what the first of some steps stands for.
func (s *templateScanner) take(steps []step, isFirst bool) error {
	step := &steps[0]
	if step.name == "FX" {
		s.isExact = true
		return nil
	}
	if isFirst || step.pattern != nil {
		s.skipSpaces()
	}
	if step.pattern == nil {
		return s.skipLiteral(step)
	}
	isFixed := len(steps) > 1 && steps[1].startsWithDigit() && !step.trimmed && step.ordinal == ""
	err := s.readField(step, isFixed)
	if !s.isExact {
		s.slack = 0
		s.skipSpaces()
	}
	return err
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
	if !s.isExact {
		n := run(s.rest, spaces)
		s.skip(n)
		s.slack += n
	}
}

func isSeparator(c byte) bool {
	return strings.IndexByte(spaces, c) >= 0 || c > ' ' && c <= '~' && !isDigit(c) && !isLetter(c|0x20)
}

// skipLiteral lets a separator stand for any other, or for none, and any other character for any one.
func (s *templateScanner) skipLiteral(literal *step) error {
	if s.isStandard {
		rest, found := strings.CutPrefix(s.rest, literal.literal)
		s.rest = rest
		if !found {
			return badFormat(`unmatched format character "%s"`, literal.literal)
		}
		return nil
	}
	for _, c := range []byte(literal.literal) {
		switch {
		case !utf8.RuneStart(c):
			// This continues a character that has been counted.
		case s.isExact:
			s.skip(1)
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
	return nil
}

func (s *templateScanner) readField(field *step, isFixed bool) error {
	meaning := scannedFields[field.name]
	if err := s.follow(meaning.calendar); err != nil {
		return err
	}
	s.parts |= meaning.part
	switch field.name {
	case "MONTH", "MON":
		return s.readName(field, 1, 12, func(n int) string { return time.Month(n).String() })
	case "RM":
		return s.readRomanMonth(field)
	case "DAY", "DY":
		return s.readDayName(field)
	case "AM", "PM", "A.M.", "P.M.":
		s.twelveHour = true
		return s.readName(field, 0, 1, func(n int) string { return "AP"[n:n+1] + field.name[1:] })
	case "AD", "BC":
		return s.readName(field, 0, 1, func(n int) string { return [...]string{"AD", "BC"}[n] })
	case "A.D.", "B.C.":
		return s.readName(field, 0, 1, func(n int) string { return [...]string{"A.D.", "B.C."}[n] })
	case "Y,YYY":
		return s.readGroupedYear(field)
	case "TZ", "OF":
		return s.readZone(field, isFixed)
	case "TZH":
		s.readZoneSign()
	case "TZM":
		s.zoneSign = cmp.Or(s.zoneSign, 1)
	case "HH", "HH12":
		s.twelveHour = true
	}
	length, err := s.readNumber(field, meaning.slot, meaning.width, isFixed)
	if err != nil {
		return err
	}
	s.adjust(field, length)
	if meaning.part != Zoned {
		s.skip(len(field.ordinal))
	}
	return nil
}

// readZoneSign also finds a minus that was skipped as one separator too many.
func (s *templateScanner) readZoneSign() {
	s.zoneSign = 1
	if strings.HasPrefix(s.rest, "-") || run(s.rest, "+ ") == 0 && s.slack > 0 && strings.HasSuffix(s.text, "-"+s.rest) {
		s.zoneSign = -1
	}
	s.skip(min(run(s.rest, "+- "), 1))
}

// readZone reads an offset or, for TZ, the longest abbreviation that the text starts with.
func (s *templateScanner) readZone(field *step, isFixed bool) error {
	if !s.style.Release.Has(version.ScannedZones) {
		return sqlstate.Errorf(sqlstate.FeatureNotSupported, `formatting field "%s" is only supported in to_char`, field.name)
	}
	const longestAbbreviation = 10
	word := run(lowerASCII(s.rest[:min(len(s.rest), longestAbbreviation)]), letters)
	for n := word; n > 0 && field.name == "TZ"; n-- {
		s.zone = s.style.abbreviatedZone(s.rest[:n])
		if s.zone != nil {
			s.skip(n)
			s.zoneSign = 0
			return s.zone.Check()
		}
	}
	s.readZoneSign()
	if _, err := s.readNumber(field, scannedZoneHours, 2, isFixed); err != nil || !strings.HasPrefix(s.rest, ":") {
		return err
	}
	s.skip(1)
	_, err := s.readNumber(field, scannedZoneMinutes, 2, isFixed)
	return err
}

func (s *templateScanner) invalid(field *step) error {
	return badFormat(`invalid value "%.*s" for "%s"`, max(field.pattern.width, len(field.name)), s.rest, field.name)
}

func (s *templateScanner) takeWord(word string) bool {
	found := strings.EqualFold(s.rest[:min(len(word), len(s.rest))], word)
	if found {
		s.skip(len(word))
	}
	return found
}

func (s *templateScanner) readName(field *step, first, last int, nameOf func(int) string) error {
	for n := first; n <= last; n++ {
		name := nameOf(n)
		if field.name == "MON" || field.name == "DY" {
			name = name[:3]
		}
		if s.takeWord(name) {
			return s.set(field, scannedFields[field.name].slot, int64(n))
		}
	}
	return s.invalid(field)
}

func (s *templateScanner) readDayName(field *step) error {
	err := s.readName(field, 0, 6, func(n int) string { return time.Weekday(n).String() })
	s.values[scannedWeekday]++
	return err
}

// readRomanMonth starts from December, so that a numeral is tried before those that it starts with.
func (s *templateScanner) readRomanMonth(field *step) error {
	for month := len(romanMonths); month > 0; month-- {
		if s.takeWord(romanMonths[month-1]) {
			return s.set(field, scannedMonth, int64(month))
		}
	}
	return s.invalid(field)
}

func (s *templateScanner) readGroupedYear(field *step) error {
	s.skip(run(s.rest, spaces))
	thousands, rest, _ := strings.Cut(s.rest, ",")
	n := min(run(rest, digits), 3)
	switch {
	case run(thousands, "+-") > 0 || run(rest, "+-"+spaces) > 0 || isNumber(thousands) && len(thousands) > 6:
		return sqlstate.Unsupported(`reading "%s" for "Y,YYY"`, s.rest)
	case !isNumber(thousands) || n == 0:
		return s.invalid(field)
	}
	s.rest, s.yearDigits = rest[n:], 4
	s.skip(len(field.ordinal))
	return s.set(field, scannedYear, 1000*wholeNumber(thousands)+wholeNumber(rest[:n]))
}

// readNumber takes all the digits that there are or, if isFixed is set, exactly a width. It returns how much text that was.
func (s *templateScanner) readNumber(field *step, slot, width int, isFixed bool) (length int, _ error) {
	blanks := run(s.rest, spaces)
	s.skip(blanks)
	sign := min(run(s.rest, "+-"), 1)
	end := sign + run(s.rest[sign:], digits)
	if isFixed {
		end = min(end, width)
	}
	switch {
	case isFixed && blanks > 0 && end == 0:
		return 0, sqlstate.Unsupported(`reading spaces for "%s"`, field.name)
	case end <= sign || isFixed && end < width:
		return 0, s.invalid(field)
	}
	value := wholeNumber(s.rest[sign:end])
	if value > math.MaxInt32 {
		return 0, overflow(`value for "%s" in source string is out of range`, field.name)
	}
	if s.rest[0] == '-' {
		if slot != scannedYear && slot != scannedCentury {
			return 0, sqlstate.Unsupported(`reading a negative number for "%s"`, field.name)
		}
		value = -value
	}
	s.skip(end)
	return blanks + end, s.set(field, slot, value)
}
