// Package heappage decodes heap tuples' headers, and the visibility map.
package heappage

import (
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/tid"
)

// Layout: HeapTupleHeaderData in access/htup_details.h.

const (
	// MinTupleSize is the size of an aligned header.
	MinTupleSize = 24 // MinHeapTupleSize
	// MaxLines is the most line pointers that a heap page can have.
	MaxLines = 291 // MaxHeapTuplesPerPage
	// MaxSpecialSize is the special space of a sequence's page. A table's page has none.
	MaxSpecialSize = 8

	// InfomaskOffset is where the first field that every reader needs lies.
	InfomaskOffset = 18 // t_infomask2

	bitmapOffset = 23 // t_bits
)

// Infomask is a tuple's t_infomask.
type Infomask uint16

// The bits are named as in htup_details.h.
const (
	HasNull       Infomask = 0x0001                      // HEAP_HASNULL
	HasExternal   Infomask = 0x0004                      // HEAP_HASEXTERNAL
	HasOIDOld     Infomask = 0x0008                      // HEAP_HASOID_OLD
	XmaxKeyShare  Infomask = 0x0010                      // HEAP_XMAX_KEYSHR_LOCK
	XmaxExclusive Infomask = 0x0040                      // HEAP_XMAX_EXCL_LOCK
	XmaxLockOnly  Infomask = 0x0080                      // HEAP_XMAX_LOCK_ONLY
	XminCommitted Infomask = 0x0100                      // HEAP_XMIN_COMMITTED
	XminInvalid   Infomask = 0x0200                      // HEAP_XMIN_INVALID
	XminFrozen             = XminCommitted | XminInvalid // HEAP_XMIN_FROZEN
	XmaxCommitted Infomask = 0x0400                      // HEAP_XMAX_COMMITTED
	XmaxInvalid   Infomask = 0x0800                      // HEAP_XMAX_INVALID
	XmaxIsMulti   Infomask = 0x1000                      // HEAP_XMAX_IS_MULTI
	Updated       Infomask = 0x2000                      // HEAP_UPDATED
	Moved         Infomask = 0xC000                      // HEAP_MOVED
)

// LockedOnly reports whether xmax only locked the tuple. An exclusive lock on
// its own is how servers before 9.3 said so.
func (m Infomask) LockedOnly() bool {
	return m&XmaxLockOnly != 0 || m&(XmaxIsMulti|XmaxKeyShare|XmaxExclusive) == XmaxExclusive
}

// Bits of t_infomask2.
const (
	AttributeCountMask = 0x07FF // HEAP_NATTS_MASK
	KeysUpdated        = 0x2000 // HEAP_KEYS_UPDATED
	HotUpdated         = 0x4000 // HEAP_HOT_UPDATED
	heapOnly           = 0x8000 // HEAP_ONLY_TUPLE
)

// Tuple is a whole heap tuple, of at least MinTupleSize bytes.
type Tuple []byte

// Xmin returns the inserting transaction, which a frozen tuple still carries.
func (t Tuple) Xmin() uint32 { return binary.LittleEndian.Uint32(t) }

// Xmax returns the deleting or locking transaction, or a multixact.
func (t Tuple) Xmax() uint32 { return binary.LittleEndian.Uint32(t[4:]) }

// Command returns the field that the cmin and cmax columns both show.
func (t Tuple) Command() uint32 { return binary.LittleEndian.Uint32(t[8:]) }

// Next returns t_ctid: the newer version if the tuple was updated, a mark that is no
// tuple's place if it moved to another partition, and else the tuple's own place.
func (t Tuple) Next() tid.TID { return page.LoadTID(t[12:]) }

func (t Tuple) infomask2() uint16 { return binary.LittleEndian.Uint16(t[InfomaskOffset:]) }

// Infomask returns the flags and hints.
func (t Tuple) Infomask() Infomask { return Infomask(binary.LittleEndian.Uint16(t[20:])) }

