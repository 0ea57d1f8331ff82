package walindex

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/redo"
	"github.com/pgsift/pgsift/internal/storage/wal"
)

type changeKind uint8

const (
	modifies changeKind = iota
	replaces
	// replacesOld is an image that would not have been logged so if the page were new.
	replacesOld
	// spoils is a change that cannot be replayed.
	spoils
	// extends is for the free space map, which is not in the WAL, though recovery makes it grow.
	extends
	// clearsBits has a heap block's place in its page of the visibility map, above the bits that it loses.
	clearsBits
	// trimsMap has the number of blocks that the heap is cut to.
	trimsMap
	// The rest are lifeFork's. truncates has the number of blocks that are left.
	creates
	truncates
	drops
)

// mapBitCount is how many bits the visibility map has for a heap page.
const mapBitCount = 2

type kindSet uint32

const (
	anyKind = ^kindSet(0)
	// extending has the kinds that show that their page exists.
	extending = anyKind &^ (1 << trimsMap)
)

func (s kindSet) has(kind changeKind) bool { return s>>kind&1 != 0 }

// Change is one step in a page's life.
type Change struct {
	// At is where its record starts.
	At    walrecord.LSN
	kind  changeKind
	value uint32
}

// Replaces reports whether the record has an image of the page, or builds it from nothing.
func (c Change) Replaces() bool { return c.kind == replaces || c.kind == replacesOld }

// Visitor sees a page after a record, whose Blocks[block] names it.
type Visitor func(p *page.Page, r *walrecord.Record, block int)

// apply makes a change to one of the fork's pages. visit may be nil.
func (f *Fork) apply(p *page.Page, block uint32, c Change, finder *wal.Finder, visit Visitor) error {
	switch c.kind {
	case extends:
	case clearsBits:
		redo.ClearMapBits(p, block*heappage.BlocksPerMapPage+c.value>>mapBitCount, byte(c.value)&walrecord.MapBits)
	case trimsMap:
		redo.TrimMap(p, c.value)
	default:
		err := f.applyRecord(p, block, c.At, finder, visit)
		if sqlstate.Is(err, sqlstate.DataCorrupted) {
			return sqlstate.Corrupt("the WAL record at %s cannot be replayed on it: %v", c.At, err)
		}
		return err
	}
	return nil
}

func (f *Fork) applyRecord(p *page.Page, block uint32, at walrecord.LSN, finder *wal.Finder, visit Visitor) error {
	r, err := finder.At(at)
	if err != nil {
		return err
	}
	for i := range r.Blocks {
		if b := &r.Blocks[i]; b.Number != block || b.Fork != f.id.fork || b.File != f.id.file {
			continue
		}
		err := redo.Apply(p, r, i, f.index.Log().Release())
		if err == nil && visit != nil {
			visit(p, r, i)
		}
		return err
	}
	return sqlstate.Corrupt("it does not name the page")
}
