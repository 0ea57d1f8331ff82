package rewrite

import (
	"slices"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/value/types"
)

// reduceOuterJoins stops a join from padding a side with NULLs that a later condition would reject, or that it never needs.
//
//	FROM a LEFT JOIN b ON b.k = a.k WHERE b.x > 0
//	=>
//	FROM a JOIN b ON b.k = a.k WHERE b.x > 0
func reduceOuterJoins(q *logical.Select) bool { return reduce(q.From[0], q.Where.Conjuncts()) }

// reduce takes the conditions that each of f's rows must pass to count.
func reduce(f *logical.From, conditions []*expr.Expr) (changed bool) {
	join := f.Join
	if join == nil {
		return false
	}
	rejects := func(side *logical.From) bool {
		return slices.ContainsFunc(conditions, func(e *expr.Expr) bool { return logical.RejectsNulls(e, side.Has) })
	}
	was := join.Kind
	if join.Kind == logical.FullJoin && rejects(join.Left) {
		join.Kind = logical.LeftJoin
	} else if join.Kind == logical.FullJoin && rejects(join.Right) {
		join.Kind, join.Left, join.Right = logical.LeftJoin, join.Right, join.Left
	}
	if join.Kind == logical.LeftJoin && (rejects(join.Right) || join.On == nil && hasOneRow(join.Right.Query)) {
		join.Kind = logical.InnerJoin
	}
	var left, right []*expr.Expr
	switch on := join.On.Conjuncts(); join.Kind {
	case logical.InnerJoin, logical.SemiJoin:
		left = slices.Concat(conditions, on)
		right = left
	case logical.LeftJoin, logical.AntiJoin:
		left, right = conditions, on
	default:
	}
	changed = reduce(join.Left, left)
	return reduce(join.Right, right) || changed || join.Kind != was
}

// hasOneRow reports whether a query, which may be nil, always gives exactly one row.
func hasOneRow(q *logical.Select) bool {
	if q == nil || isLimited(q) || q.HasSets() {
		return false
	}
	if q.Grouped {
		return len(q.GroupBy) == 0 && q.Sets == nil && q.Having == nil
	}
	return len(q.From) == 0 && q.Where == nil
}

// pruneJoins drops each left join whose columns nobody reads, and which cannot repeat a row.
//
//	SELECT a.x FROM a LEFT JOIN b ON b.id = a.b_id
//	=>
//	SELECT a.x FROM a
func (r *rewriter) pruneJoins(q *logical.Select) bool {
	return repeat(q, func(s site) bool {
		join := s.join(logical.LeftJoin)
		if join == nil || !r.facts.MatchesOnce(join.Right, join.On.Conjuncts()) || isReadBeyond(q, s) {
			return false
		}
		*s.item = join.Left
		return true
	})
}

// isReadBeyond reports whether anything but the join at a site reads its right side.
func isReadBeyond(q *logical.Select, s site) bool {
	whole := s.from()
	*s.item = whole.Join.Left
	read := columnsRead(q, whole.Join.Right)
	*s.item = whole
	return len(read) > 0
}

// antiJoins recognises a left join of which only the rows with no match are kept.
//
//	SELECT a.x FROM a LEFT JOIN b ON b.k = a.k WHERE b.k IS NULL
//	=>
//	SELECT a.x FROM a ANTI JOIN b ON b.k = a.k
func (r *rewriter) antiJoins(q *logical.Select) bool {
	return repeat(q, func(s site) bool {
		join := s.join(logical.LeftJoin)
		if join == nil || s.filter == nil {
			return false
		}
		whole := *s.filter
		unmatched, rest := slice.Partition(whole.Conjuncts(), func(e *expr.Expr) bool { return e.Op == expr.IsNull && r.showsMatch(e.Args[0], join) })
		if len(unmatched) == 0 {
			return false
		}
		*s.filter = and(rest)
		if isReadBeyond(q, s) {
			*s.filter = whole
			return false
		}
		join.Kind = logical.AntiJoin
		return true
	})
}

// showsMatch reports whether e is NULL in just those rows of a left join that have no match.
func (r *rewriter) showsMatch(e *expr.Expr, join *logical.Join) bool {
	if e.Op != expr.Column || !join.Right.Has(e.Slot) || e.Type.Kind == types.Composite {
		return false
	}
	return join.On != nil && logical.RejectsNulls(join.On, func(slot int) bool { return slot == e.Slot }) || r.facts.NeverNull(e, join.Right)
}

// uniqueSemiJoins makes an inner join, which may run in any order, of a semi join that cannot find two matches.
//
//	FROM a SEMI JOIN b ON b.id = a.b_id
//	=>
//	FROM a JOIN b ON b.id = a.b_id
func (r *rewriter) uniqueSemiJoins(q *logical.Select) bool {
	return repeat(q, func(s site) bool {
		join := s.join(logical.SemiJoin)
		if join == nil || join.Right.Join != nil || !r.facts.MatchesOnce(join.Right, join.On.Conjuncts()) {
			return false
		}
		join.Kind = logical.InnerJoin
		return true
	})
}
