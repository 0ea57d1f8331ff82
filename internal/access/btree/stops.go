package btree

import (
	"github.com/pgsift/pgsift/internal/base/simd"
	"github.com/pgsift/pgsift/internal/format/btreepage"
	"github.com/pgsift/pgsift/internal/format/page"
)

// listStops lists the next leaves after the one with the given bound, and readies them.
func (s *Scan) listStops(upper pair) error {
	h := &s.hop
	h.length, h.pending = min(2*h.length, mostStops), h.list[:0]
	for len(h.pending) < h.length && s.err == nil {
		goal, _, found := h.wanted.from(upper)
		if !found {
			break
		}
		if found, err := s.seekChild(goal); err != nil {
			return err
		} else if !found {
			break
		}
		block, err := h.parent.Child(h.line)
		if err != nil {
			return err
		}
		lower := upper
		if h.line > h.parent.First {
			lower, _ = s.pairAt(h.parent.Page, h.line, true)
		}
		upper = s.upperBound()
		h.pending = h.pending[:len(h.pending)+1]
		next := &h.pending[len(h.pending)-1]
		next.block, next.place, next.goal, next.upper = block, placeOf(goal, lower, upper), goal, upper
		s.prefetchStop(next)
	}
	s.readAheadStops()
	return s.readyStops()
}

// prefetchStop asks for a leaf's header, its links, and the line pointers around its goal.
func (s *Scan) prefetchStop(next *stop) {
	if next.block >= s.index.Pages.Blocks() {
		return
	}
	// Leaves are mostly about as full as the last one.
	leaf, guess := s.index.Pages.Unverified(next.block), int(next.place*float32(s.leafLines))
	// Several goals in one leaf would each wait for memory.
	if w := &s.hop.wanted; w.major+2 < len(w.majors) && w.majors[w.major+2].low < next.upper.major {
		simd.PrefetchFar(leaf)
		return
	}
	s.prefetcher.Add(&leaf[0])
	s.prefetcher.Add(&leaf[page.LineOffset(max(guess-stopRadius, 1))])
	s.prefetcher.Add(&leaf[page.LineOffset(guess+stopRadius)])
	s.prefetcher.Add(&leaf[page.Size-simd.CacheLine])
	s.prefetcher.Flush()
}

// readAheadStops asks the kernel for all the listed leaves at once, if the last had to come from the disk.
func (s *Scan) readAheadStops() {
	pages, stops := s.index.Pages, s.hop.pending
	if len(stops) < 2 {
		return
	}
	if last := stops[len(stops)-1].block; last >= pages.Blocks() || pages.WasRead(last) || !pages.IsCold(last) {
		return
	}
	for _, next := range stops[:len(stops)-1] {
		if next.block < pages.Blocks() {
			pages.ReadAhead(next.block, next.block+1)
		}
	}
}

// readyStops decodes the listed leaves, and asks for the entries around their goals.
func (s *Scan) readyStops() (err error) {
	const entriesPerCacheLine = 3
	h := &s.hop
	for i := range h.pending {
		next := &h.pending[i]
		if err = s.readLevel(&next.node, next.block, 0); err != nil {
			return err
		}
		node := &next.node
		if node.Gone {
			h.pending, h.parent.Page = h.pending[:i], nil
			break
		}
		s.leafLines = node.Last + 1 - node.First
		next.guess = node.First + int(next.place*float32(s.leafLines))
		for line := max(next.guess-stopRadius, node.First); line <= min(next.guess+stopRadius, node.Last); line += entriesPerCacheLine {
			s.prefetcher.Add(&node.Page[node.Page.Line(line).Offset()%page.Size])
		}
	}
	s.prefetcher.Flush()
	return nil
}

// seekChild moves on, by at least one leaf, to the first that may hold the goal.
func (s *Scan) seekChild(goal pair) (found bool, err error) {
	h := &s.hop
	if h.parent.Page == nil {
		return false, nil
	}
	search := pairSearch{key: goal, isPivot: true}
	if h.line < h.parent.Last {
		// Jumps tend to be alike.
		line := s.gallop(h.parent.Page, h.line+2, h.parent.Last+1, h.line+h.stride+1, search) - 1
		if line < h.parent.Last || !s.isBeyond(&h.parent, &search) {
			h.line, h.stride = line, line-h.line
			return true, nil
		}
	}
	if h.parent.Right == btreepage.MetaBlock {
		return false, nil
	}
	guess := h.line + h.stride - h.parent.Last
	node := &h.parent
	err = s.readLevel(node, node.Right, 1)
	isShort := err == nil && !node.Gone && s.isBeyond(node, &search)
	if isShort {
		err = s.seekParent(node, &search)
	}
	if err != nil || node.Gone || isShort && s.isBeyond(node, &search) {
		h.parent.Page = nil
		return false, err
	}
	h.line = s.gallop(node.Page, node.First+1, node.Last+1, node.First+guess, search) - 1
	return true, nil
}

// isBeyond reports whether what a search looks for lies right of a page.
func (s *Scan) isBeyond(node *btreepage.Node, search *pairSearch) bool {
	if node.Right == btreepage.MetaBlock {
		return false
	}
	bound, _ := s.pairAt(node.Page, btreepage.HighKeyLine, true)
	return !search.endsAt(bound)
}

// seekParent descends to the level above the leaves. It follows no right link, so it may fall short.
func (s *Scan) seekParent(node *btreepage.Node, search *pairSearch) error {
	err := s.read(node, s.root)
	for err == nil && !node.Gone && node.Level > 1 {
		var child uint32
		if child, err = node.Child(s.gallop(node.Page, node.First+1, node.Last+1, node.Last/2, *search) - 1); err == nil {
			err = s.readLevel(node, child, node.Level-1)
		}
	}
	return err
}
