package datetime

import (
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// Template is a compiled to_char format.
type Template struct{ steps []step }

// step is a pattern with its name in upper case, or else a literal.
type step struct {
	literal string
	name    string
	pattern *pattern
	// trimmed is the prefix FM, and ordinal the suffix "TH" or "th".
	trimmed bool
	ordinal string
}

// reading is a value as the zone's clocks show it.
type reading struct {
	civil
	date, clock, offset int64
	label               string
}

// pattern has number, which is padded with zeros, or word, which is padded with spaces.
// With neither it is refused.
type pattern struct {
	width  int
	number func(reading) int64
	word   func(r reading, trimmed bool) string
	// fraction is set for the digits after the point, whose zeros FM keeps.
	fraction bool
}

const longestPattern = len("Y,YYY")

var patterns = sync.OnceValue(func() map[string]*pattern {
	table := make(map[string]*pattern)
	add := func(p pattern, names ...string) {
		for _, name := range names {
			table[name], table[lowerASCII(name)] = &p, &p
		}
	}
	addNumericPatterns(add)
	add(pattern{}, "Y,YYY", "RM", "FX")
	add(pattern{word: func(r reading, _ bool) string { return string(signOf(r.offset)) + pairText(r.offset/3600) }}, "TZH")
	add(pattern{word: func(r reading, _ bool) string { return pairText(r.offset % 3600 / 60) }}, "TZM")
	add(pattern{word: reading.offsetText}, "OF")

	addWord := func(width int, word func(reading) string, names ...string) {
		for _, name := range names {
			table[name] = &pattern{width: width, word: func(r reading, _ bool) string { return inCaseOf(name, word(r)) }}
		}
	}
	month := func(r reading) string { return time.Month(r.month).String() }
	dayName := func(r reading) string { return time.Weekday(weekday(r.date)).String() }
	addWord(9, month, "MONTH", "Month", "month")
	addWord(0, func(r reading) string { return month(r)[:3] }, "MON", "Mon", "mon")
	addWord(9, dayName, "DAY", "Day", "day")
	addWord(0, func(r reading) string { return dayName(r)[:3] }, "DY", "Dy", "dy")
	addWord(0, func(r reading) string { return [...]string{"AM", "PM"}[r.clock/(day/2)] }, "AM", "PM", "am", "pm")
	addWord(0, func(r reading) string { return [...]string{"A.M.", "P.M."}[r.clock/(day/2)] }, "A.M.", "P.M.", "a.m.", "p.m.")
	addWord(0, func(r reading) string { return [...]string{"BC", "AD"}[max(0, min(r.year, 1))] }, "AD", "BC", "ad", "bc")
	addWord(0, func(r reading) string { return [...]string{"B.C.", "A.D."}[max(0, min(r.year, 1))] }, "A.D.", "B.C.", "a.d.", "b.c.")
	addWord(0, func(r reading) string { return r.label }, "TZ", "tz")
	return table
})

func addNumericPatterns(add func(pattern, ...string)) {
	number := func(width int, f func(reading) int64, names ...string) {
		add(pattern{width: width, number: f}, names...)
	}
	ofDate := func(unit timeUnit) func(reading) int64 {
		field := calendarField(unit)
		return func(r reading) int64 { return field(r.date) }
	}
	for i, modulus := range []int64{10, 100, 1000, 1 << 62} {
		number(i+1, func(r reading) int64 { return eraYear(r.year) % modulus }, "YYYY"[:i+1])
		number(i+1, func(r reading) int64 { year, _ := isoWeek(r.date); return eraYear(year) % modulus }, "IYYY"[:i+1])
	}
	number(2, ofDate(unitCentury), "CC")
	number(1, ofDate(unitQuarter), "Q")
	number(2, func(r reading) int64 { return r.month }, "MM")
	number(2, func(r reading) int64 { return (dayOfYear(r.date) + 6) / 7 }, "WW")
	number(2, ofDate(unitWeek), "IW")
	number(1, func(r reading) int64 { return (r.day + 6) / 7 }, "W")
	number(3, ofDate(unitDayOfYear), "DDD")
	number(3, func(r reading) int64 { _, week := isoWeek(r.date); return week*7 - 6 + r.date - mondayOf(r.date) }, "IDDD")
	number(2, func(r reading) int64 { return r.day }, "DD")
	number(1, func(r reading) int64 { return weekday(r.date) + 1 }, "D")
	number(1, ofDate(unitISOWeekday), "ID")
	number(1, ofDate(unitJulian), "J")
	number(2, func(r reading) int64 { return r.clock / hour }, "HH24")
	number(2, func(r reading) int64 { return (r.clock/hour+11)%12 + 1 }, "HH", "HH12")
	number(2, func(r reading) int64 { return r.clock / minute % 60 }, "MI")
	number(2, func(r reading) int64 { return r.clock / second % 60 }, "SS")
	number(1, func(r reading) int64 { return r.clock / second }, "SSSS", "SSSSS")
	for i, names := range [][]string{{"FF1"}, {"FF2"}, {"FF3", "MS"}, {"FF4"}, {"FF5"}, {"FF6", "US"}} {
		divisor := [...]int64{1e5, 1e4, 1e3, 100, 10, 1}[i]
		add(pattern{width: i + 1, fraction: true, number: func(r reading) int64 { return r.clock % second / divisor }}, names...)
	}
}

func inCaseOf(name, word string) string {
	switch {
	case isLetter(name[0]):
		return lowerASCII(word)
	case isLetter(name[1]):
		return word
	}
	return upperASCII(word)
}

func pairText(v int64) string { return string(appendPair(nil, magnitude(v))) }

func (r reading) offsetText(trimmed bool) string {
	hours := pairText(r.offset / 3600)
	if trimmed {
		hours = strings.TrimPrefix(hours, "0")
	}
	if r.offset%3600 != 0 {
		hours += ":" + pairText(r.offset%3600/60)
	}
	return string(signOf(r.offset)) + hours
}

// CompileTemplate reads a to_char format, or refuses one of its patterns by name.
func CompileTemplate(text string) (Template, error) {
	var t Template
	for text != "" {
		var s step
		if s.trimmed = startsWith(text, "FM"); s.trimmed {
			text = text[2:]
		} else if startsWith(text, "TM") {
			return t, unsupportedPattern(text[:2])
		}
		name := patternAt(text)
		if name == "" {
			s.literal, text = cutLiteral(text)
			t.steps = append(t.steps, s)
			continue
		}
		s.name, s.pattern, text = upperASCII(name), patterns()[name], text[len(name):]
		switch {
		case s.pattern.number == nil && s.pattern.word == nil:
			return t, unsupportedPattern(name)
		case startsWith(text, "SP"):
			return t, unsupportedPattern(text[:2])
		case startsWith(text, "TH"):
			s.ordinal, text = text[:2], text[2:]
		}
		t.steps = append(t.steps, s)
	}
	return t, nil
}

func unsupportedPattern(name string) error {
	return sqlstate.Unsupported(`the format pattern "%s"`, name)
}

func startsWith(text, upper string) bool {
	return strings.HasPrefix(text, upper) || strings.HasPrefix(text, lowerASCII(upper))
}

// patternAt returns the longest pattern that starts the text, or "".
func patternAt(text string) string {
	name := text[:min(len(text), longestPattern)]
	for name != "" && patterns()[name] == nil {
		name = name[:len(name)-1]
	}
	return name
}

// cutLiteral takes one byte, an escaped quote, or a quoted string.
func cutLiteral(text string) (literal, rest string) {
	switch {
	case text == "":
		return "", ""
	case strings.HasPrefix(text, `\"`):
		return `"`, text[2:]
	case text[0] != '"':
		return text[:1], text[1:]
	}
	var quoted []byte
	for i := 1; i < len(text); i++ {
		if text[i] == '"' {
			return string(quoted), text[i+1:]
		}
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		quoted = append(quoted, text[i])
	}
	return string(quoted), ""
}

// Append prints a finite timestamptz in a zone, or with nil a timestamp.
func (t Template) Append(dst []byte, v int64, zone *Zone) []byte {
	var r reading
	if zone != nil {
		r.label, r.offset = zone.lookup(floorDiv(v, second))
	}
	r.date, r.clock = split(v + r.offset*second)
	r.civil = civilOf(r.date)
	for _, s := range t.steps {
		switch {
		case s.pattern == nil:
			dst = append(dst, s.literal...)
		case s.pattern.number != nil:
			dst = s.appendNumber(dst, s.pattern.number(r))
		default:
			word := s.pattern.word(r, s.trimmed)
			dst = append(dst, word...)
			for n := len(word); n < s.pattern.width && !s.trimmed; n++ {
				dst = append(dst, ' ')
			}
		}
	}
	return dst
}

func (s step) appendNumber(dst []byte, v int64) []byte {
	if v < 0 {
		dst, v = append(dst, '-'), -v
	}
	if !s.trimmed || s.pattern.fraction {
		for n, limit := 1, int64(10); n < s.pattern.width; n, limit = n+1, limit*10 {
			if v < limit {
				dst = append(dst, '0')
			}
		}
	}
	dst = strconv.AppendInt(dst, v, 10)
	if s.ordinal == "" {
		return dst
	}
	suffix := "th"
	if v%100/10 != 1 && v%10 <= 3 {
		suffix = [...]string{"th", "st", "nd", "rd"}[v%10]
	}
	return append(dst, inCaseOf(s.ordinal, suffix)...)
}
