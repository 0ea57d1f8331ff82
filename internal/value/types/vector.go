package types

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// pgvector's vector and halfvec are two bytes of length, two unused ones, and floats of four or two bytes. Its sparsevec
// is words: the length, the number of values that are not zero, an unused one, their indexes, and then those floats.
const (
	vectorHeader    = 4
	sparseHeader    = 12
	maxVectorLength = 16000
	maxSparseLength = 1_000_000_000
)

// denseVector is the size of a vector's floats.
type denseVector int

func denseForm(v denseVector) form {
	f := form{
		sound: soundBy(func(stored []byte) bool {
			return len(stored) >= vectorHeader && len(stored) == vectorHeader+int(v)*VectorLength(stored)
		}),
		printer: printsBytes(v.appendText), comparer: ordersBytes(v.compare), keyer: keysBytes(v.appendKey),
		wire: reordered(func(value []byte) {
			header := min(vectorHeader, len(value))
			reverseEach(value[:header], 2)
			reverseEach(value[header:], int(v))
		}),
	}
	if v == 4 {
		f.parse = (*Type).parseEmbedding
	}
	return f
}

// VectorLength returns the number of dimensions of a Vector or a HalfVector.
func VectorLength(stored []byte) int { return int(binary.LittleEndian.Uint16(stored)) }

func (v denseVector) at(stored []byte, i int) Datum {
	number := stored[vectorHeader+int(v)*i:]
	if v == 4 {
		return float4At(number)
	}
	// A half has a sign, five bits of exponent and ten of mantissa. pgvector stores no infinity and no NaN.
	half := binary.LittleEndian.Uint16(number)
	exponent, mantissa := int(half>>10&0x1F), float64(half&0x3FF)
	if exponent > 0 {
		mantissa += 1 << 10
	}
	return FloatDatum(math.Copysign(math.Ldexp(mantissa, max(exponent, 1)-25), float64(int16(half))))
}

func float4At(b []byte) Datum {
	return FloatDatum(float64(math.Float32frombits(binary.LittleEndian.Uint32(b))))
}

// printShortest ignores extra_float_digits, as pgvector does.
var printShortest = float4Format.printer(1)

func (v denseVector) appendText(dst, stored []byte) []byte {
	dst = append(dst, '[')
	for i := range VectorLength(stored) {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst, _ = printShortest(dst, v.at(stored, i))
	}
	return append(dst, ']')
}

func (v denseVector) compare(a, b []byte) int {
	for i := range min(VectorLength(a), VectorLength(b)) {
		if order := compareFloats(v.at(a, i), v.at(b, i)); order != 0 {
			return order
		}
	}
	return cmp.Compare(len(a), len(b))
}

func (v denseVector) appendKey(dst, stored []byte) []byte {
	for i := range VectorLength(stored) {
		dst = appendFloatKey(dst, v.at(stored, i))
	}
	return dst
}

func (t *Type) parseEmbedding(text string, typmod int32, _ *Style) (Datum, error) {
	list, opened := strings.CutPrefix(strings.Trim(text, spaces), "[")
	list, closed := strings.CutSuffix(list, "]")
	switch {
	case !opened || !closed:
		return Datum{}, t.invalidInput(text)
	case isBlank(list):
		return Datum{}, sqlstate.Errorf(sqlstate.DataException, "vector must have at least 1 dimension")
	case strings.Count(list, ",") >= maxVectorLength:
		return Datum{}, sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "vector cannot have more than %d dimensions", maxVectorLength)
	}
	float := Type{OID: Float4OID, Kind: Float4}
	stored := binary.LittleEndian.AppendUint32(nil, uint32(strings.Count(list, ",")+1))
	for written := range strings.SplitSeq(list, ",") {
		number, err := float.parseFloat(written)
		if err != nil {
			return Datum{}, err
		}
		if f := number.Float(); math.IsNaN(f) || math.IsInf(f, 0) {
			return Datum{}, sqlstate.Errorf(sqlstate.DataException, "NaN and infinite values are not allowed in vector")
		}
		stored = float.appendStored(stored, number)
	}
	return bytesDatum(stored, CheckVectorLength(stored, typmod))
}

// CheckVectorLength refuses a Vector or a HalfVector that does not fit a typmod.
func CheckVectorLength(stored []byte, typmod int32) error {
	if typmod >= 0 && int(typmod) != VectorLength(stored) {
		return sqlstate.Errorf(sqlstate.DataException, "expected %d dimensions, not %d", typmod, VectorLength(stored))
	}
	return nil
}

func soundSparse(stored []byte) bool {
	return len(stored) >= sparseHeader && len(stored) == sparseHeader+8*int(binary.LittleEndian.Uint32(stored[4:]))
}

func appendSparse(dst, stored []byte) []byte {
	le, entries := binary.LittleEndian, stored[sparseHeader:]
	dst = append(dst, '{')
	for at := 0; at < len(entries)/2; at += 4 {
		if at > 0 {
			dst = append(dst, ',')
		}
		dst = strconv.AppendInt(dst, int64(le.Uint32(entries[at:]))+1, 10)
		dst, _ = printShortest(append(dst, ':'), float4At(entries[len(entries)/2+at:]))
	}
	return strconv.AppendInt(append(dst, '}', '/'), int64(le.Uint32(stored)), 10)
}

func reverseEach(numbers []byte, size int) {
	for number := range slices.Chunk(numbers, size) {
		slices.Reverse(number)
	}
}
