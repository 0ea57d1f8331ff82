// Package toast reads the values that tables keep out of line, through the TOAST table's index.
package toast

import (
	"encoding/binary"
	"sync"

	"github.com/pgsift/pgsift/internal/access/btree"
	"github.com/pgsift/pgsift/internal/access/keyset"
	"github.com/pgsift/pgsift/internal/access/xact"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
	"github.com/pgsift/pgsift/tid"
)

// Table is a TOAST table. It is safe for many goroutines.
type Table struct {
	OID   types.OID
	Pages *source.Relation
	// Index is on the value's id and the chunk's number.
	Index *btree.Index

	scans sync.Pool
}

// Fetch returns a value's joined chunks, which live in mem.
func (t *Table) Fetch(pointer attr.Pointer, mem *memctx.Context) ([]byte, error) {
	if pointer.Table != uint32(t.OID) || int64(pointer.StoredSize) > int64(t.Pages.Blocks())*page.Size {
		return nil, sqlstate.Corrupt("TOAST value %d, of %d bytes in table %d, cannot be in this table's TOAST table",
			pointer.Value, pointer.StoredSize, pointer.Table)
	}
	value, err := mem.Alloc(pointer.StoredSize)
	if err != nil {
		return nil, err
	}
	scan, reused := t.scans.Get().(*btree.Scan)
	if !reused {
		scan = new(btree.Scan)
	}
	defer t.scans.Put(scan)
	id := keyset.Point(types.Datum{Word: int64(pointer.Value)})
	if err := scan.Start(t.Index, btree.Search{Keys: []keyset.Set{id}}); err != nil {
		return nil, err
	}
	filled := 0
	for !scan.Done() {
		places, err := scan.Next()
		if err != nil {
			return nil, err
		}
		for _, place := range places {
			chunk, err := t.chunkAt(place, pointer.Value, filled/attr.ChunkSize, min(len(value)-filled, attr.ChunkSize))
			if err != nil {
				return nil, t.Pages.Damage(place.Block(), err)
			}
			filled += copy(value[filled:], chunk)
		}
	}
	if filled < len(value) {
		return nil, sqlstate.Corrupt("chunk %d of TOAST value %d is missing", filled/attr.ChunkSize, pointer.Value)
	}
	return value, nil
}

// chunkAt returns the data of a chunk, which must have the given number and
// size, or nil if the index entry leads to nothing that counts.
func (t *Table) chunkAt(place tid.TID, value uint32, number, size int) ([]byte, error) {
	p, err := t.Pages.Page(place.Block())
	if err != nil {
		return nil, err
	}
	n := int(place.Offset())
	if n < 1 || n > p.Lines() || p.Line(n).State() != page.Normal {
		return nil, nil
	}
	// A chunk has no NULLs: the value's id, the chunk's number, then the data.
	const idOffset, numberOffset, dataOffset = heappage.MinTupleSize, heappage.MinTupleSize + 4, heappage.MinTupleSize + 8
	tuple := heappage.Tuple(p.Item(p.Line(n), dataOffset))
	if tuple != nil && !xact.ChunkVisible(tuple) {
		return nil, nil
	}
	start, end := attr.Layout{Length: attr.Varlena, Align: 4}.Span(tuple, dataOffset)
	if end > len(tuple) || !tuple.IsPlainThrough(2) {
		return nil, sqlstate.Corrupt("tuple %d is not a TOAST chunk", n)
	}
	form, data := attr.Open(tuple[start:end])
	if form != attr.Plain || len(data) != size || binary.LittleEndian.Uint32(tuple[idOffset:]) != value ||
		binary.LittleEndian.Uint32(tuple[numberOffset:]) != uint32(number) {
		return nil, sqlstate.Corrupt("tuple %d is not chunk %d, of %d bytes, of TOAST value %d", n, number, size, value)
	}
	return data, nil
}
