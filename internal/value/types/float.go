package types

import (
	"cmp"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/version"
)

// quietNaN is the one NaN that parsing and keys produce.
const quietNaN = 0x7FF8 << 48

// floatFormat describes real or double precision.
type floatFormat struct {
	bits, mantissaBits int
	// digits is the number of decimal digits that always survive.
	digits int
	// Magnitudes from plainFrom up to plainBelow print without an exponent.
	plainFrom, plainBelow float64
}

var (
	float4Format = floatFormat{bits: 32, mantissaBits: 24, digits: 6, plainFrom: float64(float32(1e-4)), plainBelow: 1e6}
	float8Format = floatFormat{bits: 64, mantissaBits: 53, digits: 15, plainFrom: 1e-4, plainBelow: 1e15}
)

func (format *floatFormat) printer(s *Style) Printer {
	extraDigits := s.ExtraFloatDigits
	isShortest := extraDigits > 0 && s.Release.Has(version.ShortestFloats)
	return func(dst []byte, d Datum) ([]byte, error) {
		f := d.Float()
		switch size := math.Abs(f); {
		case math.IsNaN(f):
			return append(dst, "NaN"...), nil
		case math.IsInf(f, 1):
			return append(dst, "Infinity"...), nil
		case math.IsInf(f, -1):
			return append(dst, "-Infinity"...), nil
		case !isShortest:
			return strconv.AppendFloat(dst, f, 'g', max(1, format.digits+extraDigits), format.bits), nil
		case size == 0x1p-12 && format.bits == 32:
			// Two shortest forms are equally near, and only here does Go not choose the even one.
			return strconv.AppendFloat(dst, f, 'g', 8, format.bits), nil
		case size == 0 || format.plainFrom <= size && size < format.plainBelow:
			return strconv.AppendFloat(dst, f, 'f', -1, format.bits), nil
		}
		return format.appendScientific(dst, f), nil
	}
}

// appendScientific appends the shortest digits that lie strictly nearer to f than
// to its neighbours. Go also accepts digits that lie halfway, when rounding to
// even reads them back as f: it prints 1e+23 where PostgreSQL prints 9.999999999999999e+22.
func (format *floatFormat) appendScientific(dst []byte, f float64) []byte {
	start := len(dst)
	dst = strconv.AppendFloat(dst, f, 'e', -1, format.bits)
	// While floats are at most 1 apart, a halfway point has more digits than the float itself.
	if math.Abs(f) < float64(uint64(1)<<format.mantissaBits) || !format.isHalfway(dst[start:]) {
		return dst
	}
	for decimals := 1; ; decimals++ {
		dst = strconv.AppendFloat(dst[:start], f, 'e', decimals, format.bits)
		if back, err := strconv.ParseFloat(string(dst[start:]), format.bits); err == nil && back == f && !format.isHalfway(dst[start:]) {
			return dst
		}
	}
}

// isHalfway reports whether a large number in scientific notation lies midway
// between two floats: whether its odd part has exactly one bit more than a mantissa.
func (format *floatFormat) isHalfway(text []byte) bool {
	var digits uint64
	exponent, at := 0, 0
	for scale := 0; text[at] != 'e'; at++ {
		if isDigit(text[at]) {
			digits, exponent, scale = digits*10+uint64(text[at]-'0'), exponent-scale, 1
		}
	}
	written := 0
	for _, c := range text[at+len("e+"):] {
		written = written*10 + int(c-'0')
	}
	odd := digits >> bits.TrailingZeros64(digits)
	for exponent += written; exponent > 0 && bits.Len64(odd) <= format.mantissaBits+1; exponent-- {
		odd *= 5
	}
	return exponent == 0 && bits.Len64(odd) == format.mantissaBits+1
}

// parseFloat accepts what C's strtod does.
func (t *Type) parseFloat(text string) (Datum, error) {
	unsigned, negative := cutSign(text)
	size, rest, special := cutSpecialFloat(unsigned)
	if !special {
		var number string
		var zero bool
		number, rest, zero = cutFloat(unsigned)
		if number == "" {
			return Datum{}, t.invalidInput(text)
		}
		var err error
		if size, err = strconv.ParseFloat(number, 8*storedSizes[t.Kind]); err != nil || size == 0 && !zero {
			return Datum{}, sqlstate.Errorf(sqlstate.NumericValueOutOfRange, `"%s" is out of range for type %s`,
				strings.TrimLeft(text[:len(text)-len(rest)], spaces), t.SQLName(NoModifier))
		}
	}
	if !isBlank(rest) {
		return Datum{}, t.invalidInput(text)
	}
	if negative {
		size = -size
	}
	return FloatDatum(size), nil
}

func cutSpecialFloat(text string) (value float64, rest string, found bool) {
	rest, found = cutWord(text, "inf")
	if found {
		rest, _ = cutWord(rest, "inity")
		return math.Inf(1), rest, true
	}
	rest, found = cutWord(text, "nan")
	if payload, ok := strings.CutPrefix(rest, "("); ok {
		payload = strings.TrimLeft(payload, wordCharacters)
		if after, closed := strings.CutPrefix(payload, ")"); closed {
			rest = after
		}
	}
	return math.Float64frombits(quietNaN), rest, found
}

// cutFloat splits off an unsigned decimal or hexadecimal number, spelled as strconv
// wants it, and reports whether all its digits are zeros. The number is empty if there is none.
func cutFloat(text string) (number, rest string, zero bool) {
	const decimal = "0123456789"
	digits, marker, defaultExponent := decimal, "e", ""
	body, hexadecimal := cutWord(text, "0x")
	if hexadecimal {
		digits, marker, defaultExponent = decimal+"abcdefABCDEF", "p", "p0"
	}
	rest = strings.TrimLeft(body, digits)
	if fraction, ok := strings.CutPrefix(rest, "."); ok {
		rest = strings.TrimLeft(fraction, digits)
	}
	mantissa := body[:len(body)-len(rest)]
	if mantissa == "" || mantissa == "." {
		return "", text, false
	}
	if exponent, ok := cutWord(rest, marker); ok && exponent != "" {
		if exponent[0] == '+' || exponent[0] == '-' {
			exponent = exponent[1:]
		}
		if after := strings.TrimLeft(exponent, decimal); len(after) < len(exponent) {
			rest, defaultExponent = after, ""
		}
	}
	return text[:len(text)-len(rest)] + defaultExponent, rest, strings.Trim(mantissa, "0.") == ""
}

// compareFloats puts NaN after everything else, and equal to itself.
func compareFloats(a, b Datum) int {
	// Go puts NaN first, so negating both sides and swapping them moves only NaN.
	return cmp.Compare(-b.Float(), -a.Float())
}

// floatKey returns the same word for both zeros, and for every NaN.
func floatKey(d Datum) int64 {
	switch f := d.Float(); {
	case f == 0:
		return 0
	case math.IsNaN(f):
		return quietNaN
	}
	return d.Word
}
