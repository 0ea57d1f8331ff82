package datetime

import (
	"strings"
	"sync"
	"time"
)

// reading is a value as the zone's clocks show it.
type reading struct {
	civil
	date, clock, offset int64
	label               string
}

// pattern has number, which is padded with zeros, or word, which is padded with spaces.
type pattern struct {
	width  int
	number func(reading) int64
	word   func(r reading, trimmed bool) string
	// fraction is set for the digits after the point, whose zeros FM keeps.
	fraction bool
	// grouped is set if a comma follows the thousands.
	grouped bool
}

const longestPattern = len("Y,YYY")

var romanMonths = [...]string{"I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII"}

var patterns = sync.OnceValue(func() map[string]*pattern {
	table := make(map[string]*pattern)
	add := func(p pattern, names ...string) {
		for _, name := range names {
			table[name], table[lowerASCII(name)] = &p, &p
		}
	}
	addNumericPatterns(add)
	add(pattern{width: 3, grouped: true, number: func(r reading) int64 { return eraYear(r.year) }}, "Y,YYY")
	add(pattern{word: func(reading, bool) string { return "" }}, "FX")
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
	addWord(4, func(r reading) string { return romanMonths[r.month-1] }, "RM", "rm")
	addWord(9, dayName, "DAY", "Day", "day")
	addWord(0, func(r reading) string { return dayName(r)[:3] }, "DY", "Dy", "dy")
	addWord(0, func(r reading) string { return [...]string{"AM", "PM"}[r.clock%day/(day/2)] }, "AM", "PM", "am", "pm")
	addWord(0, func(r reading) string { return [...]string{"A.M.", "P.M."}[r.clock%day/(day/2)] }, "A.M.", "P.M.", "a.m.", "p.m.")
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
