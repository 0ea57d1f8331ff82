package types

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/embedding"
)

// pgvector's sparsevec is words: the length, the number of values that are not zero, an unused one, their indexes, and then those floats.
const (
	sparseHeader    = 12
	maxSparseLength = 1_000_000_000
)

// denseVector is a vector or a halfvec.
type denseVector struct{ embedding.Width }

func denseForm(v denseVector) form {
	return form{
		sound: soundBy(func(stored []byte) bool {
			return len(stored) >= embedding.HeaderSize && len(stored) == embedding.HeaderSize+int(v.Width)*embedding.Len(stored)
		}),
		printer: printsBytes(v.appendText), parse: v.parse, comparer: ordersBytes(v.compare), keyer: keysBytes(v.appendKey),
		wire: reordered(func(value []byte) {
			header := min(embedding.HeaderSize, len(value))
			reverseEach(value[:header], 2)
			reverseEach(value[header:], int(v.Width))
		}),
	}
}

func (v denseVector) at(stored []byte, i int) Datum { return FloatDatum(float64(v.At(stored, i))) }

func float4At(b []byte) Datum {
	return FloatDatum(float64(math.Float32frombits(binary.LittleEndian.Uint32(b))))
}

// printShortest ignores extra_float_digits, as pgvector does.
var printShortest = float4Format.printer(&Style{ExtraFloatDigits: 1})

func (v denseVector) appendText(dst, stored []byte) []byte {
	dst = append(dst, '[')
	for i := range embedding.Len(stored) {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst, _ = printShortest(dst, v.at(stored, i))
	}
	return append(dst, ']')
}

func (v denseVector) compare(a, b []byte) int {
	for i := range min(embedding.Len(a), embedding.Len(b)) {
		if order := compareFloats(v.at(a, i), v.at(b, i)); order != 0 {
			return order
		}
	}
	return cmp.Compare(len(a), len(b))
}

func (v denseVector) appendKey(dst, stored []byte) []byte {
	for i := range embedding.Len(stored) {
		dst = appendFloatKey(dst, v.at(stored, i))
	}
	return dst
}

func (v denseVector) parse(t *Type, text string, typmod int32, _ *Style) (Datum, error) {
	list, opened := strings.CutPrefix(strings.Trim(text, spaces), "[")
	list, closed := strings.CutSuffix(list, "]")
	if !opened || !closed {
		return Datum{}, t.invalidInput(text)
	}
	float := Type{OID: Float4OID, Kind: Float4}
	var floats []float32
	for written := range strings.SplitSeq(list, ",") {
		if isBlank(list) || len(floats) > embedding.MaxLength {
			break
		}
		number, err := float.parseFloat(written)
		if err != nil {
			return Datum{}, err
		}
		floats = append(floats, float32(number.Float()))
	}
	stored, err := v.AppendStored(nil, floats)
	if err != nil {
		return Datum{}, err
	}
	return bytesDatum(stored, CheckVectorLength(stored, typmod))
}

// CheckVectorLength refuses a Vector or a HalfVector that does not fit a typmod.
func CheckVectorLength(stored []byte, typmod int32) error {
	if typmod >= 0 && int(typmod) != embedding.Len(stored) {
		return sqlstate.Errorf(sqlstate.DataException, "expected %d dimensions, not %d", typmod, embedding.Len(stored))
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
