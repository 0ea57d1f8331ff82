package btree

import (
	"slices"
	"sync/atomic"

	"github.com/pgsift/pgsift/internal/access/keyset"
	"github.com/pgsift/pgsift/internal/base/simd"
	"github.com/pgsift/pgsift/internal/format/btreepage"
	"github.com/pgsift/pgsift/internal/format/indextuple"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/tid"
)

// Search says what a Scan looks for.
type Search struct {
	// Keys has what is wanted of each leading column. Later columns may be anything.
	Keys     []keyset.Set
	Backward bool
	// Claims, if set, is shared by workers that run the same search. All walk the same
	// leaves, and the first to reach one takes its TIDs, so a slow worker takes fewer.
	Claims *atomic.Int64
	// Targets, in the order of their columns, are those that ReadKeys is to fill.
	Targets []Target
}

// Scan yields the heap TIDs of the entries that match a Search, in index order.
// It belongs to one goroutine, and keeps its memory from one Start to the next.
type Scan struct {
	index    *Index
	backward bool
	claims   *atomic.Int64
	// leaves counts the calls of Next, and mine is set if this one won its claim.
	leaves int64
	mine   bool
	// axes has the columns up to the last with a condition. The first steering of them are ordered.
	axes     []axis
	steering int
	words    []wordColumn

	root, block uint32
	node        btreepage.Node
	line        int
	// via leads to the leaf that the last descent reached. Its line is 0 if none does, and its page nil if there was no inner page.
	via downlink
	// leafLines is how full the last leaf was.
	leafLines int
	// spacing has a column if a stop has told how far apart the current leaf's keys lie.
	spacing guess
	key     []mark
	goal    goal
	// jumps counts those made on the current leaf, and taken the lines that matched in this call of Next.
	jumps, taken int
	done         bool
	err          error

	tids []tid.TID
	keys keyReader
	work Work

	ahead      lookahead
	prefetcher simd.Prefetcher
}

// Start begins a search.
func (s *Scan) Start(index *Index, search Search) error {
	s.index, s.backward, s.claims, s.leaves = index, search.Backward, search.Claims, 0
	s.done, s.err, s.work, s.block = true, nil, Work{}, btreepage.MetaBlock
	s.via.parent.Page, s.ahead.pending, s.ahead.length = nil, nil, 0
	s.keys.start(index, search.Targets)
	keys := search.Keys
	for len(keys) > 0 && keys[len(keys)-1].IsAll() {
		keys = keys[:len(keys)-1]
	}
	if slices.ContainsFunc(keys, keyset.Set.IsEmpty) {
		return nil
	}
	s.axes = slices.Grow(s.axes[:0], len(keys))[:len(keys)]
	s.key = slices.Grow(s.key[:0], len(keys))[:len(keys)]
	s.goal.marks, s.ahead.goal.marks = slices.Grow(s.goal.marks[:0], len(keys)), slices.Grow(s.ahead.goal.marks[:0], len(keys))
	s.steering, s.words = 0, appendWordColumns(s.words[:0], index.Columns[:len(keys)])
	for i, wanted := range keys {
		s.axes[i].prepare(&index.Columns[i], wanted, s.backward)
		if i < index.Ordered && !wanted.IsAll() {
			s.steering = i + 1
		}
	}
	return s.located(s.position())
}

func (s *Scan) position() (err error) {
	if s.root, err = s.index.findRoot(); err != nil || s.root == btreepage.MetaBlock {
		return err
	}
	s.done = false
	s.goal.marks, s.goal.after = s.goal.marks[:0], false
	if s.steering > 0 {
		from := &s.axes[0].stretches[0].from
		s.goal.aimAtMatch(s.axes[:s.steering], nil, &from.mark, from.after)
	}
	return s.descend()
}

func (s *Scan) located(err error) error {
	if err == nil {
		return nil
	}
	s.done = true
	return s.index.Pages.Damage(s.block, err)
}

// Done reports whether there is nothing more.
func (s *Scan) Done() bool { return s.done }

// Work returns what the scan has done since Start.
func (s *Scan) Work() Work { return s.work }

// Next returns the matches of one more leaf, or of several if they are few. They may be none, and live until the next call.
func (s *Scan) Next() ([]tid.TID, error) {
	s.tids, s.taken = s.tids[:0], 0
	s.keys.entries, s.keys.next = s.keys.entries[:0], 0
	s.mine = s.claims == nil || s.claims.CompareAndSwap(s.leaves, s.leaves+1)
	s.leaves++
	for !s.done {
		if err := s.takeLeaf(); err != nil {
			return nil, s.located(err)
		}
		// Going on while stops are left spares a call for each, and the list's end bounds the work.
		const mostLines = 128
		if s.taken >= mostLines || len(s.ahead.pending) < 2 || !s.onPage() {
			break
		}
	}
	return s.tids, s.located(s.err)
}

