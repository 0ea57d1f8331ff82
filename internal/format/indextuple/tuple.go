// Package indextuple decodes the tuple format that B-tree and GIN entries share.
package indextuple

import (
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/tid"
)

// Layout: access/itup.h.

// HeaderSize is the size of t_tid and t_info.
const HeaderSize = 8 // IndexTupleData

// Bits of t_info.
const (
	SizeMask     = 0x1FFF // INDEX_SIZE_MASK
	MethodBit    = 0x2000 // INDEX_AM_RESERVED_BIT
	hasVarWidths = 0x4000 // INDEX_VAR_MASK
	hasNulls     = 0x8000 // INDEX_NULL_MASK
)

// Tuple is a whole index tuple, of at least HeaderSize bytes.
type Tuple []byte

// At returns the tuple at a line of a page, whether or not the line is marked dead.
func At(p *page.Page, line int) (Tuple, error) {
	item := p.Item(p.Line(line), HeaderSize)
	if item == nil {
		return nil, sqlstate.Corrupt("line pointer %d points outside the page", line)
	}
	return item, nil
}

// TID returns t_tid, which each access method also uses for other things.
func (t Tuple) TID() tid.TID { return page.LoadTID(t) }

func (t Tuple) info() uint16 { return binary.LittleEndian.Uint16(t[6:]) }

// Size returns the length that the tuple gives for itself.
func (t Tuple) Size() int { return int(t.info() & SizeMask) }

// HasMethodBit reports whether the bit reserved for the access method is set.
func (t Tuple) HasMethodBit() bool { return t.info()&MethodBit != 0 }

// HasNulls reports whether a null bitmap follows the header.
func (t Tuple) HasNulls() bool { return t.info()&hasNulls != 0 }

// Values reads a tuple's values in turn.
type Values struct {
	tuple  Tuple
	offset int
	column int
}

// Values returns a reader that is before the first value.
func (t Tuple) Values() Values {
	if t.HasNulls() {
		return Values{tuple: t, offset: 2 * HeaderSize}
	}
	return Values{tuple: t, offset: HeaderSize}
}

// Offset returns the end, within the tuple, of the values read so far.
func (v *Values) Offset() int { return v.offset }

var errOverrun = sqlstate.Corrupt("an index key runs past the end of its tuple")

// Next returns the next value, decompressed and without header or terminator. It is nil for NULL.
func (v *Values) Next(layout attr.Layout) ([]byte, error) {
	if v.offset > len(v.tuple) {
		return nil, errOverrun
	}
	v.column++
	if v.tuple.HasNulls() && !attr.Present(v.tuple[HeaderSize:], v.column-1) {
		return nil, nil
	}
	start, end := layout.Span(v.tuple, v.offset)
	if end > len(v.tuple) {
		return nil, errOverrun
	}
	v.offset = end
	switch layout.Length {
	case attr.CString:
		return v.tuple[start : end-1], nil
	case attr.Varlena:
		return inlineValue(v.tuple[start:end])
	}
	return v.tuple[start:end], nil
}

// IsCanonical reports whether a tuple's values end at size, with the very flags and padding that a server would
// give them. Its values must have been read without an error.
func (t Tuple) IsCanonical(layouts []attr.Layout, size int) bool {
	var flags uint16
	var stray byte
	var present [HeaderSize]byte
	at := t.Values().offset
	for i, layout := range layouts {
		if t.HasNulls() && !attr.Present(t[HeaderSize:], i) {
			flags |= hasNulls
			continue
		}
		present[i/8%HeaderSize] |= 1 << (i % 8)
		if layout.Length < 0 {
			flags |= hasVarWidths
		}
		start, end := layout.Span(t, at)
		for _, b := range t[at:start] {
			stray |= b
		}
		at = end
	}
	if (at+7)&^7 != size || size > len(t) || t.HasNulls() && present != [HeaderSize]byte(t[HeaderSize:]) {
		return false
	}
	for _, b := range t[at:size] {
		stray |= b
	}
	return stray == 0 && flags == t.info()&(hasNulls|hasVarWidths)
}

func inlineValue(varlena []byte) ([]byte, error) {
	form, body := attr.Open(varlena)
	switch form {
	case attr.Compressed:
		return attr.DecompressOnHeap(body)
	case attr.External:
		return nil, sqlstate.Corrupt("an index key is a TOAST pointer")
	default:
		return body, nil
	}
}
