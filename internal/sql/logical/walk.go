package logical

import (
	"slices"

	"github.com/pgsift/pgsift/internal/sql/expr"
)

// Has reports whether a slot is one of the columns that the item shows.
func (f *From) Has(slot int) bool {
	for f.Join != nil {
		if f.Join.Right.Has(slot) {
			return true
		}
		f = f.Join.Left
	}
	return f.Outputs <= slot && slot < f.End
}

// Has reports whether a slot is a column of one of the query's items.
func (q *Select) Has(slot int) bool {
	return slices.ContainsFunc(q.From, func(f *From) bool { return f.Has(slot) })
}

// HasSets reports whether the query's targets call a function that returns rows.
func (q *Select) HasSets() bool {
	return slices.ContainsFunc(q.Targets, func(e *expr.Expr) bool { return e.Has(expr.SetCall) })
}

// Reads reports whether e reads one of some columns.
func Reads(e *expr.Expr, has func(slot int) bool) bool {
	if e.Op == expr.Column {
		return has(e.Slot)
	}
	return slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return Reads(arg, has) })
}

// Body returns the item with the rows of a subquery in an expression.
func Body(nested *expr.Nested) *From {
	f, _ := nested.Query.(*From)
	return f
}

// Children returns the items directly within f. The query of WITH that it reads is not among them.
func (f *From) Children() []*From {
	switch {
	case f.Join != nil:
		return []*From{f.Join.Left, f.Join.Right}
	case f.Set != nil:
		return f.Set.Arms[:]
	case f.Query != nil:
		return f.Query.From
	}
	return nil
}

// Walk visits f and the items within it, parents first, but no subquery in an expression.
func (f *From) Walk(visit func(*From)) {
	visit(f)
	for _, child := range f.Children() {
		child.Walk(visit)
	}
}

// Leaves returns the items of a tree of joins that are no joins, from left to right.
func Leaves(items ...*From) (leaves []*From) {
	var add func(*From)
	add = func(f *From) {
		if f.Join == nil {
			leaves = append(leaves, f)
			return
		}
		add(f.Join.Left)
		add(f.Join.Right)
	}
	for _, f := range items {
		add(f)
	}
	return leaves
}

// Change is a function that returns an expression, or another in its place.
type Change func(*expr.Expr) *expr.Expr

func (change Change) optional(e **expr.Expr) {
	if *e == nil {
		return
	}
	// Nothing is written unless it changes, so that a shared plan can be walked.
	if changed := change(*e); changed != *e {
		*e = changed
	}
}

func (change Change) list(list []*expr.Expr) {
	for i := range list {
		change.optional(&list[i])
	}
}

// aggregate returns a Result whose call has other inputs, or the same one.
func (change Change) aggregate(result *expr.Expr) *expr.Expr {
	old := result.Aggregate
	call := *old
	call.Args, call.Order = slices.Clone(old.Args), slices.Clone(old.Order)
	change.list(call.Args)
	change.optional(&call.Filter)
	for i := range call.Order {
		change.optional(&call.Order[i].Expr)
	}
	if call.Filter == old.Filter && slices.Equal(call.Args, old.Args) && slices.Equal(call.Order, old.Order) {
		return result
	}
	changed := *result
	changed.Aggregate = &call
	return &changed
}

// ChangeInputs applies a change to the query's expressions that read the rows of FROM, apart from those of its items.
func (q *Select) ChangeInputs(change Change) {
	change.optional(&q.Where)
	change.list(q.GroupBy)
	Change(change.aggregate).list(q.Aggregates)
	if !q.Grouped {
		change.list(q.Targets)
	}
}

// Change applies a change to all of the query's expressions, apart from those of its items.
func (q *Select) Change(change Change) {
	q.ChangeInputs(change)
	if q.Grouped {
		change.list(q.Targets)
	}
	change.optional(&q.Having)
	change.optional(&q.Limit)
	change.optional(&q.Offset)
}

// Change applies a change to the item's expressions, apart from those of its Children and its Computed columns.
func (f *From) Change(change Change) {
	change.optional(&f.Sample)
	change.list(f.Calls)
	for _, row := range f.Rows {
		change.list(row)
	}
	switch {
	case f.Query != nil:
		f.Query.Change(change)
	case f.Join != nil:
		change.optional(&f.Join.On)
	case f.Set != nil:
		change.list(f.Set.Columns[0])
		change.list(f.Set.Columns[1])
	}
}

// Visiting returns a Change that only looks.
func Visiting(visit func(*expr.Expr)) Change {
	return func(e *expr.Expr) *expr.Expr {
		visit(e)
		return e
	}
}

// Finish sets Free and Volatile, from the item's expressions and its finished Children. It returns f.
func (f *From) Finish() *From {
	var read []int
	volatile := false
	note := func(e *expr.Expr) {
		if e.Op == expr.Column {
			read = append(read, e.Slot)
		}
	}
	f.Change(Visiting(func(e *expr.Expr) {
		e.Walk(note)
		volatile = volatile || e.IsVolatile()
	}))
	children := f.Children()
	if f.With != nil && !f.With.Shared {
		children = []*From{f.With.Body}
	}
	for _, child := range children {
		read, volatile = append(read, child.Free...), volatile || child.Volatile
	}
	if f.Work != nil {
		read = append(read, f.Work.WorkSlot)
	}
	if f.Query != nil {
		volatile = volatile || slices.ContainsFunc(f.Query.Aggregates, func(e *expr.Expr) bool { return e.Aggregate.Function.Volatile })
	}
	slices.Sort(read)
	f.Free, f.Volatile = slices.DeleteFunc(slices.Compact(read), f.defines), volatile
	return f
}

// defines reports whether a slot that the item's expressions or Children read gets its value within it.
func (f *From) defines(slot int) bool {
	switch {
	case f.Query != nil:
		q := f.Query
		return q.Has(slot) || slices.Contains(q.KeySlots, slot) || slices.Contains(q.ResultSlots, slot) || q.Masks[slot] != nil
	case f.Set != nil:
		set := f.Set
		return set.Arms[0].Has(slot) || set.Arms[1].Has(slot) || set.Recursion != nil && set.Recursion.WorkSlot == slot
	}
	return f.Has(slot)
}
