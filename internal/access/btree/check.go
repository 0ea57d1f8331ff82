package btree

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/btreepage"
	"github.com/pgsift/pgsift/internal/format/indextuple"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/tid"
)

// Checker proves a B-tree page by page, in any order: each page against itself, its right sibling and
// its children. With CheckLinks, that covers all that a search relies on. It belongs to one goroutine.
type Checker struct {
	Index *Index
	Meta  btreepage.Meta
	// Layouts has those of the key columns, and then of the INCLUDE ones.
	Layouts []attr.Layout
	// IsLive is nil unless the index is unique. NullsEqual is NULLS NOT DISTINCT.
	IsLive     func(tid.TID) (bool, error)
	NullsEqual bool
	// Visit is given each entry that is not marked dead. A NULL value is nil. Nothing lives past the call.
	Visit func(values [][]byte, rows []tid.TID)

	plain                           *indextuple.Plain
	previous, current, bound, other entry
}

// entry is a decoded tuple.
type entry struct {
	stored [][]byte
	// keys has the leading values that pgsift can compare, and count the key columns that a pivot has kept.
	keys  []types.Datum
	count int
	// rows has a leaf tuple's TIDs, or a pivot's one if it has kept that.
	rows   []tid.TID
	isDead bool
}

func wholeTuple(n *btreepage.Node, line int) (indextuple.Tuple, error) {
	pointer := n.Page.Line(line)
	t, err := indextuple.At(n.Page, line)
	if state := pointer.State(); err == nil && (state != page.Normal && state != page.Dead || !n.Page.Holds(pointer) || t.Size() != len(t)) {
		err = sqlstate.Corrupt("line pointer %d does not agree with its tuple", line)
	}
	return t, err
}

func (c *Checker) load(e *entry, n *btreepage.Node, line int) (err error) {
	pointer := n.Page.Line(line)
	t, err := wholeTuple(n, line)
	if err != nil {
		return err
	}
	columns, included := c.Index.Columns, c.Layouts[len(c.Index.Columns):]
	e.stored, e.keys, e.rows, e.count, e.isDead = e.stored[:0], e.keys[:0], e.rows[:0], len(columns), pointer.State() == page.Dead
	isPivot := n.Level > 0 || line < n.First
	if isPivot {
		if !btreepage.IsSoundPivot(t, len(columns), c.Meta.HeapKeySpace) {
			return sqlstate.Corrupt("pivot %d has an impossible number of keys", line)
		}
		e.count, included = btreepage.KeyCount(t, len(columns)), nil
		if row := btreepage.PivotTID(t); row != 0 {
			e.rows = append(e.rows, row)
		}
	} else if e.rows, err = n.AppendTIDs(e.rows, line, line); err != nil {
		return err
	}
	if !isPivot && c.plain.Fits(t, btreepage.KeySize(t)) {
		return c.loadPlain(e, t)
	}
	values := t.Values()
	for i := range e.count {
		var key types.Datum
		stored, err := values.Next(columns[i].Layout)
		if err == nil && stored != nil && columns[i].Compare != nil {
			key, err = columns[i].Type.Load(stored)
		}
		if err != nil {
			return err
		}
		e.stored, e.keys = append(e.stored, stored), append(e.keys, key)
	}
	for _, layout := range included {
		stored, err := values.Next(layout)
		if err != nil {
			return err
		}
		e.stored = append(e.stored, stored)
	}
	if !isPivot && !t.IsCanonical(c.Layouts, btreepage.KeySize(t)) {
		return sqlstate.Corrupt("the flags, size or padding of entry %d do not fit its values", line)
	}
	return nil
}

func (c *Checker) loadPlain(e *entry, t indextuple.Tuple) (err error) {
	e.stored, e.keys = slices.Grow(e.stored, len(c.Layouts))[:len(c.Layouts)], slices.Grow(e.keys, e.count)[:e.count]
	for i := range e.stored {
		e.stored[i] = c.plain.Value(t, i)
	}
	for i := 0; i < e.count && err == nil; i++ {
		if column := &c.Index.Columns[i]; column.Compare != nil {
			e.keys[i], err = column.Type.Load(e.stored[i])
		}
	}
	return err
}

