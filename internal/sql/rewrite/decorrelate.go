package rewrite

import (
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
)

// decorrelated is a correlated subquery on its way to being one that has a row for each set of outer values.
// One of its methods makes item and on, and returns what stands for the subquery's result after the left join.
type decorrelated struct {
	*rewriter
	body  *logical.Select
	outer *logical.Select
	// whole is body's FROM with the conditions that read nothing of outer. Each of tests equates one of keys with an outer value.
	whole       *logical.Select
	tests, keys []*expr.Expr

	item *logical.From
	on   *expr.Expr
}

// decorrelate divides a normalized subquery's conditions, or returns nil if it cannot stand alone. It will
// then be computed for values that no outer row has, so nothing in it may fail.
func (r *rewriter) decorrelate(body, outer *logical.Select) *decorrelated {
	if !isSelfContained(body, outer) || itemMayFail(body.From[0]) || body.Offset != nil || body.WithTies || !slice.All(body.Targets, isPerRow) {
		return nil
	}
	d := &decorrelated{rewriter: r, body: body, outer: outer}
	var local []*expr.Expr
	for _, test := range body.Where.Conjuncts() {
		side := logical.Equated(test, outer.Has)
		switch {
		case mayFail(test):
			return nil
		case !logical.Reads(test, outer.Has):
			local = append(local, test)
		case side < 0 || logical.Reads(test.Args[side], body.Has):
			return nil
		default:
			d.tests, d.keys = append(d.tests, test), append(d.keys, test.Args[1-side])
		}
	}
	if len(d.keys) == 0 {
		return nil
	}
	d.whole = &logical.Select{From: body.From, Where: and(local)}
	return d
}

// standsAlone reports whether e may be computed for each of whole's rows.
func (d *decorrelated) standsAlone(e *expr.Expr) bool {
	return !logical.Reads(e, d.outer.Has) && !mayFail(e)
}

// finish makes the item, whose first results are the keys.
func (d *decorrelated) finish(results int) {
	d.item = d.derived(d.whole, results)
	on := make([]*expr.Expr, len(d.tests))
	for i, test := range d.tests {
		args := slices.Clone(test.Args)
		args[slices.Index(args, d.keys[i])] = d.output(i)
		on[i] = test.WithArgs(args)
	}
	d.on = and(on)
}

func (d *decorrelated) output(i int) *expr.Expr { return d.Column(d.item.Outputs + i) }

func (d *decorrelated) exists() *expr.Expr {
	if !onlyPicks(d.body) || isLimited(d.body) {
		return nil
	}
	d.whole.Targets, d.whole.Distinct = slices.Clone(d.keys), true
	d.finish(len(d.keys))
	return expr.New(expr.IsNotNull, d.Bool, d.output(0))
}

// firstRow is for a scalar subquery that cannot have a second row. Otherwise it returns nil.
func (d *decorrelated) firstRow() *expr.Expr {
	body, whole, keys := d.body, d.whole, len(d.keys)
	if !onlyPicks(body) || !slice.All(body.Targets, d.standsAlone) {
		return nil
	}
	whole.Targets = slices.Concat(d.keys, body.Targets)
	limit := d.rowCount(body.Limit)
	switch {
	case (body.Limit == nil || limit > 0) && d.facts.MatchesOnce(body.From[0], body.Where.Conjuncts()):
		whole.Targets = whole.Targets[:keys+1]
	case limit == 1 && len(body.OrderBy) > 0:
		whole.DistinctOn = keys
		for i := range keys {
			whole.OrderBy = append(whole.OrderBy, logical.Ordering{Target: i})
		}
		for _, term := range body.OrderBy {
			term.Target += keys
			whole.OrderBy = append(whole.OrderBy, term)
		}
	default:
		return nil
	}
	d.finish(keys + 1)
	return d.output(keys)
}

// nullOfNoRows has the aggregates that no group can make fail, and that are NULL if they get no row.
var nullOfNoRows = strings.Fields(`sum avg min max bool_and bool_or every bit_and bit_or bit_xor any_value string_agg array_agg json_agg jsonb_agg
	stddev stddev_pop stddev_samp variance var_pop var_samp`)

// aggregates returns the results of a query of aggregates with no GROUP BY. They are nil for any other query.
func (d *decorrelated) aggregates() []*expr.Expr {
	body, whole := d.body, d.whole
	if !hasOneRow(body) || !slice.All(body.Aggregates, d.isSafeAggregate) {
		return make([]*expr.Expr, len(body.Names))
	}
	whole.Grouped, whole.GroupBy = true, slices.Clone(d.keys)
	whole.Aggregates, whole.ResultSlots = slices.Clone(body.Aggregates), slices.Clone(body.ResultSlots)
	for _, key := range d.keys {
		column := key
		if key.Op != expr.Column || !body.Has(key.Slot) {
			column = d.NewSlot(key)
		}
		whole.KeySlots, whole.Targets = append(whole.KeySlots, column.Slot), append(whole.Targets, column)
	}
	for _, slot := range body.ResultSlots {
		whole.Targets = append(whole.Targets, d.Column(slot))
	}
	d.finish(len(whole.Targets))
	values := map[int]*expr.Expr{}
	for i, slot := range body.ResultSlots {
		values[slot] = d.output(len(d.keys) + i)
		if body.Aggregates[i].Aggregate.Function.Is("count") {
			values[slot] = orElse(values[slot], 0)
		}
	}
	return slice.Map(body.Targets[:len(body.Names)], func(e *expr.Expr) *expr.Expr { return e.Substitute(values) })
}

func (d *decorrelated) isSafeAggregate(result *expr.Expr) bool {
	a := result.Aggregate
	// Arrays are gathered only if they have one shape.
	if len(a.Args) > 0 && a.Args[0].Type.Element != nil {
		return false
	}
	return (a.Function.Is(nullOfNoRows...) || a.Function.Is("count")) && slice.All(inputsOf(a), d.standsAlone)
}

// inputsOf returns all that an aggregate computes for each row.
func inputsOf(a *expr.Aggregate) []*expr.Expr {
	inputs := slices.Concat(a.Args, a.Filter.Conjuncts())
	for _, key := range a.Order {
		inputs = append(inputs, key.Expr)
	}
	return inputs
}
