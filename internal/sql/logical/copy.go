package logical

import (
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/expr"
)

// MaxQueries bounds the query levels of a plan. A WITH query counts each time that it is copied into a reader.
const MaxQueries = 20_000

// ErrTooManyQueries is the error for a statement past MaxQueries.
var ErrTooManyQueries = sqlstate.Errorf(sqlstate.StatementTooComplex, "the statement expands to more than %d subqueries", MaxQueries).
	WithHint("Mark WITH queries that are used often as MATERIALIZED.")

// Copier makes copies that may be changed, and that have slots of their own, so that two of one item can
// stand in one block. A reader of a WITH query that is not shared becomes a subquery. Subqueries in
// expressions are closed, and are not copied.
type Copier struct {
	*Builder
	// Err is set once a copy is incomplete.
	Err error

	inlined int
	// moved has the new slot for each old one, and outer what stands for an outer column.
	moved map[int]int
	outer map[int]*expr.Expr
}

// Item returns a finished copy of f, which reads some values in place of the outer columns with their slots.
func (c *Copier) Item(f *From, outer map[int]*expr.Expr) *From {
	c.moved, c.outer = map[int]int{}, outer
	return c.item(f)
}

// Query returns a copy of a block.
func (c *Copier) Query(q *Select) *Select {
	c.moved, c.outer = map[int]int{}, nil
	return c.query(q)
}

// Expr returns e as it reads the columns of the last copy.
func (c *Copier) Expr(e *expr.Expr) *expr.Expr { return e.Replace(c.column) }

func (c *Copier) column(e *expr.Expr) *expr.Expr {
	if e.Op != expr.Column {
		return nil
	}
	slot, isMoved := c.moved[e.Slot]
	if !isMoved {
		return c.outer[e.Slot]
	}
	moved := *e
	moved.Slot = slot
	return &moved
}

// move gives an old slot's column a new one.
func (c *Copier) move(old, slot int) int {
	c.moved[old] = slot
	c.Slots[slot] = c.column(c.Slots[old])
	return slot
}

func (c *Copier) item(old *From) *From {
	f := new(*old)
	switch {
	case old.Join != nil:
		f.Join = new(*old.Join)
		f.Join.Left = c.item(old.Join.Left)
		f.Join.Right = c.item(old.Join.Right)
	case old.Set != nil:
		f.Set = new(*old.Set)
		for side, arm := range old.Set.Arms {
			f.Set.Arms[side] = c.item(arm)
			f.Set.Columns[side] = c.list(old.Set.Columns[side])
		}
	case old.Query != nil:
		f.Query = c.query(old.Query)
	case old.With != nil && !old.With.Shared:
		c.inline(f)
	}
	if old.Join == nil {
		c.outputs(f, old)
	}
	if f.Query == nil && f.Set == nil {
		f.Calls, f.Rows = slices.Clone(old.Calls), slices.Clone(old.Rows)
		for i, row := range f.Rows {
			f.Rows[i] = slices.Clone(row)
		}
		f.Change(c.Expr)
	}
	return f.Finish()
}

func (c *Copier) inline(reader *From) {
	c.inlined++
	if c.inlined > MaxQueries {
		c.Err = ErrTooManyQueries
		return
	}
	reader.Query, reader.With = c.query(reader.With.Body.Query), nil
}

func (c *Copier) outputs(f, old *From) {
	c.giveOutputs(f, old.End-old.Outputs-1)
	shift := f.Outputs - old.Outputs
	for slot := old.Outputs; slot < old.End; slot++ {
		if c.Slots[slot] != nil {
			c.move(slot, slot+shift)
		}
	}
	if old.Columns != nil {
		f.Columns = make(map[int]*catalog.Column, len(old.Columns))
		for slot, column := range old.Columns {
			f.Columns[slot+shift] = column
		}
	}
	if old.Computed != nil {
		f.Computed = make(map[int]*expr.Expr, len(old.Computed))
		for slot, value := range old.Computed {
			f.Computed[slot+shift] = c.Expr(value)
		}
	}
}

func (c *Copier) list(old []*expr.Expr) []*expr.Expr {
	list := slices.Clone(old)
	Change(c.Expr).list(list)
	return list
}

func (c *Copier) query(old *Select) *Select {
	q := new(*old)
	q.From = make([]*From, len(old.From))
	for i, f := range old.From {
		q.From[i] = c.item(f)
	}
	q.KeySlots, q.ResultSlots = c.groupSlots(old, old.KeySlots), c.groupSlots(old, old.ResultSlots)
	if old.Masks != nil {
		q.Masks = make(map[int][]int, len(old.Masks))
		for slot, keys := range old.Masks {
			q.Masks[c.move(slot, c.Reserve(1))] = keys
		}
	}
	q.GroupBy, q.Aggregates = slices.Clone(old.GroupBy), slices.Clone(old.Aggregates)
	q.Targets, q.OrderBy = slices.Clone(old.Targets), slices.Clone(old.OrderBy)
	q.Change(c.Expr)
	return q
}

func (c *Copier) groupSlots(q *Select, old []int) (slots []int) {
	for _, slot := range old {
		if q.Has(slot) {
			slots = append(slots, c.moved[slot])
		} else {
			slots = append(slots, c.move(slot, c.Reserve(1)))
		}
	}
	return slots
}
