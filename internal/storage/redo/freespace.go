package redo

import (
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/walrecord"
)

// FreesSpace returns the heap page that recovery notes in the free space map for any record of this kind, or nil.
func FreesSpace(r *walrecord.Record) *walrecord.Block {
	switch r.Kind {
	case walrecord.HeapVisible:
		return r.Block(1)
	case walrecord.HeapPrune, walrecord.HeapVacuum, walrecord.HeapFreeze:
		if r.FreesLines() {
			return r.Block(0)
		}
	}
	return nil
}

// AddsRows reports whether a record is one that Fills may be true of.
func AddsRows(r *walrecord.Record) bool {
	return r.Kind == walrecord.HeapInsert || r.Kind == walrecord.HeapMultiInsert || r.Kind == walrecord.HeapUpdate
}

// Fills reports whether recovery notes a page in the free space map because a
// record, which has just been applied to it, left it with less than a fifth free.
func Fills(p *page.Page, r *walrecord.Record, block int) bool {
	const lineSize = 4
	b := &r.Blocks[block]
	if !AddsRows(r) || b.ID != 0 || b.ApplyImage || Position(p) != r.End {
		return false
	}
	return p.Room()-lineSize < page.Size/5 || p.Lines() >= heappage.MaxLines && !hasUnusedLine(p)
}

func hasUnusedLine(p *page.Page) bool {
	for n := 1; n <= p.Lines(); n++ {
		if p.Line(n).State() == page.Unused {
			return true
		}
	}
	return false
}
