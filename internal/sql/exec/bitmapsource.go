package exec

import (
	"slices"
	"sync/atomic"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/value/batch"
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
	// stride is the most pages of a refill.
	stride int
	// claimed is nil unless every participant has the whole bitmap. It holds how many morsels they have taken, and the block after the last.
	claimed *atomic.Uint64
}

func (s *scan) newBitmapSource(shared *sharedLeaf) (*bitmapSource, error) {
	source := bitmapSource{scan: s, stride: pagesPerRefill}
	if shared != nil && s.leaf.SearchedByAll {
		source.claimed, shared = &shared.claimedBlocks, nil
	}
	bitmap, err := s.bitmaps.make(s.leaf.Bitmap, shared)
	if err != nil {
		return nil, err
	}
	s.counters.MemoryBytes = s.bitmaps.mem.PeakBytes()
	// Most partitions have no match. Only a shared one may have more bitmaps to come.
	s.more = shared != nil || !bitmap.IsEmpty()
	if !s.more {
		return &s.fromBitmap, nil
	}
	if source.claimed != nil {
		source.stride = s.morselPages(bitmap)
	}
	source.iterator = bitmap.Iterate()
	s.fromBitmap = source
	return &s.fromBitmap, nil
}

// morselPages returns how many pages of a whole bitmap a participant takes at a time.
func (s *scan) morselPages(bitmap *tidbitmap.Bitmap) int {
	morsels, pages := morselsEach*s.who.team.size, 0
	for it, n := bitmap.Iterate(), 1; n > 0 && pages < morsels*pagesPerRefill; pages += n {
		n = it.Next(s.pages[:], s.offsets[:])
	}
	return min(pages/morsels+1, pagesPerRefill)
}

// claim keeps those of a refill's pages that nobody has taken, and reports whether there are any.
func (b *bitmapSource) claim() bool {
	for {
		before := b.claimed.Load()
		for len(b.pages) > 0 && b.pages[0].Block < uint32(before) {
			b.pages, b.offsets = b.pages[1:], b.offsets[b.pages[0].Count:]
		}
		if len(b.pages) == 0 {
			return false
		}
		morsel, end := before>>32, uint64(b.pages[len(b.pages)-1].Block)+1
		if b.claimed.CompareAndSwap(before, (morsel+1)<<32|end) {
			b.scan.who.progress.read(uint32(morsel))
			return true
		}
	}
}

func (b *bitmapSource) fill(out *heap.Tuples) (found, error) {
	if len(b.pages) == 0 && !b.refill() {
		bitmap, err := b.scan.bitmaps.more(b.scan.leaf.Bitmap)
		if bitmap != nil && err == nil {
			b.iterator = bitmap.Iterate()
		}
		return found{more: bitmap != nil}, err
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
	return found{batch.First(out.Count), b.recheck, true}, err
}

func (b *bitmapSource) refill() bool {
	s := b.scan
	for len(b.pages) == 0 || b.claimed != nil && !b.claim() {
		b.pages, b.offsets = s.pages[:b.iterator.Next(s.pages[:b.stride], s.offsets[:])], s.offsets[:]
		if len(b.pages) == 0 {
			return false
		}
	}
	b.recheck = false
	lossy := 0
	for _, page := range b.pages {
		if page.Recheck {
			b.recheck = true
			if page.Lossy {
				lossy++
			}
		}
	}
	s.counters.LossyPages += int64(lossy)
	s.counters.ExactPages += int64(len(b.pages) - lossy)
	s.reader.Prefetch(b.pages, b.offsets)
	return true
}