// Attributes returns the number of columns that the table had when the tuple was written.
func (t Tuple) Attributes() int { return int(t.infomask2() & AttributeCountMask) }

// IsHeapOnly reports whether no index entry points at this tuple.
func (t Tuple) IsHeapOnly() bool { return t.infomask2()&heapOnly != 0 }

// IsHotUpdated reports whether Next may lead to a heap-only version on the same page.
func (t Tuple) IsHotUpdated() bool {
	mask := t.Infomask()
	return t.infomask2()&HotUpdated != 0 && mask&XmaxInvalid == 0 && mask&XminFrozen != XminInvalid
}

// HasHotUpdatedBit is IsHotUpdated without regard to what became of the update.
func (t Tuple) HasHotUpdatedBit() bool { return t.infomask2()&HotUpdated != 0 }

// HeaderSize returns what DataOffset should be, by the tuple's flags.
func (t Tuple) HeaderSize() int {
	size := bitmapOffset
	if t.Infomask()&HasNull != 0 {
		size += (t.Attributes() + 7) / 8
	}
	if t.Infomask()&HasOIDOld != 0 {
		size += 4
	}
	return (size + 7) &^ 7
}

// DataOffset returns where the values start. It is not checked against the tuple's length.
func (t Tuple) DataOffset() int { return int(t[22]) }

// OID returns the four bytes that end the header in a table WITH OIDS, or nil if there are none.
func (t Tuple) OID() []byte {
	const size = 4
	end := t.DataOffset()
	if t.Infomask()&HasOIDOld == 0 || end < bitmapOffset+size || end > len(t) {
		return nil
	}
	return t[end-size : end]
}

// NullBitmap returns the null bitmap, which is nil if no value is NULL. It
// returns false if the header does not fit the tuple.
func (t Tuple) NullBitmap() (bitmap []byte, ok bool) {
	start, end := t.DataOffset(), bitmapOffset
	if t.Infomask()&HasNull != 0 {
		end += (t.Attributes() + 7) / 8
	}
	if start < end || start > len(t) || start%8 != 0 {
		return nil, false
	}
	if end == bitmapOffset {
		return nil, true
	}
	return t[bitmapOffset:end], true
}

// IsPlainThrough reports whether the tuple has the column at the given index,
// has no NULLs, and so has its values from MinTupleSize on.
func (t Tuple) IsPlainThrough(index int) bool {
	return t.Infomask()&HasNull == 0 && t.DataOffset() == MinTupleSize && t.Attributes() > index
}

// Holds reports whether the header is valid, and the tuple is as new as its first count columns.
func (t Tuple) Holds(count int) bool {
	// One load covers t_infomask2 (from bit 16), t_infomask (32) and t_hoff (48).
	fields := binary.LittleEndian.Uint64(t[InfomaskOffset-2:])
	attributes, start := fields>>16&AttributeCountMask, fields>>48&0xFF
	// The bitmap has a bit for each attribute, and is there only if HasNull, the lowest flag, is set.
	return attributes >= uint64(count) && start%8 == 0 && start <= uint64(len(t)) && start*8 >= bitmapOffset*8+attributes&-(fields>>32&1)
}

// Presence returns a set bit for each of the first 64 columns that is not NULL. The bits of those that the tuple does not hold mean nothing.
func (t Tuple) Presence() uint64 {
	noNulls := uint64(t[20]&1) - 1
	if len(t) < bitmapOffset+8 {
		return uint64(t[bitmapOffset]) | noNulls
	}
	return binary.LittleEndian.Uint64(t[bitmapOffset:]) | noNulls
}

// TupleAt returns the tuple of a line, or nil if there is no page, no such line, or no tuple in it.
func TupleAt(p *page.Page, line int) Tuple {
	if p == nil || line < 1 || line > p.Lines() || p.Line(line).State() != page.Normal {
		return nil
	}
	return p.Item(p.Line(line), MinTupleSize)
}
