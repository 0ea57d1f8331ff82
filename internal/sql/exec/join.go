package exec

import (
	"github.com/pgsift/pgsift/internal/sql/hashjoin"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// joinTable is the build side of a hash join. The participants of a team share one.
type joinTable struct {
	*hashjoin.Table
	node    *plan.HashJoin
	input   operator
	filling once
	reads   watch

	// keys has the build side's keys if the join passes them on, and they are few enough.
	keys   *plan.Keys
	keyMem *memctx.Context
}

func (c *Cursor) joinTable(n *plan.HashJoin, who participant) (t *joinTable, err error) {
	if who.team != nil && who.team.tables[n] != nil {
		return who.team.tables[n], nil
	}
	t = &joinTable{node: n, keyMem: c.Mem.NewChild("passed keys", memctx.Bump)}
	if t.input, err = c.build(n.Build, who.alone().watched(&t.reads)); err != nil {
		return nil, err
	}
	if t.Table, err = hashjoin.NewTable(c.Mem, n.Config); err != nil {
		return nil, err
	}
	c.cleanups = append(c.cleanups, func() {
		stats, counters := t.Stats(), c.Profile.countersOr(&Counters{}, &n.Step, who.number)
		counters.Batches, counters.MemoryBytes, counters.DiskBytes = stats.Batches, stats.MemoryBytes, stats.DiskBytes
		t.Close()
	})
	if who.team != nil {
		if who.team.tables == nil {
			who.team.tables = map[*plan.HashJoin]*joinTable{}
		}
		who.team.tables[n] = t
	}
	return t, nil
}

func (t *joinTable) fill(c *Cursor) error {
	t.reads.changed()
	if t.keyMem.Reset(); t.node.Passing != nil {
		t.keys = &plan.Keys{}
	}
	err := c.drain(t.input, func(b *batch.Batch) error {
		if err := t.noteKeys(b); err != nil {
			return err
		}
		return t.Add(c.ctx, b)
	})
	if err != nil {
		return err
	}
	return t.Seal(c.ctx)
}

func (t *joinTable) noteKeys(b *batch.Batch) (err error) {
	const maxKeyBytes = 16 << 20
	if t.keys == nil {
		return nil
	}
	if len(t.keys.Values)+len(b.Rows) > t.node.Passing.MaxKeys || t.keyMem.Bytes() > maxKeyBytes {
		t.keys = nil
		return nil
	}
	column := b.Columns[t.node.Passing.Column]
	for _, row := range b.Rows {
		if column.IsNull(row) {
			continue
		}
		key := column.Datum(row)
		if key.Bytes != nil {
			if key.Bytes, err = t.keyMem.Clone(key.Bytes); err != nil {
				return err
			}
		}
		t.keys.Values = append(t.keys.Values, key)
	}
	return nil
}

type hashJoin struct {
	cursor *Cursor
	table  *joinTable
	probe  operator
	prober *hashjoin.Prober
	// begun is set once this run has its table, and again once there has been a run before.
	begun, again bool
}

func (c *Cursor) newHashJoin(n *plan.HashJoin, who participant) (_ operator, err error) {
	j := &hashJoin{cursor: c}
	if j.table, err = c.joinTable(n, who); err != nil {
		return nil, err
	}
	below := who
	below.scope = &scope{outer: who.scope, passing: n.Passing, table: j.table}
	if j.probe, err = c.build(n.Probe, below); err != nil {
		return nil, err
	}
	if j.prober, err = j.table.NewProber(c.Mem.NewChild("join", memctx.Bump), j.probe.columns(), j.probe.next); err != nil {
		return nil, err
	}
	c.cleanups = append(c.cleanups, j.prober.Close)
	if len(n.Residual) > 0 && who.mayStop && n.Config.Kind == hashjoin.Inner {
		return c.filtered(j, n.Residual, who)
	}
	if len(n.Residual) > 0 {
		test, err := c.newTest(n.Residual, j.columns(), who)
		if err != nil {
			return nil, err
		}
		j.prober.SetResidual(test)
	}
	return j, nil
}

func (j *hashJoin) columns() []*batch.Vector { return j.prober.Columns() }

func (j *hashJoin) rewind() {
	j.again, j.begun = j.again || j.begun, false
	j.probe.rewind()
}

func (j *hashJoin) next() (batch.Rows, error) {
	t := j.table
	if !j.begun {
		if j.again && t.reads.changed() {
			t.input.rewind()
			t.Reset()
			t.filling.done = false
		}
		if err := t.filling.do(j.cursor, func() error { return t.fill(j.cursor) }); err != nil {
			return nil, err
		}
		if j.begun = true; j.again {
			j.prober.Rewind()
		}
	}
	if t.Rows() == 0 && !plan.KeepsProbeRows(t.node.Config.Kind) {
		return nil, nil
	}
	return j.prober.Next(j.cursor.ctx)
}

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
		if l.pending, err = l.outer.next(); len(l.pending) == 0 || err != nil {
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
		if l.pending, l.running = l.pending[1:], false; l.matched || l.kind == hashjoin.Inner {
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
		repeat(l.output[i], v.Element(row), rows)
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

func repeat(v *batch.Vector, value types.Element, rows batch.Rows) {
	for _, row := range rows {
		v.Store(row, value)
	}
}
