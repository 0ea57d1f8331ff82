package plan

import (
	"slices"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/grouping"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/value/types"
)

func (s *statement) setOperation(f *logical.From, conditions []*expr.Expr, wanted []int) rows {
	f, conditions = s.pushed(f, conditions)
	set, slots := f.Set, outputSlots(f)
	if set.Kind == logical.Union && set.All && set.Recursion == nil {
		slots = union(wanted, s.own(conditions...))
	}
	columns := s.columns(slots)
	arm := func(side int, extra ...*expr.Expr) Node {
		values := slice.Map(columns, func(column *expr.Expr) *expr.Expr { return s.folded(set.Columns[side][column.Slot-f.Outputs]) })
		return s.compute(s.subquery(set.Arms[side], nil), append(values, extra...))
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
		node = appended(expr.Types(columns), arm(0), arm(1))
		if len(columns) == 0 {
			node = &Limit{Step: *node.Estimate(), Input: node, Count: 1}
		} else {
			node = s.aggregate(node, columns, grouping.Config{Columns: expr.Types(columns)})
		}
	}
	return s.filter(rows{node, slots}, conditions)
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
