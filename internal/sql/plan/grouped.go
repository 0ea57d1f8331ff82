package plan

import (
	"slices"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/grouping"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/value/types"
)

// grouped plans everything up to HAVING. It computes only the aggregates that are read.
func (p *planner) grouped(q *logical.Select, wanted []int) rows {
	having := p.conditions(q.Having)
	return p.filter(p.groups(q, union(wanted, p.own(having...))), having)
}

// groupingSets returns a query's sets, and the slots of their labels: the number of the set, and then each wanted result of GROUPING.
func groupingSets(q *logical.Select, wanted []int) (sets []grouping.Set, labels []int) {
	masks, _ := slice.Partition(wanted, func(slot int) bool { return q.Masks[slot] != nil })
	for number, keys := range q.Sets {
		set := grouping.Set{Kept: marks(keys, len(q.GroupBy)), Labels: []int64{int64(number)}}
		for _, slot := range masks {
			set.Labels = append(set.Labels, maskOf(q.Masks[slot], keys))
		}
		sets = append(sets, set)
	}
	return sets, append([]int{noSlot}, masks...)
}

// maskOf returns the value of GROUPING: a bit for each key, set if it is not in the set.
func maskOf(keys, set []int) (mask int64) {
	for _, key := range keys {
		mask <<= 1
		if !slices.Contains(set, key) {
			mask++
		}
	}
	return mask
}

func (p *planner) groups(q *logical.Select, wanted []int) rows {
	inputs, slots := slice.Map(q.GroupBy, p.folded), slices.Clone(q.KeySlots)
	var config grouping.Config
	// An aggregate may share a key's column, unless a grouping set could make that NULL.
	shared := 0
	if q.Sets != nil {
		var labels []int
		config.Sets, labels = groupingSets(q, wanted)
		for range labels {
			inputs = append(inputs, p.count(0))
		}
		slots, shared = append(slots, labels...), len(inputs)
	}
	keys := len(inputs)
	input := func(e *expr.Expr) int {
		e = p.folded(e)
		if at := expr.Index(inputs[shared:], e); at >= 0 && !e.IsVolatile() {
			return shared + at
		}
		inputs = append(inputs, e)
		return len(inputs) - 1
	}
	var calls []*expr.Aggregate
	for i, result := range q.Aggregates {
		if slices.Contains(wanted, q.ResultSlots[i]) {
			calls, slots = append(calls, result.Aggregate), append(slots, q.ResultSlots[i])
			config.Aggregates = append(config.Aggregates, p.aggregateCall(result.Aggregate, input))
		}
	}
	config.Columns = expr.Types(inputs)
	var orders []wantedOrder
	if keys == 0 {
		orders = extremes(calls, config.Aggregates)
	}
	config.Sorted = p.required != nil
	if q.Sets == nil && keys > 1 && keys <= mostComparedKeys {
		config.Dependent = p.dependentKeys(q.GroupBy)
	}
	p.anyOrder = !config.Sorted && p.isDivisible(inputs[:keys], config)
	source, _ := p.source(q, p.own(inputs...), orders)
	if p.required != nil && p.required.unmet {
		return rows{source.Node, slots}
	}
	source, inputs = p.sets(source, inputs)
	node := p.aggregate(p.compute(source, inputs), inputs[:keys], config)
	node.gainsByExchange = p.gainsByExchange(node, calls, inputs)
	return rows{node, slots}
}

