package plan

import (
	"slices"

	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/value/types"
)

// substitute returns e with each of an item's own columns replaced by an expression.
func substitute(e *expr.Expr, f *logical.From, values []*expr.Expr) *expr.Expr {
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
	} else if len(conditions) == 1 {
		return conditions[0]
	}
	return expr.New(expr.And, s.bound.Bool, conditions...)
}

// subquery plans a query as the rows of an item. It tests inside what conditions
// it can, and leaves out the columns that nobody reads.
func (s *statement) subquery(f *logical.From, whole *logical.Select, conditions []*expr.Expr, wanted []int) rows {
	q := *whole
	q.Targets = slices.Clone(q.Targets)
	open := q.Limit == nil && q.Offset == nil && !hasSets(q.Targets)
	var above, where, having []*expr.Expr
	for _, condition := range conditions {
		switch inside := substitute(condition, f, q.Targets); {
		case !open || inside.IsVolatile() || isCorrelated(inside) || !isSmall(inside) || !mayFilterFirst(&q, f, condition):
			above = append(above, condition)
		case !q.Grouped:
			where = append(where, inside)
		case len(q.GroupBy) > 0 && q.Sets == nil && !hasSets(q.GroupBy) && all(s.own(inside), func(slot int) bool { return slices.Contains(q.KeySlots, slot) }):
			where = append(where, beforeGrouping(&q, inside))
		default:
			having = append(having, inside)
		}
	}
	q.Where, q.Having = s.and(append(q.Where.Conjuncts(), where...)...), s.and(append(q.Having.Conjuncts(), having...)...)
	wanted = union(wanted, s.own(above...))
	slots := outputSlots(f)
	for i, target := range q.Targets[:len(slots)] {
		isKey := q.Distinct || slices.ContainsFunc(q.OrderBy, func(o logical.Ordering) bool { return o.Target == i })
		if !slices.Contains(wanted, slots[i]) && !isKey && !target.Has(expr.SetCall) && !target.IsVolatile() {
			q.Targets[i], slots[i] = target.AsConst(types.Element{Null: true}), noSlot
		}
	}
	return s.filter(rows{s.query(&q), slots}, above)
}

// isSmall keeps an expression from doubling in size with each subquery that it enters.
func isSmall(e *expr.Expr) bool { return e.Size <= 1<<12 }

// isPerRow reports whether a target has one value for each row, and reads no other row.
func isPerRow(e *expr.Expr) bool { return !e.Has(expr.Windowed) && !e.Has(expr.SetCall) }

// onlyPicks reports whether a query's rows are some of those that it reads, one for one.
func onlyPicks(q *logical.Select) bool {
	return !q.Grouped && !q.Distinct && q.DistinctOn == 0 && all(q.Targets, isPerRow)
}

// beforeGrouping rewrites a condition on a query's keys to read the rows that they are made from.
func beforeGrouping(q *logical.Select, condition *expr.Expr) *expr.Expr {
	return condition.Replace(func(n *expr.Expr) *expr.Expr {
		if i := slices.Index(q.KeySlots, n.Slot); n.Op == expr.Column && i >= 0 && !slices.Contains(expr.Slots(q.GroupBy[i]), n.Slot) {
			return q.GroupBy[i]
		}
		return nil
	})
}

// mayFilterFirst reports whether a condition on a query's result removes the same rows if it is tested before
// windows and DISTINCT ON: it must keep or drop each of their partitions whole.
func mayFilterFirst(q *logical.Select, f *logical.From, condition *expr.Expr) bool {
	windows := collect(q.Targets, func(e *expr.Expr) bool { return e.Op == expr.Windowed })
	return all(expr.Slots(condition), func(slot int) bool {
		if slot < f.Outputs || slot >= f.End {
			return true
		}
		target := slot - f.Outputs
		isKey := q.DistinctOn == 0 || slices.ContainsFunc(q.OrderBy[:q.DistinctOn], func(o logical.Ordering) bool { return o.Target == target })
		return isKey && all(windows, func(w *expr.Expr) bool { return expr.Index(w.Keys()[:w.Over.Partitions], q.Targets[target]) >= 0 })
	})
}

// merged returns a query with a LIMIT, or of only min and max, as one level with the plain subquery that it reads,
// so that an index can give its first rows. It returns nil for any other query.
func (s *statement) merged(q *logical.Select) *logical.Select {
	if q.Grouped && !isOfExtremes(q) || !q.Grouped && q.Limit == nil || len(q.From) != 1 || len(q.From[0].Computed) > 0 {
		return nil
	}
	f, inner := q.From[0], q.From[0].Query
	// With a second reader, the body's slots would stand for two rows at once.
	if f.With != nil && !f.With.Shared && f.With.Readers == 1 {
		inner = f.With.Body.Query
	}
	if inner == nil || !onlyPicks(inner) || inner.Limit != nil || inner.Offset != nil || !all(inner.Targets, isRepeatable) ||
		inner.OrderBy != nil && (q.OrderBy != nil || !onlyPicks(q)) {
		return nil
	}
	inside := func(e *expr.Expr) *expr.Expr { return substitute(e, f, inner.Targets) }
	one, conditions := *q, each(q.Where.Conjuncts(), inside)
	one.From, one.Targets, one.Where = inner.From, each(q.Targets, inside), s.and(append(inner.Where.Conjuncts(), conditions...)...)
	for _, o := range inner.OrderBy {
		o.Target = expr.Intern(&one.Targets, inner.Targets[o.Target])
		one.OrderBy = append(one.OrderBy, o)
	}
	one.Aggregates = each(q.Aggregates, func(result *expr.Expr) *expr.Expr {
		moved, call := *result, *result.Aggregate
		call.Args, moved.Aggregate = each(call.Args, inside), &call
		return &moved
	})
	if !all(slices.Concat(one.Targets, conditions), isSmall) {
		return nil
	}
	return &one
}

func isOfExtremes(q *logical.Select) bool {
	return len(q.GroupBy) == 0 && all(q.Aggregates, func(result *expr.Expr) bool { return isExtreme(result.Aggregate) })
}
