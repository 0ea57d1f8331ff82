package walindex

import (
	"iter"
	"math"
	"math/bits"
	"slices"
	"sort"
	"sync"

	"github.com/pgsift/pgsift/internal/format/walrecord"
)

const (
	runBlocks = 256
	// maxCachedBytes bounds what an Index keeps on Go's heap of the forks and runs that were looked up. Past it, all are found again.
	maxCachedBytes                    = 16 << 20
	forkBytes, holdingBytes, runBytes = 256, 24, 128
	slotBytes                         = 12
)

// Fork is all that the WAL does to the pages of one name. Version tells apart the files that have had it. It is safe for many goroutines.
type Fork struct {
	index *Index
	id    forkID
	// holdings is in the WAL's order.
	holdings []holding

	mu   sync.RWMutex
	runs map[uint32]*run
}

// run says which parts name any of runBlocks pages, so that the look-up of a page does not try them all.
type run struct {
	changed blockSet
	slots   []slot
}

// slot is the entries in pages that one holding has of a run.
type slot struct{ holding, firstPage, endPage uint32 }

type blockSet [runBlocks / 64]uint64

func (s *blockSet) add(block uint32)      { s[block%runBlocks/64] |= 1 << (block % 64) }
func (s *blockSet) has(block uint32) bool { return s[block%runBlocks/64]>>(block%64)&1 != 0 }

// Fork returns one of a file's, which may have no changes.
func (x *Index) Fork(file walrecord.File, fork walrecord.Fork) *Fork {
	id := forkID{file, fork}
	if known, found := x.forks.Load(id); found {
		return known.(*Fork)
	}
	f := &Fork{index: x, id: id}
	for _, p := range x.parts {
		if h, found := p.find(id); found {
			f.holdings = append(f.holdings, h)
		}
	}
	x.charge(forkBytes + cap(f.holdings)*holdingBytes)
	known, _ := x.forks.LoadOrStore(id, f)
	return known.(*Fork)
}

func (x *Index) charge(bytes int) {
	if x.cachedBytes.Add(int64(bytes)) <= maxCachedBytes {
		return
	}
	x.cachedBytes.Store(0)
	// A Fork that someone still holds stays listed, if it has runs, so that they can be dropped again.
	for id, known := range x.forks.Range {
		f := known.(*Fork)
		f.mu.Lock()
		if f.runs == nil {
			x.forks.Delete(id)
		}
		f.runs = nil
		f.mu.Unlock()
	}
}

func (f *Fork) run(number uint32) *run {
	f.mu.RLock()
	r := f.runs[number]
	f.mu.RUnlock()
	if r != nil {
		return r
	}
	r = new(run)
	for i := range f.holdings {
		h := &f.holdings[i]
		first := h.pageFrom(number*runBlocks, h.firstPage, h.endPage)
		end := first
		for ; end < h.endPage && h.block(end)/runBlocks == number; end++ {
			r.changed.add(h.block(end))
		}
		if end > first {
			r.slots = append(r.slots, slot{uint32(i), first, end})
		}
	}
	f.index.charge(runBytes + cap(r.slots)*slotBytes)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.runs == nil {
		f.runs = map[uint32]*run{}
		f.index.forks.Store(f.id, f)
	}
	f.runs[number] = r
	return r
}

// slotsIn returns those that may have a change to a block in a range.
func (f *Fork) slotsIn(block uint32, from, to walrecord.LSN) []slot {
	if len(f.holdings) == 0 {
		return nil
	}
	r := f.run(block / runBlocks)
	if !r.changed.has(block) {
		return nil
	}
	slots := r.slots[sort.Search(len(r.slots), func(i int) bool { return f.holdings[r.slots[i].holding].Last >= from }):]
	return slots[:sort.Search(len(slots), func(i int) bool { return f.holdings[slots[i].holding].First >= to })]
}

