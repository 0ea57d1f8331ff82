package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/types"
)

var rowConstructs = []pg.A_Expr_Kind{pg.A_Expr_Kind_AEXPR_OP, pg.A_Expr_Kind_AEXPR_IN, pg.A_Expr_Kind_AEXPR_DISTINCT, pg.A_Expr_Kind_AEXPR_NOT_DISTINCT}

// comparesRows reports whether n compares row constructors, as (a, b) > (1, 2) does.
func comparesRows(n *pg.A_Expr, operands []*pg.Node) bool {
	return len(operands) > 1 && slices.Contains(rowConstructs, n.GetKind()) &&
		!slices.ContainsFunc(operands, func(operand *pg.Node) bool { return len(operand.GetRowExpr().GetArgs()) == 0 })
}

// rowsExpr rewrites a comparison of rows into comparisons of their fields.
func (b *binder) rowsExpr(n *pg.A_Expr, operands []*pg.Node) (*expr.Expr, error) {
	left, err := b.expandAll(operands[0].GetRowExpr().GetArgs())
	if err != nil {
		return nil, err
	}
	name := words(n.GetName())
	tests, err := mapped(operands[1:], func(operand *pg.Node) (*expr.Expr, error) {
		right, err := b.expandAll(operand.GetRowExpr().GetArgs())
		switch {
		case err != nil:
			return nil, err
		case len(left) != len(right):
			return nil, sqlstate.Errorf(sqlstate.SyntaxError, "unequal number of entries in row expressions")
		case len(left) == 0:
			return nil, sqlstate.Errorf(sqlstate.FeatureNotSupported, "cannot compare rows of zero length")
		case n.GetKind() == pg.A_Expr_Kind_AEXPR_DISTINCT:
			return b.distinctRow(left, right)
		case n.GetKind() == pg.A_Expr_Kind_AEXPR_NOT_DISTINCT:
			return b.negated(b.distinctRow(left, right))
		}
		return b.compareRows(name, left, right)
	})
	if err != nil {
		return nil, err
	}
	// Only IN has several. The grammar spells NOT IN as that with <>.
	if name[0] == "<>" {
		return b.condition(expr.And, tests...), nil
	}
	return b.condition(expr.Or, tests...), nil
}

func (b *binder) distinctRow(left, right []*expr.Expr) (_ *expr.Expr, err error) {
	tests := make([]*expr.Expr, len(left))
	for i := range tests {
		if tests[i], err = b.distinctFrom(left[i], right[i]); err != nil {
			return nil, err
		}
	}
	return b.condition(expr.Or, tests...), nil
}

// compareRows applies the operators of one name to two rows of equal length.
func (b *binder) compareRows(name []string, left, right []*expr.Expr) (_ *expr.Expr, err error) {
	operators := make([]*catalog.Operator, len(left))
	for i := range operators {
		if operators[i], err = b.resolveOperator(name, []*types.Type{left[i].Type, right[i].Type}); err != nil {
			return nil, err
		}
	}
	return b.compareRowsBy(operators, left, right)
}

// compareRowsBy takes an operator for each pair of fields. Their families say whether the rows are equated or ordered.
func (b *binder) compareRowsBy(operators []*catalog.Operator, left, right []*expr.Expr) (*expr.Expr, error) {
	tests := make([]*expr.Expr, len(operators))
	for i, operator := range operators {
		test, err := b.test("a row comparison", operator, left[i], right[i])
		if err != nil {
			return nil, err
		}
		tests[i] = test
	}
	strategy := tests[0].Call.Comparison.Strategy
	switch {
	case len(tests) == 1:
		return b.inlined(tests[0]), nil
	case strategy == catalog.NoStrategy || slices.ContainsFunc(tests, func(e *expr.Expr) bool { return e.Call.Comparison.Strategy != strategy }):
		return nil, sqlstate.Errorf(sqlstate.FeatureNotSupported, "could not determine interpretation of row comparison operator %s", operators[0].Name).
			WithHint("Row comparison operators must be associated with btree operator families.")
	case strategy == catalog.EqualStrategy:
		return b.condition(expr.And, tests...), nil
	case strategy == catalog.NotEqualStrategy:
		return b.condition(expr.Or, tests...), nil
	}
	return b.rowOrder(tests, strategy)
}

// rowOrder lets the first pair of fields that are not known to be equal decide.
func (b *binder) rowOrder(tests []*expr.Expr, strategy catalog.Strategy) (*expr.Expr, error) {
	var arms []*expr.Expr
	last := len(tests) - 1
	for _, test := range tests[:last] {
		differs, err := b.negated(b.sibling(test, catalog.EqualStrategy))
		if err != nil {
			return nil, err
		}
		arms = append(arms, b.condition(expr.Coalesce, differs, wordConstant(b.boolType, 1)), test)
	}
	// The bound on the first field changes no answer, but an index can serve it.
	inclusive := catalog.GreaterEqualStrategy
	if strategy < catalog.EqualStrategy {
		inclusive = catalog.LessEqualStrategy
	}
	bound, err := b.sibling(tests[0], inclusive)
	if err != nil {
		return nil, err
	}
	return b.condition(expr.And, bound, b.condition(expr.Case, append(arms, tests[last])...)), nil
}

// sibling compares the operands of a test by another operator of its family.
func (b *binder) sibling(test *expr.Expr, strategy catalog.Strategy) (*expr.Expr, error) {
	operator, err := b.DB.Sibling(test.Call.Comparison, strategy)
	if operator == nil {
		return nil, cmp.Or(err, error(sqlstate.Unsupported("comparing rows with %s, whose operator family is not complete,", test.Call.Operator)))
	}
	return b.test("a row comparison", operator, test.Args[0], test.Args[1])
}
