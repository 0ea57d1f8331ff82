package vacuum

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/pgsift/pgsift/internal/base/simd"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/tid"
)

const (
	// chunkBlocks is what a worker claims at a time: whole groups of the TID store.
	chunkBlocks = 64
	// readAheadBlocks is how far ahead the disk is kept, once it has been waited for.
	readAheadBlocks = 16 * chunkBlocks
)

// worker is one goroutine's private state.
type worker struct {
	pruner pruner
	tids   []tid.TID
	found  []bool
}

// workersFor returns as many workers as a relation has work for.
func (r *run) workersFor(pages *source.Relation) []worker {
	return r.workers[:min(len(r.workers), int(pages.Blocks()/chunkBlocks)+1)]
}

// together calls work with each number below n, each on a goroutine under a
// guard. The first error cancels the others, and is returned.
func (r *run) together(ctx context.Context, n int, work func(ctx context.Context, number int) error) error {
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

// sweep hands out a relation's blocks in order, a chunk at a time.
type sweep struct {
	pages    *source.Relation
	progress *Progress
	isCold   atomic.Bool
	next     atomic.Int64
}

func (r *run) newSweep(pages *source.Relation) *sweep {
	return &sweep{pages: pages, progress: r.Progress}
}

func (s *sweep) done() bool { return s.next.Load() >= int64(s.pages.Blocks()) }

// visitChunk claims a chunk, if any is left, and visits its pages.
func (s *sweep) visitChunk(ctx context.Context, visit func(block uint32, p *page.Page) error) error {
	blocks := int64(s.pages.Blocks())
	first := min(s.next.Add(chunkBlocks)-chunkBlocks, blocks)
	if first%readAheadBlocks == 0 && first < blocks && blocks > chunkBlocks && (s.isCold.Load() || s.pages.IsCold(uint32(first))) {
		s.isCold.Store(true)
		s.pages.ReadAhead(uint32(first), uint32(min(first+2*readAheadBlocks, blocks)))
	}
	if first > 0 && first < blocks && first%page.SegmentBlocks == 0 {
		s.pages.Release(uint32(first/page.SegmentBlocks) - 1)
	}
	end := uint32(min(first+chunkBlocks, blocks))
	for block := uint32(first); block < end; block++ {
		if block+1 < end {
			simd.PrefetchRange(s.pages.Unverified(block + 1))
		}
		p, err := s.pages.Page(block)
		if err != nil {
			return err
		}
		if err := visit(block, p); err != nil {
			return s.pages.Damage(block, err)
		}
	}
	s.progress.done.Add(int64(end) - first)
	return ctx.Err()
}