// compare orders two entries by their keys. isKnown is false if they first differ in a column whose order pgsift lacks.
func (c *Checker) compare(a, b *entry) (order int, isKnown bool) {
	for i := range min(a.count, b.count) {
		column, x, y := &c.Index.Columns[i], a.stored[i], b.stored[i]
		switch {
		case x == nil && y == nil:
			continue
		case x == nil || y == nil:
			if (x == nil) == column.NullsFirst {
				return -1, true
			}
			return 1, true
		case column.Compare != nil:
			order = column.Compare(a.keys[i], b.keys[i])
		default:
			order = bytes.Compare(x, y)
		}
		if order != 0 && column.Descending {
			return -order, i < c.Index.Ordered
		} else if order != 0 {
			return order, i < c.Index.Ordered
		}
	}
	return cmp.Compare(a.count, b.count), true
}

// follows reports whether b may come after a. Only a leaf's last entry may equal the high key.
func (c *Checker) follows(a, b *entry, order int, mayEqual bool) bool {
	if order != 0 || !c.Meta.HeapKeySpace {
		return order <= 0
	}
	var last, first tid.TID
	if len(a.rows) > 0 {
		last = a.rows[len(a.rows)-1]
	}
	if len(b.rows) > 0 {
		first = b.rows[0]
	}
	return last < first || mayEqual && last == first
}

func (c *Checker) inOrder(a, b *entry, mayEqual bool) bool {
	order, isKnown := c.compare(a, b)
	return !isKnown || c.follows(a, b, order, mayEqual)
}

// firstKey returns the first line of a page that has a key. That of an inner page's first downlink is minus infinity.
func firstKey(n *btreepage.Node) int {
	if n.Level > 0 {
		return n.First + 1
	}
	return n.First
}

// Page checks one block other than the metapage, and reports whether it is a live part of the tree.
func (c *Checker) Page(block uint32) (isLive bool, _ error) {
	if c.plain == nil {
		c.plain = indextuple.NewPlain(c.Layouts)
	}
	p, err := c.Index.Pages.Page(block)
	if err != nil || p.IsNew() {
		return false, err
	}
	var n btreepage.Node
	err = n.Decode(p)
	n.Gone = n.Gone || err == nil && c.isDoomed(&n)
	if err == nil && !n.Gone {
		err = c.checkNode(block, &n)
	}
	if err != nil {
		return true, c.Index.Pages.Damage(block, err)
	}
	return !n.Gone, nil
}

func (c *Checker) checkNode(block uint32, n *btreepage.Node) error {
	previous, current := &c.previous, &c.current
	// live is a live row among the entries so far whose keys equal the current one's. It is looked for only once there are two.
	var live tid.TID
	isLooked := false
	for line := firstKey(n); line <= n.Last; line++ {
		if err := c.load(current, n, line); err != nil {
			return err
		}
		order := -1
		if line > firstKey(n) {
			var isKnown bool
			order, isKnown = c.compare(previous, current)
			if isKnown && !c.follows(previous, current, order, false) {
				return sqlstate.Corrupt("entries %d and %d are out of order", line-1, line)
			}
		}
		if n.Level == 0 {
			if order != 0 {
				live, isLooked = 0, false
			}
			if err := c.takeLeafEntry(previous, current, order == 0, &live, &isLooked); err != nil {
				return err
			}
		}
		previous, current = current, previous
	}
	if n.Level > 0 {
		if err := c.checkChildren(n); err != nil {
			return err
		}
	}
	if n.Right == btreepage.MetaBlock {
		return nil
	}
	if n.Last < firstKey(n) {
		previous = nil
	}
	if err := c.checkRight(block, n, previous); err != nil || n.Level > 0 || previous == nil || !c.isUnique(previous) {
		return err
	}
	return c.checkRunBeyond(n, previous, live, isLooked)
}

func (c *Checker) takeLeafEntry(previous, e *entry, isRepeat bool, live *tid.TID, isLooked *bool) error {
	for i, row := range e.rows {
		if row.Offset() == 0 || i > 0 && row <= e.rows[i-1] {
			return sqlstate.Corrupt("an entry has the invalid or misplaced row %s", row)
		}
	}
	if !e.isDead {
		c.Visit(e.stored, e.rows)
	}
	if !isRepeat && len(e.rows) == 1 || !c.isUnique(e) {
		return nil
	}
	if isRepeat && !*isLooked {
		if err := c.countLive(previous, live); err != nil {
			return err
		}
	}
	*isLooked = true
	return c.countLive(e, live)
}

