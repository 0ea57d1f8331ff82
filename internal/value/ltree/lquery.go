package ltree

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/encoding"
)

// A stored pattern is a header with the number of levels, and then each level:
// its size, flags, number of variants and bounds, and then each variant: a hash,
// its length, its flags and its label.
const (
	queryHeader   = 12
	levelHeader   = 16
	variantHeader = 7

	anyEnding  = 0x01
	anyCase    = 0x02
	byWords    = 0x04
	negated    = 0x10
	hasBounds  = 0x20
	noMaximum  = math.MaxUint16
	flagMarks  = "*@%"
	queryLabel = "lquery"
)

// Query is a pattern for paths.
type Query []level

// level matches from low to high labels, each like one of its variants, or any if it has none.
type level struct {
	variants  []variant
	flags     int
	low, high int
}

type variant struct {
	label []byte
	flags byte
}

// LoadQuery decodes a stored pattern, and returns nil if it is damaged.
func LoadQuery(stored []byte) (q Query) {
	if len(stored) < queryHeader {
		return nil
	}
	rest := stored[queryHeader:]
	if levels := min(Len(stored), len(rest)/levelHeader); levels > 0 {
		q = make(Query, 0, levels)
	}
	for range Len(stored) {
		if len(rest) < levelHeader || short(rest, 0) < levelHeader || short(rest, 0) > len(rest) {
			return nil
		}
		l := level{flags: short(rest, 2), low: short(rest, 6), high: short(rest, 8)}
		variants := rest[levelHeader:short(rest, 0)]
		for range short(rest, 4) {
			if len(variants) < variantHeader || variantHeader+short(variants, 4) > len(variants) {
				return nil
			}
			size := short(variants, 4)
			l.variants = append(l.variants, variant{variants[variantHeader:][:size], variants[6]})
			variants = variants[min(padded(variantHeader)+padded(size), len(variants)):]
		}
		if !l.isCounted() {
			l.low, l.high = 1, 1
		}
		q, rest = append(q, l), rest[min(padded(short(rest, 0)), len(rest)):]
	}
	return q
}

func (l *level) isCounted() bool { return l.flags&hasBounds != 0 || len(l.variants) == 0 }

// AppendQueryText appends the text of a stored pattern.
func AppendQueryText(dst, stored []byte) []byte {
	for i, l := range LoadQuery(stored) {
		if i > 0 {
			dst = append(dst, '.')
		}
		if len(l.variants) == 0 {
			dst = append(dst, '*')
		} else if l.flags&negated != 0 {
			dst = append(dst, '!')
		}
		for j, v := range l.variants {
			if j > 0 {
				dst = append(dst, '|')
			}
			dst = append(dst, v.label...)
			for bit := len(flagMarks) - 1; bit >= 0; bit-- {
				if v.flags>>bit&1 != 0 {
					dst = append(dst, flagMarks[bit])
				}
			}
		}
		if l.isCounted() && (len(l.variants) > 0 || l.low != 0 || l.high != noMaximum) {
			dst = l.appendBounds(dst)
		}
	}
	return dst
}

func (l *level) appendBounds(dst []byte) []byte {
	dst = append(dst, '{')
	if l.low != 0 || l.high == 0 {
		dst = strconv.AppendInt(dst, int64(l.low), 10)
	}
	if l.low != l.high {
		dst = append(dst, ',')
		if l.high != noMaximum {
			dst = strconv.AppendInt(dst, int64(l.high), 10)
		}
	}
	return append(dst, '}')
}

// ParseQuery returns the stored form of a pattern, without the hashes that only an index needs.
func ParseQuery(text string) ([]byte, error) {
	levels := strings.Split(text, ".")
	le := binary.LittleEndian
	stored := append(le.AppendUint16(nil, uint16(len(levels))), make([]byte, queryHeader-2)...)
	for _, written := range levels {
		l, err := parseLevel(written)
		if err != nil {
			return nil, err
		}
		start := len(stored)
		for _, field := range [levelHeader / 2]int{0, l.flags, len(l.variants), l.low, l.high} {
			stored = le.AppendUint16(stored, uint16(field))
		}
		for _, v := range l.variants {
			stored = append(le.AppendUint16(le.AppendUint32(stored, 0), uint16(len(v.label))), v.flags)
			stored = pad(append(append(stored, v.label...), 0), start)
		}
		if len(levels) > maxLabels || len(stored)-start > math.MaxUint16 {
			return nil, sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "lquery is too large")
		}
		le.PutUint16(stored[start:], uint16(len(stored)-start))
	}
	return stored, nil
}

