// Package toast reads the values that tables keep out of line.
package toast

import (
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
)

// Table is a TOAST table. It is safe for many goroutines.
type Table struct {
	OID   types.OID
	Pages *source.Relation
	// Index opens the index on the value's id and the chunk's number. It is called for each value.
	Index func() (*btree.Index, error)

	scans     sync.Pool
	directory directory
}

// Fetch returns a value's joined chunks, which live in mem.
func (t *Table) Fetch(pointer attr.Pointer, mem *memctx.Context) ([]byte, error) {
	if pointer.Table != uint32(t.OID) || !t.couldHold(pointer) {
		return nil, sqlstate.Corrupt("TOAST value %d, of %d bytes in table %d, cannot be in this table's TOAST table",
			pointer.Value, pointer.StoredSize, pointer.Table)
	}
	value, err := mem.Alloc(pointer.StoredSize)
	if err != nil {
		return nil, err
	}
	filled := 0
	err = t.eachIndexed(pointer.Value, func(p *page.Page, n int) error {
		if n < 1 || n > p.Lines() {
			return nil
		}
		c, err := chunkAt(p, n)
		if err != nil || c.tuple == nil {
			return err
		}
		if number := filled / attr.ChunkSize; c.value != pointer.Value || c.number != number || !c.fits(value) || filled == len(value) {
			return sqlstate.Corrupt("tuple %d is not chunk %d of TOAST value %d, which has %d bytes", n, number, pointer.Value, len(value))
		}
		filled += copy(value[filled:], c.data)
		return nil
	})
	if err == nil && filled < len(value) {
		err = sqlstate.Corrupt("chunk %d of TOAST value %d is missing", filled/attr.ChunkSize, pointer.Value)
	}
	return value, err
}

func (t *Table) couldHold(pointer attr.Pointer) bool {
	return int64(pointer.StoredSize) <= int64(t.Pages.Blocks())*page.Size
}

// eachIndexed visits the lines that the index has for a value, in the order of its chunks.
func (t *Table) eachIndexed(value uint32, visit func(p *page.Page, line int) error) error {
	index, err := t.Index()
	if err != nil {
		return err
	}
	scan, reused := t.scans.Get().(*btree.Scan)
	if !reused {
		scan = new(btree.Scan)
	}
	defer t.scans.Put(scan)
	id := keyset.Point(types.Datum{Word: int64(value)})
	if err := scan.Start(index, btree.Search{Keys: []keyset.Set{id}}); err != nil {
		return err
	}
	for !scan.Done() {
		places, err := scan.Next()
		if err != nil {
			return err
		}
		for _, place := range places {
			p, err := t.Pages.Page(place.Block())
			if err != nil {
				return err
			}
			if err := visit(p, int(place.Offset())); err != nil {
				return t.Pages.Damage(place.Block(), err)
			}
		}
	}
	return nil
}

// chunk is a row of a TOAST table.
type chunk struct {
	// tuple is nil if there is no chunk that counts.
	tuple  heappage.Tuple
	value  uint32
	number int
	data   []byte
}

// fits reports whether the chunk has the size that its number calls for in a whole value.
func (c *chunk) fits(whole []byte) bool {
	return len(c.data) > 0 && len(c.data) == min(len(whole)-c.number*attr.ChunkSize, attr.ChunkSize)
}

// chunkAt decodes one of a page's lines.
func chunkAt(p *page.Page, n int) (chunk, error) {
	if p.Line(n).State() != page.Normal {
		return chunk{}, nil
	}
	tuple := heappage.Tuple(p.Item(p.Line(n), heappage.MinTupleSize))
	if tuple != nil && !xact.ChunkVisible(tuple) {
		return chunk{}, nil
	}
	if value, number, data, ok := DecodeChunk(tuple); ok {
		return chunk{tuple, value, number, data}, nil
	}
	return chunk{}, sqlstate.Corrupt("tuple %d is not a TOAST chunk", n)
}
