package exec

import (
	"slices"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/tidbitmap"
)

// pagesPerRefill is how many scattered pages are prefetched together: enough to
// keep memory busy, and few enough that they are still in the TLB when read.
const pagesPerRefill = 128

// bitmapSource fetches the rows that a bitmap leads to, in heap order.
type bitmapSource struct {
	scan     *scan
	iterator tidbitmap.Iterator
	// pages and offsets are what is left of the last refill.
	pages   []tidbitmap.Page
	offsets []uint16
	recheck bool
}

func (s *scan) newBitmapSource(shared *sharedLeaf) (*bitmapSource, error) {
	bitmap, err := s.bitmaps.make(s.leaf.Bitmap, shared)
	if err != nil {
		return nil, err
	}
	s.counters.MemoryBytes = s.bitmaps.mem.PeakBytes()
	// Most partitions have no match. Only a shared one may have more bitmaps to come.
	if s.more = shared != nil || !bitmap.IsEmpty(); s.more {
		s.fromBitmap = bitmapSource{scan: s, iterator: bitmap.Iterate()}
	}
	return &s.fromBitmap, nil
}

func (b *bitmapSource) fill(out *heap.Tuples) (recheck, more bool, err error) {
	if len(b.pages) == 0 && !b.refill() {
		bitmap, err := b.scan.bitmaps.more(b.scan.leaf.Bitmap)
		if bitmap != nil && err == nil {
			b.iterator = bitmap.Iterate()
		}
		return false, bitmap != nil, err
	}
	pages := b.pages
	if progress := b.scan.who.progress; progress != nil && b.scan.bitmaps.shared != nil {
		morsel := pages[0].Block / largestMorsel
		if end := slices.IndexFunc(pages, func(p tidbitmap.Page) bool { return p.Block/largestMorsel != morsel }); end >= 0 {
			pages = pages[:end]
		}
		progress.read(morsel)
	}
	left, offsets, err := b.scan.reader.Fetch(out, pages, b.offsets)
	b.pages, b.offsets = b.pages[len(pages)-len(left):], offsets
	return b.recheck, true, err
}

func (b *bitmapSource) refill() bool {
	s := b.scan
	b.pages, b.offsets = s.pages[:b.iterator.Next(s.pages[:], s.offsets[:])], s.offsets[:]
	if len(b.pages) == 0 {
		return false
	}
	b.recheck = false
	lossy := 0
	for _, page := range b.pages {
		if page.Recheck {
			if b.recheck = true; page.Lossy {
				lossy++
			}
		}
	}
	s.counters.LossyPages += int64(lossy)
	s.counters.ExactPages += int64(len(b.pages) - lossy)
	s.reader.Prefetch(b.pages, b.offsets)
	return true
}
