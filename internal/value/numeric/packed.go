package numeric

import (
	"encoding/binary"
	"math/big"
	"slices"
)

// packedHeader is a byte for the class, one for the sign, and four for the scale. The magnitude follows.
const packedHeader = 6

// AppendPacked appends n in a form for running totals, which unlike the stored one has no limits and is quick to make.
func (n Number) AppendPacked(dst []byte) []byte {
	dst = binary.LittleEndian.AppendUint32(append(dst, byte(n.class), byte(n.Sign())), uint32(n.scale))
	if n.big == nil {
		return binary.BigEndian.AppendUint64(dst, magnitude(n.small))
	}
	size := (n.big.BitLen() + 7) / 8
	dst = slices.Grow(dst, size)[:len(dst)+size]
	n.big.FillBytes(dst[len(dst)-size:])
	return dst
}

// Unpack is the inverse of AppendPacked. No bytes at all are 0.
func Unpack(packed []byte) Number {
	if len(packed) == 0 {
		return Number{}
	}
	coefficient := new(big.Int).SetBytes(packed[packedHeader:])
	if int8(packed[1]) < 0 {
		coefficient.Neg(coefficient)
	}
	n := fromBig(coefficient, int(binary.LittleEndian.Uint32(packed[2:])))
	n.class = class(int8(packed[0]))
	return n
}