// gainsByExchange reports whether a grouping has enough work that no merge of states could divide.
func (s *statement) gainsByExchange(a *Aggregate, calls []*expr.Aggregate, inputs []*expr.Expr) bool {
	const manyGroups, fewRepeats, someGroups = 1 << 17, 8, 16
	if len(a.Keys) == 0 || a.Config.Sets != nil || !slice.All(calls, func(call *expr.Aggregate) bool { return catalog.IsBuiltin(call.Function.OID) }) {
		return false
	}
	if !a.Divisible && (a.Rows >= manyGroups || s.ParallelSetupCost == 0) {
		return true
	}
	rows := a.Input.Estimate().Rows
	return a.Rows > 1 && slices.ContainsFunc(a.Config.Aggregates, func(call grouping.Aggregate) bool {
		if call.Distinct {
			// Otherwise each participant does better to drop its own repeats.
			args := slice.Map(call.Args, func(column int) *expr.Expr { return inputs[column] })
			return a.Rows >= someGroups && s.groupCount(slices.Concat(a.Keys, args), rows)*fewRepeats >= rows
		}
		result := call.Site.Result.Kind
		collects := !result.InWord() && result != types.Numeric
		return !call.Implementation.Mergeable(call.Site) && (len(call.Order) > 0 || collects)
	})
}

// mostComparedKeys bounds the time of dependentKeys, which is quadratic.
const mostComparedKeys = 64

// dependentKeys marks the keys that are other columns of a table whose primary key is among them.
func (p *planner) dependentKeys(keys []*expr.Expr) []bool {
	isPlain := func(key *expr.Expr) bool {
		return key.Op == expr.Column && (key.Collation == nil || key.Collation.Deterministic())
	}
	facts, dependent := logical.Facts{Constraints: p.constraintsHold()}, make([]bool, len(keys))
	for i, key := range keys {
		if key.Op != expr.Column {
			continue
		}
		var others []*expr.Expr
		for k, other := range keys {
			if k != i && !dependent[k] && isPlain(other) {
				others = append(others, other)
			}
		}
		if item := p.bound.ItemOf(key.Slot); item != nil && item.Relation != nil && facts.IsUnique(item, expr.Slots(others...)) {
			dependent[i], _ = item.IsUniqueKey(others) // A failure costs only time.
		}
	}
	return dependent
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
	if isExtreme(a) && hasFixedForm(a.Args[0]) {
		call.Implementation.Mergeable = func(*builtin.Site) bool { return true }
	}
	p.needsHeapOrder = p.needsHeapOrder || !call.Implementation.Mergeable(call.Site)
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

func (s *statement) aggregate(input Node, keys []*expr.Expr, config grouping.Config) *Aggregate {
	config.WorkMem, config.Temp = s.WorkMem, s.Temp
	below := input.Estimate()
	config.InputRows = below.Rows
	a := &Aggregate{Step: Step{1, below.Cost + below.Rows*callCost*float64(len(config.Aggregates))}, Keys: keys}
	for _, key := range keys {
		config.Keys = append(config.Keys, s.orderCollation(key))
		a.Cost += below.Rows * hashKeyCost
	}
	a.Rows = s.groupCount(keys, below.Rows)
	if config.Sets != nil {
		a.Cost += a.Rows * float64(len(config.Sets)*len(keys)) * hashKeyCost
		a.Rows = 0
	}
	for _, set := range config.Sets {
		var kept []*expr.Expr
		for i, isKept := range set.Kept {
			if isKept {
				kept = append(kept, keys[i])
			}
		}
		a.Rows += s.groupCount(kept, below.Rows)
	}
	if config.Sorted {
		a.Strategy = Sorted
	}
	a.Input, a.Config, a.Divisible = input, config, s.isDivisible(keys, config)
	return a
}

// isDivisible reports whether a grouping's result is the same however its input is divided and ordered.
func (s *statement) isDivisible(keys []*expr.Expr, config grouping.Config) bool {
	config.Columns, config.Keys = slices.Clone(config.Columns), slice.Map(keys, s.orderCollation)
	for i, key := range keys {
		// That turns on how equal keys print, and these do as alike as integers.
		if config.Dependent != nil && config.Dependent[i] || hasFixedForm(key) && (key.Collation == nil || key.Collation.Deterministic()) {
			config.Columns[i] = s.bound.Int8
		}
	}
	return config.Parallel()
}
