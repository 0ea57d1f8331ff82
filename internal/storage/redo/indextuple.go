package redo

import (
	"slices"

	"github.com/pgsift/pgsift/internal/format/btreepage"
	"github.com/pgsift/pgsift/internal/format/indextuple"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/tid"
)

// Layout: access/itup.h and access/nbtree.h.

// Parts of an index tuple's header.
const (
	infoAt = page.TIDSize // t_info
	// With indextuple.MethodBit, the line of a B-tree tuple's TID has these.
)

// nextTuple reads an index tuple from the block's data. The result has a header even if it fails.
func (c *change) nextTuple() []byte {
	ahead := c.data
	ahead.Skip(infoAt)
	if tuple := c.data.Bytes(ahead.Short() & indextuple.SizeMask); len(tuple) >= indextuple.HeaderSize {
		return tuple
	}
	c.fail("an index entry in the record is invalid")
	return make([]byte, indextuple.HeaderSize)
}

func (e *editor) indexTuple(line int) []byte { return e.item(line, indextuple.HeaderSize) }

// entry takes a tuple of a B-tree leaf apart, into its header and key, and its stored TIDs.
func (e *editor) entry(line int) (key, tids []byte) {
	t := e.indexTuple(line)
	if get16(t[infoAt:])&indextuple.MethodBit == 0 {
		return t, t[:page.TIDSize]
	}
	header := page.LoadTID(t)
	start, count := int(header.Block()), int(header.Offset()&btreepage.CountMask)
	if header.Offset()&btreepage.IsPosting == 0 || start < indextuple.HeaderSize || count == 0 || start+count*page.TIDSize > len(t) {
		e.fail("a posting list is invalid")
		return t, t[:page.TIDSize]
	}
	return t[:start], t[start : start+count*page.TIDSize]
}

// joinEntry is the reverse of entry. There must be a TID at least.
func joinEntry(key, tids []byte) []byte {
	if len(tids) == page.TIDSize {
		t := slices.Clone(key)
		copy(t, tids)
		changeBits(t[infoAt:], indextuple.SizeMask|indextuple.MethodBit, len(t))
		return t
	}
	t := make([]byte, aligned(len(key)+len(tids)))
	copy(t[copy(t, key):], tids)
	page.StoreTID(t, tid.New(uint32(len(key)), uint16(len(tids)/page.TIDSize|btreepage.IsPosting)))
	changeBits(t[infoAt:], indextuple.SizeMask, len(t)|indextuple.MethodBit)
	return t
}

// swapIntoPosting puts a new tuple's TID at an index of a posting list. The list
// keeps its size, so the result is the tuple with the list's last TID instead.
func (e *editor) swapIntoPosting(line, index int, tuple []byte) []byte {
	_, tids := e.entry(line)
	at := index * page.TIDSize
	if at == 0 || at >= len(tids) {
		e.fail("a posting list is split outside its TIDs")
		return tuple
	}
	swapped := slices.Clone(tuple)
	copy(swapped, tids[len(tids)-page.TIDSize:])
	copy(tids[at+page.TIDSize:], tids[at:])
	copy(tids[at:], tuple[:page.TIDSize])
	return swapped
}

// shrinkPosting removes the TIDs at ascending indexes from a posting list.
func (e *editor) shrinkPosting(line int, indexes walrecord.Shorts) {
	key, tids := e.entry(line)
	kept, removed := make([]byte, 0, len(tids)), 0
	for i := range len(tids) / page.TIDSize {
		if removed < indexes.Len() && indexes.At(removed) == i {
			removed++
		} else {
			kept = append(kept, tids[i*page.TIDSize:][:page.TIDSize]...)
		}
	}
	if removed < indexes.Len() || len(kept) == 0 {
		e.fail("a posting list lacks the TIDs to remove")
		return
	}
	e.replace(line, joinEntry(key, kept))
}
