package btree

import (
	"github.com/pgsift/pgsift/internal/base/simd"
	"github.com/pgsift/pgsift/internal/format/btreepage"
	"github.com/pgsift/pgsift/internal/format/page"
)

// A skip scan, or a long list of keys, jumps from leaf to leaf and would wait for memory or the disk at each.
// The pivots on the level above tell which leaves can hold a match, so the scan looks ahead along that level,
// lists those leaves as stops, and asks for them together.
//
// A stop is only a hint. A jump uses one if its two pivots enclose the goal, which is the very leaf that a descent would reach.

const (
	// A list starts short, in case a LIMIT is met, and doubles.
	fewestStops = 4
	mostStops   = 32
	// stopRadius is how many entries on each side of a refined guess are asked for.
	stopRadius = 4
)

// stop is a downlink to a leaf that may hold matches.
type stop struct {
	via   downlink
	block uint32
	guess guess
	// lines is 0 unless the page has been verified, and so may be looked into as leaf.
	leaf  *page.Page
	lines int
}

// downlink is a line of a page on the level above the leaves.
type downlink struct {
	parent      btreepage.Node
	parentBlock uint32
	line        int
}

// upperLine returns the line of the pivot that bounds the leaf on the right. The last leaf has none.
func (d *downlink) upperLine() (line int, found bool) {
	if d.line < d.parent.Last {
		return d.line + 1, true
	}
	return btreepage.HighKeyLine, d.parent.Right != btreepage.MetaBlock
}

// lookahead is the state of the listing.
type lookahead struct {
	// pending has the stops that no jump has reached or passed.
	pending []stop
	list    [mostStops]stop
	length  int
	// stride is how many lines lay between the last two stops.
	stride int
	goal   goal
}

// hop moves to the goal by way of a stop, if one leads there.
func (s *Scan) hop() (found bool, err error) {
	for ahead := &s.ahead; len(ahead.pending) > 0; {
		next := &ahead.pending[0]
		// A parent's first pivot is not stored, so only a descent can tell whether the goal lies further left.
		via := &next.via
		isFirst := via.line == via.parent.First
		if !isFirst && !s.isLeftOf(&s.goal, via.parent.Page, via.line) {
			return false, nil
		}
		upper, bounded := via.upperLine()
		isPassed := next.block == s.block || bounded && s.isLeftOf(&s.goal, via.parent.Page, upper)
		if isFirst && !isPassed {
			return false, nil
		}
		ahead.pending = ahead.pending[1:]
		if isPassed {
			continue
		}
		s.work.Searches++
		s.via = next.via
		if err := s.visit(next.block, 0); err != nil {
			return false, err
		}
		if s.node.Gone {
			return true, s.descend()
		}
		if next.guess.place == unknownPlace {
			s.line = s.searchLeaf(unknownPlace)
		} else {
			s.leafLines, s.spacing = s.node.Last+1-s.node.First, next.guess
			s.line = s.gallop(&s.goal, s.node.Page, s.node.First, s.node.Last+1, next.guess.line(s.node.Last))
		}
		// A split that a crash interrupted has moved some entries to a leaf with no downlink.
		if !s.onPage() && s.goalIsRightOfPage() {
			return true, s.descend()
		}
		return true, s.err
	}
	return false, nil
}

// nearGoal guesses the line of the goal in the current leaf, from the key at the current line.
func (s *Scan) nearGoal() int {
	last := len(s.goal.marks) - 1
	if last >= len(s.words) || s.spacing.column != &s.words[last] {
		return s.line + 1
	}
	distance := float32(s.goal.marks[last].value.Word-s.key[last].value.Word) * s.spacing.step
	return s.line + int(min(max(distance, 0), 1)*float32(s.leafLines))
}

