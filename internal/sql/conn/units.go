package conn

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// unit is a suffix, and how many of the smallest unit it stands for.
type unit struct {
	suffix string
	size   int64
}

// quantity is how a kind of whole-number setting is written.
type quantity struct {
	// units descend. A plain number counts in base, to which every value is rounded.
	units []unit
	base  int64
}

var (
	plainCount   = quantity{[]unit{{"", 1}}, 1}
	memoryAmount = quantity{[]unit{{"TB", 1 << 40}, {"GB", 1 << 30}, {"MB", 1 << 20}, {"kB", 1 << 10}, {"B", 1}}, 1 << 10}
	// A duration is kept in milliseconds.
	duration = quantity{[]unit{{"d", 86_400_000}, {"h", 3_600_000}, {"min", 60_000}, {"s", 1000}, {"ms", 1}}, 1}
)

// parse takes a unit in any letter case, since no two differ by that alone.
func (q quantity) parse(text string) (value int64, valid bool) {
	text = strings.TrimSpace(text)
	digits, size := strings.TrimRightFunc(text, unicode.IsLetter), q.base
	if suffix := text[len(digits):]; suffix != "" {
		i := slices.IndexFunc(q.units, func(u unit) bool { return strings.EqualFold(u.suffix, suffix) })
		if i < 0 {
			return 0, false
		}
		size = q.units[i].size
	}
	number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	number = math.RoundToEven(number * float64(size) / float64(q.base))
	return int64(number) * q.base, err == nil && math.Abs(number) < 1<<50
}

// ParseMemory reads an amount of memory as SET does, and also with the units of other programs, as in 2G and 512MiB.
func ParseMemory(text string) (bytes int64, valid bool) {
	text = strings.ToUpper(strings.TrimSpace(text))
	for _, prefix := range []string{"K", "M", "G", "T"} {
		for _, suffix := range []string{"", "I", "IB"} {
			if number, found := strings.CutSuffix(text, prefix+suffix); found {
				return memoryAmount.parse(number + prefix + "B")
			}
		}
	}
	return memoryAmount.parse(text)
}

// format uses the largest unit that leaves a whole number.
func (q quantity) format(value int64) string {
	for _, u := range q.units {
		if value > 0 && value%u.size == 0 {
			return strconv.FormatInt(value/u.size, 10) + u.suffix
		}
	}
	return strconv.FormatInt(value/q.base, 10)
}

// baseUnit returns the unit in which pg_settings counts, if there is one.
func (q quantity) baseUnit() string {
	if i := slices.IndexFunc(q.units, func(u unit) bool { return u.size == q.base }); i >= 0 {
		return q.units[i].suffix
	}
	return ""
}

// inBase turns what format gives into a number of baseUnit. Any other text stays as it is.
func (q quantity) inBase(text string) string {
	if q.base != 0 {
		if value, valid := q.parse(text); valid {
			return strconv.FormatInt(value/q.base, 10)
		}
	}
	return text
}

// parseBool takes any prefix of a word that tells it from the others.
func parseBool(text string) (value, valid bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	for word, value := range map[string]bool{"on": true, "off": false, "true": true, "false": false, "yes": true, "no": false, "1": true, "0": false} {
		if text != "" && text != "o" && strings.HasPrefix(word, text) {
			return value, true
		}
	}
	return false, false
}
