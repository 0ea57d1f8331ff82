package copyout

import (
	"encoding/binary"
	"math/bits"
	"strconv"
)

const (
	eightDigitsLimit = 100_000_000
	asciiZeros       = 0x3030303030303030
)

// appendInteger is strconv.AppendInt, made fast for up to sixteen digits by working on eight at once.
func appendInteger(dst []byte, v int64) []byte {
	switch u := uint64(v); {
	case u < eightDigitsLimit:
		digits := eightDigits(u)
		zeros := bits.TrailingZeros64(digits|1<<56) / 8
		dst = binary.LittleEndian.AppendUint64(dst, (digits|asciiZeros)>>(8*zeros&63))
		return dst[:len(dst)-zeros]
	case u < eightDigitsLimit*eightDigitsLimit:
		return binary.LittleEndian.AppendUint64(appendInteger(dst, v/eightDigitsLimit), eightDigits(u%eightDigitsLimit)|asciiZeros)
	}
	return strconv.AppendInt(dst, v, 10)
}

// eightDigits returns a digit in each byte, the first in the lowest. It halves the
// number's lanes three times, dividing all of them by one multiplication.
func eightDigits(u uint64) uint64 {
	fours := u/10_000 | u%10_000<<32
	hundreds := fours * 10_486 >> 20 & 0x7f_0000_007f
	twos := hundreds | (fours-100*hundreds)<<16
	tens := twos * 103 >> 10 & 0x000f_000f_000f_000f
	return tens | (twos-10*tens)<<8
}
