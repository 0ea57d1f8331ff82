package overlay

import (
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/redo"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// The free space map is not in the WAL, but recovery notes pages in it, which makes it grow. pgsift
// never reads the map, yet its size is part of a table's. So only that is worked out.

// freeSpaceSize returns the bytes in a table's map. Recovery also notes a page that new rows
// leave nearly full, and only replaying the page shows that. The last such page decides.
func (o *Overlay) freeSpaceSize(l source.Locator) (int64, error) {
	_, segments, missing := o.layOut(l, false)
	if missing != nil && !source.IsMissing(missing) {
		return 0, missing
	}
	l.Fork = source.MainFork
	f, _, _ := o.find(l)
	if !f.MayAddRows() {
		return segments.Size(), missing
	}
	for block := f.blocks; block > 0; block-- {
		size := int64(heappage.FreeSpaceLeaf(block-1)+1) * page.Size
		if size <= segments.Size() {
			break
		}
		filled, err := o.wasFilled(l, f, block-1)
		if err != nil || filled {
			return size, err
		}
	}
	return segments.Size(), missing
}

// wasFilled replays all of a page's changes, even those that a later image replaces.
func (o *Overlay) wasFilled(l source.Locator, f *fork, block uint32) (filled bool, err error) {
	if !f.Touches(block) {
		return false, nil
	}
	pages, err := o.Relation(l)
	if err != nil {
		return false, err
	}
	p := new(page.Page)
	if !f.StartsAfresh(block) {
		stored, err := pages.Stored(block)
		if err != nil {
			return false, err
		}
		*p = *stored
	}
	err = f.Replay(p, block, 0, func(p *page.Page, r *walrecord.Record, block int) { filled = filled || redo.Fills(p, r, block) })
	return filled, err
}
