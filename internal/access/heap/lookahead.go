package heap

import (
	"github.com/pgsift/pgsift/internal/base/simd"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/storage/source"
)

const (
	// lookaheadBlocks is how far a sequential scan prefetches: a few batches, and well within the second-level cache.
	lookaheadBlocks = 24
	// tuplesPerStride is how many tuples are worked on between two slices of prefetching.
	tuplesPerStride = 8
)

// lookahead prefetches the blocks that a sequential scan reads next. The processor has few loads
// in flight, so asking for a page at once would only wait for it. It goes in slices instead,
// spread over all the work on the batch before, so that memory and the core are busy together.
type lookahead struct {
	pages *source.Relation
	// rest is what is left of the block before next. Blocks from limit on are not asked for yet.
	rest        []byte
	next, limit uint32
	// slice is the bytes that a stride of tuples takes up.
	slice int
}

// reach says that a block is about to be read, in a run that ends at end.
func (l *lookahead) reach(pages *source.Relation, block, end uint32) {
	if l.pages != pages || l.next <= block || l.next > block+lookaheadBlocks {
		l.pages, l.rest, l.next = pages, nil, block+1
	}
	l.limit = min(end, block+lookaheadBlocks)
	// If the slices have fallen behind, the rest of this page is needed now.
	if l.next == block+1 && len(l.rest) > 0 {
		l.advance(page.Size)
	}
}

// pace sizes the slices for pages with so many lines.
func (l *lookahead) pace(lines int) {
	l.slice = min(page.Size*tuplesPerStride/max(lines, 1), page.Size)&^(simd.CacheLine-1) + simd.CacheLine
}

// advance prefetches some more bytes, if any are due.
func (l *lookahead) advance(size int) {
	if len(l.rest) == 0 {
		if l.next >= l.limit {
			return
		}
		l.rest = l.pages.Unverified(l.next)
		l.next++
	}
	size = min(size, len(l.rest))
	simd.PrefetchFar(l.rest[:size])
	l.rest = l.rest[size:]
}
