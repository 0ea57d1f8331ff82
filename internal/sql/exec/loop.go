package exec

import (
	"github.com/pgsift/pgsift/internal/sql/hashjoin"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/memctx"
)

// loop runs its inner side again for each outer row.
type loop struct {
	output
	postponed
	cursor       *Cursor
	kind         hashjoin.Kind
	outer, inner operator
	// cells has a cell for each outer column that the inner side reads, and nil for the others.
	cells []*cell

	// pending has the outer rows still to join. If running is set, the inner side has started on the first.
	pending          batch.Rows
	running, matched bool
	kept             batch.Rows
}

func (c *Cursor) newLoop(n *plan.Loop, who participant) (_ operator, err error) {
	l := &loop{postponed: postponed{mayStop: who.mayStop}, cursor: c, kind: n.Kind, kept: make(batch.Rows, 0, batch.Capacity)}
	if l.outer, err = c.build(n.Outer, who); err != nil {
		return nil, err
	}
	inside := who.alone().stopping(who.mayStop || l.onlyTests())
	l.cells = make([]*cell, len(l.outer.columns()))
	for slot, column := range n.Params {
		inside, l.cells[column] = inside.withCell(slot)
	}
	if l.inner, err = c.build(n.Inner, inside); err != nil {
		return nil, err
	}
	if l.output, err = rowstore.NewVectors(c.Mem.NewChild("loop", memctx.Bump), n.Types); err == nil && l.onlyTests() {
		copy(l.output, l.outer.columns())
	}
	return l, err
}

func (l *loop) onlyTests() bool { return l.kind == hashjoin.Semi || l.kind == hashjoin.Anti }

func (l *loop) rewind() {
	l.pending, l.running, l.failure = nil, false, nil
	l.outer.rewind()
}

func (l *loop) startInner(row uint16) {
	for column, cell := range l.cells {
		if cell != nil {
			cell.set(l.outer.columns()[column].Element(row))
		}
	}
	l.inner.rewind()
}

func (l *loop) next() (_ batch.Rows, err error) {
	if l.failure != nil {
		return nil, l.failure
	}
	if len(l.pending) == 0 {
		l.pending, err = l.outer.next()
		if len(l.pending) == 0 || err != nil {
			return l.pending, err
		}
	}
	if l.onlyTests() {
		return l.test()
	}
	row := l.pending[0]
	if !l.running {
		l.startInner(row)
		l.running, l.matched = true, false
	}
	rows, err := l.cursor.pull(l.inner)
	if err != nil {
		return nil, err
	}
	l.reset()
	padded := l.output[len(l.cells):]
	if rows == nil {
		l.pending, l.running = l.pending[1:], false
		if l.matched || l.kind == hashjoin.Inner {
			return noRows, nil
		}
		rows = batch.First(1)
		for _, v := range padded {
			v.SetNull(0)
		}
	} else {
		for i, v := range padded {
			v.CopyRows(l.inner.columns()[i], rows)
		}
	}
	for i, v := range l.outer.columns() {
		l.output[i].Fill(v.Element(row), rows)
	}
	l.matched = true
	return rows, nil
}

// test gives those of a few outer rows that have a match, or that have none. Few, so that a LIMIT above can stop it.
func (l *loop) test() (batch.Rows, error) {
	const stride = 32
	rows := l.pending[:min(len(l.pending), stride)]
	l.pending, l.kept = l.pending[len(rows):], l.kept[:0]
	for _, row := range rows {
		l.startInner(row)
		found, err := l.cursor.pull(l.inner)
		if err != nil {
			return l.failAfter(l.kept, err)
		}
		if (found != nil) == (l.kind == hashjoin.Semi) {
			l.kept = append(l.kept, row)
		}
	}
	return l.kept, nil
}
