package rewrite

import (
	"slices"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
)

// unnest answers a correlated subquery for all rows at once, by a left join, unless an index makes the loop cheaper.
//
//	SELECT (SELECT count(*) + 1 FROM b WHERE b.k = a.k) FROM a
//	=>
//	SELECT coalesce(g.n, 0) + 1 FROM a LEFT JOIN (SELECT count(*) AS n, k FROM b GROUP BY k) g ON g.k = a.k
//
// The subquery may read outer columns only in equalities of its WHERE. It is an aggregate, a look-up by
// a unique key, the first row in some order, or an EXISTS that is no condition by itself, as under an OR.
func (r *rewriter) unnest(q *logical.Select, inOrder bool) bool {
	// A join does not keep the order of its rows.
	leaves := logical.Leaves(q.From...)
	if inOrder && len(leaves) == 1 || len(q.OrderBy) == 0 && slices.ContainsFunc(leaves, isSorted) {
		return false
	}
	u := unnester{rewriter: r, q: q, before: &logical.Select{From: []*logical.From{q.From[0]}}}
	_, plain := slice.Partition(q.Where.Conjuncts(), (*expr.Expr).IsCorrelated)
	u.before.Where = and(plain)
	q.ChangeInputs(func(e *expr.Expr) *expr.Expr { return e.Replace(u.replace) })
	return len(leaves) != len(logical.Leaves(q.From...))
}

func isSorted(f *logical.From) bool {
	q := f.Query
	if f.With != nil {
		q = f.With.Body.Query
	}
	return q != nil && len(q.OrderBy) > 0 && q.DistinctOn == 0
}

// unnester unnests the subqueries of one block.
type unnester struct {
	*rewriter
	q *logical.Select
	// before has the rows for which they would run.
	before *logical.Select
	// met has the subqueries so far, and results what stands for each, or nil.
	met, results []*expr.Expr
}

func (u *unnester) replace(e *expr.Expr) *expr.Expr {
	if e.Op != expr.Subquery || e.Nested.Kind != expr.Scalar && e.Nested.Kind != expr.Exists || !logical.Reads(e, u.q.Has) || !mayOpen(e) {
		return nil
	}
	i := expr.Intern(&u.met, e)
	if i == len(u.results) {
		u.results = append(u.results, u.join(e))
	}
	return u.results[i]
}

// join adds a subquery to the block's FROM, and returns its result. It returns nil if that is not possible, or does not pay.
func (u *unnester) join(e *expr.Expr) *expr.Expr {
	if len(logical.Leaves(u.q.From...)) >= maxLeaves {
		return nil
	}
	opened, _ := u.open(e)
	body := opened.Query
	u.normalizeApart(body)
	d := u.decorrelate(body, u.q)
	if d == nil {
		return nil
	}
	var result *expr.Expr
	switch {
	case e.Nested.Kind == expr.Exists:
		result = d.exists()
	case body.Grouped:
		result = d.aggregates()[0]
	default:
		result = d.firstRow()
	}
	if result == nil || !u.pays(d, u.runs(e), e.Nested.Kind == expr.Exists) {
		return nil
	}
	u.q.From[0] = joined(logical.LeftJoin, u.q.From[0], d.item, d.on)
	return result
}

// runs returns how to estimate the number of times that a subquery would run.
func (u *unnester) runs(e *expr.Expr) func() float64 {
	return func() float64 {
		runs := u.distinctRuns(u.before, e.Args)
		// A subquery in the select list runs only for the rows that are shown.
		q := u.q
		if wanted := u.rowsWanted(q); wanted >= 0 && onlyPicks(q) && !decides(q, e) {
			runs = min(runs, float64(wanted))
		}
		return runs
	}
}

// decides reports whether a part of an expression has a say in which rows a query gives first.
func decides(q *logical.Select, part *expr.Expr) (found bool) {
	list := q.Where.Conjuncts()
	for _, term := range q.OrderBy {
		list = append(list, q.Targets[term.Target])
	}
	for _, e := range list {
		e.Walk(func(n *expr.Expr) { found = found || n.Nested == part.Nested })
	}
	return found
}

// distinctRuns estimates how often a subquery with some arguments runs for a query's rows. The executor remembers results.
func (r *rewriter) distinctRuns(rows *logical.Select, args []*expr.Expr) float64 {
	const remembered = 1 << 14
	groups := &logical.Select{From: rows.From, Where: rows.Where, Grouped: true, GroupBy: args}
	for _, arg := range args {
		groups.KeySlots = append(groups.KeySlots, r.NewSlot(arg).Slot)
	}
	estimate, _ := r.estimate(groups)
	if estimate.Rows > remembered {
		estimate, _ = r.estimate(rows)
	}
	return estimate.Rows
}

// pays reports whether computing a subquery once for all values costs clearly less than running it for each.
func (r *rewriter) pays(d *decorrelated, runs func() float64, stopsAtFirst bool) bool {
	// In microseconds. An estimate of few rows is often far too low, and the loop then costs without bound.
	const fewestRuns, restartCost, buildRowCost, leastGain = 10, 2, 0.03, 500
	if r.Off&Costing != 0 {
		return true
	}
	looped := *d.body
	if stopsAtFirst {
		looped.Limit = r.count(1)
	}
	once, known := r.estimate(&looped)
	whole, alsoKnown := r.estimate(d.item.Query)
	return known && alsoKnown && max(runs(), fewestRuns)*(restartCost+once.Cost) > whole.Cost+whole.Rows*buildRowCost+leastGain
}
