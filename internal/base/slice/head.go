package slice

import "encoding/binary"

// Head returns the first eight bytes of b as a little-endian word. Those past its length are undefined.
func Head(b []byte) uint64 {
	if cap(b) >= 8 {
		return binary.LittleEndian.Uint64(b[:8])
	}
	var word uint64
	for i, c := range b {
		word |= uint64(c) << (8 * uint(i))
	}
	return word
}

// HeadMask has the bits of Head that are defined for a length.
func HeadMask(length int) uint64 { return headMasks[min(uint(length), 8)] }

var headMasks = [9]uint64{0, 1<<8 - 1, 1<<16 - 1, 1<<24 - 1, 1<<32 - 1, 1<<40 - 1, 1<<48 - 1, 1<<56 - 1, 1<<64 - 1}

// CopyOver copies the first n bytes of from, and may spoil more of to. A short value then takes three moves and no call.
func CopyOver(to, from []byte, n int) {
	const short = 48
	if n <= short && len(to) >= short && cap(from) >= short {
		*(*[short]byte)(to) = [short]byte(from[:short])
	} else {
		copy(to, from[:n])
	}
}
