package heap

import (
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/tidbitmap"
)

// Approach says that the blocks from first up to end will be read next. If the
// cache is cold, they are all asked for at once rather than a fault at a time.
func (r *Reader) Approach(first, end uint32) {
	if r.arriveAt(first, end-1) {
		// Asking for more than that keeps the disk busy while the core is.
		const stretches = 4
		r.pages.ReadAhead(first, uint32(min(uint64(end)+stretches*uint64(end-first), uint64(r.pages.Blocks()))))
	} else {
		r.populate(first, end)
	}
}

// approachPages is Approach for some pages of a bitmap.
func (r *Reader) approachPages(pages []tidbitmap.Page) {
	if len(pages) == 0 {
		return
	}
	first, last := pages[0].Block, pages[len(pages)-1].Block
	if !r.arriveAt(first, last) {
		// A fault enters its neighbours too, so pages this close would leave few out.
		const faultBlocks = 8
		if int(last-first) < faultBlocks*len(pages) {
			r.populate(first, last+1)
		}
		return
	}
	for i, p := range pages {
		if i+1 == len(pages) {
			r.pages.ReadAhead(first, p.Block+1)
		} else if next := pages[i+1].Block; next > p.Block+1 {
			r.pages.ReadAhead(first, p.Block+1)
			first = next
		}
	}
}

func (r *Reader) populate(first, end uint32) {
	const fewest = 16
	if end-first >= fewest && !r.pages.WasRead(end-1) {
		r.pages.Populate(first, end)
	}
}

// arriveAt releases the segment that the scan has left behind, and reports
// whether the blocks from first to last are likely to be on the disk only.
func (r *Reader) arriveAt(first, last uint32) bool {
	if segment := first / page.SegmentBlocks; segment != r.segment {
		r.pages.Release(r.segment)
		r.segment = segment
	}
	if first == last || r.pages.WasRead(last) {
		return false
	}
	r.cold = r.cold || r.pages.IsCold(last)
	return r.cold
}
