package datetime

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// Template is a compiled to_char format.
type Template struct {
	steps []step
	style *Style
}

// step is a pattern with its name in upper case, or else a literal.
type step struct {
	literal string
	quoted  bool
	name    string
	pattern *pattern
	// trimmed is the prefix FM, and ordinal the suffix "TH" or "th".
	trimmed bool
	ordinal string
}

// CompileTemplate reads a to_char format. It refuses names in a language other than English.
func (s *Style) CompileTemplate(text string) (Template, error) {
	t := Template{style: s}
	for text != "" {
		var next step
		next.trimmed = startsWith(text, "FM")
		isTranslated := startsWith(text, "TM")
		if next.trimmed || isTranslated {
			text = text[2:]
		}
		name := patternAt(text)
		if name == "" {
			next.quoted = strings.HasPrefix(text, `"`)
			next.literal, text = cutLiteral(text)
			if next.literal != "" {
				t.steps = append(t.steps, next)
			}
			continue
		}
		next.name, next.pattern, text = upperASCII(name), patterns()[name], text[len(name):]
		if isTranslated && slices.Contains([]string{"MONTH", "MON", "DAY", "DY"}, next.name) {
			if err := t.style.checkEnglish(); err != nil {
				return t, err
			}
			next.trimmed = true
		}
		switch {
		case startsWith(text, "SP"):
			text = text[2:]
		case startsWith(text, "TH"):
			next.ordinal, text = text[:2], text[2:]
		}
		t.steps = append(t.steps, next)
	}
	return t, nil
}

func (s *Style) checkEnglish() error {
	language, _, _ := strings.Cut(s.Locale, ".")
	switch {
	case s.Doubts.Locale != nil:
		return s.Doubts.Locale
	case slices.Contains([]string{"", "C", "POSIX", "en_US", "en_GB"}, language):
		return nil
	}
	return sqlstate.Unsupported(`the prefix TM under the locale "%s"`, s.Locale).WithHint("Leave it out, or set lc_time to 'C'.")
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
	return t.appendReading(dst, r)
}

// AppendInterval prints a finite interval.
func (t Template) AppendInterval(dst []byte, v Interval) ([]byte, error) {
	if magnitude(v.Micros/hour) > math.MaxInt32 {
		return dst, sqlstate.Unsupported("to_char of an interval with so many hours")
	}
	r := reading{civil: civil{month: int64(v.Months % 12), day: int64(v.Days)}, clock: v.Micros}
	for _, s := range t.steps {
		switch {
		case v.Months >= 0 && (s.name == "YYYY" || s.name == "YY"):
			years := int64(v.Months / 12)
			if s.name == "YY" {
				years %= 100
			}
			dst = s.appendNumber(dst, years)
		case slices.Contains(signedInInterval, s.name) || v.Micros >= 0 && slices.Contains(unsignedInInterval, s.name):
			// Here alone a sign counts towards the width.
			s.trimmed = s.trimmed || s.name == "DD" && v.Days < 0
			dst = Template{steps: []step{s}}.appendReading(dst, r)
		default:
			return dst, sqlstate.Unsupported(`the format pattern "%s" for this interval`, s.name)
		}
	}
	return dst, nil
}

// The patterns that can print a part of an interval.
var (
	signedInInterval   = []string{"", "MM", "DD", "HH24", "MI", "SS", "SSSS"}
	unsignedInInterval = strings.Fields("HH12 HH MS US AM PM A.M. P.M. FF1 FF2 FF3 FF4 FF5 FF6")
)

func (t Template) appendReading(dst []byte, r reading) []byte {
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
	if s.pattern.grouped {
		dst = append(strconv.AppendInt(dst, v/1000, 10), ',')
		v %= 1000
	}
	if !s.trimmed || s.pattern.fraction || s.pattern.grouped {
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
