package gin

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/ginpage"
	"github.com/pgsift/pgsift/internal/format/indextuple"
)

// descend moves from the root to the start of the first stretch. A page's last
// key is its upper bound, past which it goes right: a split that a crash
// interrupted has no entry in its parent.
func (s *Scan) descend() error {
	s.work.Searches++
	s.sought = true
	block := uint32(ginpage.RootBlock)
	for range s.index.Pages.Blocks() {
		s.work.Pages++
		n, err := s.index.node(block, ginpage.EntryTree)
		if err != nil {
			return err
		}
		line, err := s.probe.firstAfter(&n, 1, &s.stretches[0].from)
		switch {
		case err != nil:
			return s.index.damage(block, err)
		case n.Leaf:
			s.leaf, s.leafBlock, s.line, s.runEnd = n, block, line, 0
			return nil
		case line > n.Page.Lines():
			block = n.Right
		default:
			t, err := indextuple.At(n.Page, line)
			if err != nil {
				return s.index.damage(block, err)
			}
			block = ginpage.Child(t)
		}
	}
	return s.index.damage(block, errLoop)
}

// readEntries takes the current leaf's matches, up to one with a posting tree.
// On a leaf that is used up, it moves to the next that can have any.
func (s *Scan) readEntries() error {
	last := s.leaf.Page.Lines()
	if s.line > last {
		return s.leaveLeaf()
	}
	for s.line <= last && s.tree == ginpage.NoBlock && len(s.stretches) > 0 {
		var err error
		if s.line < s.runEnd {
			err = s.takeEntry()
		} else {
			err = s.findRun()
		}
		if err != nil {
			return s.index.damage(s.leafBlock, err)
		}
	}
	return nil
}

// findRun drops the stretches that the current entry has passed. Then it marks
// the run of matches that the entry starts, or skips to where one can start.
func (s *Scan) findRun() error {
	var k key
	_, err := s.probe.keyAt(&s.leaf, s.line, &k)
	if err != nil {
		return err
	}
	if passed := s.probe.passed(s.stretches, &k); passed > 0 {
		s.stretches, s.sought = s.stretches[passed:], false
		if len(s.stretches) == 0 {
			return nil
		}
	}
	if wanted := &s.stretches[0]; s.probe.precedes(&k, &wanted.from) {
		s.line, err = s.probe.firstAfter(&s.leaf, s.line+1, &wanted.from)
	} else {
		s.sought = true
		s.runEnd, err = s.probe.firstAfter(&s.leaf, s.line+1, &wanted.to)
	}
	return err
}

// leaveLeaf descends to a stretch that has not been reached, and otherwise goes right.
func (s *Scan) leaveLeaf() error {
	next := s.leaf.Right
	if next == ginpage.NoBlock {
		s.stretches = nil
		return nil
	}
	if !s.sought {
		return s.descend()
	}
	n, err := s.step(next, ginpage.EntryTree)
	if err == nil && !n.Leaf {
		err = s.index.damage(next, sqlstate.Corrupt("a leaf's sibling is not a leaf"))
	}
	s.leaf, s.leafBlock, s.line, s.runEnd = n, next, 1, 0
	return err
}
