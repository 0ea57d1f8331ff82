package plan

import (
	"cmp"
	"slices"

	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/grouping"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/value/types"
)

// grouped plans everything up to HAVING. It computes only the aggregates that are read.
func (p *planner) grouped(q *logical.Select, wanted []int) rows {
	having := p.conditions(q.Having)
	if wanted = union(wanted, p.own(having...)); q.Sets != nil {
		return p.filter(p.groupingSets(q, wanted), having)
	}
	return p.filter(p.groups(q, wanted), having)
}

// groupingSets reads the input once for each set.
func (p *planner) groupingSets(q *logical.Select, wanted []int) rows {
	arms, columns := make([]Node, len(q.Sets)), p.columns(wanted)
	for i, set := range q.Sets {
		if !p.mayPlanMore() {
			return rows{Node: oneRow()}
		}
		one := *q
		one.GroupBy, one.KeySlots = nil, nil
		for _, key := range set {
			one.GroupBy, one.KeySlots = append(one.GroupBy, q.GroupBy[key]), append(one.KeySlots, q.KeySlots[key])
		}
		groups := p.unlimited().groups(&one, wanted)
		arms[i] = p.compute(groups, each(columns, func(column *expr.Expr) *expr.Expr {
			if keys, isMask := q.Masks[column.Slot]; isMask {
				return column.AsConst(types.Element{Datum: types.Datum{Word: maskOf(keys, set)}})
			}
			if slices.Contains(groups.slots, column.Slot) {
				return column
			}
			return column.AsConst(types.Element{Null: true})
		}))
	}
	return rows{appended(expr.Types(columns), arms...), wanted}
}

// maskOf returns the value of GROUPING: a bit for each key, set if it is not in the set.
func maskOf(keys, set []int) (mask int64) {
	for _, key := range keys {
		if mask <<= 1; !slices.Contains(set, key) {
			mask++
		}
	}
	return mask
}

func (p *planner) groups(q *logical.Select, wanted []int) rows {
	inputs, slots := each(q.GroupBy, p.folded), slices.Clone(q.KeySlots)
	input := func(e *expr.Expr) int {
		if e = p.folded(e); !e.IsVolatile() {
			return expr.Intern(&inputs, e)
		}
		inputs = append(inputs, e)
		return len(inputs) - 1
	}
	var config grouping.Config
	var calls []*expr.Aggregate
	for i, result := range q.Aggregates {
		if slices.Contains(wanted, q.ResultSlots[i]) {
			calls, slots = append(calls, result.Aggregate), append(slots, q.ResultSlots[i])
			config.Aggregates = append(config.Aggregates, p.aggregateCall(result.Aggregate, input))
		}
	}
	config.Columns = expr.Types(inputs)
	var orders []wantedOrder
	if len(q.GroupBy) == 0 {
		orders = extremes(calls, config.Aggregates)
	}
	source, _ := p.source(q, p.own(inputs...), orders)
	source, inputs = p.sets(source, inputs)
	node := p.aggregate(p.compute(source, inputs), inputs[:len(q.GroupBy)], config)
	return rows{node, slots}
}

// aggregateCall describes a call. input returns the column that holds an expression.
func (p *planner) aggregateCall(a *expr.Aggregate, input func(*expr.Expr) int) grouping.Aggregate {
	call := grouping.Aggregate{Implementation: a.Implementation, Filter: -1, Distinct: a.Distinct}
	call.Site = &builtin.Site{Args: expr.Types(a.Args), Result: a.Result, Collation: a.Collation, Style: p.Style}
	for _, arg := range a.Args {
		call.Args = append(call.Args, input(guarded(arg, a.Filter)))
	}
	for _, key := range a.Order {
		call.Order = append(call.Order, p.sortKey(input(guarded(key.Expr, a.Filter)), key))
	}
	if a.Filter != nil {
		call.Filter = input(a.Filter)
	}
	p.needsHeapOrder = p.needsHeapOrder || !a.Implementation.Mergeable(call.Site)
	return call
}

// guarded keeps an aggregate's argument from being computed, and failing, for a row that its FILTER rejects.
func guarded(arg, filter *expr.Expr) *expr.Expr {
	if filter == nil || len(arg.Args) == 0 || filter.IsVolatile() {
		return arg
	}
	null := arg.AsConst(types.Element{Null: true})
	choice := null.WithArgs([]*expr.Expr{filter, arg, null})
	choice.Op = expr.Case
	return choice
}

func (s *statement) aggregate(input Node, keys []*expr.Expr, config grouping.Config) Node {
	config.WorkMem, config.Temp = s.WorkMem, s.Temp
	below := input.Estimate()
	a := &Aggregate{Step: Step{1, below.Cost + below.Rows*callCost*float64(len(config.Aggregates))}, Keys: keys}
	for _, key := range keys {
		config.Keys = append(config.Keys, s.orderCollation(key))
		a.Rows, a.Cost = min(a.Rows*cmp.Or(s.distinctValues(key), defaultDistinct), below.Rows), a.Cost+below.Rows*hashKeyCost
	}
	// Whether workers may share the groups turns on how equal keys print, and these do as alike as integers.
	a.Config, config.Columns = config, slices.Clone(config.Columns)
	for i, key := range keys {
		if hasFixedForm(key) && (key.Collation == nil || key.Collation.Deterministic()) {
			config.Columns[i] = s.bound.Int8
		}
	}
	a.Input, a.Divisible = input, config.Parallel()
	return a
}
