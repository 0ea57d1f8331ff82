package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/types"
)

const castHint = "You might need to add explicit type casts."

// resolveOperator returns the operator that a name means for the given types.
func (b *binder) resolveOperator(name []string, given []*types.Type) (*catalog.Operator, error) {
	path, symbol, err := b.qualified(name)
	if err != nil {
		return nil, err
	}
	operators, err := b.DB.OperatorsNamed(symbol)
	if err != nil {
		return nil, err
	}
	var candidates []candidate
	for i, o := range operators {
		if rank := path.Rank(o.Schema); rank < len(path) && len(o.Args) == len(given) {
			candidates = append(candidates, candidate{o.Args, i, rank})
		}
	}
	chosen, err := b.chooseOperator(candidates, given)
	if err != nil {
		return nil, err
	}
	written := symbol + " " + typeName(given[len(given)-1])
	if len(given) == 2 {
		written = typeName(given[0]) + " " + written
	}
	switch {
	case len(chosen) == 0:
		return nil, sqlstate.Errorf(sqlstate.UndefinedFunction, "operator does not exist: %s", written).WithHint(castHint)
	case len(chosen) > 1:
		return nil, sqlstate.Errorf(sqlstate.AmbiguousFunction, "operator is not unique: %s", written).WithHint(castHint)
	}
	return operators[chosen[0].source], nil
}

func (b *binder) chooseOperator(candidates []candidate, given []*types.Type) ([]candidate, error) {
	slices.SortStableFunc(candidates, func(x, y candidate) int { return x.rank - y.rank })
	tries := [][]*types.Type{given}
	// A literal beside a typed value is first tried as that type, and then as its base.
	if len(given) == 2 && given[0] != given[1] {
		if i := slices.Index(given, b.unknownType); i >= 0 {
			known := given[1-i]
			tries = [][]*types.Type{{known, known}, {known.Base(), known.Base()}}
		}
	}
	for _, try := range tries {
		if c, found := exactMatch(candidates, try); found {
			return []candidate{c}, nil
		}
	}
	return b.choose(visible(candidates), given)
}

func (b *binder) operator(name []string, args ...*expr.Expr) (*expr.Expr, error) {
	operator, err := b.resolveOperator(name, expr.Types(args))
	if err != nil {
		return nil, err
	}
	return b.applyOperator(operator, args...)
}

func (b *binder) applyOperator(operator *catalog.Operator, args ...*expr.Expr) (*expr.Expr, error) {
	e, err := b.operatorCall(operator, args)
	if err != nil {
		return nil, err
	}
	return b.asOneValue(e)
}

// operatorCall returns the call of an operator's function, whose Args are the operands as it takes them.
func (b *binder) operatorCall(operator *catalog.Operator, args []*expr.Expr) (*expr.Expr, error) {
	function, err := b.DB.Function(operator.Function)
	if err != nil {
		return nil, err
	}
	converted, result, err := b.instantiate(operator.Args, function.Result, args)
	switch {
	case err != nil:
		return nil, err
	case function.ReturnsSet:
		return b.setCall(function, operator.Args, result, converted, args)
	}
	return b.call(expr.Function, function, operator, result, converted)
}

// test is operatorCall, where a construct needs one boolean.
func (b *binder) test(construct string, operator *catalog.Operator, left, right *expr.Expr) (*expr.Expr, error) {
	e, err := b.operatorCall(operator, []*expr.Expr{left, right})
	if err == nil && (e.Type != b.boolType || e.Op != expr.Function) {
		err = sqlstate.Errorf(sqlstate.DatatypeMismatch, "%s requires the operator %s to yield one boolean", construct, operator.Name)
	}
	return e, err
}

