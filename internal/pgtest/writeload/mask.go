package writeload

import (
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/tid"
)

func get16(b []byte) int { return int(binary.LittleEndian.Uint16(b)) }

func clearBits(b []byte, bits int) { binary.LittleEndian.PutUint16(b, uint16(get16(b)&^bits)) }

// Mask blanks what may rightly differ between two copies of a page: its position
// in the WAL, its checksum, hints, command IDs and free space. It tells the kind of
// page by its special space, and so is not for hash, GiST or SP-GiST pages.
func Mask(p *page.Page, fork walrecord.Fork, block uint32) {
	const flagsAt, fullOrHasFreeLines, pruneHintAt = 10, 0x03, 20
	if p.IsNew() {
		return
	}
	clear(p[:flagsAt])
	clearBits(p[flagsAt:], fullOrHasFreeLines)
	clear(p[pruneHintAt:page.HeaderSize])

	const brinMeta, brinMap, brinSummaries, brinEvacuating, ginDeleted, ginMeta = 0xF091, 0xF092, 0xF093, 0x01, 0x04, 0x08
	const lowerAt = 12
	switch special := p.Special(); {
	case fork == walrecord.VisibilityFork:
		return
	case len(special) == 0:
		maskHeap(p, block)
	case len(special) == 16:
		maskBTree(p)
	case get16(special[6:]) == brinMeta, get16(special[6:]) == ginMeta:
		// PostgreSQL 10 does not mark where their contents end.
		clear(p[lowerAt : lowerAt+2])
		return
	case get16(special[6:]) == brinMap:
		return
	case get16(special[6:]) == brinSummaries:
		clearBits(special[4:], brinEvacuating)
	case get16(special[6:])&ginDeleted != 0:
		// A page that leaves the pending list is emptied only by replay, and minor releases differ in the flags that they keep.
		clear(p[flagsAt : page.Size-2])
		clearBits(special[6:], ^ginDeleted)
		return
	}
	clear(p[p.Lower():get16(p[14:])])
}

func maskHeap(p *page.Page, block uint32) {
	const commandAt, nextAt, infomaskAt, comboCommand, speculativeLine = 8, 12, 20, 0x20, 0xFFFE
	for n := 1; n <= p.Lines(); n++ {
		t := heappage.Tuple(p.Item(p.Line(n), heappage.MinTupleSize))
		if t == nil {
			continue
		}
		hints := heappage.XmaxCommitted | heappage.XmaxInvalid | comboCommand
		if t.Infomask()&heappage.XminFrozen != heappage.XminFrozen {
			hints |= heappage.XminFrozen
		}
		clearBits(t[infomaskAt:], int(hints))
		clear(t[commandAt:nextAt])
		if t.Next().Offset() == speculativeLine {
			page.StoreTID(t[nextAt:], tid.New(block, uint16(n)))
		}
		end := p.Line(n).Offset() + len(t)
		clear(p[end : (end+7)&^7])
	}
}

func maskBTree(p *page.Page) {
	const deletedOrMeta, splitEndOrGarbage, deadBit = 0x0C, 0x60, 0x01
	special := p.Special()
	clearBits(special[12:], splitEndOrGarbage)
	clear(special[14:])
	const leaf, deleted, hasFullXID, lowerAt = 0x01, 0x04, 0x100, 12
	if get16(special[12:])&(deleted|hasFullXID) == deleted {
		// Before PostgreSQL 14, only replay empties a deleted page, and it forgets that it was a leaf.
		clearBits(special[12:], leaf)
		clear(p[lowerAt : lowerAt+4])
		clear(p[page.HeaderSize : page.Size-len(special)])
	}
	for n := 1; n <= p.Lines() && get16(special[12:])&deletedOrMeta == 0; n++ {
		clearBits(p[page.LineOffset(n)+2:], deadBit)
	}
}
