package plan

import (
	"slices"

	"github.com/pgsift/pgsift/internal/sql/bind"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/types"
)

// outputSlots returns the slots of an item's own columns, without the whole row.
func outputSlots(f *bind.From) (slots []int) {
	for slot := f.Outputs; slot < f.End-1; slot++ {
		slots = append(slots, slot)
	}
	return slots
}

func oneRow() Node { return &Values{Step: Step{Rows: 1}, Rows: make([][]*expr.Expr, 1)} }

// item plans one item of FROM, but not an inner or left join, under conditions that read only it.
func (p *planner) item(f *bind.From, conditions []*expr.Expr, wanted []int) rows {
	isStored := func(slot int) bool { return f.Computed[slot] == nil }
	early, late := split(conditions, func(e *expr.Expr) bool { return all(expr.Slots(e), isStored) })
	kept, computed := split(union(wanted, p.own(late...)), isStored)
	if len(computed) == 0 {
		return p.storedColumns(f, early, kept)
	}
	columns := p.columns(kept)
	for _, slot := range computed {
		columns = append(columns, p.folded(f.Computed[slot]))
	}
	input := p.storedColumns(f, early, p.own(columns...))
	return p.filter(rows{p.compute(input, columns), slices.Concat(kept, computed)}, late)
}

func (p *planner) storedColumns(f *bind.From, conditions []*expr.Expr, wanted []int) rows {
	var r rows
	switch slots := outputSlots(f); {
	case f.Relation != nil:
		scan, slots := p.scan(f, conditions, wanted, nil)
		return rows{scan, slots}
	case f.Join != nil:
		r = p.fullJoin(f.Join, union(wanted, p.own(conditions...)))
	case f.Query != nil:
		return p.subquery(f, f.Query, conditions, wanted)
	case f.With != nil && !f.With.Shared:
		return p.subquery(f, f.With.Body.Query, conditions, wanted)
	case f.With != nil:
		shared := p.sharedQuery(f.With)
		r = rows{&SharedScan{Step{shared.Root.Estimate().Rows, shared.Root.Estimate().Cost}, shared}, slots}
	case f.Work != nil:
		r = rows{&WorkScan{Step{Rows: defaultSetRows}, f.Work}, slots}
	case f.Set != nil:
		return p.setOperation(f, conditions, wanted)
	case f.Calls != nil:
		r = p.functionRows(rows{Node: oneRow()}, nil, f)
	default:
		values := &Values{Step: Step{Rows: float64(max(len(f.Rows), 1))}, Types: expr.Types(p.columns(slots)), Function: f.Function}
		for _, row := range f.Rows {
			values.Rows = append(values.Rows, p.localAll(each(row, p.folded), nil))
		}
		r = rows{values, slots}
	}
	return p.filter(r, conditions)
}

// substitute returns e with each of an item's own columns replaced by an expression.
func substitute(e *expr.Expr, f *bind.From, values []*expr.Expr) *expr.Expr {
	return e.Replace(func(n *expr.Expr) *expr.Expr {
		if n.Op == expr.Column && n.Slot >= f.Outputs && n.Slot < f.End {
			return values[n.Slot-f.Outputs]
		}
		return nil
	})
}

func (s *statement) and(conditions ...*expr.Expr) *expr.Expr {
	if conditions = slices.DeleteFunc(conditions, func(e *expr.Expr) bool { return e == nil }); len(conditions) == 0 {
		return nil
	}
	return expr.New(expr.And, s.bound.Bool, conditions...)
}

// subquery plans a query as the rows of an item. It tests inside what conditions
// it can, and leaves out the columns that nobody reads.
func (s *statement) subquery(f *bind.From, whole *bind.Select, conditions []*expr.Expr, wanted []int) rows {
	q := *whole
	q.Targets = slices.Clone(q.Targets)
	open := q.Limit == nil && q.Offset == nil && q.DistinctOn == 0 &&
		all(q.Targets, func(e *expr.Expr) bool { return !e.Has(expr.Windowed) && !e.Has(expr.SetCall) })
	var above, where, having []*expr.Expr
	for _, condition := range conditions {
		switch inside := substitute(condition, f, q.Targets); {
		case !open || inside.IsVolatile() || inside.Has(expr.Subquery) || inside.Size > maxPushedSize:
			above = append(above, condition)
		case !q.Grouped:
			where = append(where, inside)
		case len(q.GroupBy) > 0 && all(s.own(inside), func(slot int) bool { return slices.Contains(q.KeySlots, slot) }):
			where = append(where, beforeGrouping(&q, inside))
		default:
			having = append(having, inside)
		}
	}
	q.Where, q.Having = s.and(append(q.Where.Conjuncts(), where...)...), s.and(append(q.Having.Conjuncts(), having...)...)
	wanted = union(wanted, s.own(above...))
	slots := outputSlots(f)
	for i, target := range q.Targets[:len(slots)] {
		isKey := q.Distinct || slices.ContainsFunc(q.OrderBy, func(o bind.Ordering) bool { return o.Target == i })
		if !slices.Contains(wanted, slots[i]) && !isKey && !target.Has(expr.SetCall) && !target.IsVolatile() {
			q.Targets[i], slots[i] = target.AsConst(types.Element{Null: true}), noSlot
		}
	}
	return s.filter(rows{s.query(&q), slots}, above)
}

// maxPushedSize keeps a condition from doubling in size with each subquery that it enters.
const maxPushedSize = 1 << 12

// beforeGrouping rewrites a condition on a query's keys to read the rows that they are made from.
func beforeGrouping(q *bind.Select, condition *expr.Expr) *expr.Expr {
	return condition.Replace(func(n *expr.Expr) *expr.Expr {
		if i := slices.Index(q.KeySlots, n.Slot); n.Op == expr.Column && i >= 0 && !slices.Contains(expr.Slots(q.GroupBy[i]), n.Slot) {
			return q.GroupBy[i]
		}
		return nil
	})
}

func (s *statement) sharedQuery(with *bind.With) *Shared {
	if s.shared[with] == nil {
		root := within(s, nil, func() Node { return s.query(with.Body.Query) })
		if s.shared == nil {
			s.shared = map[*bind.With]*Shared{}
		}
		s.shared[with] = &Shared{with.Name, root, expr.Types(s.columns(outputSlots(with.Body)))}
	}
	return s.shared[with]
}
