package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/expr"
)

var (
	rowConstructs = []pg.A_Expr_Kind{pg.A_Expr_Kind_AEXPR_OP, pg.A_Expr_Kind_AEXPR_IN, pg.A_Expr_Kind_AEXPR_DISTINCT, pg.A_Expr_Kind_AEXPR_NOT_DISTINCT}
	rowOperators  = []string{"=", "<>", "<", "<=", ">", ">="}
)

// comparesRows reports whether n compares row constructors, as (a, b) > (1, 2) does.
func comparesRows(n *pg.A_Expr, operands []*pg.Node) bool {
	return len(operands) > 1 &&
		!slices.ContainsFunc(operands, func(operand *pg.Node) bool { return len(operand.GetRowExpr().GetArgs()) == 0 }) &&
		slices.Contains(rowConstructs, n.GetKind()) && slices.Contains(rowOperators, words(n.GetName())[0])
}

// rowsExpr rewrites a comparison of rows into comparisons of their fields.
func (b *binder) rowsExpr(n *pg.A_Expr, operands []*pg.Node) (*expr.Expr, error) {
	left, err := b.exprs(operands[0].GetRowExpr().GetArgs())
	if err != nil {
		return nil, err
	}
	operator, tests := words(n.GetName())[0], make([]*expr.Expr, len(operands)-1)
	for i, operand := range operands[1:] {
		right, err := b.exprs(operand.GetRowExpr().GetArgs())
		switch {
		case err != nil:
		case len(left) != len(right):
			err = sqlstate.Errorf(sqlstate.SyntaxError, "unequal number of entries in row expressions")
		case n.GetKind() == pg.A_Expr_Kind_AEXPR_DISTINCT:
			tests[i], err = b.fieldwise(expr.Or, left, right, b.distinctFrom)
		case n.GetKind() == pg.A_Expr_Kind_AEXPR_NOT_DISTINCT:
			tests[i], err = b.negated(b.fieldwise(expr.Or, left, right, b.distinctFrom))
		case operator == "=":
			tests[i], err = b.fieldwise(expr.And, left, right, b.fieldTest(operator))
		case operator == "<>":
			tests[i], err = b.fieldwise(expr.Or, left, right, b.fieldTest(operator))
		default:
			tests[i], err = b.rowOrder(operator, left, right)
		}
		if err != nil {
			return nil, err
		}
	}
	// Only IN and NOT IN have several.
	if operator == "<>" {
		return b.condition(expr.And, tests...), nil
	}
	return b.condition(expr.Or, tests...), nil
}

type pairTest func(left, right *expr.Expr) (*expr.Expr, error)

func (b *binder) fieldTest(operator string) pairTest {
	return func(left, right *expr.Expr) (*expr.Expr, error) {
		return b.comparison("a row comparison", []string{operator}, left, right)
	}
}

func (b *binder) fieldwise(joiner expr.Op, left, right []*expr.Expr, test pairTest) (_ *expr.Expr, err error) {
	tests := make([]*expr.Expr, len(left))
	for i := range tests {
		if tests[i], err = test(left[i], right[i]); err != nil {
			return nil, err
		}
	}
	return b.condition(joiner, tests...), nil
}

// rowOrder lets the first pair of fields that are not known to be equal decide.
func (b *binder) rowOrder(operator string, left, right []*expr.Expr) (*expr.Expr, error) {
	var arms []*expr.Expr
	for i := range left {
		if i < len(left)-1 {
			differs, err := b.fieldTest("<>")(left[i], right[i])
			if err != nil {
				return nil, err
			}
			arms = append(arms, b.condition(expr.Coalesce, differs, wordConstant(b.boolType, 1)))
		}
		outcome, err := b.fieldTest(operator)(left[i], right[i])
		if err != nil {
			return nil, err
		}
		arms = append(arms, outcome)
	}
	// The bound on the first field changes no answer, but an index can serve it.
	bound, err := b.fieldTest(operator[:1]+"=")(left[0], right[0])
	if err != nil {
		return nil, err
	}
	return b.condition(expr.And, bound, b.condition(expr.Case, arms...)), nil
}
