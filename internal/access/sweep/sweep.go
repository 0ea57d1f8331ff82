// Package sweep divides one pass over a relation's blocks among goroutines.
package sweep

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/storage/source"
)

const (
	// ChunkBlocks is what a worker claims at a time: whole groups of the TID store.
	ChunkBlocks = 64
	// readAheadBlocks is how far ahead the disk is kept, once it has been waited for.
	readAheadBlocks = 16 * ChunkBlocks
)

// Together calls work with each number below n, each on a goroutine under a
// guard. The first error cancels the others, and is returned.
func Together(ctx context.Context, n int, work func(ctx context.Context, number int) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var group sync.WaitGroup
	for number := range n {
		group.Go(func() {
			if err := source.Guard(func() error { return work(ctx, number) }); err != nil {
				cancel(err)
			}
		})
	}
	group.Wait()
	return context.Cause(ctx)
}

// Workers returns how many, of at most so many, some blocks have work for.
func Workers(most int, blocks uint32) int { return min(most, int(blocks/ChunkBlocks)+1) }

// Sweep hands out blocks in order, a chunk at a time. It is safe for many goroutines.
type Sweep struct {
	pages  *source.Relation
	end    int64
	isCold atomic.Bool
	next   atomic.Int64
}

// New returns the Sweep of the blocks from first, which starts a chunk, up to end.
func New(pages *source.Relation, first, end uint32) *Sweep {
	s := &Sweep{pages: pages, end: int64(end)}
	s.next.Store(int64(first))
	return s
}

// Done reports whether every chunk has been claimed.
func (s *Sweep) Done() bool { return s.next.Load() >= s.end }

// Claim returns the next chunk, which is empty if none is left.
func (s *Sweep) Claim() (first, end uint32) {
	start := min(s.next.Add(ChunkBlocks)-ChunkBlocks, s.end)
	first, end = uint32(start), uint32(min(start+ChunkBlocks, s.end))
	if first == end {
		return first, end
	}
	if first%readAheadBlocks == 0 && s.end > ChunkBlocks && (s.isCold.Load() || s.pages.IsCold(first)) {
		s.isCold.Store(true)
		s.pages.ReadAhead(first, uint32(min(start+2*readAheadBlocks, s.end)))
	}
	if first > 0 && first%page.SegmentBlocks == 0 {
		s.pages.Release(first/page.SegmentBlocks - 1)
	}
	return first, end
}
