package btree

import (
	"github.com/pgsift/pgsift/internal/base/simd"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/btreepage"
	"github.com/pgsift/pgsift/internal/format/indextuple"
	"github.com/pgsift/pgsift/internal/format/page"
)

var errOutOfOrder = sqlstate.Corrupt("the index's entries are out of order")

func errNoLinkBack(sibling uint32) error {
	return sqlstate.Corrupt("the page does not link back to its sibling, block %d", sibling)
}

// read decodes a page. A sound tree is never walked for long without
// progress, so the count of reads exposes links that form a loop.
func (s *Scan) read(node *btreepage.Node, block uint32) error {
	const readsPerBlock = 64
	s.work.Pages++
	if block == btreepage.MetaBlock || s.work.Pages > readsPerBlock*int64(s.index.Pages.Blocks()) {
		return sqlstate.Corrupt("the index's links are invalid, or form a loop")
	}
	p, err := s.index.Pages.Page(block)
	if err != nil {
		return err
	}
	if err := node.Decode(p); err != nil {
		return s.index.Pages.Damage(block, err)
	}
	return nil
}

func (s *Scan) readLevel(node *btreepage.Node, block, level uint32) error {
	err := s.read(node, block)
	if err == nil && !node.Gone && node.Level != level {
		err = s.index.Pages.Damage(block, sqlstate.Corrupt("a link to level %d leads to a page of level %d", level, node.Level))
	}
	return err
}

// visit makes a block the current page.
func (s *Scan) visit(block, level uint32) (err error) {
	if err = s.readLevel(&s.node, block, level); err == nil {
		s.block, s.spacing.column = block, nil
	}
	return err
}

// readMark decodes the next column of a key.
func (a *axis) readMark(values *indextuple.Values, m *mark) error {
	stored, err := values.Next(a.Layout)
	if err != nil || stored == nil {
		m.rank = a.null
		return err
	}
	m.rank = isValue
	if a.Compare == nil {
		return nil
	}
	m.value, err = a.load(stored)
	return err
}

// decodesLeftOf is isLeftOf for any entry.
func (s *Scan) decodesLeftOf(g *goal, p *page.Page, line int) bool {
	t, err := indextuple.At(p, line)
	if err != nil {
		s.err = err
		return false
	}
	values, present := t.Values(), btreepage.KeyCount(t, len(s.index.Columns))
	var m mark
	for i := range g.marks {
		if i == present {
			return true // A truncated column is minus infinity.
		}
		if err := s.axes[i].readMark(&values, &m); err != nil {
			s.err = err
			return false
		}
		if order := s.axes[i].compare(&m, &g.marks[i]); order != 0 {
			return (order < 0) != s.backward
		}
	}
	return g.after != s.backward
}

func (s *Scan) isLeftOfGoal(line int) bool { return s.isLeftOf(&s.goal, s.node.Page, line) }

// firstRightOfGoal is bisect on the current page.
func (s *Scan) firstRightOfGoal(low, end int) int { return s.bisect(&s.goal, s.node.Page, low, end) }

// bisect returns the first line in [low, end) that is not left of a goal, or end.
func (s *Scan) bisect(g *goal, p *page.Page, low, end int) int {
	return s.search(g, p, low, end, (low+end)/2, page.Size)
}

// gallop is bisect, after doubling steps from a guess have passed the line.
func (s *Scan) gallop(g *goal, p *page.Page, low, end, guess int) int {
	return s.search(g, p, low, end, min(max(guess, low), end-1), 1)
}

func (s *Scan) search(g *goal, p *page.Page, low, end, line, stride int) int {
	pair := s.pairOf(g)
	for low < end {
		var isLeft bool
		t := indextuple.Tuple(p.Item(p.Line(line), indextuple.HeaderSize))
		if len(t) < pair.minor.end || t.HasNulls() || btreepage.KeyCount(t, len(g.marks)) < len(g.marks) {
			isLeft = s.isLeftOf(g, p, line)
		} else if major := pair.major.load(t); major != pair.majorWord {
			isLeft = major < pair.majorWord != pair.major.descending
		} else if minor := pair.minor.load(t); minor != pair.minorWord {
			isLeft = minor < pair.minorWord != pair.minor.descending
		} else {
			isLeft = g.after != s.backward
		}
		if isLeft {
			low, line = line+1, line+stride
		} else {
			end, line = line, line-stride
		}
		stride = min(2*stride, page.Size)
		if line < low || line >= end {
			line = (low + end) >> 1
		}
	}
	return end
}

