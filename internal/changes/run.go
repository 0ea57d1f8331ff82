package changes

import (
	"slices"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/memctx"
)

// runBytes is the size from which a Run takes no more changes.
const runBytes = 256 << 10

// Run is consecutive changes, still in their stored form. It owns their bytes, and belongs to one goroutine at a time.
type Run struct {
	// Changes has at most batch.Capacity.
	Changes []Change

	mem    *memctx.Context
	bytes  int
	values outOfLine
}

// NewRun returns an empty Run that lives as long as mem does.
func NewRun(mem *memctx.Context) *Run {
	return &Run{mem: mem.NewChild("row changes", memctx.Bump), values: outOfLine{}}
}

func (r *Run) reset() {
	clear(r.Changes)
	clear(r.values)
	r.Changes, r.bytes = r.Changes[:0], 0
	r.mem.Reset()
}

func (r *Run) isFull() bool { return len(r.Changes) == batch.Capacity || r.bytes >= runBytes }

// alloc returns room for an entry that is about to be added.
func (r *Run) alloc(size int) ([]byte, error) {
	r.bytes += size
	return r.mem.Alloc(size)
}

// add takes an entry that lies in the Run's own memory.
func (r *Run) add(e entry, commit *Commit, table *Table) {
	r.Changes = append(r.Changes, Change{})
	c := &r.Changes[len(r.Changes)-1]
	c.Commit, c.Table = *commit, table
	for rest := e.decode(c); len(rest) > 0; {
		var id valueID
		var value []byte
		id, value, rest = nextValue(rest)
		r.values[id] = value
	}
}

// valueID names an out-of-line value.
type valueID struct{ table, value uint32 }

// outOfLine is a heap.Toast of the values that were read along with their rows.
type outOfLine map[valueID][]byte

func (o outOfLine) Fetch(pointer attr.Pointer, _ *memctx.Context) ([]byte, error) {
	value, found := o[valueID{pointer.Table, pointer.Value}]
	if !found {
		return nil, sqlstate.Corrupt("it has a TOAST pointer, but its header denies that")
	}
	return value, nil
}

func (o outOfLine) Recover(pointer attr.Pointer, _ func(heappage.Tuple) bool, mem *memctx.Context) ([]byte, error) {
	return o.Fetch(pointer, mem)
}

// Decoder turns Runs into Batches. It belongs to one goroutine, under source.Guard.
//
// A column's position and Kind decide which vector it gets, so what is compiled against a Table's vectors serves all of its Batches.
type Decoder struct {
	mem, expanded *memctx.Context
	old, new      side
	batch         Batch
	descriptor    heap.Table
	decoder       heap.Decoder
	tuples        heap.Tuples
	targets       []heap.Target
	waiting       batch.Rows
}

// side is the vectors of the old or of the new versions: for each column, one of words and one of bytes.
type side [][2]*batch.Vector

// NewDecoder returns a Decoder that lives as long as mem does.
func NewDecoder(mem *memctx.Context) *Decoder {
	return &Decoder{mem: mem.NewChild("decoded changes", memctx.Bump), expanded: mem.NewChild("detoasted values", memctx.Bump)}
}

// Each visits a Batch for each Table of a Run.
func (d *Decoder) Each(run *Run, visit func(*Batch) error) error {
	d.waiting = append(d.waiting[:0], batch.First(len(run.Changes))...)
	for len(d.waiting) > 0 {
		d.takeFirstTable(run)
		d.expanded.Reset()
		b := &d.batch
		d.descriptor.Columns, d.descriptor.Pages, d.descriptor.Toast = b.Table.descriptor.Columns, b.Table.descriptor.Pages, run.values
		for _, row := range b.OldRows {
			d.tuples.Set(int(row), run.Changes[row].old, run.Changes[row].OldAt)
		}
		var err error
		if b.Old, err = d.decode(&d.old, b.Old[:0], b.OldRows); err != nil {
			return err
		}
		for _, row := range b.NewRows {
			d.tuples.Set(int(row), run.Changes[row].new, run.Changes[row].NewAt)
		}
		if b.New, err = d.decode(&d.new, b.New[:0], b.NewRows); err != nil {
			return err
		}
		if err := visit(b); err != nil {
			return err
		}
	}
	return nil
}

// takeFirstTable moves from the waiting changes to the batch those that share the first one's Table.
func (d *Decoder) takeFirstTable(run *Run) {
	b := &d.batch
	b.Table, b.Changes = run.Changes[d.waiting[0]].Table, run.Changes
	b.Rows, b.OldRows, b.NewRows = b.Rows[:0], b.OldRows[:0], b.NewRows[:0]
	others := d.waiting[:0]
	for _, row := range d.waiting {
		c := &run.Changes[row]
		if c.Table != b.Table {
			others = append(others, row)
			continue
		}
		b.Rows = append(b.Rows, row)
		if c.Operation != Insert {
			b.OldRows = append(b.OldRows, row)
		}
		if c.Operation != Delete {
			b.NewRows = append(b.NewRows, row)
		}
	}
	d.waiting = others
}

func (d *Decoder) decode(s *side, vectors []*batch.Vector, rows batch.Rows) (_ []*batch.Vector, err error) {
	columns := d.batch.Table.Columns
	if more := len(columns) - len(*s); more > 0 {
		*s = slices.Concat(*s, make(side, more))
	}
	d.targets = d.targets[:0]
	for i, c := range columns {
		if c.Type == nil {
			vectors = append(vectors, nil)
			continue
		}
		slot := &(*s)[i][0]
		if !c.Type.Kind.InWord() {
			slot = &(*s)[i][1]
		}
		if *slot == nil {
			if *slot, err = batch.NewVector(d.mem, c.Type.Kind); err != nil {
				return nil, err
			}
		}
		vectors, d.targets = append(vectors, *slot), append(d.targets, heap.Target{Column: c.Number, Vector: *slot})
	}
	if len(rows) == 0 {
		return vectors, nil
	}
	d.decoder.Use(&d.descriptor, d.targets)
	return vectors, d.decoder.DecodeAll(&d.tuples, rows, d.expanded)
}
