package redo

import (
	"slices"

	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/walrecord"
)

// Layout: xl_heap_visible in access/heapam_xlog.h.

// mapPlace returns where a heap block's two bits lie in its page of the map.
func mapPlace(heapBlock uint32) (offset, shift uint32) {
	index := heapBlock % heappage.BlocksPerMapPage
	return page.HeaderSize + index/4, index % 4 * 2
}

func covers(mapBlock, heapBlock *walrecord.Block) bool {
	return mapBlock.Fork == walrecord.VisibilityFork && mapBlock.Number == heapBlock.Number/heappage.BlocksPerMapPage
}

// eachLoss visits the heap pages that lose bits in the map.
func eachLoss(rows *walrecord.RowChange, visit func(heapBlock *walrecord.Block, bits byte)) {
	if rows.OldMapBits != 0 {
		visit(rows.Old, rows.OldMapBits)
	}
	if rows.NewMapBits != 0 {
		visit(rows.New, rows.NewMapBits)
	}
}

// visibilityMap changes a page of the map that the record names.
func (c *change) visibilityMap() {
	switch {
	case c.record.Kind == walrecord.HeapVisible:
		c.main.Skip(4)
		c.setMapBits(c.numberOf(1), c.main.Byte()&walrecord.MapBits)
	case c.record.Kind.CleansUp():
		c.setMapBits(c.numberOf(0), c.record.MapBitsSet())
	case c.record.Kind.ChangesRows():
		c.followRows()
	default:
		c.unexpected()
	}
}

func (c *change) setMapBits(heapBlock uint32, bits byte) {
	offset, shift := mapPlace(heapBlock)
	c.p[offset] |= bits << shift
}

func (c *change) followRows() {
	rows, err := c.record.RowChange()
	if !c.check(err) {
		return
	}
	eachLoss(&rows, func(heapBlock *walrecord.Block, bits byte) {
		if covers(c.block, heapBlock) {
			ClearMapBits(c.p, heapBlock.Number, bits)
		}
	})
	if rows.Frozen && c.facts.PruneSetsMap {
		c.setMapBits(rows.New.Number, walrecord.MapBits)
	}
}

// ClearedMapBits visits the visibility-map bits that a record clears without
// naming their page, as most minor releases do. They go whatever the positions of
// the map's page and the heap's. A record that is corrupt is left to Apply to report.
func ClearedMapBits(r *walrecord.Record, visit func(file walrecord.File, heapBlock uint32, bits byte)) {
	if !r.MayClearMapBits() {
		return
	}
	if rows, err := r.RowChange(); err == nil {
		eachLoss(&rows, func(heapBlock *walrecord.Block, bits byte) {
			if !slices.ContainsFunc(r.Blocks, func(b walrecord.Block) bool { return covers(&b, heapBlock) }) {
				visit(heapBlock.File, heapBlock.Number, bits)
			}
		})
	}
}

// ClearMapBits clears what ClearedMapBits reported, in the map page that covers heapBlock.
func ClearMapBits(p *page.Page, heapBlock uint32, bits byte) {
	offset, shift := mapPlace(heapBlock)
	p[offset] &^= bits << shift
}

// TrimMap clears the bits of the heap blocks from one on, in the map page that covers it.
func TrimMap(p *page.Page, heapBlocks uint32) {
	offset, shift := mapPlace(heapBlocks)
	p[offset] &= 1<<shift - 1
	clear(p[offset+1:])
}