// isUnique reports whether no other live row may have an entry's key.
func (c *Checker) isUnique(e *entry) bool {
	if c.IsLive == nil {
		return false
	}
	for _, stored := range e.stored[:e.count] {
		if stored == nil && !c.NullsEqual {
			return false
		}
	}
	return true
}

// countLive fails at the second live row of one key.
func (c *Checker) countLive(e *entry, live *tid.TID) error {
	for _, row := range e.rows {
		isLive, err := c.IsLive(row)
		switch {
		case err != nil:
			return err
		case isLive && *live != 0:
			return sqlstate.Corrupt("the live rows %s and %s have the same key, but the index is unique", *live, row)
		case isLive:
			*live = row
		}
	}
	return nil
}

// checkRunBeyond follows the key of a leaf's last entry through the leaves after it.
func (c *Checker) checkRunBeyond(n *btreepage.Node, last *entry, live tid.TID, isLooked bool) error {
	next := *n
	for steps := c.Index.Pages.Blocks(); next.Right != btreepage.MetaBlock && steps > 0; steps-- {
		if !c.decodeOther(&next, next.Right) {
			return nil
		}
		for line := next.First; line <= next.Last; line++ {
			if c.load(&c.other, &next, line) != nil {
				return nil
			}
			if order, _ := c.compare(last, &c.other); order != 0 {
				return nil
			}
			if !isLooked {
				isLooked = true
				if err := c.countLive(last, &live); err != nil {
					return err
				}
			}
			if live == 0 {
				return nil // The later pages answer for themselves.
			}
			if err := c.countLive(&c.other, &live); err != nil {
				return err
			}
		}
	}
	return nil
}

// decodeOther is false for a page with damage of its own, which is reported when its turn comes.
func (c *Checker) decodeOther(n *btreepage.Node, block uint32) bool {
	p, err := c.Index.Pages.Page(block)
	if err != nil || n.Decode(p) != nil {
		return false
	}
	n.Gone = n.Gone || c.isDoomed(n)
	return true
}

// isDoomed reports whether an inner page leads only to a half-dead leaf. VACUUM has then taken its downlink, and marks it no further.
func (c *Checker) isDoomed(n *btreepage.Node) bool {
	for below := *n; below.Level > 0 && below.First == below.Last; {
		level := below.Level
		block, err := below.Child(below.First)
		if err != nil {
			return false
		}
		p, err := c.Index.Pages.Page(block)
		if err != nil || below.Decode(p) != nil || below.Level >= level {
			return false
		}
		if below.Gone {
			return !below.IsDeleted()
		}
	}
	return false
}

// checkRight holds a page's last entry, which may be nil, and its right sibling's first to the high key between them.
func (c *Checker) checkRight(block uint32, n *btreepage.Node, last *entry) error {
	if err := c.load(&c.bound, n, btreepage.HighKeyLine); err != nil {
		return err
	}
	if last != nil && !c.inOrder(last, &c.bound, n.Level == 0) {
		return sqlstate.Corrupt("entry %d lies beyond the page's high key", n.Last)
	}
	var right btreepage.Node
	if err := c.checkLink(&right, n.Right, n.Level); err != nil || right.Page == nil {
		return err
	}
	if right.Left != block {
		return sqlstate.Corrupt("its right sibling, block %d, has block %d on its left", n.Right, right.Left)
	}
	return c.checkLowBound(&c.bound, &right, n.Right)
}

// checkLink decodes the page that a link leads to. It leaves n with no Page if that has damage of its own.
func (c *Checker) checkLink(n *btreepage.Node, block, level uint32) error {
	if block == btreepage.MetaBlock || block >= c.Index.Pages.Blocks() {
		return sqlstate.Corrupt("it links to block %d, which the tree does not have", block)
	}
	if p, err := c.Index.Pages.Page(block); err == nil && p.IsNew() {
		return sqlstate.Corrupt("it links to block %d, which is all zeros", block)
	}
	switch {
	case !c.decodeOther(n, block):
		n.Page = nil
	case n.IsDeleted():
		return sqlstate.Corrupt("it links to block %d, which is deleted", block)
	case n.Level != level:
		return sqlstate.Corrupt("it links to block %d, whose level is %d and not %d", block, n.Level, level)
	}
	return nil
}

