package rewrite

import (
	"slices"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
)

// pullUp dissolves each subquery, view or WITH query that only joins, filters and computes, so that its tables are joined with the rest.
//
//	SELECT v.x FROM t, (SELECT a.x + 1 AS x, a.k FROM a, b WHERE p) v WHERE v.k = t.k
//	=>
//	SELECT a.x + 1 FROM t, a, b WHERE p AND a.k = t.k
//
// Where an outer join pads the subquery with NULLs, each column that is read must become NULL of itself.
func (r *rewriter) pullUp(q *logical.Select) bool {
	if f := q.From[0]; hasNoFrom(f) && r.dissolve(q, root(q)) {
		q.From = nil
		return true
	}
	return repeat(q, func(s site) bool {
		if f := s.from(); f.Query != nil {
			return !hasNoFrom(f) && r.dissolve(q, s)
		}
		if join := s.join(logical.InnerJoin); join == nil || join.On != nil || s.filter == nil {
			return false
		}
		// A subquery with no FROM leaves no item behind, so its join goes too.
		left, right := s.sides()
		for _, sides := range [][2]site{{left, right}, {right, left}} {
			if hasNoFrom(sides[0].from()) && r.dissolve(q, sides[0]) {
				*s.item = sides[1].from()
				return true
			}
		}
		return false
	})
}

func hasNoFrom(f *logical.From) bool { return f.Query != nil && len(f.Query.From) == 0 }

// dissolve pulls up the subquery at a site, if it may. It leaves one that has no FROM in its place, unread.
func (r *rewriter) dissolve(q *logical.Select, s site) bool {
	f := s.from()
	inner := f.Query
	switch {
	case f.Barrier || f.Volatile || !onlyPicks(inner) || isLimited(inner) || r.steps >= maxSteps:
		return false
	case len(inner.OrderBy) > 0 && (!q.Grouped || r.needsInputOrder(q, false)):
		return false
	case inner.Where != nil && s.filter == nil && len(inner.From) < 2:
		return false
	case len(logical.Leaves(inner.From...)) > 1 && len(logical.Leaves(slices.Concat(q.From, inner.From)...)) > maxLeaves:
		return false
	}
	values := outputValues(f, inner.Targets)
	if !r.maySpell(uses(q), values, s.nullable, inner.Has) {
		return false
	}
	r.steps++
	substitute(q, values)
	if len(inner.From) > 0 {
		*s.item = product(inner.From)
	}
	if s.filter != nil {
		*s.filter = and(inner.Where.Conjuncts(), (*s.filter).Conjuncts())
	} else if inner.Where != nil {
		s.from().Join.On = inner.Where
	}
	return true
}

// maySpell reports whether some values may be written out wherever their columns are used. If they must
// become NULL with the columns that they are made from, has says which those are.
func (r *rewriter) maySpell(used map[int]int, values map[int]*expr.Expr, nullable bool, has func(int) bool) bool {
	repeated := 0
	for slot, value := range values {
		count := used[slot]
		if count == 0 {
			continue
		}
		if value.Size > MaxTerms || count > 1 && value.IsCorrelated() || nullable && !logical.BecomesNull(value, has) {
			return false
		}
		repeated += (count - 1) * (value.Size - 1)
	}
	return r.mayRepeat(repeated)
}

// spellComputed writes out virtual columns and whole rows, so that they are made only for the rows that are kept.
//
//	SELECT t FROM t ORDER BY id LIMIT 3
//	=>
//	SELECT ROW(id, name) FROM t ORDER BY id LIMIT 3
func (r *rewriter) spellComputed(q *logical.Select) bool {
	return repeat(q, func(s site) bool {
		f := s.from()
		if len(f.Computed) == 0 || !r.maySpell(uses(q), f.Computed, s.nullable, f.Has) {
			return false
		}
		substitute(q, f.Computed)
		f.Computed = nil
		return true
	})
}

// merge makes one block of a subquery that groups, sorts or has windows, and a query that only filters, sorts and cuts its rows.
//
//	SELECT n + 1 FROM (SELECT k, count(*) AS n FROM t GROUP BY k) v WHERE n > 5 ORDER BY k LIMIT 3
//	=>
//	SELECT count(*) + 1 FROM t GROUP BY k HAVING count(*) > 5 ORDER BY k LIMIT 3
func (r *rewriter) merge(q *logical.Select) bool {
	f := q.From[0]
	if f.Query == nil || !mayMerge(q, f) || r.steps >= maxSteps {
		return false
	}
	f, above := Push(f, q.Where.Conjuncts())
	if len(above) > 0 {
		return false
	}
	inner, used := f.Query, map[int]int{}
	values := outputValues(f, inner.Targets)
	for _, target := range q.Targets {
		counting(used)(target)
	}
	if !r.maySpell(used, values, false, nil) {
		return false
	}
	r.steps++
	outer := *q
	*q = *inner
	q.Targets = slice.Map(outer.Targets, func(e *expr.Expr) *expr.Expr { return e.Substitute(values) })
	q.Names, q.OrderBy = outer.Names, outer.OrderBy
	q.Limit, q.Offset, q.WithTies = outer.Limit, outer.Offset, outer.WithTies
	// The subquery's order settles the query's ties.
	for _, term := range inner.OrderBy {
		term.Target = expr.Intern(&q.Targets, inner.Targets[term.Target])
		if !isSortKey(q, term.Target) {
			q.OrderBy = append(q.OrderBy, term)
		}
	}
	pruneAggregates(q)
	return true
}

func mayMerge(q *logical.Select, f *logical.From) bool {
	inner := f.Query
	if f.Barrier || f.Volatile || !onlyPicks(q) || isLimited(inner) || inner.Distinct || inner.DistinctOn > 0 || inner.HasSets() {
		return false
	}
	if !slice.All(q.Targets, isMovable) {
		return false
	}
	// A sort computes the targets of all rows, and LIMIT may have been what kept a bad one from them.
	return len(inner.OrderBy) == 0 || !q.WithTies && (!isLimited(q) || !slices.ContainsFunc(q.Targets, mayFail))
}

func isSortKey(q *logical.Select, target int) bool {
	return slices.ContainsFunc(q.OrderBy, func(o logical.Ordering) bool { return o.Target == target })
}
