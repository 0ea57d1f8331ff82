package vacuum

import (
	"context"

	"github.com/pgsift/pgsift/internal/access/sweep"
	"github.com/pgsift/pgsift/internal/base/simd"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/tid"
)

// worker is one goroutine's private state.
type worker struct {
	pruner pruner
	tids   []tid.TID
	found  []bool
}

// workersFor returns as many workers as a relation has work for.
func (r *run) workersFor(pages *source.Relation) []worker {
	return r.workers[:sweep.Workers(len(r.workers), pages.Blocks())]
}

// pass is one sweep of a relation.
type pass struct {
	*sweep.Sweep
	pages    *source.Relation
	progress *Progress
}

func (r *run) newPass(pages *source.Relation) *pass {
	return &pass{sweep.New(pages, 0, pages.Blocks()), pages, r.Progress}
}

// visitChunk claims a chunk, if any is left, and visits its pages.
func (s *pass) visitChunk(ctx context.Context, visit func(block uint32, p *page.Page) error) error {
	first, end := s.Claim()
	for block := first; block < end; block++ {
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
	s.progress.done.Add(int64(end - first))
	return ctx.Err()
}