// noteOperator says in a call which operator it stands for, and what the operator families make of that.
func (b *binder) noteOperator(e *expr.Expr, operator *catalog.Operator) error {
	comparison, err := b.DB.Comparison(operator)
	e.Call.Operator, e.Call.OperatorOID, e.Call.Comparison = operator.Name, operator.OID, comparison
	if !comparison.Native || comparison.Bytewise {
		return err
	}
	if strategy := comparison.Strategy; strategy != catalog.EqualStrategy && strategy != catalog.NotEqualStrategy {
		b.noteOrder(e.Call.Collation, e.Args[0].Type)
	} else if e.Call.Collation == nil {
		// One of the conflicting collations might call different bytes equal.
		return sqlstate.Errorf(sqlstate.IndeterminateCollation, "could not determine which collation to use for string comparison").WithHint(collateHint)
	}
	return err
}

// comparison is operator, where a construct needs the result to be boolean.
func (b *binder) comparison(construct string, name []string, left, right *expr.Expr) (*expr.Expr, error) {
	e, err := b.operator(name, left, right)
	if err != nil {
		return nil, err
	}
	return b.require(construct, e, b.boolType)
}

func (b *binder) operatorExpr(n *pg.A_Expr) (*expr.Expr, error) {
	operands := []*pg.Node{n.GetLexpr(), n.GetRexpr()}
	if n.GetLexpr() == nil {
		operands = operands[1:]
	} else if list := n.GetRexpr().GetList(); list != nil {
		operands = append(operands[:1], list.GetItems()...)
	}
	if comparesRows(n, operands) {
		return b.rowsExpr(n, operands)
	}
	if sub := n.GetRexpr().GetSubLink(); n.GetLexpr().GetRowExpr() != nil && sub.GetSubLinkType() == pg.SubLinkType_EXPR_SUBLINK && n.GetKind() == pg.A_Expr_Kind_AEXPR_OP {
		return b.subquery(&pg.SubLink{SubLinkType: pg.SubLinkType_ROWCOMPARE_SUBLINK, Testexpr: n.GetLexpr(), OperName: n.GetName(), Subselect: sub.GetSubselect()})
	}
	args, err := b.exprs(operands)
	if err != nil {
		return nil, err
	}
	switch name := words(n.GetName()); n.GetKind() {
	case pg.A_Expr_Kind_AEXPR_OP_ANY:
		return b.quantified(expr.Any, name, args[0], args[1])
	case pg.A_Expr_Kind_AEXPR_OP_ALL:
		return b.quantified(expr.All, name, args[0], args[1])
	case pg.A_Expr_Kind_AEXPR_IN:
		return b.in(name, args[0], args[1:])
	case pg.A_Expr_Kind_AEXPR_DISTINCT:
		return b.distinctFrom(args[0], args[1])
	case pg.A_Expr_Kind_AEXPR_NOT_DISTINCT:
		return b.negated(b.distinctFrom(args[0], args[1]))
	case pg.A_Expr_Kind_AEXPR_NULLIF:
		return b.nullIf(args[0], args[1])
	case pg.A_Expr_Kind_AEXPR_BETWEEN:
		return b.between(args[0], args[1], args[2], false)
	case pg.A_Expr_Kind_AEXPR_NOT_BETWEEN:
		return b.between(args[0], args[1], args[2], true)
	case pg.A_Expr_Kind_AEXPR_BETWEEN_SYM:
		return b.betweenSymmetric(args[0], args[1], args[2])
	case pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM:
		return b.negated(b.betweenSymmetric(args[0], args[1], args[2]))
	default:
		return b.operator(name, args...)
	}
}

func (b *binder) negated(e *expr.Expr, err error) (*expr.Expr, error) {
	if err != nil {
		return nil, err
	}
	return b.condition(expr.Not, e), nil
}

// quantified binds "value op ANY (array)", or ALL.
func (b *binder) quantified(op expr.Op, name []string, value, array *expr.Expr) (*expr.Expr, error) {
	element, err := b.elementOf(array)
	if err != nil {
		return nil, err
	}
	operator, err := b.resolveOperator(name, []*types.Type{value.Type, element})
	if err != nil {
		return nil, err
	}
	return b.quantifiedBy(op, operator, value, array)
}