func (f *Fork) changesIn(s slot, block uint32, from, to walrecord.LSN) changeList {
	h := &f.holdings[s.holding]
	page := h.pageFrom(block, s.firstPage, s.endPage)
	if page == s.endPage || h.block(page) != block {
		return changeList{size: wordSize}
	}
	return h.changes(page, from, to)
}

// Changes yields a page's in a range, oldest first.
func (f *Fork) Changes(block uint32, from, to walrecord.LSN) iter.Seq[Change] {
	return func(yield func(Change) bool) {
		for _, s := range f.slotsIn(block, from, to) {
			list := f.changesIn(s, block, from, to)
			for i := range list.count() {
				if !yield(list.at(i)) {
					return
				}
			}
		}
	}
}

// Touches reports whether a page has a change in a range.
func (f *Fork) Touches(block uint32, from, to walrecord.LSN) bool {
	for _, s := range slices.Backward(f.slotsIn(block, from, to)) {
		if f.changesIn(s, block, from, to).count() > 0 {
			return true
		}
	}
	return false
}

// lastImage returns where the last record in a range that replaces a page starts, or 0.
func (f *Fork) lastImage(block uint32, from, to walrecord.LSN) walrecord.LSN {
	for _, s := range slices.Backward(f.slotsIn(block, from, to)) {
		list := f.changesIn(s, block, from, to)
		for i := list.count() - 1; i >= 0; i-- {
			if c := list.at(i); c.Replaces() {
				return c.At
			}
		}
	}
	return 0
}

func (f *Fork) holdingsIn(from, to walrecord.LSN) []holding {
	rest := f.holdings[sort.Search(len(f.holdings), func(i int) bool { return f.holdings[i].Last >= from }):]
	return rest[:sort.Search(len(rest), func(i int) bool { return rest[i].First >= to })]
}

// Blocks yields the pages that change in a range, in order.
func (f *Fork) Blocks(from, to walrecord.LSN) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		// Each one's firstPage moves on, a run at a time.
		rest := slices.Clone(f.holdingsIn(from, to))
		for len(rest) > 0 {
			number := uint32(math.MaxUint32)
			for i := range rest {
				number = min(number, rest[i].block(rest[i].firstPage)/runBlocks)
			}
			var changed blockSet
			for i := range rest {
				rest[i].takeRun(number, from, to, &changed)
			}
			for i, word := range changed {
				for ; word != 0; word &= word - 1 {
					if !yield(number*runBlocks + uint32(i*64+bits.TrailingZeros64(word))) {
						return
					}
				}
			}
			rest = slices.DeleteFunc(rest, func(h holding) bool { return h.firstPage == h.endPage })
		}
	}
}

func (h *holding) takeRun(number uint32, from, to walrecord.LSN, changed *blockSet) {
	for ; h.firstPage < h.endPage && h.block(h.firstPage)/runBlocks == number; h.firstPage++ {
		if h.isWithin(from, to) || h.changes(h.firstPage, from, to).count() > 0 {
			changed.add(h.block(h.firstPage))
		}
	}
}

// has reports whether any page has a change of some kinds in a range.
func (h *holding) has(kinds kindSet, from, to walrecord.LSN) bool {
	if h.kinds&kinds == 0 || h.isWithin(from, to) {
		return h.kinds&kinds != 0
	}
	for page := h.firstPage; page < h.endPage; page++ {
		if h.changes(page, from, to).has(kinds) {
			return true
		}
	}
	return false
}

// Reach returns the number after that of the highest page that is written in a range, or 0. No relation has a block with the highest number.
func (f *Fork) Reach(from, to walrecord.LSN) (blocks uint32) {
	for _, h := range slices.Backward(f.holdingsIn(from, to)) {
		for page := h.endPage; page > h.firstPage && h.block(page-1) >= blocks; page-- {
			if h.changes(page-1, from, to).has(extending) {
				blocks = h.block(page-1) + 1
			}
		}
	}
	return blocks
}
