package conffile

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// unit is a suffix, and how many of the unit that values are kept in it stands for.
type unit struct {
	suffix string
	size   float64
}

// Quantity is how a kind of whole-number setting is written.
type Quantity struct {
	// units descend. A plain number counts in Base, to which every value is rounded.
	units []unit
	Base  int64
}

// The kinds of whole-number setting. Memory is kept in bytes, and a Duration in milliseconds.
var (
	Count    = Quantity{[]unit{{"", 1}}, 1}
	Memory   = Quantity{[]unit{{"TB", 1 << 40}, {"GB", 1 << 30}, {"MB", 1 << 20}, {"kB", 1 << 10}, {"B", 1}}, 1 << 10}
	Duration = Quantity{[]unit{{"d", 86_400_000}, {"h", 3_600_000}, {"min", 60_000}, {"s", 1000}, {"ms", 1}, {"us", 0.001}}, 1}
)

// Parse takes a unit in any letter case, since no two differ by that alone.
func (q Quantity) Parse(text string) (value int64, valid bool) {
	text = strings.TrimSpace(text)
	digits, size := strings.TrimRightFunc(text, unicode.IsLetter), float64(q.Base)
	if suffix := text[len(digits):]; suffix != "" {
		i := slices.IndexFunc(q.units, func(u unit) bool { return strings.EqualFold(u.suffix, suffix) })
		if i < 0 {
			return 0, false
		}
		size = q.units[i].size
	}
	number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	number = math.RoundToEven(number * size / float64(q.Base))
	return int64(number) * q.Base, err == nil && math.Abs(number) < 1<<50
}

// Format uses the largest unit that leaves a whole number.
func (q Quantity) Format(value int64) string {
	for _, u := range q.units {
		if size := int64(u.size); value > 0 && size > 0 && value%size == 0 {
			return strconv.FormatInt(value/size, 10) + u.suffix
		}
	}
	return strconv.FormatInt(value/q.Base, 10)
}

// BaseUnit returns the unit in which pg_settings counts, if there is one.
func (q Quantity) BaseUnit() string {
	if i := slices.IndexFunc(q.units, func(u unit) bool { return u.size == float64(q.Base) }); i >= 0 {
		return q.units[i].suffix
	}
	return ""
}

// InBase turns what Format gives into a number of BaseUnit. Any other text stays as it is.
func (q Quantity) InBase(text string) string {
	if q.Base != 0 {
		if value, valid := q.Parse(text); valid {
			return strconv.FormatInt(value/q.Base, 10)
		}
	}
	return text
}

// ParseDuration reads a setting that counts milliseconds unless it has a unit, and that is not negative.
func ParseDuration(text string) (_ time.Duration, valid bool) {
	milliseconds, valid := Duration.Parse(text)
	return time.Duration(milliseconds) * time.Millisecond, valid && milliseconds >= 0 && milliseconds <= math.MaxInt32
}
