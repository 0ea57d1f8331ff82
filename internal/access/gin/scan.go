package gin

import (
	"context"

	"github.com/pgsift/pgsift/internal/access/keyset"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/ginpage"
	"github.com/pgsift/pgsift/internal/format/indextuple"
	"github.com/pgsift/pgsift/tid"
)

var errLoop = sqlstate.Corrupt("the index's links form a loop")

// Scan yields the heap TIDs that are filed under a Probe's keys, in no order
// and possibly more than once. It belongs to one goroutine, and keeps its
// memory from one Start to the next.
type Scan struct {
	index *Index
	probe *Probe
	share keyset.Share

	// pending and tree are the next pages to read of the pending list and of the
	// current entry's posting tree, or NoBlock.
	pending, tree uint32
	// stretches has those that the entry tree is still to be searched for.
	stretches []stretch
	// sought is set once the scan has descended for the first of stretches.
	sought bool

	// leaf is the current entry page. Its lines from line up to runEnd lie in a stretch.
	leaf         ginpage.Node
	leafBlock    uint32
	line, runEnd int

	// steps counts the pages read outside descents. None is read twice, unless links loop.
	steps int64
	tids  []tid.TID
	work  Work
}

// Start begins a search.
func (s *Scan) Start(index *Index, probe *Probe, share keyset.Share) error {
	share.Parts = max(share.Parts, 1)
	*s = Scan{index: index, probe: probe, share: share, pending: ginpage.NoBlock, tree: ginpage.NoBlock, tids: s.tids}
	if len(probe.stretches) == 0 {
		return nil
	}
	meta, err := index.Pages.Page(ginpage.MetaBlock)
	if err != nil {
		return err
	}
	head, err := ginpage.PendingHead(meta)
	if err != nil {
		return index.damage(ginpage.MetaBlock, err)
	}
	s.pending, s.stretches = head, probe.stretches
	return s.endOn(s.descend())
}

func (s *Scan) endOn(err error) error {
	if err != nil {
		s.pending, s.tree, s.stretches = ginpage.NoBlock, ginpage.NoBlock, nil
	}
	return err
}

// Done reports whether there is nothing more.
func (s *Scan) Done() bool {
	return len(s.stretches) == 0 && s.tree == ginpage.NoBlock && s.pending == ginpage.NoBlock
}

// Work returns what the scan has done since Start.
func (s *Scan) Work() Work { return s.work }

// Next returns the matches of at most one more page, which may be none. They live until the next call.
func (s *Scan) Next() ([]tid.TID, error) {
	s.tids = s.tids[:0]
	var err error
	switch {
	case s.tree != ginpage.NoBlock:
		err = s.readPostingPage()
	case len(s.stretches) > 0:
		err = s.readEntries()
	case s.pending != ginpage.NoBlock:
		err = s.readPendingPage()
	}
	if err != nil {
		return nil, s.endOn(err)
	}
	return s.tids, nil
}

// step reads a page that the scan should come to only once.
func (s *Scan) step(block uint32, kind ginpage.Kind) (ginpage.Node, error) {
	s.work.Pages++
	s.steps++
	if s.steps > int64(s.index.Pages.Blocks()) {
		return ginpage.Node{}, s.index.damage(block, errLoop)
	}
	return s.index.node(block, kind)
}

// readPostingPage goes down a posting tree's left edge, then along its leaves.
// That also reaches the halves of unfinished splits, which no parent lists.
// Every share reads every leaf, and decodes its own part of it.
func (s *Scan) readPostingPage() error {
	block := s.tree
	n, err := s.step(block, ginpage.PostingTree)
	switch {
	case err != nil:
		return err
	case n.Deleted:
		s.tree = n.Right
	case n.Leaf:
		s.tree = n.Right
		s.tids, err = n.AppendTIDs(s.tids, s.share.Part, s.share.Parts)
	default:
		s.tree = n.ChildAt(0)
		if s.tree == ginpage.NoBlock {
			err = sqlstate.Corrupt("a posting tree's downlink leads nowhere")
		}
	}
	return s.index.damage(block, err)
}

// readPendingPage tests each tuple of a page, where it is one key of one row.
func (s *Scan) readPendingPage() error {
	block := s.pending
	n, err := s.step(block, ginpage.PendingList)
	s.pending = n.Right
	if err != nil || !s.share.Owns(block) {
		return err
	}
	var k key
	for line, last := 1, n.Page.Lines(); line <= last; line++ {
		t, err := s.probe.keyAt(&n, line, &k)
		if err != nil {
			return s.index.damage(block, err)
		}
		if s.probe.wants(&k) {
			s.tids = append(s.tids, t.TID())
		}
	}
	return nil
}

// takeEntry collects the current entry's posting list, or sets out for its posting tree.
func (s *Scan) takeEntry() error {
	line := s.line
	s.line++
	t, err := indextuple.At(s.leaf.Page, line)
	if err != nil {
		return err
	}
	root, hasTree := ginpage.TreeRoot(t)
	if !hasTree && !s.share.Owns(s.leafBlock+uint32(line)) {
		return nil
	}
	if s.probe.filter != nil {
		var k key
		if err := s.probe.readKey(t, &k); err != nil || !s.probe.passesFilter(&k) {
			return err
		}
	}
	if !hasTree {
		s.tids, err = ginpage.AppendList(s.tids, t)
	} else if s.tree = root; root == ginpage.NoBlock {
		err = sqlstate.Corrupt("an entry's posting tree has no root")
	}
	return err
}

// EachTID visits the TIDs of every entry of every column, placeholders included.
func (ix *Index) EachTID(ctx context.Context, share keyset.Share, visit func([]tid.TID) error) error {
	everything := stretch{wholeCategory(0, ginpage.Value).from, wholeCategory(len(ix.Columns)-1, ginpage.NullItem).to}
	var s Scan
	if err := s.Start(ix, &Probe{index: ix, column: noColumn, stretches: []stretch{everything}}, share); err != nil {
		return err
	}
	for !s.Done() {
		if err := ctx.Err(); err != nil {
			return err
		}
		tids, err := s.Next()
		if err == nil && len(tids) > 0 {
			err = visit(tids)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
