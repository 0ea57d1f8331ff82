package exec

import (
	"math"

	"github.com/pgsift/pgsift/internal/sql/hashjoin"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// mergeJoin joins two inputs that are in the order of their first columns, and keeps that of the outer one.
type mergeJoin struct {
	output
	cursor       *Cursor
	node         *plan.MergeJoin
	outer, inner operator
	compare      types.Comparer

	// held has inner rows, none with a NULL key. Those before start precede the outer row at hand, and those
	// from there up to end equal it. If match is not 0, they are all known and it is the next to give.
	held              *rowstore.Array
	start, end, match uint32
	exhausted         bool
	pending           batch.Rows

	// Position i of the output pairs outerRows[i] with innerRows[i], which is 0 for no match.
	outerRows, scratch batch.Rows
	innerRows          []uint32
}

func (c *Cursor) newMergeJoin(n *plan.MergeJoin, who participant) (_ operator, err error) {
	m := &mergeJoin{cursor: c, node: n, start: 1, end: 1, scratch: make(batch.Rows, batch.Capacity)}
	if m.outer, err = c.build(n.Outer, who); err != nil {
		return nil, err
	}
	if m.inner, err = c.build(n.Inner, who); err != nil {
		return nil, err
	}
	mem := c.Mem.NewChild("merge join", memctx.General)
	if m.held, err = rowstore.NewArray(mem, n.Types[len(m.outer.columns()):]); err != nil {
		return nil, err
	}
	if m.compare, err = n.Types[0].Comparer(n.Order.Collation); err != nil {
		return nil, err
	}
	m.output, err = rowstore.NewVectors(mem, n.Types)
	return m, err
}

func (m *mergeJoin) rewind() {
	m.held.Reset()
	m.start, m.end, m.match, m.exhausted, m.pending = 1, 1, 0, false, nil
	m.outer.rewind()
	m.inner.rewind()
}

func (m *mergeJoin) next() (_ batch.Rows, err error) {
	if len(m.pending) == 0 {
		m.pending, err = m.outer.next()
		if len(m.pending) == 0 || err != nil {
			return m.pending, err
		}
	}
	m.outerRows, m.innerRows = m.outerRows[:0], m.innerRows[:0]
	for len(m.pending) > 0 && len(m.outerRows) < batch.Capacity {
		if m.match == 0 && !m.locate(m.pending[0]) {
			break
		}
		m.pair(m.pending[0])
	}
	// Reading on moves the held rows, so those that have been paired go out first.
	if len(m.outerRows) == 0 && len(m.pending) > 0 {
		return noRows, m.readInner()
	}
	m.gather()
	return batch.First(len(m.outerRows)), nil
}

// locate finds an outer row's matches, and reports whether it has: more may follow those that are held.
func (m *mergeJoin) locate(row uint16) bool {
	key, last := m.outer.columns()[0].Element(row), uint32(m.held.Len())
	if key.Null {
		m.match = math.MaxUint32
		return true
	}
	order := func(inner uint32) int {
		if m.node.Order.Descending {
			return m.compare(key.Datum, m.held.Element(0, inner).Datum)
		}
		return m.compare(m.held.Element(0, inner).Datum, key.Datum)
	}
	if m.start < m.end && order(m.start) < 0 {
		m.start = m.end
	}
	for m.start == m.end && m.start <= last && order(m.start) < 0 {
		m.start, m.end = m.start+1, m.end+1
	}
	for m.end <= last && order(m.end) == 0 {
		m.end++
	}
	if m.end > last && !m.exhausted {
		return false
	}
	m.match = m.start
	return true
}

// pair adds to the output what an outer row still gives, as far as there is room.
func (m *mergeJoin) pair(row uint16) {
	kind, found := m.node.Kind, m.match < m.end
	switch {
	case found && !kind.FiltersProbe():
		for ; m.match < m.end && len(m.outerRows) < batch.Capacity; m.match++ {
			m.outerRows, m.innerRows = append(m.outerRows, row), append(m.innerRows, m.match)
		}
		if m.match < m.end {
			return
		}
	case found && kind == hashjoin.Semi, !found && plan.KeepsProbeRows(kind):
		m.outerRows, m.innerRows = append(m.outerRows, row), append(m.innerRows, 0)
	}
	m.pending, m.match = m.pending[1:], 0
}

func (m *mergeJoin) readInner() error {
	rows, err := m.cursor.pull(m.inner)
	m.exhausted = rows == nil
	if m.exhausted || err != nil {
		return err
	}
	if passed := m.start - 1; passed > 0 {
		m.held.DropFirst(int(passed))
		m.start, m.end = 1, m.end-passed
	}
	return m.held.Append(m.inner.columns(), m.inner.columns()[0].NotNull(rows, m.scratch))
}

func (m *mergeJoin) gather() {
	from := m.outer.columns()
	for i, v := range m.output[:len(from)] {
		v.Reset()
		for at, row := range m.outerRows {
			v.Store(uint16(at), from[i].Element(row))
		}
	}
	for i, v := range m.output[len(from):] {
		m.held.Gather(i, m.innerRows, v)
		for at, row := range m.innerRows {
			if row == 0 {
				v.SetNull(uint16(at))
			}
		}
	}
}
