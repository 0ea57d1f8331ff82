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
	dst = binary.LittleEndian.AppendUint32(append(dst, byte(n.class()), byte(n.Sign())), uint32(n.Scale()))
	if n.big == nil {
		return n.small.appendBytes(dst)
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
	magnitude, negative, scale := packed[packedHeader:], int8(packed[1]) < 0, int(binary.LittleEndian.Uint32(packed[2:]))
	switch {
	case class(packed[0]) != finite:
		return special(class(packed[0]))
	case len(magnitude) == wideBytes:
		return fromWide(wideFrom((*[wideBytes]byte)(magnitude)), negative, scale)
	}
	coefficient := new(big.Int).SetBytes(magnitude)
	if negative {
		coefficient.Neg(coefficient)
	}
	return fromBig(coefficient, scale)
}
