// Package rewrite turns a logical plan into a better one with the same meaning, by named rules.
//
// It works on a copy, one block at a time and from the top down, so that a block has all that the blocks around it can
// give, such as conditions and the list of columns that are read, before its own rules run. Most rules are
// always a gain. Those that are not ask the planner for estimates.
//
// No rule may make a call see a row that PostgreSQL would keep from it, unless the call cannot fail: see mayFail.
// None changes how often a volatile call is made for the rows that are kept.
//
// Each rule's comment shows a query before and after it, and pgsift.rules_off turns it off by name.
package rewrite

import (
	"cmp"
	"context"
	"slices"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Planner is what the rules need to know of values and costs.
type Planner interface {
	// Fold computes the parts of e that read no column. If one fails it returns e.
	Fold(e *expr.Expr) *expr.Expr
	// Estimate plans a finished subquery of a statement, for one set of values of its outer columns.
	Estimate(s *logical.Statement, f *logical.From) (Estimate, bool)
}

// Estimate is what a query gives and takes.
type Estimate struct {
	Rows float64
	// Cost is in microseconds.
	Cost float64
}

// Config steers the rules.
type Config struct {
	Planner
	Off Rules
	// Constraints is clear if tables give rows that their keys and NOT NULL do not cover.
	Constraints bool
	Style       *types.Style
}

// These keep the work in proportion to the statement. Past one, a rule leaves the plan as it is.
const (
	// maxLeaves is for the items of one block, and leaves the planner room under its own limit.
	maxLeaves = 48
	// MaxTerms is for one expression that is moved, and maxRepeatedTerms for all that are copied in a statement.
	MaxTerms         = 1 << 12
	maxRepeatedTerms = 1 << 14
	// maxSteps is for the subqueries that become part of one block.
	maxSteps     = 256
	maxEstimates = 200
)

type rewriter struct {
	Config
	*logical.Statement
	ctx    context.Context
	facts  logical.Facts
	copier logical.Copier
	// nested and shared have what has been made of the subqueries that several places may refer to.
	nested map[*expr.Nested]*expr.Nested
	shared map[*logical.With]*logical.With

	repeatedTerms, estimates int
	// steps counts for the present block.
	steps int
}

// IsFinal reports, quickly and without allocating, that no rule has anything to do: the query reads at most one table.
func IsFinal(q *logical.Select) bool {
	if q.Distinct || len(q.From) > 1 || len(q.From) == 1 && (q.From[0].Relation == nil || len(q.From[0].Computed) > 0) {
		return false
	}
	isPlain := func(e *expr.Expr) bool { return e == nil || !e.Has(expr.Subquery) }
	isPlainCall := func(result *expr.Expr) bool {
		return slice.All(result.Aggregate.Args, isPlain) && isPlain(result.Aggregate.Filter)
	}
	return isPlain(q.Where) && isPlain(q.Having) && isPlain(q.Limit) &&
		slice.All(q.Targets, isPlain) && slice.All(q.GroupBy, isPlain) && slice.All(q.Aggregates, isPlainCall)
}

// Statement returns what the rules make of a statement, which they leave as it is.
func Statement(ctx context.Context, bound *logical.Statement, config Config) (*logical.Statement, error) {
	s := new(*bound)
	s.Slots, s.Items = slices.Clip(s.Slots), slices.Clip(s.Items)
	r := &rewriter{Config: config, Statement: s, ctx: ctx}
	r.facts = logical.Facts{Constraints: config.Constraints}
	r.copier.Builder = &s.Builder
	s.Query = r.copier.Query(s.Query)
	r.block(s.Query, false)
	return s, r.err()
}

func (r *rewriter) err() error { return cmp.Or(r.copier.Err, r.ctx.Err()) }

// apply runs a rule unless it is off, and reports whether it has changed the block.
func (r *rewriter) apply(rule Rules, run func(*logical.Select) bool, q *logical.Select) bool {
	return r.Off&rule == 0 && len(q.From) > 0 && run(q)
}

// block rewrites a block and all within it. inOrder says that its reader's result depends on the order of its rows.
func (r *rewriter) block(q *logical.Select, inOrder bool) {
	if r.err() != nil {
		return
	}
	r.steps = 0
	r.normalize(q)
	for r.apply(Merge, r.merge, q) || r.apply(SemiJoins, r.semiJoins, q) {
		r.normalize(q)
	}
	r.apply(PruneJoins, r.pruneJoins, q)
	inOrder = r.needsInputOrder(q, inOrder)
	if r.apply(Unnest, func(q *logical.Select) bool { return r.unnest(q, inOrder) }, q) {
		r.normalize(q)
	}
	r.apply(AntiJoins, r.antiJoins, q)
	r.apply(PruneDistinct, r.pruneDistinct, q)
	if r.apply(UniqueSemiJoins, r.uniqueSemiJoins, q) {
		hoistConditions(q)
	}
	r.apply(DeriveEqualities, r.deriveEqualities, q)
	r.apply(DeriveFromOr, deriveFromOr, q)
	r.apply(PushConditions, pushConditions, q)
	r.apply(PushLimits, r.pushLimit, q)
	r.apply(AggregateEarly, r.aggregateEarly, q)
	r.apply(PruneColumns, r.pruneColumns, q)
	for _, f := range q.From {
		r.item(f, inOrder)
	}
	q.Change(r.subqueries)
}

// normalize gives a block the form that the other rules expect: FROM is one tree with as few subqueries and outer
// joins as can be, and each condition is simplified, and stands in the highest clause that may test it.
func (r *rewriter) normalize(q *logical.Select) {
	if len(q.From) > 1 {
		q.From = []*logical.From{product(q.From)}
	}
	for changed := true; changed; {
		hoistConditions(q)
		changed = r.apply(PullUp, r.pullUp, q)
		changed = r.apply(SpellComputed, r.spellComputed, q) || changed
		if !changed {
			r.simplifyConditions(q)
			changed = r.apply(ReduceOuterJoins, reduceOuterJoins, q)
		}
	}
}

// item rewrites the blocks within an item, and finishes it.
func (r *rewriter) item(f *logical.From, inOrder bool) {
	switch {
	case f.Query != nil:
		r.block(f.Query, inOrder)
	case f.With != nil:
		f.With = r.sharedQuery(f.With)
	default:
		for _, child := range f.Children() {
			r.item(child, inOrder)
		}
		f.Change(r.subqueries)
	}
	f.Finish()
}

func (r *rewriter) sharedQuery(old *logical.With) *logical.With {
	if with := r.shared[old]; with != nil {
		return with
	}
	with := new(*old)
	with.Body = r.copier.Item(old.Body, nil)
	r.item(with.Body, true)
	if r.shared == nil {
		r.shared = map[*logical.With]*logical.With{}
	}
	r.shared[old] = with
	return with
}

// subqueries returns e with the subqueries that are left in it rewritten.
func (r *rewriter) subqueries(e *expr.Expr) *expr.Expr {
	return e.Replace(func(n *expr.Expr) *expr.Expr {
		if n.Op != expr.Subquery {
			return nil
		}
		changed := n.WithArgs(slice.Map(n.Args, r.subqueries))
		changed.Nested = r.subquery(n.Nested)
		return changed
	})
}

func (r *rewriter) subquery(old *expr.Nested) *expr.Nested {
	if nested := r.nested[old]; nested != nil {
		return nested
	}
	nested, body := new(*old), r.copier.Item(logical.Body(old), nil)
	nested.Query = body
	if old.Test != nil {
		nested.Test = r.copier.Expr(old.Test)
	}
	r.stripForTest(body, old)
	if old.Kind == expr.Exists {
		pruneOutputs(body, map[int]int{})
	}
	r.item(body, old.Kind == expr.Collected)
	if r.nested == nil {
		r.nested = map[*expr.Nested]*expr.Nested{}
	}
	r.nested[old] = nested
	return nested
}

// estimate asks the planner about a query that the statement need not hold.
func (r *rewriter) estimate(q *logical.Select) (Estimate, bool) {
	r.estimates++
	if r.estimates > maxEstimates || r.err() != nil {
		return Estimate{}, false
	}
	finishJoins(q.From...)
	return r.Estimate(r.Statement, (&logical.From{Query: q}).Finish())
}

// mayRepeat reports whether so many more terms may be copied, and counts them if so.
func (r *rewriter) mayRepeat(terms int) bool {
	if r.repeatedTerms+terms > maxRepeatedTerms {
		return false
	}
	r.repeatedTerms += terms
	return true
}
