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

// Check reports bytes that PostgreSQL cannot have stored as a numeric.
func Check(stored []byte) error {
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
		hidden > 0 && uint32(v.digit(n-1))%uint32(powersOfTen[hidden]) != 0 {
		return sqlstate.Corrupt("numeric value has digits beyond its scale")
	}
	return nil
}

// Compare orders two stored values. NaN equals itself, and follows everything else.
func Compare(a, b []byte) int {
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
func AppendInt(dst []byte, v int64) []byte { return Int(v).appendSmall(dst) }

// AppendStored appends n's stored form, or fails if n is beyond the type's limits.
func (n Number) AppendStored(dst []byte) ([]byte, error) {
	switch {
	case n.class == notANumber:
		return binary.LittleEndian.AppendUint16(dst, headerNaN), nil
	case n.class == infinity:
		return binary.LittleEndian.AppendUint16(dst, headerInfinity), nil
	case n.class == minusInfinity:
		return binary.LittleEndian.AppendUint16(dst, headerMinusInfinity), nil
	case n.scale > maxScale:
		return nil, errOverflow
	case n.big == nil:
		return n.appendSmall(dst), nil
	}
	text := n.magnitudeText(nil)
	if len(text)-int(n.scale) > maxIntegerDigits {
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
func (n Number) padding() int { return int(-n.scale & (baseDigits - 1)) }

func (n Number) appendSmall(dst []byte) []byte {
	var buffer [6]uint16
	// Padding only the lowest digit cannot overflow. What it pushes out carries into the next.
	rest, filler := magnitude(n.small), uint64(powersOfTen[n.padding()])
	lowest := rest % base * filler
	digits := append(buffer[:0], uint16(lowest%base))
	for rest = rest/base*filler + lowest/base; rest != 0; rest /= base {
		digits = append(digits, uint16(rest%base))
	}
	return n.appendDigits(dst, digits)
}

// appendDigits takes the digits of n's padded coefficient, the least significant first.
func (n Number) appendDigits(dst []byte, digits []uint16) []byte {
	scale := int(n.scale)
	weight := len(digits) - 1 - (scale+n.padding())/baseDigits
	for len(digits) > 0 && digits[0] == 0 {
		digits = digits[1:]
	}
	if len(digits) == 0 {
		weight = 0
	}
	var shortSign, longSign uint16
	if n.Sign() < 0 {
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
