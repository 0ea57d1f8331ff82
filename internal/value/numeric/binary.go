package numeric

import (
	"encoding/binary"
	"fmt"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// The protocol's form is 16-bit words: the number of digits, the weight, the sign, the scale, and then the digits.
const binaryHeader = 8

var errBinary = sqlstate.Errorf(sqlstate.InvalidBinaryRepresentation, `invalid external "numeric" value`)

// AppendBinary appends a stored value in the protocol's binary form.
func AppendBinary(dst, stored []byte) []byte {
	var v view
	v.decode(stored)
	sign := 0
	if v.class != finite {
		// A special value's scale is whichever bits of its header lie where a short one's would.
		header := binary.LittleEndian.Uint16(stored)
		sign, v.scale = int(header), shortScale(header)
	} else if v.negative {
		sign = formNegative
	}
	for _, word := range [...]int{v.count(), v.weight, sign, v.scale} {
		dst = binary.BigEndian.AppendUint16(dst, uint16(word))
	}
	for i := range v.count() {
		dst = binary.BigEndian.AppendUint16(dst, uint16(v.digit(i)))
	}
	return dst
}

// ParseBinary returns the stored form of a value in the protocol's binary form. Digits beyond its scale are dropped.
func ParseBinary(sent []byte, typmod int32) ([]byte, error) {
	word := func(i int) int { return int(binary.BigEndian.Uint16(sent[2*i:])) }
	if len(sent) < binaryHeader || len(sent) != binaryHeader+2*word(0) || word(3) > maxScale {
		return nil, errBinary
	}
	count, weight, scale := word(0), int(int16(word(1))), word(3)
	text := []byte("0")
	switch word(2) {
	case headerNaN:
		return Parse("NaN", typmod)
	case headerInfinity:
		return Parse("Infinity", typmod)
	case headerMinusInfinity:
		return Parse("-Infinity", typmod)
	case formNegative:
		text = []byte("-0")
	case 0:
	default:
		return nil, errBinary
	}
	for i := min(0, weight+1); i <= weight+(scale+baseDigits-1)/baseDigits; i++ {
		digit := 0
		if 0 <= i && i < count {
			digit = word(binaryHeader/2 + i)
		}
		if digit >= base {
			return nil, errBinary
		}
		if i == weight+1 {
			text = append(text, '.')
		}
		text = fmt.Appendf(text, "%04d", digit)
	}
	return Parse(string(text[:len(text)-(-scale&(baseDigits-1))]), typmod)
}
