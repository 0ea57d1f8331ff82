package datetime

import (
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// scannedFields are the patterns that to_date and to_timestamp take.
type scannedFields struct {
	year, month, day, hours, minutes, seconds, micros int64
}

// slot returns where a numeric pattern's value goes, or nil.
func (f *scannedFields) slot(name string) *int64 {
	switch name {
	case "YYYY":
		return &f.year
	case "MM", "MON":
		return &f.month
	case "DD":
		return &f.day
	case "HH24":
		return &f.hours
	case "MI":
		return &f.minutes
	case "SS":
		return &f.seconds
	case "MS", "US":
		return &f.micros
	}
	return nil
}

// Scan reads a date and a time for to_date and to_timestamp. PostgreSQL forgives
// much in the text; this takes only what follows the format to the letter.
func (t Template) Scan(text string) (date, clock int64, err error) {
	const unset = -1
	f := scannedFields{unset, unset, unset, unset, unset, unset, unset}
	rest, matches := text, true
	for i := 0; i < len(t.steps) && matches; i++ {
		s := t.steps[i]
		if s.pattern == nil {
			rest, matches = strings.CutPrefix(rest, s.literal)
			matches = matches && i > 0 && t.steps[i-1].pattern != nil && len(s.literal) == 1 && onlyOf(s.literal, " -/.:,_T")
			continue
		}
		slot := f.slot(s.name)
		if slot == nil || *slot != unset || s.trimmed || s.ordinal != "" {
			return 0, 0, sqlstate.Unsupported(`reading with the format pattern "%s"`, s.name).
				WithHint("Use each of YYYY, MM or Mon, DD, HH24, MI, SS and MS or US at most once, with no modifiers.")
		}
		*slot, rest, matches = s.scan(rest, i+1 < len(t.steps) && t.steps[i+1].pattern != nil)
	}
	if !matches || rest != "" || f.year <= 0 || f.month == 0 || f.day == 0 {
		return 0, 0, sqlstate.Unsupported(`reading "%s", which does not follow its format exactly,`, text)
	}
	c := civil{f.year, max(f.month, 1), max(f.day, 1)}
	if !c.valid() || f.hours > 23 || f.minutes > 59 || f.seconds > 59 {
		return 0, 0, explain(errFieldRange, dateName, text)
	}
	return c.date(), clockFields{max(f.hours, 0), max(f.minutes, 0), max(f.seconds, 0), max(f.micros, 0)}.total(), nil
}

// scan reads one field. A number may lack leading zeros unless another field adjoins it.
func (s step) scan(text string, adjoined bool) (value int64, rest string, ok bool) {
	if s.name == "MON" {
		n := min(len(text), 3)
		value = monthNamed(lowerASCII(text[:n]))
		return value, text[n:], value != 0
	}
	n, width := run(text, digits), s.pattern.width
	if adjoined {
		n = min(n, width)
	}
	value = wholeNumber(text[:n])
	for i := n; s.pattern.fraction && i < maxPrecision; i++ {
		value *= 10
	}
	return value, text[n:], n == width || n > 0 && n < width && !adjoined
}
