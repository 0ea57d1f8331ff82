package gin

import (
	"cmp"
	"math"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/ginpage"
	"github.com/pgsift/pgsift/internal/format/indextuple"
	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/internal/value/textsearch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/tid"
)

// Key is one of an index's. It has a Value only if it is of that category, and its column HasKnownKeys.
type Key struct {
	Column   int
	Category ginpage.Category
	Value    types.Datum
}

// HasKnownKeys reports whether a KeyMaker serves the column. Trigrams depend on the C library that made them.
func (c *Column) HasKnownKeys() bool { return c.Class != UnknownClass && c.Class != Trigrams }

// KeyMaker breaks values into keys, for one goroutine.
type KeyMaker struct {
	Index     *Index
	keys      []Key
	values    []types.Datum
	array     types.ArrayReader
	arrayType *types.Type
}

// Of returns, with any repeats, the keys under which a row's value is filed. They live until the next call.
func (m *KeyMaker) Of(column int, value *types.Element) (_ []Key, err error) {
	const anyDepth = math.MinInt32
	var root jsonb.Value
	m.keys, m.values = m.keys[:0], m.values[:0]
	switch c := &m.Index.Columns[column]; {
	case value.Null:
		m.add(column, ginpage.NullItem)
	case c.Class == Arrays:
		err = m.addElements(column, value.Bytes)
	case c.Class == JSONBItems:
		if root, err = jsonb.Root(value.Bytes); err == nil {
			m.values = appendItems(m.values, root, flagName, anyDepth)
		}
	case c.Class == JSONBPaths:
		if root, err = jsonb.Root(value.Bytes); err == nil {
			m.values = appendPaths(m.values, root, 0, anyDepth)
		}
	case c.Class == Lexemes:
		for i := range textsearch.Len(value.Bytes) {
			m.add(column, ginpage.Value).Bytes = textsearch.Lexeme(value.Bytes, i)
		}
	default:
		key := m.add(column, ginpage.Value)
		key.Word, key.Bytes = value.Word, value.Bytes
	}
	for i := range m.values {
		*m.add(column, ginpage.Value) = m.values[i]
	}
	if len(m.keys) == 0 {
		m.add(column, ginpage.EmptyItem)
	}
	return m.keys, err
}

// AppendWords appends the keys of a stored value if they are integers, at least one, and none is NULL. It reports whether they are.
func (m *KeyMaker) AppendWords(words []int64, column int, stored []byte) ([]int64, bool) {
	c := &m.Index.Columns[column]
	if c.Class != Arrays {
		value, err := c.Type.Load(stored)
		return append(words, value.Word), err == nil
	}
	if m.open(column, stored) != nil {
		return words, false
	}
	return m.array.AppendWords(words)
}

func (m *KeyMaker) open(column int, array []byte) error {
	if element := m.Index.Columns[column].Type; m.arrayType == nil || m.arrayType.Element != element {
		m.arrayType = element.UnnamedArray()
	}
	return m.array.Open(m.arrayType, array)
}

// add returns where the key's value goes. To fill it in place spares a copy that would stall the processor.
func (m *KeyMaker) add(column int, category ginpage.Category) *types.Datum {
	if len(m.keys) == cap(m.keys) {
		m.keys = slices.Grow(m.keys, 64)
	}
	m.keys = m.keys[:len(m.keys)+1]
	key := &m.keys[len(m.keys)-1]
	key.Column, key.Category = column, category
	return &key.Value
}

func (m *KeyMaker) addElements(column int, array []byte) error {
	if err := m.open(column, array); err != nil {
		return err
	}
	for element := &m.array.Element; m.array.Next(); {
		if element.Null {
			m.add(column, ginpage.NullKey)
			continue
		}
		key := m.add(column, ginpage.Value)
		key.Word, key.Bytes = element.Word, element.Bytes
	}
	return m.array.Err()
}

// Checker reads all of an index, and proves its order and links. It belongs to one goroutine.
type Checker struct {
	Index *Index
	// Visit is given each key with some of its rows, which live until it returns.
	Visit func(key *Key, rows []tid.TID)
	rows  []tid.TID
}

func (c *Checker) keyAt(n *ginpage.Node, line int) (t indextuple.Tuple, k Key, err error) {
	if t, err = indextuple.At(n.Page, line); err != nil {
		return nil, k, err
	}
	var stored ginpage.Key
	if err := stored.Open(t, len(c.Index.Columns)); err != nil {
		return nil, k, err
	}
	k.Column, k.Category = stored.Column, stored.Category
	if column := &c.Index.Columns[k.Column]; k.Category == ginpage.Value && column.Class != UnknownClass {
		bytes, err := stored.Stored(column.Layout)
		if err == nil {
			k.Value, err = column.Type.Load(bytes)
		}
		return t, k, err
	}
	return t, k, nil
}

// compare gives -1 for keys whose order pgsift lacks.
func (c *Checker) compare(a, b *Key) int {
	order := cmp.Or(cmp.Compare(a.Column, b.Column), cmp.Compare(a.Category, b.Category))
	if order != 0 || a.Category != ginpage.Value {
		return order
	}
	if column := &c.Index.Columns[a.Column]; column.Ordered {
		return column.Compare(a.Value, b.Value)
	}
	return -1
}