// firstAtGoal returns the first line after the current one, in scan order, that
// has reached the goal, or the line just off the page. It gallops, so that a
// near goal costs what a step does.
func (s *Scan) firstAtGoal() int {
	if s.backward {
		return s.gallop(&s.goal, s.node.Page, s.node.First, s.line, s.line-1) - 1
	}
	if s.line == s.node.First && s.isLeftOfGoal(s.node.Last) {
		return s.node.Last + 1 // The middle of a long run.
	}
	return s.gallop(&s.goal, s.node.Page, s.line+1, s.node.Last+1, s.line+1)
}

// isRightOfPage reports whether a goal lies beyond a page's upper bound.
func (s *Scan) isRightOfPage(g *goal, node *btreepage.Node) bool {
	return node.Right != btreepage.MetaBlock && (node.Gone || s.isLeftOf(g, node.Page, btreepage.HighKeyLine))
}

func (s *Scan) goalIsRightOfPage() bool { return s.isRightOfPage(&s.goal, &s.node) }

// descend moves to the goal: from the root, or from the last leaf's parent if the goal lies under that too.
// At each level it follows right links, since a split that a crash interrupted has no entry in its parent.
func (s *Scan) descend() (err error) {
	s.work.Searches++
	s.via.line, s.node = 0, s.via.parent
	if s.backward || s.node.Page == nil || s.goalIsRightOfPage() {
		if err = s.read(&s.node, s.root); err != nil {
			return err
		}
		s.block = s.root
	} else {
		s.block = s.via.parentBlock
	}
	for place := float32(unknownPlace); ; {
		level, next, line := s.node.Level, s.node.Right, 0
		switch {
		case s.node.Gone:
		case level == 0:
			line = s.searchLeaf(place)
		default:
			// An inner page's first key is minus infinity, and is not stored.
			line = s.firstRightOfGoal(s.node.First+1, s.node.Last+1)
		}
		// An entry that has reached the goal spares a look at the high key.
		switch {
		case (s.node.Gone || line > s.node.Last) && s.goalIsRightOfPage():
			place, s.via.line = unknownPlace, 0
		case s.node.Gone:
			return sqlstate.Corrupt("the last page of a level is deleted")
		case level == 0:
			s.line = line
			if s.backward {
				s.line--
			}
			return s.err
		default:
			if next, err = s.node.Child(line - 1); err != nil {
				return err
			}
			level--
			if level == 0 {
				s.via = downlink{s.node, s.block, line - 1}
				place = s.guessBetween(&s.goal, &s.via).place
				s.prefetchLeaf(next, place)
			}
		}
		if s.err != nil {
			return s.err
		}
		if err := s.visit(next, level); err != nil {
			return err
		}
	}
}

// prefetchSibling asks for the next leaf's ends, which are all that a scan
// needs of a leaf that another worker takes: its header, its links and its outer keys.
func (s *Scan) prefetchSibling() {
	const edgeBytes = 2 * simd.CacheLine
	if next := s.node.Right; !s.backward && next < s.index.Pages.Blocks() && s.claims != nil {
		leaf, last := s.index.Pages.Unverified(next), s.node.Page.Line(s.node.Last).Offset()%(page.Size-edgeBytes)
		// Full leaves are laid out alike, so this one shows where the last key lies.
		for _, at := range [...]int{0, page.LineOffset(s.node.Last) % (page.Size - edgeBytes), last, page.Size - edgeBytes} {
			simd.PrefetchRange(leaf[at:][:edgeBytes])
		}
	}
}

// stepToSibling moves to the start of the next leaf in scan order, or ends the scan.
func (s *Scan) stepToSibling() error {
	from, next := s.block, s.node.Right
	if s.backward {
		next = s.node.Left
	}
	if next == btreepage.MetaBlock {
		s.done = true
		return nil
	}
	if err := s.visit(next, 0); err != nil {
		return err
	}
	s.prefetchSibling()
	back := s.node.Left
	s.line = s.node.First
	if s.backward {
		s.line, back = s.node.Last, s.node.Right
	}
	// A split updates both links in one WAL record, so in a whole image they agree.
	if back != from {
		return errNoLinkBack(from)
	}
	return nil
}
