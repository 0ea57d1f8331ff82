package bind

import (
	"slices"

	"github.com/pgsift/pgsift/internal/sql/expr"
)

// PlannedModifier returns the length or precision that PostgreSQL reports for a column of a
// result. Unlike a statement's, those are described from the plan, in which the operands of
// COALESCE and CASE that constants rule out are gone, and so need not agree with the others.
func PlannedModifier(e *expr.Expr) int32 {
	var kept []*expr.Expr
	switch e.Op {
	case expr.Coalesce:
		kept = coalesceOperands(e.Args)
	case expr.Case:
		kept = caseResults(e.Args)
	default:
	}
	if len(kept) == 0 || e.Modifier >= 0 {
		return e.Modifier
	}
	modifier := PlannedModifier(kept[0])
	if slices.ContainsFunc(kept[1:], func(other *expr.Expr) bool { return PlannedModifier(other) != modifier }) {
		return e.Modifier
	}
	return modifier
}

// literalOf returns the constant that e is, under any casts that could not make it NULL or not NULL, or else nil.
func literalOf(e *expr.Expr) *expr.Expr {
	for e.Op == expr.Relabel || e.Op == expr.Function && e.Call.Function.Immutable && e.Call.Function.Is(e.Type.Name) && len(e.Args) > 0 {
		e = e.Args[0]
	}
	if e.Op != expr.Const {
		return nil
	}
	return e
}

func coalesceOperands(args []*expr.Expr) (kept []*expr.Expr) {
	for _, arg := range args {
		literal := literalOf(arg)
		if literal == nil {
			kept = append(kept, arg)
		} else if !literal.Value.Null {
			return append(kept, arg)
		}
	}
	return kept
}

func caseResults(args []*expr.Expr) (kept []*expr.Expr) {
	last := len(args) - 1
	for arm := range slices.Chunk(args[:last], 2) {
		test := literalOf(arm[0])
		if test == nil {
			kept = append(kept, arm[1])
		} else if test.IsConst() && test.Value.Word != 0 {
			return append(kept, arm[1])
		}
	}
	return append(kept, args[last])
}
