// Package attr finds attribute values in the data area of heap and index
// tuples, and decodes the forms that a variable-length value can take.
package attr

import (
	"bytes"
	"encoding/binary"
)

// Layout: access/tupmacs.h.

// Lengths of the attributes that have no fixed one.
const (
	Varlena = -1
	CString = -2
)

// Layout is all that it takes to step over a value.
type Layout struct {
	// Length is a size in bytes, Varlena or CString.
	Length int
	// Align is 1, 2, 4 or 8.
	Align int
}

// AlignmentOf returns the bytes that a typalign or attalign letter stands for, or 0.
func AlignmentOf(letter byte) int {
	switch letter {
	case 'c':
		return 1
	case 's':
		return 2
	case 'i':
		return 4
	case 'd':
		return 8
	}
	return 0
}

// Aligned returns the first offset from the given one at which a value can start.
func (l Layout) Aligned(offset int) int { return (offset + l.Align - 1) &^ (l.Align - 1) }

// Span locates the value that follows offset in data, which is a whole tuple.
// If the value does not fit, end exceeds len(data).
func (l Layout) Span(data []byte, offset int) (start, end int) {
	if l.Length > 0 {
		start = l.Aligned(offset)
		return start, start + l.Length
	}
	return l.variableSpan(data, offset)
}

func (l Layout) variableSpan(data []byte, start int) (int, int) {
	overrun := len(data) + 1
	if start >= len(data) {
		return start, overrun
	}
	if l.Length == CString {
		if n := bytes.IndexByte(data[start:], 0); n >= 0 {
			return start, start + n + 1
		}
		return start, overrun
	}
	// Padding is zero and a one-byte header never is, so only a zero needs aligning.
	switch first := data[start]; {
	case first == externalHeader:
		return start, start + externalSize
	case ShortSize(first) > 0:
		return start, start + ShortSize(first)
	case first == 0:
		start = l.Aligned(start)
	}
	if start+4 > len(data) {
		return start, overrun
	}
	size := int(binary.LittleEndian.Uint32(data[start:]) >> 2)
	if size < 4 || data[start]&1 == 1 {
		return start, overrun
	}
	return start, start + size
}

// ShortSize returns the whole size of a varlena that has this one-byte header, or 0 for any other form.
func ShortSize(first byte) int { return int(first>>1) * int(first&1) }

// Present reports whether a null bitmap marks attribute i, counted from 0, as having a value.
func Present(bitmap []byte, i int) bool { return bitmap[i>>3]>>(i&7)&1 != 0 }
