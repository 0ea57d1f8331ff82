package btree

import (
	"github.com/pgsift/pgsift/internal/base/simd"
	"github.com/pgsift/pgsift/internal/format/btreepage"
	"github.com/pgsift/pgsift/internal/format/page"
)

// A leaf is seldom in the cache, so its search is arranged to wait for memory as few times as it can.

const (
	// linePointerBytes covers the header and line pointers of a leaf full of the smallest keys.
	linePointerBytes = 1664
	// guessRadius is how many entries on each side of a guess are asked for at once.
	guessRadius = 16
	// searchWays is into how many parts one round of searchWidely cuts the lines.
	searchWays = 8
)

// prefetchLeaf asks for the header, links and line pointers that a search will read first.
func (s *Scan) prefetchLeaf(block uint32, place float32) {
	if block >= s.index.Pages.Blocks() {
		return
	}
	leaf := s.index.Pages.Unverified(block)
	s.prefetcher.Add(&leaf[page.Size-simd.CacheLine])
	if place == unknownPlace || s.leafLines == 0 {
		simd.PrefetchRange(leaf[:linePointerBytes])
	} else {
		// Leaves are mostly about as full as the last one.
		guess := int(place * float32(s.leafLines))
		s.prefetcher.Add(&leaf[0])
		for line := max(guess-guessRadius, 1); line <= guess+guessRadius; line += guessRadius {
			s.prefetcher.Add(&leaf[page.LineOffset(line)%page.Size])
		}
	}
	s.prefetcher.Flush()
}

func (s *Scan) prefetchEntry(p *page.Page, line int) {
	s.prefetcher.Add(&p[p.Line(line).Offset()%page.Size])
}

// searchLeaf is firstRightOfGoal for a whole leaf, given a guess of the goal's place in it.
func (s *Scan) searchLeaf(place float32) int {
	low, end := s.node.First, s.node.Last+1
	s.leafLines = end - low
	s.prefetchEntry(s.node.Page, btreepage.HighKeyLine)
	if place != unknownPlace && end-low > 4*guessRadius {
		const entriesPerCacheLine = 4
		first := min(max(low+int(place*float32(end-low))-guessRadius, low), end-2*guessRadius-1)
		last := first + 2*guessRadius
		for line := first; line <= last; line += entriesPerCacheLine {
			s.prefetchEntry(s.node.Page, line)
		}
		s.prefetcher.Flush()
		switch line := s.firstRightOfGoal(first, last+1); {
		case line == first:
			end = first
		case line > last:
			low = line
		default:
			return line
		}
	}
	return s.searchWidely(low, end)
}

// searchWidely is firstRightOfGoal in rounds, each of which
// asks for several entries at once, so that their misses overlap.
func (s *Scan) searchWidely(low, end int) int {
	for end-low > 2*searchWays {
		stride := (end - low) / searchWays
		for i := 1; i < searchWays; i++ {
			s.prefetchEntry(s.node.Page, low+i*stride)
		}
		s.prefetcher.Flush()
		first, last := 1, searchWays
		for first < last {
			if middle := (first + last) / 2; s.isLeftOfGoal(low + middle*stride) {
				first = middle + 1
			} else {
				last = middle
			}
		}
		if first < searchWays {
			end = low + first*stride
		}
		if first > 1 {
			low += (first-1)*stride + 1
		}
	}
	return s.firstRightOfGoal(low, end)
}
