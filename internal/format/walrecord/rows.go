package walrecord

import (
	"strconv"

	"github.com/pgsift/pgsift/internal/format/heappage"
)

// Layout: access/heapam_xlog.h.

// IsSpeculative reports whether a record is the HeapInsert of an ON CONFLICT clause, which counts only
// once a HeapConfirm follows.
func (r *Record) IsSpeculative() bool {
	return r.Kind == HeapInsert && len(r.Main) > xlHeapInsertFlagsAt && r.Main[xlHeapInsertFlagsAt]&xlhInsertIsSpeculative != 0
}

// ConfirmedLine decodes a HeapConfirm record.
func (r *Record) ConfirmedLine() (int, error) {
	c := Read(r.Main)
	return c.Short(), c.Err()
}

// HasInvalidations reports whether a commit tells the other backends that catalogs have changed.
func (r *Record) HasInvalidations() bool {
	const timeSize = 8
	c := Read(r.Main)
	c.Skip(timeSize)
	return r.Info&infoFlag != 0 && c.Uint32()&hasInvalidations != 0
}

// AppendTuple appends the whole tuple, with zeros for the header's fields that are not logged. old is the
// version that it replaces, and may be nil unless the two share bytes. It returns nil if they do not fit together.
func (n NewRow) AppendTuple(dst []byte, old heappage.Tuple) heappage.Tuple {
	if len(n.Tail) < TailHeaderSize {
		return nil
	}
	headerLength := int(n.Tail[TailHeaderSize-1]) - heappage.InfomaskOffset
	var shared []byte
	if old != nil && old.DataOffset() <= len(old) {
		shared = old[old.DataOffset():]
	}
	if headerLength <= TailHeaderSize || headerLength > len(n.Tail) || max(n.Prefix, n.Suffix) > len(shared) {
		return nil
	}
	dst = append(dst, make([]byte, heappage.InfomaskOffset)...)
	if n.Prefix+n.Suffix == 0 {
		return append(dst, n.Tail...)
	}
	dst = append(dst, n.Tail[:headerLength]...)
	dst = append(dst, shared[:n.Prefix]...)
	dst = append(dst, n.Tail[headerLength:]...)
	return append(dst, shared[len(shared)-n.Suffix:]...)
}

// Append appends the position as String spells it.
func (l LSN) Append(dst []byte) []byte {
	start := len(dst)
	dst = strconv.AppendUint(dst, uint64(l>>32), 16)
	dst = strconv.AppendUint(append(dst, '/'), uint64(uint32(l)), 16)
	for i, digit := range dst[start:] {
		if digit >= 'a' {
			dst[start+i] -= 'a' - 'A'
		}
	}
	return dst
}
