package redo

import (
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/tid"
)

// AddEnded puts on a heap page, if it has room, a version of a row that a committed transaction has deleted or updated.
func AddEnded(p *page.Page, block uint32, tuple heappage.Tuple, remover uint32, wasUpdated bool) (fits bool) {
	// valueBits are HEAP_HASNULL, HEAP_HASVARWIDTH and HEAP_HASEXTERNAL.
	const valueBits = 0x0007 // HEAP_HASNULL, HEAP_HASVARWIDTH and HEAP_HASEXTERNAL
	line := p.Lines() + 1
	if line > heappage.MaxLines || aligned(len(tuple))+lineSize > p.Room() {
		return false
	}
	t := (&editor{p: p}).allot(line, len(tuple))
	copy(t, tuple)
	put32(t[xmaxAt:], remover)
	changeBits(t[infomaskAt:], ^valueBits, int(heappage.XminFrozen|heappage.XmaxCommitted))
	changeBits(t[infomask2At:], ^heappage.AttributeCountMask, 0)
	next := tid.New(block, uint16(line))
	if wasUpdated {
		next = tid.New(noBlock, movedLine)
	}
	page.StoreTID(t[nextAt:], next)
	return true
}
