package copyout

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strconv"

	"github.com/pgsift/pgsift/internal/value/batch"
)

const (
	eightDigitsLimit = 100_000_000
	asciiZeros       = 0x3030303030303030
	// maxIntegerBytes includes a delimiter.
	maxIntegerBytes = len("-9223372036854775808,")
)

// AppendIntegerRows appends a whole batch, faster than AppendRow would, if it has nothing but integers.
func (e *Encoder) AppendIntegerRows(dst []byte, b *batch.Batch) (_ []byte, done bool) {
	e.words = e.words[:0]
	for i := range e.fields {
		if !e.fields[i].isInteger || b.Columns[i].HasNulls() || e.options.Format == Binary {
			return dst, false
		}
		e.words = append(e.words, b.Columns[i].Words)
	}
	if len(e.words) == 0 {
		return dst, false
	}
	end, delimiter := len(dst), e.options.Delimiter
	dst = slices.Grow(dst, len(b.Rows)*len(e.words)*maxIntegerBytes)
	dst = dst[:cap(dst)]
	for _, row := range b.Rows {
		for _, words := range e.words {
			if u := uint64(words[row]); u < eightDigitsLimit {
				text, length := shortText(eightDigits(u))
				binary.LittleEndian.PutUint64(dst[end:end+8], text)
				end += length
			} else {
				end = len(appendInteger(dst[:end], int64(u)))
			}
			dst[end] = delimiter
			end++
		}
		dst[end-1] = '\n'
	}
	return dst[:end], true
}

// shortText returns the characters of eight digits, without leading zeros.
func shortText(digits uint64) (text uint64, length int) {
	zeros := bits.TrailingZeros64(digits|1<<56) & 56
	return (digits | asciiZeros) >> zeros, 8 - zeros>>3
}

// appendInteger is strconv.AppendInt, made fast for up to sixteen digits by working on eight at once.
func appendInteger(dst []byte, v int64) []byte {
	switch u := uint64(v); {
	case u < eightDigitsLimit:
		text, length := shortText(eightDigits(u))
		return binary.LittleEndian.AppendUint64(dst, text)[:len(dst)+length]
	case u < eightDigitsLimit*eightDigitsLimit:
		return binary.LittleEndian.AppendUint64(appendInteger(dst, v/eightDigitsLimit), eightDigits(u%eightDigitsLimit)|asciiZeros)
	}
	return strconv.AppendInt(dst, v, 10)
}

// fourDigits has, for each number below 10,000, a digit in each byte, the first in the lowest.
var fourDigits = func() (table [10_000]uint32) {
	for i := range uint32(len(table)) {
		table[i] = i/1000 | i/100%10<<8 | i/10%10<<16 | i%10<<24
	}
	return table
}()

func eightDigits(u uint64) uint64 {
	return uint64(fourDigits[uint32(u)/10_000]) | uint64(fourDigits[uint32(u)%10_000])<<32
}
