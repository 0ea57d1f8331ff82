// Package numeric implements PostgreSQL's numeric type, with its exact results
// and display scales.
//
// The stored form is what follows the varlena header: a header, then base-10000
// digits from the most significant. Printing, ordering and hashing read it
// directly. Arithmetic goes through Number.
package numeric

import (
	"cmp"
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

const (
	base       = 10000
	baseDigits = 4
	// maxWeight is the highest power of base that can be stored.
	maxWeight = 32767
	// maxIntegerDigits and maxScale bound the digits before and after the point.
	maxIntegerDigits = (maxWeight + 1) * baseDigits
	maxScale         = 16383
)

// The first 16 bits of the stored form.
const (
	formMask     = 0xC000
	formNegative = 0x4000
	formShort    = 0x8000
	formSpecial  = 0xC000

	headerNaN           = 0xC000
	headerInfinity      = 0xD000
	headerMinusInfinity = 0xF000

	shortNegative   = 0x2000
	shortScaleShift = 7
	shortMaxScale   = 0x3F
	shortWeightMask = 0x7F
	shortMinWeight  = -64
	shortMaxWeight  = 63
)

// class separates finite values from the special ones, and sorts as they do.
type class int8

const (
	minusInfinity class = iota - 1
	finite
	infinity
	notANumber
)

// view is a stored value with its header decoded.
type view struct {
	digits []byte
	// weight is the power of base of the first digit.
	weight   int
	scale    int
	class    class
	negative bool
}

// IsSpecial reports whether a stored value is NaN or an infinity.
func IsSpecial(stored []byte) bool {
	return len(stored) >= 2 && binary.LittleEndian.Uint16(stored)&formMask == formSpecial
}

func shortWeight(header uint16) int { return int(int8(header<<1) >> 1) }

func shortScale(header uint16) int { return int(header >> shortScaleShift & shortMaxScale) }

// decode reads a header. Bytes that fail Check read as some value, without a panic.
func (v *view) decode(stored []byte) {
	if len(stored) < 2 {
		return
	}
	header := binary.LittleEndian.Uint16(stored)
	switch {
	case header&formMask == formShort:
		v.digits = stored[2:]
		v.weight = shortWeight(header)
		v.scale = shortScale(header)
		v.negative = header&shortNegative != 0
	case header == headerInfinity:
		v.class = infinity
	case header == headerMinusInfinity:
		v.class = minusInfinity
	case header&formMask == formSpecial || len(stored) < 4:
		v.class = notANumber
	default:
		v.digits = stored[4:]
		v.weight = int(int16(binary.LittleEndian.Uint16(stored[2:])))
		v.scale = int(header & maxScale)
		v.negative = header&formMask == formNegative
	}
}

func (v *view) count() int { return len(v.digits) / 2 }

// digit returns the i'th digit, which is zero beyond either end.
func (v *view) digit(i int) int {
	if i < 0 || i >= v.count() {
		return 0
	}
	return int(binary.LittleEndian.Uint16(v.digits[2*i:]))
}

func (v *view) sign() int {
	switch {
	case v.count() == 0:
		return 0
	case v.negative:
		return -1
	}
	return 1
}

// isValidShort is Check for a value that has a short header and is not zero, as nearly all do.
func isValidShort(stored []byte) bool {
	if len(stored) < 4 || len(stored)%2 != 0 {
		return false
	}
	le := binary.LittleEndian
	header, first, last := le.Uint16(stored), le.Uint16(stored[2:]), le.Uint16(stored[len(stored)-2:])
	highest := max(first, last)
	for i := 4; i+2 < len(stored); i += 2 {
		highest = max(highest, le.Uint16(stored[i:]))
	}
	// A number is a multiple of d if its product with 2^32/d, rounded up, wraps to below that factor.
	hidden := min(max(-coefficientShift(shortWeight(header), len(stored)/2-1, shortScale(header)), 0), baseDigits)
	factor := reciprocals[hidden]
	return header&formMask == formShort && highest < base && first != 0 && last != 0 && uint32(last)*factor <= factor-1
}

var reciprocals = [baseDigits + 1]uint32{0, 1<<32/10 + 1, 1<<32/100 + 1, 1<<32/1000 + 1, 1<<32/base + 1}

// Check reports bytes that PostgreSQL cannot have stored as a numeric.
func Check(stored []byte) error {
	if isValidShort(stored) {
		return nil
	}
	if len(stored) < 2 || len(stored)%2 != 0 {
		return sqlstate.Corrupt("numeric value has an invalid length of %d bytes", len(stored))
	}
	var v view
	v.decode(stored)
	if v.class == notANumber && binary.LittleEndian.Uint16(stored) != headerNaN {
		return sqlstate.Corrupt("numeric value has an invalid header")
	}
	n := v.count()
	if n == 0 {
		return nil
	}
	for i := range n {
		if v.digit(i) >= base {
			return sqlstate.Corrupt("numeric value has an invalid digit %d", v.digit(i))
		}
	}
	if v.digit(0) == 0 || v.digit(n-1) == 0 {
		return sqlstate.Corrupt("numeric value starts or ends with a zero digit")
	}
	if hidden := (n-1-v.weight)*baseDigits - v.scale; hidden >= baseDigits ||
		hidden > 0 && uint32(v.digit(n-1))%uint32(powersOfTen[hidden].low) != 0 {
		return sqlstate.Corrupt("numeric value has digits beyond its scale")
	}
	return nil
}

// shortOrder returns an integer that sorts as a value does, if that has a short header and one to three digits.
func shortOrder(stored []byte) (order int64, isShort bool) {
	if len(stored) < 4 || len(stored) > 8 {
		return 0, false
	}
	le := binary.LittleEndian
	header := le.Uint16(stored)
	order = int64(shortWeight(header)-shortMinWeight)<<48 | int64(le.Uint16(stored[2:]))<<32
	if len(stored) >= 6 {
		order |= int64(le.Uint16(stored[4:])) << 16
	}
	if len(stored) == 8 {
		order |= int64(le.Uint16(stored[6:]))
	}
	if header&shortNegative != 0 {
		order = -order
	}
	return order, header&formMask == formShort
}

// Compare orders two stored values. NaN equals itself, and follows everything else.
func Compare(a, b []byte) int {
	if x, isShort := shortOrder(a); isShort {
		if y, isShort := shortOrder(b); isShort {
			return cmp.Compare(x, y)
		}
	}
	var x, y view
	x.decode(a)
	y.decode(b)
	if x.class != finite || y.class != finite {
		return cmp.Compare(x.class, y.class)
	}
	sign := x.sign()
	if other := y.sign(); sign != other || sign == 0 {
		return cmp.Compare(sign, other)
	}
	if x.weight != y.weight {
		return sign * cmp.Compare(x.weight, y.weight)
	}
	for i := range min(x.count(), y.count()) {
		if p, q := x.digit(i), y.digit(i); p != q {
			return sign * cmp.Compare(p, q)
		}
	}
	return sign * cmp.Compare(x.count(), y.count())
}

// AppendKey appends bytes that are the same exactly for values that are equal.
func AppendKey(dst, stored []byte) []byte {
	var v view
	v.decode(stored)
	dst = append(dst, byte(v.class), byte(v.sign()))
	if v.count() == 0 {
		return dst
	}
	return append(binary.LittleEndian.AppendUint16(dst, uint16(v.weight)), v.digits...)
}

// AppendInt appends the stored form of an integer.
func AppendInt(dst []byte, v int64) []byte {
	dst, _ = Int(v).appendSmall(dst)
	return dst
}

// AppendStored appends n's stored form, or fails if n is beyond the type's limits.
func (n Number) AppendStored(dst []byte) ([]byte, error) {
	switch {
	case n.class() == notANumber:
		return binary.LittleEndian.AppendUint16(dst, headerNaN), nil
	case n.class() == infinity:
		return binary.LittleEndian.AppendUint16(dst, headerInfinity), nil
	case n.class() == minusInfinity:
		return binary.LittleEndian.AppendUint16(dst, headerMinusInfinity), nil
	case n.Scale() > maxScale:
		return nil, errOverflow
	case n.big == nil:
		if extended, fits := n.appendSmall(dst); fits {
			return extended, nil
		}
	}
	text := n.magnitudeText(nil)
	if len(text)-n.Scale() > maxIntegerDigits {
		return nil, errOverflow
	}
	text = append(text, "000"[:n.padding()]...)
	digits := make([]uint16, (len(text)+baseDigits-1)/baseDigits)
	for i, c := range text {
		place := len(text) - 1 - i
		digits[place/baseDigits] = digits[place/baseDigits]*10 + uint16(c-'0')
	}
	return n.appendDigits(dst, digits), nil
}

// padding is the number of zeros that fill up the last base-10000 digit.
func (n Number) padding() int { return -n.Scale() & (baseDigits - 1) }

// appendSmall fails only if padding the coefficient would make it too wide.
func (n Number) appendSmall(dst []byte) (_ []byte, fits bool) {
	padded, fits := n.small.times(powersOfTen[n.padding()].low)
	if fits && padded.high == 0 && padded.low < base*base*base*base && n.Scale() <= shortMaxScale {
		return n.appendNarrow(dst, padded.low), true
	}
	var digits [(wideDigits + baseDigits) / baseDigits]uint16
	count := 0
	for padded.high != 0 {
		const chunkDigits, chunkBase = 4, base * base * base * base
		var chunk uint64
		padded, chunk = padded.divided(chunkBase)
		for range chunkDigits {
			digits[count], chunk, count = uint16(chunk%base), chunk/base, count+1
		}
	}
	for rest := padded.low; rest != 0; rest /= base {
		digits[count], count = uint16(rest%base), count+1
	}
	if !fits {
		return dst, false
	}
	return n.appendDigits(dst, digits[:count]), true
}

// appendDigits takes the digits of n's padded coefficient, the least significant first.
func (n Number) appendDigits(dst []byte, digits []uint16) []byte {
	scale := n.Scale()
	weight := len(digits) - 1 - (scale+n.padding())/baseDigits
	for len(digits) > 0 && digits[0] == 0 {
		digits = digits[1:]
	}
	if len(digits) == 0 {
		weight = 0
	}
	var shortSign, longSign uint16
	if n.isNegative() {
		shortSign, longSign = shortNegative, formNegative
	}
	if scale <= shortMaxScale && weight >= shortMinWeight && weight <= shortMaxWeight {
		dst = binary.LittleEndian.AppendUint16(dst, formShort|shortSign|uint16(scale<<shortScaleShift|weight&shortWeightMask))
	} else {
		dst = binary.LittleEndian.AppendUint16(dst, longSign|uint16(scale))
		dst = binary.LittleEndian.AppendUint16(dst, uint16(weight))
	}
	for i := len(digits) - 1; i >= 0; i-- {
		dst = binary.LittleEndian.AppendUint16(dst, digits[i])
	}
	return dst
}