func parseLevel(written string) (l level, err error) {
	labels, bounds, counted := strings.Cut(written, "{")
	l.high = noMaximum
	if counted {
		inner, closed := strings.CutSuffix(bounds, "}")
		low, high, isRange := strings.Cut(inner, ",")
		if !isRange {
			high = low
		}
		l.flags, l.low, l.high = hasBounds, parseBound(low, 0), parseBound(high, noMaximum)
		if !closed || inner == "" || l.low < 0 || l.high < l.low {
			return l, sqlstate.Errorf(sqlstate.SyntaxError, `lquery syntax error at "%s"`, written)
		}
	}
	if labels == "*" {
		return l, nil
	}
	labels, isNegated := strings.CutPrefix(labels, "!")
	if isNegated {
		l.flags |= negated
	}
	for marked := range strings.SplitSeq(labels, "|") {
		label := strings.TrimRight(marked, flagMarks)
		if err := checkLabel(label, queryLabel); err != nil {
			return l, err
		}
		v := variant{label: []byte(label)}
		for _, mark := range marked[len(label):] {
			v.flags |= 1 << strings.IndexRune(flagMarks, mark)
		}
		l.variants = append(l.variants, v)
	}
	return l, nil
}

// parseBound returns -1 for what is no bound.
func parseBound(digits string, omitted int) int {
	if digits == "" {
		return omitted
	}
	n, err := strconv.ParseUint(digits, 10, 16)
	if err != nil {
		return -1
	}
	return int(n)
}

// Matches reports whether a stored path fits the pattern.
func (q Query) Matches(path []byte) (bool, error) {
	labels := Labels(make([][]byte, 0, smallPath), path)
	// reached[i] says that the levels so far can match exactly the first i labels.
	reached := make([]bool, len(labels)+1)
	reached[0] = true
	for _, l := range q {
		next := make([]bool, len(reached))
		// from is the latest start that lies at least low labels back, and run counts the matching labels before end.
		from, run := -1, 0
		for end := range reached {
			if end > 0 {
				fits, err := l.matches(labels[end-1])
				if err != nil {
					return false, err
				}
				run++
				if !fits {
					run = 0
				}
			}
			if end >= l.low && reached[end-l.low] {
				from = end - l.low
			}
			next[end] = from >= 0 && end-from <= min(run, l.high)
		}
		reached = next
	}
	return reached[len(labels)], nil
}

func (l *level) matches(label []byte) (bool, error) {
	for _, v := range l.variants {
		wanted, given := v.label, label
		if v.flags&anyCase != 0 {
			if encoding.ASCIIPrefix(wanted) < len(wanted) || encoding.ASCIIPrefix(given) < len(given) {
				return false, sqlstate.Unsupported("lquery's @ on a label that is not ASCII")
			}
			wanted, given = bytes.ToLower(wanted), bytes.ToLower(given)
		}
		if v.matches(wanted, given) {
			return l.flags&negated == 0, nil
		}
	}
	return len(l.variants) == 0 || l.flags&negated != 0, nil
}

func (v *variant) matches(wanted, given []byte) bool {
	fits := bytes.Equal
	if v.flags&anyEnding != 0 {
		fits = bytes.HasPrefix
	}
	if v.flags&byWords == 0 {
		return fits(given, wanted)
	}
	isSeparator := func(c rune) bool { return c == '_' }
	for word := range bytes.FieldsFuncSeq(wanted, isSeparator) {
		if !slices.ContainsFunc(bytes.FieldsFunc(given, isSeparator), func(other []byte) bool { return fits(other, word) }) {
			return false
		}
	}
	return true
}
