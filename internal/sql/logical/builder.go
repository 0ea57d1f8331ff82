package logical

import (
	"iter"
	"slices"
	"sort"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/collation"
)

// systemSlots is room for a relation's system columns, which come before its own.
const systemSlots = 10

// Builder hands out the slots of one statement. An item is built from the inside out: fill in what gives its rows,
// give it columns with Table or Derived (a join has none), and then call Finish.
type Builder struct {
	// Slots has a reference to each column that is used, by its slot.
	Slots []*expr.Expr
	// Items has every item but the joins, in the order of their Outputs.
	Items []*From
}

// Reserve returns the first of n new slots.
func (b *Builder) Reserve(n int) int {
	b.Slots = append(b.Slots, make([]*expr.Expr, n)...)
	return len(b.Slots) - n
}

// Define returns a reference to a slot that holds e's value.
func (b *Builder) Define(slot int, e *expr.Expr) *expr.Expr {
	b.Slots[slot] = e.AsColumn(slot)
	return e.AsColumn(slot)
}

// NewSlot returns a reference to a new slot that holds e's value.
func (b *Builder) NewSlot(e *expr.Expr) *expr.Expr { return b.Define(b.Reserve(1), e) }

// Column returns a new reference to a slot that is in use.
func (b *Builder) Column(slot int) *expr.Expr { return new(*b.Slots[slot]) }

// giveOutputs reserves an item's own columns, and one more for its whole row.
func (b *Builder) giveOutputs(f *From, n int) {
	f.Outputs = b.Reserve(n + 1)
	f.End, b.Items = len(b.Slots), append(b.Items, f)
}

// Table makes f a relation that has so many columns, dropped ones included. TableColumn puts each to use.
func (b *Builder) Table(f *From, relation *catalog.Relation, columns int) {
	f.Relation, f.Columns = relation, map[int]*catalog.Column{}
	b.giveOutputs(f, systemSlots+1+columns)
}

// SlotOf returns the slot of a table's column, by its number.
func (f *From) SlotOf(number int) int { return f.Outputs + systemSlots + number }

// TableColumn returns a reference to a table's column. EXPLAIN qualifies it with table. order may be nil.
func (b *Builder) TableColumn(f *From, table string, c *catalog.Column, order *collation.Collation) *expr.Expr {
	e := expr.New(expr.Column, c.Type)
	e.Name, e.Table, e.Modifier, e.Slot = c.Name, table, c.Modifier, f.SlotOf(c.Number)
	if order != nil {
		e.Collation, e.Strength = order, expr.Implicit
	}
	b.Slots[e.Slot], f.Columns[e.Slot] = e, c
	return new(*e)
}

// Derived gives an item that is no table a column for each name, with the type and collation of one of models.
func (b *Builder) Derived(f *From, names []string, models []*expr.Expr) {
	b.giveOutputs(f, len(names))
	for i, name := range names {
		column := models[i].AsColumn(f.Outputs + i)
		column.Origin, column.Name, column.Position = nil, name, 0
		// A COLLATE clause does not reach beyond its query.
		if column.Strength == expr.Explicit {
			column.Strength = expr.Implicit
		}
		b.Slots[column.Slot] = column
	}
}

// Subquery returns a finished item with the rows of a query.
func (b *Builder) Subquery(q *Select) *From {
	f := &From{Query: q}
	b.Derived(f, q.Names, q.Targets)
	return f.Finish()
}

// Compute makes a slot of an item the value of an expression over its other columns.
func (b *Builder) Compute(f *From, slot int, e *expr.Expr) {
	if f.Computed == nil {
		f.Computed = map[int]*expr.Expr{}
	}
	b.Define(slot, e)
	f.Computed[slot] = e.Substitute(f.Computed)
}

// Nest returns the description of a subquery in an expression, and the Args of its node.
// For Some, the caller adds each operand with Operand, and then sets Test.
func (b *Builder) Nest(kind expr.SubqueryKind, f *From) (nested *expr.Nested, args []*expr.Expr) {
	for _, slot := range f.Free {
		args = append(args, b.Column(slot))
	}
	return &expr.Nested{Kind: kind, Query: f, Params: slices.Clone(f.Free), Correlated: len(f.Free), Volatile: f.Volatile}, args
}

// Operand returns what stands, in a subquery's Test, for a value that the caller appends to its node's Args.
func (b *Builder) Operand(nested *expr.Nested, value *expr.Expr) *expr.Expr {
	column := b.NewSlot(value)
	nested.Params = append(nested.Params, column.Slot)
	return column
}

// ItemOf returns the item that has a slot among its own columns, or nil.
func (b *Builder) ItemOf(slot int) *From {
	i := sort.Search(len(b.Items), func(i int) bool { return b.Items[i].End > slot })
	if i < len(b.Items) && b.Items[i].Outputs <= slot {
		return b.Items[i]
	}
	return nil
}

// Lineage yields the items whose columns e passes on unchanged, outermost first, each with the column's slot.
func (b *Builder) Lineage(e *expr.Expr) iter.Seq2[*From, int] {
	return func(yield func(*From, int) bool) {
		for e := e; e.Op == expr.Column; {
			item := b.ItemOf(e.Slot)
			if item == nil || !yield(item, e.Slot) {
				return
			}
			query := item.Query
			if item.With != nil {
				query = item.With.Body.Query
			}
			if query == nil || e.Slot-item.Outputs >= len(query.Names) {
				return
			}
			e = query.Targets[e.Slot-item.Outputs]
		}
	}
}

// Source returns the table's column that e passes on unchanged, or nils.
func (b *Builder) Source(e *expr.Expr) (*From, *catalog.Column) {
	for item, slot := range b.Lineage(e) {
		if item.Relation != nil {
			return item, item.Columns[slot]
		}
	}
	return nil, nil
}
