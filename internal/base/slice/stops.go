package slice

import (
	"encoding/binary"
	"math/bits"
)

const (
	eachByte = 0x0101010101010101
	highBits = 0x8080808080808080
)

// Stops is the bytes that a quoting format has to look at: those below a bound, and two more. It searches eight at a time.
type Stops struct{ below, first, second uint64 }

// NewStops takes a bound of at most 128.
func NewStops(below, first, second byte) Stops {
	return Stops{eachByte * uint64(below), eachByte * uint64(first), eachByte * uint64(second)}
}

// In has the high bit of the first stop in a word, and none before it. Subtracting n sets a clear high bit only from a byte below n on.
func (s Stops) In(word uint64) uint64 {
	a, b := word^s.first, word^s.second
	return ((word-s.below)&^word | (a-eachByte)&^a | (b-eachByte)&^b) & highBits
}

// Span returns how many bytes of a text come before its first stop.
func (s Stops) Span(text []byte) int {
	if len(text) < 8 {
		return min(bits.TrailingZeros64(s.In(Head(text)))/8, len(text))
	}
	last := len(text) - 8
	for at := 0; at < last; at += 8 {
		if found := s.In(binary.LittleEndian.Uint64(text[at:])); found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	return last + bits.TrailingZeros64(s.In(binary.LittleEndian.Uint64(text[last:])))/8
}

// CountContinuations returns how many bytes of a text go on with a character of UTF-8.
func CountContinuations(text []byte) (count int) {
	in := func(word uint64) int { return bits.OnesCount64(word &^ (word << 1) & highBits) }
	for ; len(text) >= 8; text = text[8:] {
		count += in(binary.LittleEndian.Uint64(text))
	}
	return count + in(Head(text)&HeadMask(len(text)))
}
