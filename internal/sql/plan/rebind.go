package plan

import (
	"slices"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/types"
)

// argument is a constant that planning made of one of the statement's parameters.
type argument struct {
	constant  *expr.Expr
	parameter int
	equated   bool
	// common has the most frequent values of the column that the constant is equated with.
	common []types.Element
}

// rebinder is what a plan needs to take other values of its parameters.
type rebinder struct {
	arguments []argument
	// scan is nil unless the statement is a single level that reads one table.
	scan *Scan
	// search is set once the plan is known to qualify.
	search *Reaim
}

// Rebind changes the plan to serve other values of the parameters, if planning again would change nothing else,
// and reports whether it has. That holds where each is only equated with a column, and is not among that column's
// common values. The plan keeps the values' bytes. No execution of it may be open.
func (p *Plan) Rebind(args []types.Element) bool {
	r := &p.rebinder
	if r.search == nil && !r.prepare() {
		r.scan = nil
		return false
	}
	for _, a := range r.arguments {
		if value := args[a.parameter]; value.Null || slices.ContainsFunc(a.common, value.Identical) {
			return false
		}
	}
	for _, a := range r.arguments {
		a.constant.Value = args[a.parameter]
	}
	return r.search.At(args)
}

func (r *rebinder) prepare() bool {
	s := r.scan
	if s == nil || s.Late != nil || len(s.Leaves) == 0 {
		return false
	}
	relation := s.Leaves[0].Relation
	// Which partial index may be used depends on the values.
	if indexes, err := relation.Indexes(); err != nil || slices.ContainsFunc(indexes, func(i *catalog.Index) bool { return i.Partial }) {
		return false
	}
	template := slices.Clone(s.Conditions)
	for i, condition := range template {
		for side := 0; side < 2 && isEquality(condition); side++ {
			at := slices.IndexFunc(r.arguments, func(a argument) bool { return a.constant == condition.Args[side] })
			slot := slotOf(condition.Args[1-side])
			if at < 0 || slot < 0 {
				continue
			}
			a, late := &r.arguments[at], asArgument(condition.Args[side])
			if stats := relation.Statistics(s.Columns[slot]); stats != nil {
				a.common = stats.Common
			}
			if slices.ContainsFunc(a.common, a.constant.Value.Identical) {
				return false
			}
			late.Slot, a.equated = a.parameter, true
			template[i] = condition.WithArgs([]*expr.Expr{condition.Args[1-side], late})
		}
	}
	// A constant that is not among the conditions is used elsewhere, or has been computed with.
	if !slices.ContainsFunc(r.arguments, func(a argument) bool { return !a.equated }) {
		r.search = s.reaim(s.Leaves, template)
	}
	return r.search != nil
}