func (b *binder) elementOf(array *expr.Expr) (*types.Type, error) {
	switch {
	case array.Type == b.unknownType:
		return b.unknownType, nil
	case array.Type.Element == nil:
		return nil, sqlstate.Errorf(sqlstate.WrongObjectType, "op ANY/ALL (array) requires array on right side")
	}
	return array.Type.Element, nil
}

func (b *binder) quantifiedBy(op expr.Op, operator *catalog.Operator, value, array *expr.Expr) (*expr.Expr, error) {
	element, err := b.elementOf(array)
	if err != nil {
		return nil, err
	}
	function, err := b.DB.Function(operator.Function)
	if err != nil {
		return nil, err
	}
	// A NULL stands in for an element, to learn which type the operator wants of them.
	standIn := expr.New(expr.Const, element)
	standIn.Value.Null = true
	args, result, err := b.instantiate(operator.Args, function.Result, []*expr.Expr{value, standIn})
	if err != nil {
		return nil, err
	}
	if result != b.boolType {
		return nil, sqlstate.Errorf(sqlstate.WrongObjectType, "op ANY/ALL (array) requires operator to yield boolean")
	}
	arrayType, err := b.arrayOf(args[1].Type)
	if err != nil {
		return nil, err
	}
	if args[1], err = b.coerce(array, arrayType, types.NoModifier, implicitly); err != nil {
		return nil, err
	}
	return b.call(op, function, operator, result, args)
}

// in binds IN, whose operator is =, and NOT IN. Two or more items without
// columns are compared as one array of their common type, which can differ
// from comparing each: a real 0.1 is not IN (0.1), but is IN (0.1, 0.2).
func (b *binder) in(name []string, value *expr.Expr, items []*expr.Expr) (*expr.Expr, error) {
	quantifier, joiner := expr.Any, expr.Or
	if name[0] == "<>" {
		quantifier, joiner = expr.All, expr.And
	}
	var fixed, varying, tests []*expr.Expr
	for _, item := range items {
		if b.readsColumns(item) {
			varying = append(varying, item)
		} else {
			fixed = append(fixed, item)
		}
	}
	if len(fixed) > 1 {
		array, err := b.inArray(value, fixed)
		if err != nil {
			return nil, err
		}
		if array != nil {
			test, err := b.quantified(quantifier, name, value, array)
			if err != nil {
				return nil, err
			}
			tests, items = append(tests, test), varying
		}
	}
	rest, err := expr.Map(items, func(item *expr.Expr) (*expr.Expr, error) { return b.comparison("IN", name, value, item) })
	if err != nil {
		return nil, err
	}
	return b.condition(joiner, append(tests, rest...)...), nil
}

// inArray returns the items as an array, or nil if they and the value have no common type that has one.
func (b *binder) inArray(value *expr.Expr, items []*expr.Expr) (*expr.Expr, error) {
	element, err := b.commonTypeIfAny(append([]*types.Type{value.Type}, expr.Types(items)...))
	if element == nil || element.ArrayOID == 0 {
		return nil, err
	}
	if items, err = b.coerceAll(items, element, types.NoModifier, implicitly); err != nil {
		return nil, err
	}
	return b.pack(element, items)
}

// readsColumns reports whether e, or an aggregate in it, refers to a column of this query level.
func (b *binder) readsColumns(e *expr.Expr) (reads bool) {
	e.Walk(func(n *expr.Expr) {
		reads = reads || n.Op == expr.Column && b.scope.owns(n.Slot) ||
			n.Op == expr.Result && slices.ContainsFunc(n.Aggregate.Args, func(arg *expr.Expr) bool { return arg.Has(expr.Column) })
	})
	return reads
}

var equals = []string{"="}