// Leaves checks the inner pages of the entry tree, and returns the pages that have entries: its leaves, and the pending list.
func (c *Checker) Leaves() (leaves, pending []uint32, _ error) {
	ix := c.Index
	meta, err := ix.Pages.Page(ginpage.MetaBlock)
	if err != nil {
		return nil, nil, err
	}
	head, err := ginpage.PendingHead(meta)
	if err != nil {
		return nil, nil, ix.damage(ginpage.MetaBlock, err)
	}
	if pending, err = c.chain(head, ginpage.PendingList); err != nil {
		return nil, nil, err
	}
	for leftmost, depth := uint32(ginpage.RootBlock), ix.Pages.Blocks(); depth > 0; depth-- {
		level, err := c.chain(leftmost, ginpage.EntryTree)
		if err != nil {
			return nil, nil, err
		}
		for i, block := range level {
			n, _ := ix.node(block, ginpage.EntryTree) // chain has read it.
			if n.Leaf {
				return level, pending, nil
			}
			first, err := c.checkInner(&n)
			if err != nil {
				return nil, nil, ix.damage(block, err)
			} else if i == 0 {
				leftmost = first
			}
		}
	}
	return nil, nil, ix.damage(ginpage.RootBlock, errLoop)
}

// chain returns the blocks that the right links lead through.
func (c *Checker) chain(block uint32, kind ginpage.Kind) (blocks []uint32, _ error) {
	for block != ginpage.NoBlock {
		n, err := c.Index.node(block, kind)
		if err != nil {
			return nil, err
		}
		blocks = append(blocks, block)
		if len(blocks) > int(c.Index.Pages.Blocks()) {
			return nil, c.Index.damage(block, errLoop)
		}
		block = n.Right
	}
	return blocks, nil
}

// checkInner fails if a search for some key would be led past it. It returns the first child.
func (c *Checker) checkInner(n *ginpage.Node) (first uint32, _ error) {
	var before Key
	for line := 1; line <= n.Page.Lines(); line++ {
		t, bound, err := c.keyAt(n, line)
		if err != nil {
			return 0, err
		}
		child, err := c.Index.node(ginpage.Child(t), ginpage.EntryTree)
		if err != nil {
			return 0, err
		}
		if line == 1 {
			first = ginpage.Child(t)
		} else if !c.followsOnly(&child, &before) {
			return 0, sqlstate.Corrupt("block %d starts with a key that belongs before it", ginpage.Child(t))
		}
		before = bound
	}
	return first, nil
}

// followsOnly reports whether a child starts after the bound of the one before it.
func (c *Checker) followsOnly(child *ginpage.Node, bound *Key) (isAfter bool) {
	// The last key of a level is stale.
	if child.Page.Lines() == 0 || !child.Leaf && child.Right == ginpage.NoBlock && child.Page.Lines() == 1 {
		return true
	}
	_, first, err := c.keyAt(child, 1)
	return err != nil || c.compare(bound, &first) < 0
}

// Leaf checks and visits a leaf of the entry tree, with its posting trees.
func (c *Checker) Leaf(block uint32) error {
	n, err := c.Index.node(block, ginpage.EntryTree)
	if err != nil {
		return err
	}
	if !n.Leaf {
		return c.Index.damage(block, sqlstate.Corrupt("a leaf's sibling is not a leaf"))
	}
	var before Key
	for line := 1; line <= n.Page.Lines(); line++ {
		t, k, err := c.keyAt(&n, line)
		if err == nil && line > 1 && c.compare(&before, &k) >= 0 {
			err = sqlstate.Corrupt("entries %d and %d are out of order", line-1, line)
		}
		if err == nil {
			err = c.visitEntry(t, &k)
		}
		if err != nil {
			return c.Index.damage(block, err)
		}
		before = k
	}
	if n.Right == ginpage.NoBlock {
		return nil
	}
	if right, err := c.Index.node(n.Right, ginpage.EntryTree); err == nil && !c.followsOnly(&right, &before) {
		return c.Index.damage(block, sqlstate.Corrupt("block %d starts with a key that belongs before it", n.Right))
	}
	return nil
}

func (c *Checker) visitEntry(t indextuple.Tuple, k *Key) (err error) {
	var last tid.TID
	block, hasTree := ginpage.TreeRoot(t)
	if !hasTree {
		if c.rows, err = ginpage.AppendList(c.rows[:0], t); err != nil {
			return err
		}
		return c.visitAscending(k, &last)
	}
	for steps := c.Index.Pages.Blocks(); steps > 0; steps-- {
		n, err := c.Index.node(block, ginpage.PostingTree)
		next := n.Right
		switch {
		case err != nil:
			return err
		case n.Deleted:
		case !n.Leaf:
			next = n.ChildAt(0)
		default:
			if c.rows, err = n.AppendTIDs(c.rows[:0], 0, 1); err == nil {
				err = c.visitAscending(k, &last)
			}
		}
		if err != nil || next == ginpage.NoBlock {
			return c.Index.damage(block, err)
		}
		block = next
	}
	return errLoop
}

func (c *Checker) visitAscending(k *Key, last *tid.TID) error {
	for _, row := range c.rows {
		if row <= *last {
			return sqlstate.Corrupt("the rows of a key are out of order at %s", row)
		}
		*last = row
	}
	c.Visit(k, c.rows)
	return nil
}

// Pending visits a page of the pending list. While that is being moved into the tree, a row may be in both.
func (c *Checker) Pending(block uint32) error {
	n, err := c.Index.node(block, ginpage.PendingList)
	for line := 1; err == nil && line <= n.Page.Lines(); line++ {
		t, k, err := c.keyAt(&n, line)
		if err != nil {
			return c.Index.damage(block, err)
		}
		c.rows = append(c.rows[:0], t.TID())
		c.Visit(&k, c.rows)
	}
	return err
}