// takeLeaf goes through the current leaf or, from its end, through the next.
func (s *Scan) takeLeaf() error {
	s.jumps = 0
	if !s.onPage() {
		if err := s.stepToSibling(); err != nil {
			return err
		}
	}
	for leaf := s.block; !s.done && s.block == leaf && s.onPage(); {
		if err := s.advance(); err != nil {
			return err
		}
	}
	return s.err
}

func (s *Scan) onPage() bool { return s.line >= s.node.First && s.line <= s.node.Last }

// readKey decodes the first columns of an entry or a pivot into s.key.
func (s *Scan) readKey(p *page.Page, line, columns int) error {
	t, err := indextuple.At(p, line)
	if err != nil || columns == 0 {
		return err
	}
	key, present := s.key[:columns], btreepage.KeyCount(t, columns)
	if present == columns && columns <= len(s.words) && !t.HasNulls() && len(t) >= s.words[columns-1].end {
		for i := range key {
			key[i].rank, key[i].value.Word = isValue, s.words[i].load(t)
		}
		return nil
	}
	values := t.Values()
	for i := range key {
		key[i].rank = truncated
		if i >= present {
			continue
		}
		if err := s.axes[i].readMark(&values, &key[i]); err != nil {
			return err
		}
	}
	return nil
}

// advance looks at the current entry, and moves past it: over the run of
// matches that it starts, or on to where the next match could be.
func (s *Scan) advance() error {
	if err := s.readKey(s.node.Page, s.line, s.steering); err != nil {
		return err
	}
	switch s.goal.aimPast(s.axes[:s.steering], s.key) {
	case noneLeft:
		s.done = true
		return nil
	case noneMatch:
		return s.jump()
	case allMatch:
	}
	first := s.line
	s.line = s.firstAtGoal()
	s.taken += max(s.line-first, first-s.line)
	if !s.mine {
		return nil
	}
	if !s.backward {
		return s.take(first, s.line-1)
	}
	start, firstEntry := len(s.tids), len(s.keys.entries)
	err := s.take(s.line+1, first)
	if err == nil {
		slices.Reverse(s.tids[start:])
		slices.Reverse(s.keys.entries[firstEntry:])
	}
	return err
}

// jump moves to the goal. After several jumps within one leaf there is little
// to skip, so it reads the next leaf rather than descend again.
func (s *Scan) jump() error {
	const crowded = 4
	s.jumps++
	from, line := s.block, s.line
	hopped, err := s.hop()
	if err == nil && !hopped {
		if s.jumpWithinLeaf(s.jumps >= crowded) {
			return nil
		}
		err = s.descend()
	}
	switch {
	case err != nil:
		return err
	case s.block == from && s.onPage() && (!hopped || s.line <= line):
		// Only a hop may come back, to a leaf that has no downlink.
		return errOutOfOrder
	case !s.backward && len(s.ahead.pending) == 0 && s.via.line != 0:
		return s.listStops()
	}
	return nil
}

// jumpWithinLeaf moves to the goal if that is on the current leaf or, if mayRunOff is set, to the leaf's end. It reports whether it did.
func (s *Scan) jumpWithinLeaf(mayRunOff bool) bool {
	if s.backward {
		s.line = s.firstAtGoal()
		return s.onPage() || mayRunOff
	}
	// The high key tells in one comparison that a search of this leaf would be in vain.
	if !mayRunOff && s.goalIsRightOfPage() {
		return false
	}
	s.line = s.gallop(&s.goal, s.node.Page, s.line+1, s.node.Last+1, s.nearGoal())
	return true
}

// take collects the TIDs of lines first to last that also pass the unordered columns' conditions.
func (s *Scan) take(first, last int) (err error) {
	if s.steering == len(s.axes) {
		return s.collect(first, last)
	}
	for line := first; line <= last && err == nil; line++ {
		if err = s.readKey(s.node.Page, line, len(s.axes)); err == nil && s.passesUnordered() {
			err = s.collect(line, line)
		}
	}
	return err
}

func (s *Scan) passesUnordered() bool {
	for i := s.steering; i < len(s.axes); i++ {
		a, m := &s.axes[i], &s.key[i]
		if m.rank == isValue && !a.wanted.Contains(m.value, a.Compare) || m.rank != isValue && !a.wanted.Null {
			return false
		}
	}
	return true
}
