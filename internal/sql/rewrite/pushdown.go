package rewrite

import (
	"slices"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
)

// pushConditions tests inside a subquery or a set operation the conditions that read only it.
//
//	FROM t, (SELECT k, count(*) AS n FROM a GROUP BY k) v WHERE v.k < 9 AND v.n > 1
//	=>
//	FROM t, (SELECT k, count(*) AS n FROM a WHERE k < 9 GROUP BY k HAVING count(*) > 1) v
//
// A condition passes below windows and DISTINCT ON if it tests only their keys, and into a security-barrier view if it is leakproof.
func pushConditions(q *logical.Select) (changed bool) {
	root(q).walk(func(s site) {
		f := s.from()
		if f.Query == nil && f.Set == nil || s.filter == nil {
			return
		}
		var kept []*expr.Expr
		for _, e := range (*s.filter).Conjuncts() {
			whole := false
			if readsOnly(e, f, q) {
				*s.item, whole = push(s.from(), e)
			}
			if !whole {
				kept = append(kept, e)
			}
		}
		*s.filter, changed = and(kept), changed || s.from() != f
	})
	return changed
}

// Push returns an item that tests inside what it can of some conditions on its rows, and the conditions that are
// left. It changes nothing that it is given. The planner calls it too, for those that a nested loop brings.
func Push(f *logical.From, conditions []*expr.Expr) (_ *logical.From, above []*expr.Expr) {
	for _, e := range conditions {
		var whole bool
		f, whole = push(f, e)
		if !whole {
			above = append(above, e)
		}
	}
	return f, above
}

// push reports whether the condition holds for all rows of the item that it returns.
func push(f *logical.From, condition *expr.Expr) (_ *logical.From, whole bool) {
	isComputed := func(slot int) bool { return f.Computed[slot] != nil }
	if !isMovable(condition) || logical.Reads(condition, isComputed) || f.Barrier && !isLeakproof(condition) {
		return f, false
	}
	pushed := new(*f)
	switch {
	case f.Query != nil:
		pushed.Query = withCondition(f, condition)
		if pushed.Query == nil {
			return f, false
		}
		whole = true
	case f.Set != nil && mayFilterArms(f, condition):
		pushed.Set, whole = new(*f.Set), true
		for side, arm := range f.Set.Arms {
			var taken bool
			pushed.Set.Arms[side], taken = push(arm, overOutputs(condition, f, f.Set.Columns[side]))
			whole = whole && taken
		}
	default:
		return f, false
	}
	return pushed.Finish(), whole
}

// overOutputs returns e with each of an item's columns replaced by the value at its position.
func overOutputs(e *expr.Expr, f *logical.From, values []*expr.Expr) *expr.Expr {
	return e.Replace(func(n *expr.Expr) *expr.Expr {
		if n.Op == expr.Column && f.Has(n.Slot) {
			return values[n.Slot-f.Outputs]
		}
		return nil
	})
}

func mayFilterArms(f *logical.From, condition *expr.Expr) bool {
	if f.Set.Kind != logical.Except {
		return f.Set.Recursion == nil
	}
	// It must not keep a row and drop the equal one that would have removed it.
	tellsApart := false
	condition.Walk(func(e *expr.Expr) {
		tellsApart = tellsApart || e.Op == expr.Column && f.Has(e.Slot) && !logical.EqualIsIdentical(e)
	})
	return !tellsApart && !mayFail(condition)
}

// withCondition returns a copy of a subquery whose rows all pass a condition on its results, or nil.
func withCondition(f *logical.From, condition *expr.Expr) *logical.Select {
	q := new(*f.Query)
	inside := overOutputs(condition, f, q.Targets)
	if isLimited(q) || q.HasSets() || !isMovable(inside) || !keepsWholePartitions(f, condition) {
		return nil
	}
	clause := &q.Where
	if q.Grouped {
		if early := beforeGrouping(q, inside); early != nil {
			inside = early
		} else {
			clause = &q.Having
		}
	}
	if conditions := (*clause).Conjuncts(); !holds(conditions, inside) {
		*clause = and(conditions, []*expr.Expr{inside})
	}
	return q
}

// beforeGrouping returns a condition on a query's groups as one on the rows that they are made from, or nil.
func beforeGrouping(q *logical.Select, condition *expr.Expr) *expr.Expr {
	isResult := func(slot int) bool { return slices.Contains(q.ResultSlots, slot) || q.Masks[slot] != nil }
	isKey := func(slot int) bool { return slices.Contains(q.KeySlots, slot) }
	if logical.Reads(condition, isResult) || len(q.GroupBy) == 0 || q.Sets != nil && !logical.Reads(condition, isKey) {
		return nil
	}
	possible := true
	early := condition.Replace(func(e *expr.Expr) *expr.Expr {
		i := slices.Index(q.KeySlots, e.Slot)
		if e.Op != expr.Column || i < 0 {
			return nil
		}
		key := q.GroupBy[i]
		// A column that a primary key determines is grouped as plain bytes.
		if key.Type != e.Type && key.Op == expr.Relabel {
			key = key.Args[0]
		}
		possible = possible && q.IsInEverySet(i) && isPerRow(key)
		return key
	})
	if !possible || !isMovable(early) {
		return nil
	}
	return early
}

// keepsWholePartitions reports whether a condition on a subquery's results reads only keys of each of its windows, and of its DISTINCT ON.
func keepsWholePartitions(f *logical.From, condition *expr.Expr) bool {
	q := f.Query
	var windows []*expr.Expr
	for _, target := range q.Targets {
		target.Walk(func(e *expr.Expr) {
			if e.Op == expr.Windowed {
				windows = append(windows, e)
			}
		})
	}
	return slice.All(expr.Slots(condition), func(slot int) bool {
		if !f.Has(slot) {
			return true
		}
		target := slot - f.Outputs
		isKey := q.DistinctOn == 0 || slices.ContainsFunc(q.OrderBy[:q.DistinctOn], func(o logical.Ordering) bool { return o.Target == target })
		return isKey && slice.All(windows, func(w *expr.Expr) bool { return expr.Index(w.Keys()[:w.Over.Partitions], q.Targets[target]) >= 0 })
	})
}
