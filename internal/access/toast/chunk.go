package toast

import (
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/heappage"
)

// DecodeChunk returns the fields of a TOAST table's row. It reports whether the tuple is one.
func DecodeChunk(tuple heappage.Tuple) (value uint32, number int, data []byte, ok bool) {
	// A chunk has no NULLs: the value's id, the chunk's number, then the data.
	const idOffset, numberOffset, dataOffset = heappage.MinTupleSize, heappage.MinTupleSize + 4, heappage.MinTupleSize + 8
	start, end := attr.Layout{Length: attr.Varlena, Align: 4}.Span(tuple, dataOffset)
	if end > len(tuple) || !tuple.IsPlainThrough(2) {
		return 0, 0, nil, false
	}
	form, data := attr.Open(tuple[start:end])
	return binary.LittleEndian.Uint32(tuple[idOffset:]), int(binary.LittleEndian.Uint32(tuple[numberOffset:])), data, form == attr.Plain
}