func (c *Checker) checkLowBound(bound *entry, n *btreepage.Node, block uint32) error {
	if n.Gone || firstKey(n) > n.Last || c.load(&c.other, n, firstKey(n)) != nil || c.inOrder(bound, &c.other, false) {
		return nil
	}
	return sqlstate.Corrupt("block %d starts with a key that belongs before it", block)
}

// checkChildren holds each child to the keys on either side of its downlink.
func (c *Checker) checkChildren(n *btreepage.Node) error {
	first, err := wholeTuple(n, n.First)
	if err != nil {
		return err
	}
	if c.Meta.HeapKeySpace && (btreepage.KeyCount(first, 1) != 0 || btreepage.PivotTID(first) != 0) {
		return sqlstate.Corrupt("its first downlink has a key")
	}
	if n.HasGarbage() {
		return sqlstate.Corrupt("it is marked as having dead entries, but is no leaf")
	}
	var child btreepage.Node
	var left uint32
	for line := n.First; line <= n.Last; line++ {
		block, err := n.Child(line)
		if err != nil {
			return err
		}
		if line > n.First {
			if err := c.load(&c.bound, n, line); err != nil {
				return err
			}
			if err := c.checkHighBound(&child, left, block); err != nil {
				return err
			}
		}
		if err := c.checkLink(&child, block, n.Level-1); err != nil {
			return err
		}
		if line > n.First && child.Page != nil {
			if err := c.checkLowBound(&c.bound, &child, block); err != nil {
				return err
			}
		}
		left = block
	}
	return nil
}

// checkHighBound holds a child to the separator after its downlink, and to the downlink that follows.
func (c *Checker) checkHighBound(child *btreepage.Node, block, next uint32) error {
	if child.Page == nil || child.Gone {
		return nil
	}
	if child.Right == btreepage.MetaBlock || c.load(&c.other, child, btreepage.HighKeyLine) == nil && !c.inOrder(&c.other, &c.bound, true) {
		return sqlstate.Corrupt("block %d may have keys beyond those that lead to it", block)
	}
	var between btreepage.Node
	if child.Right != next && !child.IsSplitIncomplete() && c.decodeOther(&between, child.Right) && !between.Gone {
		return sqlstate.Corrupt("block %d has no downlink", child.Right)
	}
	return nil
}

// CheckLinks walks each level from its left end, and fails unless that leads through all the live pages. Every Page must have passed.
func (c *Checker) CheckLinks(livePages int64) error {
	var reached int64
	var n btreepage.Node
	if c.Meta.Root != btreepage.MetaBlock {
		if err := c.checkLink(&n, c.Meta.Root, c.Meta.Level); err != nil {
			return c.Index.Pages.Damage(btreepage.MetaBlock, err)
		}
		if !c.decodeOther(&n, c.Meta.FastRoot) || !n.Gone && (!c.isLeftEnd(&n) || n.Level != c.Meta.FastLevel) {
			return c.Index.Pages.Damage(btreepage.MetaBlock, sqlstate.Corrupt("searches start at block %d, which is not the left end of level %d", c.Meta.FastRoot, c.Meta.FastLevel))
		}
	}
	for leftmost := c.Meta.Root; leftmost != btreepage.MetaBlock; {
		block := leftmost
		leftmost = btreepage.MetaBlock
		for isFirst := true; block != btreepage.MetaBlock && reached <= livePages && c.decodeOther(&n, block); block = n.Right {
			if n.Gone {
				continue
			}
			reached++
			if isFirst && n.Level > 0 {
				leftmost, _ = n.Child(n.First) // Page has read it.
			}
			if isFirst && !c.isLeftEnd(&n) {
				return c.Index.Pages.Damage(block, sqlstate.Corrupt("it starts its level, but has block %d on its left", n.Left))
			}
			isFirst = false
		}
	}
	if reached != livePages {
		return c.Index.Pages.Damage(btreepage.MetaBlock, sqlstate.Corrupt("the tree has %d pages, but its links lead through %d", livePages, reached))
	}
	return nil
}

func (c *Checker) isLeftEnd(n *btreepage.Node) bool {
	var left btreepage.Node
	return n.Left == btreepage.MetaBlock || c.decodeOther(&left, n.Left) && left.Gone
}
