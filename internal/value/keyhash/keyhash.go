// Package keyhash hashes the keys of groups and joins.
package keyhash

import (
	"encoding/binary"
	"math/bits"
	"math/rand/v2"
)

// Seed keys the hash functions. Without it, nobody can choose values that collide.
type Seed struct{ start, secret uint64 }

// Odd constants with about half their bits set.
const (
	firstMultiplier  = 0x9E3779B97F4A7C15
	secondMultiplier = 0xD6E8FEB86659FD93
)

// RandomSeed returns a seed that cannot be foreseen.
func RandomSeed() Seed { return Seed{rand.Uint64(), rand.Uint64()} }

// FixedSeed returns the nth of a series of unrelated seeds that is the same in every run.
func FixedSeed(n int) Seed {
	source := rand.NewPCG(firstMultiplier, uint64(n))
	return Seed{source.Uint64(), source.Uint64()}
}

// fold multiplies, and mixes the product's halves.
func fold(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return high ^ low
}

// Word hashes one word. It takes two rounds, since after one, consecutive integers still land in runs.
func (s Seed) Word(w int64) uint64 {
	return fold(fold(uint64(w)^s.start, firstMultiplier)^s.secret, secondMultiplier)
}

// Mix returns the hash of a tuple that is one word longer.
func (s Seed) Mix(hash uint64, w int64) uint64 {
	return fold(uint64(w)^hash, firstMultiplier) + s.secret
}

// Bytes hashes a string.
func (s Seed) Bytes(b []byte) uint64 {
	le := binary.LittleEndian
	h := s.start + uint64(len(b))*firstMultiplier
	for ; len(b) > 16; b = b[16:] {
		h = fold(le.Uint64(b)^s.secret, le.Uint64(b[8:])^h)
	}
	var head, tail uint64
	switch n := len(b); {
	case n >= 8:
		head, tail = le.Uint64(b), le.Uint64(b[n-8:])
	case n >= 4:
		head, tail = uint64(le.Uint32(b)), uint64(le.Uint32(b[n-4:]))
	case n > 0:
		head = uint64(b[0]) | uint64(b[n/2])<<8 | uint64(b[n-1])<<16
	}
	return fold(fold(head^s.secret, tail^h), secondMultiplier)
}
