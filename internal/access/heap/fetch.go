package heap

import (
	"slices"

	"github.com/pgsift/pgsift/internal/access/xact"
	"github.com/pgsift/pgsift/internal/base/simd"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/tid"
	"github.com/pgsift/pgsift/tidbitmap"
)

// denseOffsets is the count of wanted tuples from which a page is prefetched whole.
const denseOffsets = 16

// Prefetch starts to load what Fetch will read of some pages. The rows are
// scattered, so each costs cache and TLB misses: asking for all the line
// pointers, and then for all the tuples, lets those misses overlap.
func (r *Reader) Prefetch(pages []tidbitmap.Page, offsets []uint16) {
	if i := slices.IndexFunc(pages, func(p tidbitmap.Page) bool { return p.Block >= r.pages.Blocks() }); i >= 0 {
		pages = pages[:i] // Fetch reports it.
	}
	r.approachPages(pages)
	rest := offsets
	for _, wanted := range pages {
		raw := r.pages.Unverified(wanted.Block)
		r.prefetcher.Add(&raw[0])
		if wanted.Count < denseOffsets {
			asked := 0
			for _, n := range rest[:wanted.Count] {
				if at := page.LineOffset(int(n)); at/simd.CacheLine != asked {
					r.prefetcher.Add(&raw[at])
					asked = at / simd.CacheLine
				}
			}
		}
		rest = rest[wanted.Count:]
	}
	r.prefetcher.Flush()
	for _, wanted := range pages {
		if wanted.Count < denseOffsets {
			p := (*page.Page)(r.pages.Unverified(wanted.Block))
			for _, n := range offsets[:wanted.Count] {
				r.prefetchTuple(p, n)
			}
		}
		offsets = offsets[wanted.Count:]
	}
	r.prefetcher.Flush()
}

// Fetch adds the live tuples that some pages of a bitmap lead to, in heap
// order, for as long as they fit. It returns the pages and offsets that are left.
func (r *Reader) Fetch(out *Tuples, pages []tidbitmap.Page, offsets []uint16) ([]tidbitmap.Page, []uint16, error) {
	for out.from = r; len(pages) > 0; pages = pages[1:] {
		wanted := pages[0]
		if out.Count+int(wanted.Count) > batch.Capacity || wanted.Lossy && !out.HasRoomForPage() {
			break
		}
		if len(pages) > 1 && isDense(pages[1]) {
			r.foresee(pages)
		}
		var err error
		if wanted.Lossy {
			err = r.readPage(out, wanted.Block)
		} else {
			err = r.fetchRoots(out, wanted.Block, offsets[:wanted.Count])
		}
		if err != nil {
			return nil, nil, err
		}
		offsets = offsets[wanted.Count:]
	}
	return pages, offsets, nil
}

func isDense(p tidbitmap.Page) bool { return p.Lossy || p.Count >= denseOffsets }

// foresee aims the lookahead at the dense pages that follow the first: at a run of them, or else at the next.
func (r *Reader) foresee(pages []tidbitmap.Page) {
	block, run := pages[0].Block, 1
	for run < min(len(pages), lookaheadBlocks) && pages[run].Block == block+uint32(run) && isDense(pages[run]) {
		run++
	}
	if run == 1 {
		block, run = pages[1].Block-1, 2
	}
	r.ahead.reach(r.pages, block, min(block+uint32(run), r.pages.Blocks()))
	r.ahead.pace(max(int(pages[1].Count), denseOffsets))
}

// FetchRow adds the live version, if there is one, of the row that an index names. There must be room for it.
func (r *Reader) FetchRow(out *Tuples, root tid.TID) error {
	out.from = r
	return r.fetchRoots(out, root.Block(), []uint16{root.Offset()})
}

// FetchRows is FetchRow for several, whose cache misses then overlap.
func (r *Reader) FetchRows(out *Tuples, roots []tid.TID) error {
	r.prefetchRoots(roots)
	for _, root := range roots {
		if err := r.FetchRow(out, root); err != nil {
			return err
		}
	}
	return nil
}

// prefetchRoots is Prefetch for rows in any order.
func (r *Reader) prefetchRoots(roots []tid.TID) {
	isInvalid := func(root tid.TID) bool {
		return root.Block() >= r.pages.Blocks() || root.Offset()-1 >= heappage.MaxLines
	}
	if len(roots) < 2 || slices.ContainsFunc(roots, isInvalid) {
		return
	}
	for _, root := range roots {
		raw := r.pages.Unverified(root.Block())
		r.prefetcher.Add(&raw[0])
		r.prefetcher.Add(&raw[page.LineOffset(int(root.Offset()))])
	}
	r.prefetcher.Flush()
	for _, root := range roots {
		// A page that is yet to be read could be far away, and this row past a LIMIT.
		if r.pages.WasRead(root.Block()) {
			r.prefetchTuple((*page.Page)(r.pages.Unverified(root.Block())), root.Offset())
		}
	}
	r.prefetcher.Flush()
}

