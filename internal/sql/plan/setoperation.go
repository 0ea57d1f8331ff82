package plan

import (
	"slices"

	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/grouping"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/value/types"
)

func (s *statement) setOperation(f *logical.From, conditions []*expr.Expr, wanted []int) rows {
	set, slots := f.Set, outputSlots(f)
	var pushed []*expr.Expr
	if set.Kind == logical.Union && set.Recursion == nil {
		pushed, conditions = split(conditions, func(e *expr.Expr) bool { return !e.IsVolatile() && !isCorrelated(e) })
		if set.All {
			slots = union(wanted, s.own(conditions...))
		}
	}
	columns := s.columns(slots)
	arm := func(side int, extra ...*expr.Expr) Node {
		inside := func(e *expr.Expr) *expr.Expr { return s.folded(substitute(e, f, set.Columns[side])) }
		values := append(each(columns, inside), extra...)
		return s.compute(s.subquery(set.Arms[side], set.Arms[side].Query, each(pushed, inside), s.own(values...)), values)
	}
	var node Node
	switch {
	case set.Recursion != nil:
		node = s.recursion(set, columns, arm(0), within(s, append(slices.Clip(s.params), set.Recursion.WorkSlot), func() Node { return arm(1) }))
	case set.Kind != logical.Union:
		yes, no := s.truth(true), s.truth(false)
		node = s.compareArms(set, columns, appended(append(expr.Types(columns), yes.Type, no.Type), arm(0, yes, no), arm(1, no, yes)))
	case set.All:
		node = appended(expr.Types(columns), arm(0), arm(1))
	default:
		// With no columns there is no key to group by, and an aggregate would make a row of none.
		if node = appended(expr.Types(columns), arm(0), arm(1)); len(columns) == 0 {
			node = &Limit{Step: *node.Estimate(), Input: node, Count: 1}
		} else {
			node = s.aggregate(node, columns, grouping.Config{Columns: expr.Types(columns)})
		}
	}
	return s.filter(rows{node, slots}, conditions)
}

// withLimitedArms returns a query that takes the first rows of a UNION ALL with the same ORDER BY and LIMIT
// in the arms, where an index may give them. Any other query stays as it is.
func (p *planner) withLimitedArms(q *logical.Select) *logical.Select {
	if p.limit == NoLimit || len(q.From) != 1 || q.From[0].Set == nil || len(q.OrderBy) == 0 || q.Where != nil || !onlyPicks(q) {
		return q
	}
	limited, f, set := *q, *q.From[0], *q.From[0].Set
	if set.Kind != logical.Union || !set.All || set.Recursion != nil {
		return q
	}
	for side, whole := range set.Arms {
		arm, inner := *whole, *whole.Query
		if inner.OrderBy != nil || inner.Limit != nil || inner.Offset != nil {
			continue
		}
		for _, o := range q.OrderBy {
			key := q.Targets[o.Target]
			if o.Target = key.Slot - f.Outputs; key.Op != expr.Column || !slices.Contains(outputSlots(&f), key.Slot) ||
				inner.Targets[o.Target].Type != key.Type || inner.Targets[o.Target].Collation != key.Collation {
				return q
			}
			inner.OrderBy = append(inner.OrderBy, o)
		}
		inner.Limit = p.count(p.enough())
		arm.Query, set.Arms[side] = &inner, &arm
	}
	f.Set, limited.From = &set, []*logical.From{&f}
	return &limited
}

func (s *statement) count(n int64) *expr.Expr {
	e := expr.New(expr.Const, s.bound.Int8)
	e.Value.Word = n
	return e
}

func (s *statement) truth(value bool) *expr.Expr {
	e := expr.New(expr.Const, s.bound.Bool)
	e.Value.Datum = types.BoolDatum(value)
	return e
}

func appended(columns []*types.Type, inputs ...Node) *Append {
	a := &Append{Inputs: inputs, Types: columns}
	for _, input := range inputs {
		a.Rows, a.Cost = min(a.Rows+input.Estimate().Rows, maxRows), a.Cost+input.Estimate().Cost
	}
	return a
}

// compareArms counts each row's copies in both arms, whose last two columns say which they are.
func (s *statement) compareArms(set *logical.SetOperation, columns []*expr.Expr, arms *Append) Node {
	count, _ := builtin.LookupAggregate("count()")
	config := grouping.Config{Columns: arms.Types}
	for side := range set.Arms {
		site := &builtin.Site{Result: s.bound.Int8, Style: s.Style}
		config.Aggregates = append(config.Aggregates, grouping.Aggregate{Implementation: count, Site: site, Filter: len(columns) + side})
	}
	counted := s.aggregate(arms, columns, config)
	return &SetOp{*counted.Estimate(), counted, set.Kind, set.All, expr.Types(columns)}
}

func (s *statement) recursion(set *logical.SetOperation, columns []*expr.Expr, seed, round Node) Node {
	const rounds = 10
	a, b := seed.Estimate(), round.Estimate()
	r := &Recursion{Step: Step{a.Rows + rounds*b.Rows, a.Cost + rounds*b.Cost}, With: set.Recursion, Seed: seed, Round: round}
	r.Types, r.Distinct = expr.Types(columns), !set.All
	for i, column := range columns {
		r.Keys = append(r.Keys, s.sortKey(i, expr.SortKey{Expr: column}))
	}
	return r
}
