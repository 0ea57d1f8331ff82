package heap

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/tid"
	"github.com/pgsift/pgsift/tidbitmap"
)

// An index-only scan asks each page's own PD_ALL_VISIBLE, since the visibility map of a chain of incremental
// backups can be stale. The answer is remembered, so only the first scan of a table touches its pages.

// pageSet has a bit for each block of a table.
type pageSet []atomic.Uint32

func (s pageSet) has(block uint32) bool {
	return int(block/32) < len(s) && s[block/32].Load()>>(block%32)&1 != 0
}

func (s pageSet) add(block uint32) { s[block/32].Or(1 << (block % 32)) }

// pageFlags is what scans have learnt of a table's pages.
type pageFlags struct {
	once             sync.Once
	seen, allVisible pageSet
	// mapped is the share that MappedShare gives.
	sampling sync.Once
	mapped   float64
}

// MappedShare estimates how many of the pages are all-visible, from a sample of the visibility map.
func (t *Table) MappedShare() float64 {
	t.flags.sampling.Do(func() {
		const samples = 64
		for i := range uint64(samples) {
			if t.Marks(uint32(i*uint64(t.Pages.Blocks())/samples))&heappage.AllVisible != 0 {
				t.flags.mapped += 1.0 / samples
			}
		}
	})
	return t.flags.mapped
}

// LiveRoots returns the positions of those of an index's TIDs, at most a batch, that lead to a live row, and for how many it
// had to look at the row. The positions live until the next call. isDense says that the scan will come to most pages.
func (r *Reader) LiveRoots(roots []tid.TID, isDense bool) (live batch.Rows, fetched int, err error) {
	flags := &r.table.flags
	flags.once.Do(func() {
		words := r.pages.Blocks()/32 + 1
		flags.seen, flags.allVisible = make(pageSet, words), make(pageSet, words)
	})
	allVisible := flags.allVisible
	first := slices.IndexFunc(roots, func(root tid.TID) bool { return !allVisible.has(root.Block()) })
	if first < 0 {
		return batch.First(len(roots)), 0, nil
	}
	r.learnFlags(roots[first:], isDense)
	r.doubtful = r.doubtful[:0]
	for _, root := range roots[first:] {
		if !allVisible.has(root.Block()) {
			r.doubtful = append(r.doubtful, root)
		}
	}
	r.prefetchRoots(r.doubtful)
	r.live = append(r.live[:0], batch.First(first)...)
	for i := first; i < len(roots); i++ {
		isLive := allVisible.has(roots[i].Block())
		if !isLive {
			if isLive, err = r.leadsToLive(roots[i]); err != nil {
				return nil, 0, err
			}
		}
		if isLive {
			r.live = append(r.live, uint16(i))
		}
	}
	return r.live, len(r.doubtful), nil
}

func (r *Reader) leadsToLive(root tid.TID) (bool, error) {
	p, err := r.indexedPage(root.Block())
	if err != nil {
		return false, err
	}
	tuple, _, err := r.followChain(p, root.Block(), int(root.Offset()))
	if err != nil {
		return false, r.pages.Damage(root.Block(), AtLine(int(root.Offset()), err))
	}
	return tuple != nil, nil
}

// learnFlags reads the pages of some rows that are yet to be seen, in the order of the file.
func (r *Reader) learnFlags(roots []tid.TID, withNeighbours bool) {
	const runBlocks = 256
	seen, blocks := r.table.flags.seen, r.pages.Blocks()
	r.unseen = r.unseen[:0]
	for _, root := range roots {
		switch block := root.Block(); {
		case block >= blocks || seen.has(block):
		case withNeighbours:
			first := block - block%runBlocks
			end := first + min(runBlocks, blocks-first)
			// Another worker that comes here goes on to the next run, and looks at the rows of this one meanwhile.
			for block := first; block < end; block++ {
				seen.add(block)
			}
			r.Approach(first, end)
			for block := first; block < end; block++ {
				r.learnFlag(block)
			}
		default:
			seen.add(block)
			r.unseen = append(r.unseen, tidbitmap.Page{Block: block})
		}
	}
	slices.SortFunc(r.unseen, func(a, b tidbitmap.Page) int { return cmp.Compare(a.Block, b.Block) })
	r.approachPages(r.unseen)
	for _, p := range r.unseen {
		r.learnFlag(p.Block)
	}
}

// learnFlag leaves a damaged page's error for a row that lies in it.
func (r *Reader) learnFlag(block uint32) {
	if p, err := r.pages.Page(block); err == nil && !p.IsNew() && p.AllVisible() {
		r.table.flags.allVisible.add(block)
	}
}