// listStops lists the leaves that come after the one that the last jump reached.
func (s *Scan) listStops() error {
	ahead, at, axes := &s.ahead, s.via, s.axes[:s.steering]
	ahead.length = min(max(2*ahead.length, fewestStops), mostStops)
	ahead.pending = ahead.list[:0]
	for len(ahead.pending) < ahead.length {
		upper, bounded := at.upperLine()
		if !bounded {
			break
		}
		if err := s.readKey(at.parent.Page, upper, s.steering); err != nil {
			return err
		}
		before := axes[0].near
		if ahead.goal.aimPast(axes, s.key) == noneLeft {
			break
		}
		if listed := len(ahead.pending); listed > 0 && axes[0].near > before+2 {
			// The leaf before this pivot has several goals, and each would wait for memory.
			simd.PrefetchFar(s.index.Pages.Unverified(ahead.pending[listed-1].block))
		}
		found, err := s.seekDownlink(&at)
		if err != nil {
			return err
		}
		if !found {
			break
		}
		block, err := at.parent.Child(at.line)
		if err != nil || block >= s.index.Pages.Blocks() {
			break // The descent that needs this leaf reports the damage.
		}
		ahead.pending = ahead.pending[:len(ahead.pending)+1]
		next := &ahead.pending[len(ahead.pending)-1]
		next.via, next.block, next.guess = at, block, s.guessBetween(&ahead.goal, &at)
		s.prefetchLeaf(block, next.guess.place)
	}
	s.readAheadStops()
	s.prefetchGuesses()
	return s.err
}

// seekDownlink moves on, by at least one leaf, to the first that may hold the look-ahead's goal.
func (s *Scan) seekDownlink(at *downlink) (found bool, err error) {
	g := &s.ahead.goal
	// Jumps tend to be alike.
	guess := at.line + s.ahead.stride
	if at.line < at.parent.Last {
		line := s.gallop(g, at.parent.Page, at.line+2, at.parent.Last+1, guess+1) - 1
		if line < at.parent.Last || !s.isRightOfPage(g, &at.parent) {
			s.ahead.stride = line - at.line
			at.line = line
			return true, nil
		}
	}
	guess -= at.parent.Last
	at.parentBlock = at.parent.Right
	if err := s.readLevel(&at.parent, at.parentBlock, 1); err != nil {
		return false, err
	}
	if s.isRightOfPage(g, &at.parent) {
		if err := s.seekParent(at); err != nil {
			return false, err
		}
	}
	if at.parent.Gone || at.parent.Level != 1 || s.isRightOfPage(g, &at.parent) {
		return false, nil
	}
	at.line = s.gallop(g, at.parent.Page, at.parent.First+1, at.parent.Last+1, at.parent.First+guess) - 1
	return true, nil
}

// seekParent descends to the level above the leaves. It follows no right link, so it may fall short.
func (s *Scan) seekParent(at *downlink) error {
	node := &at.parent
	at.parentBlock = s.root
	err := s.read(node, s.root)
	for err == nil && !node.Gone && node.Level > 1 {
		line := s.bisect(&s.ahead.goal, node.Page, node.First+1, node.Last+1) - 1
		at.parentBlock, err = node.Child(line)
		if err == nil {
			err = s.readLevel(node, at.parentBlock, node.Level-1)
		}
	}
	return err
}

// readAheadStops asks the kernel for all the listed leaves at once, if the last had to come from the disk.
func (s *Scan) readAheadStops() {
	pages, stops := s.index.Pages, s.ahead.pending
	if len(stops) < 2 {
		return
	}
	if last := stops[len(stops)-1].block; pages.WasRead(last) || !pages.IsCold(last) {
		return
	}
	for i := range stops[:len(stops)-1] {
		pages.ReadAhead(stops[i].block, stops[i].block+1)
	}
}

// prefetchGuesses asks for the entries that each stop's search will start with, now that its line pointers have come.
func (s *Scan) prefetchGuesses() {
	for i := range s.ahead.pending {
		next := &s.ahead.pending[i]
		next.lines = 0
		if s.index.Pages.WasRead(next.block) {
			next.leaf = (*page.Page)(s.index.Pages.Unverified(next.block))
			next.lines = next.leaf.Lines()
		}
		switch {
		case next.lines == 0:
		case next.guess.place != unknownPlace:
			s.prefetchEntry(next.leaf, next.guess.line(next.lines))
		default:
			for way := 1; way < searchWays; way++ {
				s.prefetchEntry(next.leaf, min(btreepage.HighKeyLine+1+way*((next.lines-1)/searchWays), next.lines))
			}
		}
	}
	s.prefetcher.Flush()
	for i := range s.ahead.pending {
		if next := &s.ahead.pending[i]; next.lines > 0 && next.guess.place != unknownPlace {
			next.guess.refine(next.leaf, next.lines)
			line := next.guess.line(next.lines)
			s.prefetchEntry(next.leaf, max(line-stopRadius, 1))
			s.prefetchEntry(next.leaf, line)
			s.prefetchEntry(next.leaf, min(line+stopRadius, next.lines))
		}
	}
	s.prefetcher.Flush()
}
