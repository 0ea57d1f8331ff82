package rewrite

import (
	"slices"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
)

// semiJoins turns the conditions EXISTS, IN and their opposites into joins.
//
//	FROM a WHERE EXISTS (SELECT FROM b WHERE b.k = a.k) AND a.x NOT IN (SELECT c.x FROM c)
//	=>
//	FROM a SEMI JOIN b ON b.k = a.k ANTI JOIN c ON a.x = c.x
//
// A NULL on either side leaves NOT IN in doubt. Where there may be one, the join's test is "a.x = c.x IS NOT FALSE",
// which has no key, and so is made only if the subquery is correlated.
func (r *rewriter) semiJoins(q *logical.Select) (changed bool) {
	for _, s := range filters(q) {
		var kept []*expr.Expr
		for _, e := range (*s.filter).Conjuncts() {
			if join := r.semiJoin(q, s, e); join != nil {
				*s.item, changed = join, true
			} else {
				kept = append(kept, e)
			}
		}
		*s.filter = and(kept)
	}
	return changed
}

// semiJoin returns the join that stands for one of a site's conditions, or nil.
func (r *rewriter) semiJoin(q *logical.Select, s site, condition *expr.Expr) *logical.From {
	kind, left := logical.SemiJoin, s.from()
	if condition.Op == expr.Not {
		kind, condition = logical.AntiJoin, condition.Args[0]
	}
	if !isTest(condition) || !readsOnly(condition, left, q) {
		return nil
	}
	if r.steps >= maxSteps || len(logical.Leaves(q.From...)) >= maxLeaves {
		return nil
	}
	right, test := r.open(condition)
	body, correlated := right.Query, slices.ContainsFunc(right.Free, q.Has)
	var on []*expr.Expr
	if correlated {
		r.normalizeApart(body)
		if !onlyPicks(body) || isLimited(body) || !isSelfContained(body, q) || test != nil && !slice.All(body.Targets, isMovable) {
			return nil
		}
		if test != nil {
			test = test.Substitute(outputValues(right, body.Targets))
		}
		right, on = body.From[0], body.Where.Conjuncts()
	}
	if kind == logical.AntiJoin && test != nil && !r.facts.NeverNull(test, left, right) {
		if !correlated {
			return nil
		}
		test = orElse(test, 1)
	}
	r.steps++
	return joined(kind, left, right, and(on, test.Conjuncts()))
}

// isTest reports whether e is EXISTS, IN, ANY or ALL over a subquery, and may be computed in another way.
func isTest(e *expr.Expr) bool {
	return e.Op == expr.Subquery && (e.Nested.Kind == expr.Exists || e.Nested.Kind == expr.Some && !e.Nested.Single) && mayOpen(e)
}

func mayOpen(e *expr.Expr) bool {
	return !e.IsVolatile() && slice.All(e.Args, isMovable) && slice.All(e.Args, isPerRow)
}

// open returns a copy of a subquery that reads the columns of the block around it directly, and its test, if it has one.
func (r *rewriter) open(e *expr.Expr) (body *logical.From, test *expr.Expr) {
	args := make(map[int]*expr.Expr, len(e.Args))
	for i, slot := range e.Nested.Params {
		args[slot] = e.Args[i]
	}
	body = r.copier.Item(logical.Body(e.Nested), args)
	if e.Nested.Test != nil {
		test = r.copier.Expr(e.Nested.Test)
	}
	r.stripForTest(body, e.Nested)
	return body.Finish(), test
}

// normalizeApart normalizes a block that may not be kept.
func (r *rewriter) normalizeApart(q *logical.Select) {
	steps, repeatedTerms := r.steps, r.repeatedTerms
	r.normalize(q)
	r.steps, r.repeatedTerms = steps, repeatedTerms
}

// stripForTest takes out of a subquery what has no say in whether it has a row, or one that passes a test.
func (r *rewriter) stripForTest(body *logical.From, nested *expr.Nested) {
	q := body.Query
	if nested.Kind != expr.Exists && (nested.Kind != expr.Some || nested.Single) || q.Offset != nil || q.HasSets() {
		return
	}
	if nested.Kind == expr.Exists && r.rowCount(q.Limit) > 0 {
		q.Limit, q.WithTies = nil, false
	}
	if q.Limit != nil || nested.Kind == expr.Some && q.DistinctOn > 0 {
		return
	}
	q.Distinct, q.DistinctOn, q.OrderBy, q.Targets = false, 0, nil, q.Targets[:len(q.Names)]
	if nested.Kind == expr.Exists {
		q.Targets = slice.Map(q.Targets, null)
		pruneAggregates(q)
	}
}

// isSelfContained reports whether a subquery has a FROM, and that reads nothing of the block around it.
func isSelfContained(body, outer *logical.Select) bool {
	finishJoins(body.From...)
	return len(body.From) > 0 && !slices.ContainsFunc(body.From[0].Free, outer.Has)
}
