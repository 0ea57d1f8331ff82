package btree

import (
	"slices"
	"sync/atomic"

	"github.com/pgsift/pgsift/internal/access/keyset"
	"github.com/pgsift/pgsift/internal/base/simd"
	"github.com/pgsift/pgsift/internal/format/btreepage"
	"github.com/pgsift/pgsift/internal/format/indextuple"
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
	// parent is the last inner page above a leaf, if there has been one. leafLines is how full the last leaf was.
	parent      btreepage.Node
	parentBlock uint32
	// parentLine leads from parent to the leaf that the last descent reached, or is 0 if no line does.
	parentLine int
	leafLines  int
	key        []mark
	goal       goal
	// jumps counts those made on the current leaf.
	jumps int
	done  bool
	err   error

	tids []tid.TID
	keys keyReader
	work Work

	hop        hopper
	prefetcher simd.Prefetcher
}

// Start begins a search.
func (s *Scan) Start(index *Index, search Search) error {
	s.index, s.backward, s.claims, s.leaves = index, search.Backward, search.Claims, 0
	s.done, s.err, s.work, s.block = true, nil, Work{}, btreepage.MetaBlock
	s.parent.Page, s.hop.prepared, s.hop.pending = nil, false, nil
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
	if s.goal.marks, s.goal.after = s.goal.marks[:0], false; s.steering > 0 {
		s.goal.aimAtMatch(s.axes[:s.steering], nil, &s.axes[0].stretches[0].from)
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
	s.tids, s.jumps = s.tids[:0], 0
	s.keys.entries, s.keys.next = s.keys.entries[:0], 0
	s.mine = s.claims == nil || s.claims.CompareAndSwap(s.leaves, s.leaves+1)
	s.leaves++
	if len(s.hop.pending) > 0 && !s.done {
		if err := s.hopOn(); err != nil {
			return nil, s.located(err)
		}
		return s.tids, s.located(s.err)
	}
	if !s.done && !s.onPage() {
		if err := s.stepToSibling(); err != nil {
			return nil, s.located(err)
		}
	}
	for leaf := s.block; !s.done && s.block == leaf && s.onPage(); {
		if err := s.advance(); err != nil {
			return nil, s.located(err)
		}
	}
	return s.tids, s.located(s.err)
}

func (s *Scan) onPage() bool { return s.line >= s.node.First && s.line <= s.node.Last }

func (s *Scan) readKey(line, columns int) error {
	t, err := indextuple.At(s.node.Page, line)
	if err != nil {
		return err
	}
	values := t.Values()
	for i := range columns {
		if err := s.axes[i].readMark(&values, &s.key[i]); err != nil {
			return err
		}
	}
	return nil
}

// advance looks at the current entry, and moves past it: over the run of
// matches that it starts, or on to where the next match could be.
func (s *Scan) advance() error {
	if err := s.readKey(s.line, s.steering); err != nil {
		return err
	}
	axes := s.axes[:s.steering]
	s.goal.marks, s.goal.after = s.goal.marks[:0], true
	for i := range axes {
		switch wanted := axes[i].stretchFor(&s.key[i]); {
		case wanted == nil:
			return s.leavePrefix(i)
		case axes[i].precedes(&s.key[i], &wanted.from):
			s.goal.aimAtMatch(axes, s.key[:i], &wanted.from)
			return s.jump()
		default:
			s.goal.aim(s.key[:i], &wanted.to)
		}
	}
	first := s.line
	s.line = s.firstAtGoal()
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

// leavePrefix jumps past the entries that share the current one's first n
// columns, or ends the scan if those columns have no later value that is wanted.
func (s *Scan) leavePrefix(n int) error {
	for ; n > 0; n-- {
		a := &s.axes[n-1]
		if last := &a.stretches[len(a.stretches)-1].to; a.compare(&s.key[n-1], &last.mark) < 0 {
			s.goal.aimAtMatch(s.axes[:s.steering], s.key[:n-1], &cut{s.key[n-1], true})
			return s.jump()
		}
	}
	s.done = true
	return nil
}

// jump moves to the goal. After several jumps within one leaf there is little
// to skip, so it reads the next leaf rather than descend again.
func (s *Scan) jump() error {
	const crowded = 4
	s.jumps++
	// The high key tells in one comparison that a search of this leaf would be in vain.
	if s.backward || s.jumps >= crowded || !s.goalIsRightOfPage() {
		if s.line = s.firstAtGoal(); s.onPage() || !s.backward || s.jumps >= crowded {
			return nil
		}
	}
	from := s.block
	if err := s.descend(); err != nil {
		return err
	}
	if s.block == from && s.onPage() {
		return errOutOfOrder
	}
	s.startHopping()
	return nil
}

// take collects the TIDs of lines first to last that also pass the unordered columns' conditions.
func (s *Scan) take(first, last int) (err error) {
	if s.steering == len(s.axes) {
		return s.collect(first, last)
	}
	for line := first; line <= last && err == nil; line++ {
		if err = s.readKey(line, len(s.axes)); err == nil && s.passesUnordered() {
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
