package exec

import (
	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// workTable is the rows of one round of a recursive query. A counter or a walk up a tree has one row a
// round, which would take longer to store and load than to compute. If that row is all words, it stays in lone.
type workTable struct {
	store *rowstore.Store
	// lone is nil unless every column is a word.
	lone   *batch.Batch
	isLone bool
}

func (c *Cursor) newWorkTable(columns []*types.Type) (_ *workTable, err error) {
	w := &workTable{store: c.newStore(columns)}
	if !slice.All(columns, func(t *types.Type) bool { return t.Kind.InWord() }) {
		return w, nil
	}
	mem := c.Mem.NewChild("lone row", memctx.Bump)
	w.lone = &batch.Batch{Columns: make([]*batch.Vector, len(columns)), Rows: batch.First(1)}
	for i := 0; i < len(columns) && err == nil; i++ {
		w.lone.Columns[i], err = batch.NewShortVector(mem, columns[i].Kind, 1)
	}
	return w, err
}

func (w *workTable) isEmpty() bool { return !w.isLone && w.store.Rows() == 0 }

func (w *workTable) reset() {
	w.isLone = false
	if w.store.Rows() > 0 {
		w.store.Reset()
	}
}

func (w *workTable) add(columns []*batch.Vector, rows batch.Rows) error {
	if w.lone != nil && len(rows) == 1 && w.isEmpty() {
		w.isLone = true
		copyWords(w.lone.Columns, columns, rows[0])
		return nil
	}
	if w.isLone {
		w.isLone = false
		if err := w.store.Add(w.lone); err != nil {
			return err
		}
	}
	return w.store.Add(&batch.Batch{Columns: columns, Rows: rows})
}

// copyWords makes a row of some vectors the first of others.
func copyWords(to, from []*batch.Vector, row uint16) {
	for i, v := range to {
		v.Reset()
		v.Words[0] = from[i].Words[row]
		if from[i].IsNull(row) {
			v.SetNull(0)
		}
	}
}

// swap exchanges the rows of two tables. Their scans must rewind.
func (w *workTable) swap(other *workTable) {
	w.store.Swap(other.store)
	w.lone, other.lone = other.lone, w.lone
	w.isLone, other.isLone = other.isLone, w.isLone
}

type workScan struct {
	table   *workTable
	reader  *rowstore.Reader
	isBegun bool
}

func (c *Cursor) newWorkScan(n *plan.WorkScan, who participant) (operator, error) {
	table := who.cell(n.With.WorkSlot).work
	reader, err := c.newReader(table.store)
	return &workScan{table: table, reader: reader}, err
}

func (s *workScan) columns() []*batch.Vector { return s.reader.Columns() }

func (s *workScan) rewind() { s.isBegun = false }

func (s *workScan) next() (batch.Rows, error) {
	isFirst := !s.isBegun
	s.isBegun = true
	switch {
	case !s.table.isLone:
		if isFirst {
			s.reader.Rewind()
		}
		return s.reader.Next()
	case isFirst:
		copyWords(s.reader.Columns(), s.table.lone.Columns, 0)
		return batch.First(1), nil
	}
	return nil, nil
}
