// Package hashany computes the hash that PostgreSQL calls hash_any, whose
// results some indexes store. It is a variant of Bob Jenkins's lookup3.
package hashany

import (
	"encoding/binary"
	"math/bits"
)

// Layout: hash_bytes in common/hashfn.h.

const (
	origin    = 0x9E3779B9 + 3923095
	blockSize = 12
)

var finishRotations = [...]int{14, 11, 25, 16, 4, 14, 24}

// Sum returns the hash of data, as a little-endian server computes it.
func Sum(data []byte) uint32 { return uint32(SeededSum(data, 0)) }

// round changes one word, after which the words swap roles.
func round(a, b, c uint32, rotation int) (_, _, _ uint32) {
	return b, c + b, (a - c) ^ bits.RotateLeft32(c, rotation)
}

// mix is no loop, so that the rotations are constants and the swaps cost nothing.
func mix(a, b, c uint32) (_, _, _ uint32) {
	a, b, c = round(a, b, c, 4)
	a, b, c = round(a, b, c, 6)
	a, b, c = round(a, b, c, 8)
	a, b, c = round(a, b, c, 16)
	a, b, c = round(a, b, c, 19)
	return round(a, b, c, 4)
}

// SeededSum returns the 64-bit form of the hash, by which rows are dealt to partitions.
func SeededSum(data []byte, seed uint64) uint64 {
	le := binary.LittleEndian
	start := origin + uint32(len(data))
	a, b, c := start, start, start
	if seed != 0 {
		a, b, c = mix(a+uint32(seed>>32), b+uint32(seed), c)
	}
	for ; len(data) >= blockSize; data = data[blockSize:] {
		a, b, c = mix(a+le.Uint32(data), b+le.Uint32(data[4:]), c+le.Uint32(data[8:]))
	}
	var tail [blockSize]byte
	copy(tail[:], data)
	// Unlike lookup3, the tail leaves the last word's low byte alone.
	a, b, c = a+le.Uint32(tail[:]), b+le.Uint32(tail[4:]), c+le.Uint32(tail[8:])<<8
	for _, rotation := range finishRotations {
		a, b, c = b, (c^b)-bits.RotateLeft32(b, rotation), a
	}
	return uint64(a)<<32 | uint64(b)
}
