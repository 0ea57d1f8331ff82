package verify

import (
	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/access/xact"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/transam"
	"github.com/pgsift/pgsift/memctx"
	"github.com/pgsift/pgsift/tid"
	"github.com/pgsift/pgsift/tidstore"
)

// scanner reads a table's pages for one goroutine.
type scanner struct {
	*table
	judge xact.Judge
	// values holds what is detoasted of one page.
	values *memctx.Context
	row    rowReader
	keyers []*rowKeyer
	// round, live and others are nil for a second reading, which notes nothing.
	round        *round
	live, others *tidstore.Builder

	block uint32
	page  *page.Page
	lines [heappage.MaxLines + 1]line
	// starts has a bit for each aligned offset at which one of the page's tuples does.
	starts    [page.Size / 8 / 64]uint64
	liveRoots []uint16
	rest      []uint16
	rows      int64
}

// line is what a scanner knows of a line pointer.
type line struct {
	// tuple is nil unless it has one whose header is sound.
	tuple heappage.Tuple
	state xact.State
	// next is the line of the newer version, and root that of the first, or 0.
	next, root uint16
	// isDamaged excuses the indexes from having its row.
	hasPredecessor, isDamaged, isIndexed bool
}

func (t *table) newScanner() (*scanner, error) {
	s := &scanner{table: t, judge: t.engine.Cluster().Log.NewJudge(), values: t.newContext("values", memctx.Bump)}
	s.judge.Use(t.heap.Pages)
	s.row.open(t, s.values)
	for _, x := range t.indexes {
		keyer, err := x.newRowKeyer(&s.row)
		if err != nil {
			return nil, err
		}
		s.keyers = append(s.keyers, keyer)
	}
	return s, nil
}

func (s *scanner) checkChunk(first, end uint32) error {
	s.rows = 0
	for block := first; block < end; block++ {
		if err := s.checkBlock(block); err != nil {
			return err
		}
	}
	for _, k := range s.keyers {
		k.endChunk(first)
	}
	if s.live != nil {
		s.advance(end - first)
		s.count(func(c *Counts) { c.Rows += s.rows })
	}
	return nil
}

// fault notes damage in the current page.
func (s *scanner) fault(readable string, err error) {
	s.hasDamage.Store(true)
	if s.live != nil {
		s.noteAt(s.subject, s.block, readable, s.heap.Pages.Damage(s.block, err))
	}
}

func (s *scanner) faultAt(n int, err error) {
	s.lines[n].isDamaged = true
	s.fault(readableOtherRows, heap.AtLine(n, err))
}

func (s *scanner) checkBlock(block uint32) error {
	s.block, s.liveRoots, s.rest = block, s.liveRoots[:0], s.rest[:0]
	var err error
	if s.page, err = s.heap.Page(block); err == nil && (len(s.page.Special()) == 0) == (s.Kind == catalog.Sequence) && !s.page.IsNew() {
		err = sqlstate.Corrupt("the page is not one of a %s", s.Kind)
	}
	isWhole := err == nil
	if isWhole {
		if isWhole, err = s.checkPage(); err != nil {
			return err
		}
	} else {
		s.fault(readableOtherRows, err)
	}
	if s.live == nil || len(s.indexes) == 0 {
		return nil
	}
	for n := 1; !isWhole && n <= heappage.MaxLines; n++ {
		s.rest = append(s.rest, uint16(n))
	}
	first := 0
	for first < len(s.liveRoots) && int(s.liveRoots[first]) == first+1 {
		first++
	}
	s.round.firstLive[block-s.round.first] = uint16(first)
	if err := s.live.Set(block, s.liveRoots); err != nil {
		return err
	}
	return s.others.Set(block, s.rest)
}

// checkPage reports whether the page is free of damage that may hide a row.
func (s *scanner) checkPage() (isWhole bool, _ error) {
	p := s.page
	lines := s.lines[:p.Lines()+1]
	clear(lines)
	hasChains := false
	clear(s.starts[:])
	for n := 1; n < len(lines); n++ {
		switch pointer := p.Line(n); pointer.State() {
		case page.Normal:
			if err := s.checkHeader(n, pointer); err != nil {
				s.faultAt(n, err)
			} else if t := lines[n].tuple; t.IsHeapOnly() || lines[n].next != 0 {
				hasChains = true
			}
		case page.Redirect, page.Dead, page.Unused:
			hasChains = hasChains || pointer.State() == page.Redirect
			if pointer.Length() != 0 {
				s.faultAt(n, sqlstate.Corrupt("its line pointer has a length, but no tuple"))
			}
		}
	}
	if hasChains {
		s.checkChains(lines)
	}
	s.checkVisibility(lines)
	if err := s.checkRows(lines); err != nil {
		return false, err
	}
	isWhole = true
	for n := 1; n < len(lines); n++ {
		l := &lines[n]
		isWhole = isWhole && !l.isDamaged
		if !l.isIndexed && p.Line(n).State() != page.Unused && (l.tuple == nil || !l.tuple.IsHeapOnly()) {
			s.rest = append(s.rest, uint16(n))
		}
	}
	return isWhole, nil
}