// prefetchTuple takes a page that may not be verified yet: a wrong address costs only a useless prefetch.
func (r *Reader) prefetchTuple(p *page.Page, n uint16) {
	start := p.Line(int(n)).Offset()
	r.prefetcher.Add(&p[(start+heappage.InfomaskOffset)%page.Size])
	r.prefetcher.Add(&p[(start+simd.CacheLine-1)%page.Size])
}

// FetchAgain adds the very tuple that a scan has already returned. There must be room for it.
func (r *Reader) FetchAgain(out *Tuples, at tid.TID) error {
	out.from = r
	p, err := r.pages.Page(at.Block())
	if err != nil {
		return err
	}
	n := int(at.Offset())
	tuple := heappage.Tuple(p.Item(p.Line(n), heappage.MinTupleSize))
	if tuple == nil {
		return r.badLine(at.Block(), n)
	}
	out.add(tuple, at.Block(), n)
	return nil
}

// ErrWiped is the damage of a page that was never written, by its looks, yet that an index leads to.
var ErrWiped = sqlstate.Corrupt("the page is all zeros, but an index has rows in it")

// indexedPage returns a page that an index leads to.
func (r *Reader) indexedPage(block uint32) (*page.Page, error) {
	p, err := r.pages.Page(block)
	if err == nil && p.IsNew() {
		return nil, r.pages.Damage(block, ErrWiped)
	}
	return p, err
}

// fetchRoots is FetchRow for some ascending offsets of one block.
func (r *Reader) fetchRoots(out *Tuples, block uint32, roots []uint16) error {
	p, err := r.indexedPage(block)
	if err != nil {
		return err
	}
	first, moved := out.Count, false
	for len(roots) > 0 {
		if len(roots) >= tuplesPerStride {
			r.ahead.advance(r.ahead.slice)
		}
		stride := roots[:min(len(roots), 2*tuplesPerStride)]
		roots = roots[len(stride):]
		for stride = r.takeEvidentRoots(out, p, block, stride); len(stride) > 0; stride = r.takeEvidentRoots(out, p, block, stride[1:]) {
			root := int(stride[0])
			tuple, n, err := r.followChain(p, block, root)
			if err != nil {
				return r.pages.Damage(block, AtLine(root, err))
			}
			if tuple != nil {
				out.add(tuple, block, n)
				moved = moved || n != root
			}
		}
	}
	if moved {
		out.sortFrom(first)
	}
	return nil
}

// takeEvidentRoots is takeEvident for the roots of HOT chains. It returns those that are left.
func (r *Reader) takeEvidentRoots(out *Tuples, p *page.Page, block uint32, roots []uint16) []uint16 {
	count, lines, allVisible, first := out.Count, uint(p.Lines()), p.AllVisible(), tid.New(block, 0)
	for ; len(roots) > 0; roots = roots[1:] {
		line := p.Line(int(roots[0]))
		tuple := heappage.Tuple(p.Item(line, heappage.MinTupleSize))
		// No index entry leads to a heap-only tuple on a page that VACUUM has finished with.
		if uint(roots[0])-1 >= lines || line.State() != page.Normal || len(tuple) < heappage.MinTupleSize ||
			!allVisible && (!r.judge.SurelyLive(tuple) || tuple.IsHeapOnly()) {
			break
		}
		out.Set(count, tuple, first+tid.TID(roots[0]))
		count++
	}
	out.Count = count
	return roots
}

// followChain returns the live member of the HOT chain that starts at line n, or nil.
func (r *Reader) followChain(p *page.Page, block uint32, n int) (heappage.Tuple, int, error) {
	exists := func(n int) bool { return n >= 1 && n <= p.Lines() }
	atRoot := true
	if exists(n) && p.Line(n).State() == page.Redirect {
		n, atRoot = p.Line(n).Offset(), false
	}
	var previousUpdater uint32
	for range heappage.MaxLines + 1 {
		if !exists(n) || p.Line(n).State() != page.Normal {
			return nil, 0, nil
		}
		tuple := heappage.Tuple(p.Item(p.Line(n), heappage.MinTupleSize))
		if tuple == nil {
			return nil, 0, r.badLine(block, n)
		}
		// Either mismatch means that the line has been reused by another row.
		if atRoot && tuple.IsHeapOnly() || previousUpdater != 0 && tuple.Xmin() != previousUpdater {
			return nil, 0, nil
		}
		fate, err := r.judge.Fate(tuple)
		if err != nil || fate == xact.Live {
			return tuple, n, err
		}
		if !tuple.IsHotUpdated() {
			return nil, 0, nil
		}
		if previousUpdater, err = r.judge.Updater(tuple); err != nil {
			return nil, 0, err
		}
		n, atRoot = int(tuple.Next().Offset()), false
	}
	return nil, 0, sqlstate.Corrupt("its HOT chain is a loop")
}
