package tuplesort

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/internal/value/numeric"
	"github.com/pgsift/pgsift/internal/value/types"
)

// A prefix is an unsigned integer that orders as its value does, but may tie
// where values differ. A word's prefix is exact. Any other is exact if it is even.

// scheme is a way to make prefixes.
type scheme uint8

const (
	wordScheme scheme = iota
	floatScheme
	bytesScheme
	paddedScheme
	numericScheme
	intervalScheme
	// opaqueScheme gives every value the same prefix.
	opaqueScheme
)

const (
	// midpoint is the prefix of zero.
	midpoint = 1 << 63
	inexact  = 1
	// prefixBytes is how much of a string one prefix holds.
	prefixBytes = 7
)

func schemeOf(kind types.Kind, key Key) scheme {
	switch kind {
	case types.Float4, types.Float8:
		return floatScheme
	case types.Bytea, types.UUID:
		return bytesScheme
	case types.Numeric:
		return numericScheme
	case types.Interval:
		return intervalScheme
	case types.Unknown, types.Text, types.Name:
		if key.Collation.Bytewise() {
			return bytesScheme
		}
	case types.Bpchar:
		if key.Collation.Bytewise() {
			return paddedScheme
		}
	}
	if kind.OrderedByWord() {
		return wordScheme
	}
	return opaqueScheme
}

func (s scheme) prefix(d types.Datum) uint64 {
	switch s {
	case wordScheme:
		return uint64(d.Word) ^ midpoint
	case floatScheme:
		return floatPrefix(d.Float())
	case bytesScheme, paddedScheme:
		return bytesPrefix(s.significant(d.Bytes))
	case numericScheme:
		return numericPrefix(d.Bytes)
	case intervalScheme:
		return intervalPrefix(datetime.LoadInterval(d.Bytes))
	default:
		return midpoint | inexact
	}
}

func (s scheme) exact(prefix uint64) bool { return s <= floatScheme || prefix&inexact == 0 }

func (s scheme) bytewise() bool { return s == bytesScheme || s == paddedScheme }

// significant returns the bytes of a string that take part in its order.
func (s scheme) significant(text []byte) []byte {
	if s == paddedScheme {
		return bytes.TrimRight(text, " ")
	}
	return text
}

// floatPrefix makes the two zeros equal, and puts every NaN after infinity.
func floatPrefix(f float64) uint64 {
	if math.IsNaN(f) {
		return midpoint + math.Float64bits(math.Inf(1)) + 1
	}
	bits := math.Float64bits(f)
	negative := uint64(int64(bits) >> 63)
	return midpoint + (bits&^midpoint ^ negative - negative)
}

// bytesPrefix ends with the length, which tells zero bytes from the filling.
func bytesPrefix(text []byte) uint64 {
	if len(text) > prefixBytes {
		return binary.BigEndian.Uint64(text) | 0xFF
	}
	prefix := uint64(len(text)) << 1
	for i, c := range text {
		prefix |= uint64(c) << (56 - 8*i)
	}
	return prefix
}

// numericPrefix holds the weight and four base-10000 digits, about the midpoint.
// It reads them from numeric's key: class, sign, weight, then the digits.
func numericPrefix(stored []byte) uint64 {
	const (
		heldDigits  = 4
		weightShift = 55
		weightBias  = 64
		beyond      = 2 * weightBias << weightShift
	)
	var buffer [64]byte
	key := numeric.AppendKey(buffer[:0], stored)
	class, sign := int64(int8(key[0])), int64(int8(key[1]))
	switch {
	case class < 0:
		return midpoint - beyond
	case class > 0:
		return midpoint + beyond + 2*uint64(class)
	case sign == 0:
		return midpoint
	}
	weight, digits := int64(int16(binary.LittleEndian.Uint16(key[2:])))+weightBias, key[4:]
	var magnitude int64
	switch {
	case weight <= 0:
		magnitude = inexact
	case weight >= 2*weightBias:
		magnitude = beyond - inexact
	default:
		for range heldDigits {
			magnitude *= 10000
			if len(digits) >= 2 {
				magnitude += int64(binary.LittleEndian.Uint16(digits))
				digits = digits[2:]
			}
		}
		magnitude = weight<<weightShift | magnitude<<1 | int64(min(len(digits), inexact))
	}
	return midpoint + uint64(sign*magnitude)
}

// intervalPrefix holds the length in microseconds, up to about 130,000 years.
func intervalPrefix(v datetime.Interval) uint64 {
	const (
		dayMicros = 86400_000_000
		maxDays   = 48_000_000
	)
	days, micros := int64(v.Months)*30+int64(v.Days)+v.Micros/dayMicros, v.Micros%dayMicros
	if micros < 0 {
		days, micros = days-1, micros+dayMicros
	}
	switch {
	case days < -maxDays:
		return inexact
	case days > maxDays:
		return math.MaxUint64
	}
	return midpoint + uint64(days*dayMicros+micros)<<1
}