func (s *scanner) checkHeader(n int, pointer page.Line) (err error) {
	t := heappage.Tuple(s.page.Item(pointer, heappage.MinTupleSize))
	if t == nil || !s.page.Holds(pointer) {
		return sqlstate.Corrupt("its line pointer leads outside the page's tuples")
	}
	word, bit := &s.starts[pointer.Offset()/8/64], uint64(1)<<(pointer.Offset()/8%64)
	*word ^= bit
	if *word&bit == 0 {
		return sqlstate.Corrupt("its line pointer leads to another line's tuple")
	}
	mask := t.Infomask()
	switch {
	case t.DataOffset() != t.HeaderSize() || t.DataOffset() > len(t):
		return sqlstate.Corrupt("its values start at byte %d of %d, but its header has %d", t.DataOffset(), len(t), t.HeaderSize())
	case mask&heappage.XmaxCommitted != 0 && mask&heappage.XmaxIsMulti != 0:
		return sqlstate.Corrupt("its multixact is marked as committed")
	case t.IsHotUpdated() && t.Xmax() == 0:
		return sqlstate.Corrupt("it is marked as updated, but by no transaction")
	case t.IsHeapOnly() && mask&heappage.Updated == 0:
		return sqlstate.Corrupt("it is heap-only, but no update made it")
	}
	l := &s.lines[n]
	if err := s.checkTransactions(t); err != nil {
		return err
	}
	l.state = xact.Current
	if !s.judge.SurelyLive(t) {
		if l.state, err = s.judge.State(t, tid.New(s.block, uint16(n))); err != nil {
			return err
		}
	}
	if next := t.Next(); next.Block() == s.block && int(next.Offset()) != n && int(next.Offset()) <= s.page.Lines() {
		l.next = next.Offset()
	}
	l.tuple = t
	return nil
}

// checkTransactions holds a tuple's to what the table was frozen up to, and to what the cluster has handed out.
func (s *scanner) checkTransactions(t heappage.Tuple) error {
	mask, control := t.Infomask(), s.src.Control()
	if mask&heappage.XminFrozen != heappage.XminFrozen {
		if err := checkRange("transaction", t.Xmin(), transam.FirstNormalTransactionID, s.frozenXID, control.NextXID); err != nil {
			return err
		}
	}
	switch {
	case mask&heappage.XmaxIsMulti == 0 && (mask&heappage.XmaxInvalid != 0 || mask.LockedOnly()):
		return nil
	case mask&heappage.XmaxIsMulti == 0:
		return checkRange("transaction", t.Xmax(), transam.FirstNormalTransactionID, s.frozenXID, control.NextXID)
	case mask&(heappage.XmaxLockOnly|heappage.XmaxKeyShare|heappage.XmaxExclusive) == heappage.XmaxLockOnly && t.Xmax() != 0:
		return nil // pg_upgrade leaves such locks from before 9.3.
	case t.Xmax() == 0:
		return sqlstate.Corrupt("it has no multixact, but is marked as having one")
	}
	return checkRange("multixact", t.Xmax(), 1, s.minMulti, max(control.NextMulti, 1))
}

func checkRange(kind string, id, firstNormal, oldest, next uint32) error {
	switch {
	case id < firstNormal:
	case !transam.Precedes(id, next):
		return sqlstate.Corrupt("its %s, %d, has not begun: the next is %d", kind, id, next)
	case oldest >= firstNormal && transam.Precedes(id, oldest):
		return sqlstate.Corrupt("its %s, %d, is older than %d, up to which the table is frozen", kind, id, oldest)
	}
	return nil
}

