package btree

import (
	"github.com/pgsift/pgsift/internal/format/btreepage"
)

// A scan that jumps from leaf to leaf would wait for memory at each. If its keys are pairs, the inner pages
// alone tell which leaves can hold a match. It then lists those, asks for them together, and hops along the list.
//
// Hopping only ever moves the scan to a line before which all is done. At a NULL, an
// interrupted split or anything else that is rare, it ends, and advance goes on from there.

const (
	// A list starts short, in case the hopping ends at once or a LIMIT is met, and doubles.
	fewestStops = 4
	mostStops   = 32
	// linesPerCall is about how many entries one call of Next takes before it returns.
	linesPerCall = 128
	// stopRadius is how many entries on each side of a guess are asked for.
	stopRadius = 6
	// Each stop that is reached earns one credit, and each that was read in vain costs wastePenalty.
	wastePenalty = 4
	firstCredit  = 2 * fewestStops * wastePenalty
)

// stop is a leaf that may hold matches.
type stop struct {
	block uint32
	// place is a guess at how far into the leaf goal lies, and guess is that as a line.
	place float32
	guess int
	// goal is the first key that could match, and upper the leaf's bound as its parent has it.
	goal, upper pair
	node        btreepage.Node
}

// hopper is the state of the hopping.
type hopper struct {
	// prepared is set once able, wanted and layout hold for this search.
	prepared, able bool
	wanted         wantedPairs
	layout         pairLayout
	// credit runs out if hopping keeps ending early, as where each value of the first column has NULLs in the second.
	credit int

	// pending has the stop that the scan is at, and those listed after it. It is empty unless the scan is hopping.
	pending []stop
	list    [mostStops]stop
	length  int
	// The last stop that was listed hangs from this line of this page, stride lines after the one before.
	parent       btreepage.Node
	line, stride int
}

func (s *Scan) prepareHopping() {
	h, n := &s.hop, s.steering
	h.prepared, h.credit = true, firstCredit
	if h.able = !s.backward && n <= min(2, len(s.words)) && (n == 1 || !s.axes[1].wanted.Null); !h.able {
		return
	}
	h.layout = pairLayout{major: s.words[0], minor: s.words[n-1], majorInversion: s.axes[0].inversion()}
	h.wanted = wantedPairs{majors: s.axes[0].appendSpans(h.wanted.majors[:0]), minors: h.wanted.minors[:0]}
	if n == 2 {
		h.layout.minorInversion, h.layout.minorMask = s.axes[1].inversion(), -1
		h.wanted.minors = s.axes[1].appendSpans(h.wanted.minors)
	}
	h.able = len(h.wanted.majors) > 0 && (n == 1 || len(h.wanted.minors) > 0)
}

// startHopping makes the leaf that a jump has just descended to the first stop, if the search allows.
func (s *Scan) startHopping() {
	h := &s.hop
	if !h.prepared {
		s.prepareHopping()
	}
	if !h.able || h.credit < 0 || s.parentLine == 0 || !s.onPage() {
		return
	}
	h.parent, h.line, h.stride, h.length = s.parent, s.parentLine, 1, fewestStops/2
	h.list[0].upper, h.pending = s.upperBound(), h.list[:1]
}

// upperBound returns that of the last stop that was listed.
func (s *Scan) upperBound() (upper pair) {
	switch h := &s.hop; {
	case h.line < h.parent.Last:
		upper, _ = s.pairAt(h.parent.Page, h.line+1, true)
	case h.parent.Right != btreepage.MetaBlock:
		upper, _ = s.pairAt(h.parent.Page, btreepage.HighKeyLine, true)
	default:
		upper = highestPair
	}
	return upper
}

// hopOn takes the matches of some stops. It starts at the current line of the first, which has been reached.
func (s *Scan) hopOn() error {
	h := &s.hop
	for lines := 0; lines < linesPerCall && s.err == nil; {
		upper := h.pending[0].upper
		taken, left, err := s.takePairs(upper)
		lines += taken
		if h.pending = h.pending[1:]; left && err == nil && len(h.pending) == 0 {
			lines = linesPerCall
			err = s.listStops(upper)
		}
		if err != nil || !left || len(h.pending) == 0 || !s.onPage() && s.mayHaveSplit(upper, &h.pending[0]) {
			h.credit, h.pending = h.credit-wastePenalty*len(h.pending), nil
			return err
		}
		h.credit++
		if err := s.reach(&h.pending[0]); err != nil {
			return err
		}
	}
	return nil
}

// mayHaveSplit reports whether matches may lie between the current leaf and the next stop, on a page that no parent knows of.
func (s *Scan) mayHaveSplit(upper pair, next *stop) bool {
	if s.node.Right == next.block {
		return false
	}
	bound, _ := s.pairAt(s.node.Page, btreepage.HighKeyLine, true)
	return bound.less(upper) || !upper.less(next.goal)
}

// reach moves to a stop's goal.
func (s *Scan) reach(next *stop) error {
	from, isSibling := s.block, s.node.Right == next.block
	s.block, s.node = next.block, next.node
	if !isSibling {
		s.work.Searches++
	} else if s.node.Left != from {
		return errNoLinkBack(from)
	}
	s.line = s.gallop(s.node.Page, s.node.First, s.node.Last+1, next.guess, pairSearch{key: next.goal})
	return nil
}

// takePairs takes the current leaf's matches, and returns how many lines they are. Unless it
// has met what it cannot judge, it reports that none is left: the next lies past upper, or the lines have run out.
func (s *Scan) takePairs(upper pair) (taken int, left bool, err error) {
	p, end := s.node.Page, s.node.Last+1
	for s.line < end && err == nil {
		key, exact := s.pairAt(p, s.line, false)
		first, last, found := s.hop.wanted.from(key)
		switch {
		case !exact || !found:
			return taken, false, nil
		case upper.less(first):
			return taken, true, nil
		case key != first:
			guess := s.line + 1 + int(placeOf(first, key, upper)*float32(end-s.line-1))
			s.line = s.gallop(p, s.line+1, end, guess, pairSearch{key: first})
			continue
		}
		start, guess := s.line, s.line+1
		if !last.less(upper) {
			guess = end
		}
		after := s.gallop(p, start+1, end, guess, pairSearch{key: last, past: true})
		if after > start+1 {
			if _, exact := s.pairAt(p, after-1, false); !exact {
				return taken, false, nil
			}
		}
		if s.line, taken = after, taken+after-start; s.mine {
			err = s.take(start, after-1)
		}
	}
	return taken, true, err
}