func (b *binder) distinctFrom(left, right *expr.Expr) (*expr.Expr, error) {
	// A bare NULL makes it a plain test, which needs no operator.
	for _, pair := range [][2]*expr.Expr{{left, right}, {right, left}} {
		if pair[1].Type == b.unknownType && pair[1].Value.Null {
			return b.condition(expr.IsNotNull, pair[0]), nil
		}
	}
	operator, err := b.resolveOperator(equals, []*types.Type{left.Type, right.Type})
	if err != nil {
		return nil, err
	}
	return b.distinctBy(operator, left, right)
}

// onceEach is once for two operands.
func (b *binder) onceEach(left, right *expr.Expr, build func(left, right *expr.Expr) (*expr.Expr, error)) (*expr.Expr, error) {
	return b.once(left, func(left *expr.Expr) (*expr.Expr, error) {
		return b.once(right, func(right *expr.Expr) (*expr.Expr, error) { return build(left, right) })
	})
}

func (b *binder) distinctBy(equality *catalog.Operator, left, right *expr.Expr) (*expr.Expr, error) {
	return b.onceEach(left, right, func(left, right *expr.Expr) (*expr.Expr, error) { return b.distinctCase(equality, left, right) })
}

func (b *binder) distinctCase(equality *catalog.Operator, left, right *expr.Expr) (*expr.Expr, error) {
	same, err := b.test("IS DISTINCT FROM", equality, left, right)
	if err != nil {
		return nil, err
	}
	left, right = same.Args[0], same.Args[1]
	return b.condition(expr.Case,
		b.condition(expr.IsNull, left), b.condition(expr.IsNotNull, right),
		b.condition(expr.IsNull, right), wordConstant(b.boolType, 1),
		b.condition(expr.Not, b.inlined(same))), nil
}

func (b *binder) nullIf(left, right *expr.Expr) (*expr.Expr, error) {
	operator, err := b.resolveOperator(equals, []*types.Type{left.Type, right.Type})
	if err != nil {
		return nil, err
	}
	return b.nullIfBy(operator, left, right)
}

func (b *binder) nullIfBy(equality *catalog.Operator, left, right *expr.Expr) (*expr.Expr, error) {
	return b.onceEach(left, right, func(left, right *expr.Expr) (*expr.Expr, error) { return b.nullIfCase(equality, left, right) })
}

func (b *binder) nullIfCase(equality *catalog.Operator, left, right *expr.Expr) (*expr.Expr, error) {
	same, err := b.test("NULLIF", equality, left, right)
	if err != nil {
		return nil, err
	}
	// The result is the first operand as the operator took it.
	value, other := same.Args[0], same.Args[1]
	if !same.Call.Function.Strict {
		same = b.condition(expr.Case, b.condition(expr.Or, b.condition(expr.IsNull, value), b.condition(expr.IsNull, other)), wordConstant(b.boolType, 0), same)
	}
	e, err := b.node(expr.Case, value.Type, same, other.AsConst(types.Element{Null: true}), value)
	if err == nil {
		e.Args[1], e.Modifier = value.AsConst(types.Element{Null: true}), value.Modifier
	}
	return e, err
}

func (b *binder) between(value, low, high *expr.Expr, negate bool) (*expr.Expr, error) {
	lowTest, highTest, joiner := ">=", "<=", expr.And
	if negate {
		lowTest, highTest, joiner = "<", ">", expr.Or
	}
	first, err := b.comparison("BETWEEN", []string{lowTest}, value, low)
	if err != nil {
		return nil, err
	}
	second, err := b.comparison("BETWEEN", []string{highTest}, value, high)
	if err != nil {
		return nil, err
	}
	return b.condition(joiner, first, second), nil
}

func (b *binder) betweenSymmetric(value, one, other *expr.Expr) (*expr.Expr, error) {
	forward, err := b.between(value, one, other, false)
	if err != nil {
		return nil, err
	}
	backward, err := b.between(value, other, one, false)
	if err != nil {
		return nil, err
	}
	return b.condition(expr.Or, forward, backward), nil
}