// successor returns the line of the next version in a HOT chain, or 0.
func (s *scanner) successor(lines []line, n int) (int, error) {
	if pointer := s.page.Line(n); pointer.State() == page.Redirect {
		next := pointer.Offset()
		if next < 1 || next >= len(lines) || s.page.Line(next).State() != page.Normal || lines[next].tuple != nil && !lines[next].tuple.IsHeapOnly() {
			return 0, sqlstate.Corrupt("it redirects to line %d, which has no heap-only tuple", next)
		}
		return next, nil
	}
	l := &lines[n]
	newer := lines[l.next].tuple
	if l.tuple == nil || newer == nil || newer.Infomask()&heappage.XminFrozen == heappage.XminFrozen {
		return 0, nil
	}
	updater := l.tuple.Xmax()
	if l.tuple.Infomask()&heappage.XmaxIsMulti != 0 {
		updater, _ = s.judge.Updater(l.tuple) // To judge it has shown any failure.
	}
	switch {
	case updater == 0 || updater != newer.Xmin():
		return 0, nil
	case l.tuple.HasHotUpdatedBit() != newer.IsHeapOnly():
		return 0, sqlstate.Corrupt("it and its newer version, tuple %d, disagree on whether the update was heap-only", l.next)
	case l.state == xact.Uncommitted && lines[l.next].state != xact.Uncommitted:
		return 0, sqlstate.Corrupt("it was never committed, but its newer version, tuple %d, was", l.next)
	case !newer.IsHeapOnly():
		return 0, nil
	}
	return int(l.next), nil
}

// checkChains gives each heap-only tuple the line by which indexes know it.
func (s *scanner) checkChains(lines []line) {
	var successors [heappage.MaxLines + 1]uint16
	for n := 1; n < len(lines); n++ {
		next, err := s.successor(lines, n)
		if next != 0 && lines[next].hasPredecessor {
			next, err = 0, sqlstate.Corrupt("it leads to tuple %d, as another does", next)
		}
		if err != nil {
			s.faultAt(n, err)
		}
		successors[n] = uint16(next)
		lines[next].hasPredecessor = true
	}
	isWhole := true
	for root := 1; root < len(lines); root++ {
		isWhole = isWhole && !lines[root].isDamaged
		if l := &lines[root]; l.tuple == nil || !l.tuple.IsHeapOnly() {
			for n := successors[root]; n != 0 && lines[n].root == 0; n = successors[n] {
				lines[n].root = uint16(root)
			}
		}
	}
	for n := 1; isWhole && n < len(lines); n++ {
		if l := &lines[n]; l.tuple != nil && l.tuple.IsHeapOnly() && l.root == 0 && l.state != xact.Uncommitted {
			s.faultAt(n, sqlstate.Corrupt("it is heap-only, but no line leads to it, so that no index finds it"))
		}
	}
}

// checkVisibility holds the page's flag and the map's bits to the tuples.
func (s *scanner) checkVisibility(lines []line) {
	marks := s.heap.Marks(s.block)
	switch {
	case marks == heappage.AllFrozen:
		s.fault(readableNoMap, sqlstate.Corrupt("the visibility map has it as frozen, but not as visible"))
	case marks != 0 && !s.page.AllVisible():
		s.fault(readableNoMap, sqlstate.Corrupt("the visibility map has it as all visible, but its own flag does not"))
		return
	}
	for n := 1; s.page.AllVisible() && n < len(lines); n++ {
		switch l := &lines[n]; {
		case l.tuple != nil && l.state != xact.Current || marks != 0 && s.page.Line(n).State() == page.Dead:
			s.fault(readableOtherRows, sqlstate.Corrupt("it is marked as all visible, but tuple %d is dead", n))
			return
		case l.tuple != nil && marks&heappage.AllFrozen != 0 && s.judge.UnfrozenAge(l.tuple) > 0:
			s.fault(readableNoMap, sqlstate.Corrupt("the visibility map has it as frozen, but tuple %d is not", n))
			return
		}
	}
}

// checkRows reads the values of the committed tuples, and gives the live ones to the indexes.
func (s *scanner) checkRows(lines []line) error {
	defer s.values.Reset()
	for n := 1; n < len(lines); n++ {
		l := &lines[n]
		if l.tuple == nil || l.state == xact.Uncommitted {
			continue
		}
		isLive, root := l.state == xact.Current, uint16(n)
		if l.tuple.IsHeapOnly() {
			root = l.root
		}
		if err := s.row.read(l.tuple, isLive); err != nil && s.place.IsDamage(err) {
			s.faultAt(n, err)
		} else if err != nil {
			return err
		}
		if !isLive || l.isDamaged || root == 0 {
			continue
		}
		if lines[root].isIndexed {
			s.faultAt(n, sqlstate.Corrupt("it is live, as is another version of its row"))
			continue
		}
		s.rows++
		lines[root].isIndexed = true
		s.liveRoots = append(s.liveRoots, root)
		for _, k := range s.keyers {
			k.add(tid.New(s.block, root))
		}
		// One page may lead to more values than fit in memory.
		if s.row.hasDetoasted {
			s.values.Reset()
		}
	}
	return nil
}
