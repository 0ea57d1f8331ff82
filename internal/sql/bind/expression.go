package bind

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/types"
)

func (b *binder) exprs(nodes []*pg.Node) ([]*expr.Expr, error) {
	return mapped(nodes, b.expr)
}

func (b *binder) expr(node *pg.Node) (*expr.Expr, error) {
	if call := node.GetFuncCall(); call != nil {
		if err := checkKeys(call.GetOver(), call.GetAggOrder()); err != nil {
			return nil, err
		}
	}
	terms := b.size.terms
	e, location, err := b.dispatch(node)
	if err == nil {
		err = b.size.check(e, terms)
	}
	if err != nil {
		return nil, at(positionOf(location), err)
	}
	// An expression's position is that of its leftmost part.
	if position := positionOf(location); e.Position == 0 || position > 0 && position < e.Position {
		e.Position = position
	}
	return e, nil
}

// located is a syntax node that knows where it was written.
type located interface{ GetLocation() int32 }

func with[N located](n N, bind func(N) (*expr.Expr, error)) (*expr.Expr, int32, error) {
	e, err := bind(n)
	return e, n.GetLocation(), err
}

func (b *binder) dispatch(node *pg.Node) (*expr.Expr, int32, error) {
	switch n := node.GetNode().(type) {
	case *pg.Node_AConst:
		return with(n.AConst, b.literal)
	case *pg.Node_ColumnRef:
		return with(n.ColumnRef, b.columnRef)
	case *pg.Node_AExpr:
		return with(n.AExpr, b.operatorExpr)
	case *pg.Node_FuncCall:
		return with(n.FuncCall, b.functionValue)
	case *pg.Node_TypeCast:
		return with(n.TypeCast, b.cast)
	case *pg.Node_CollateClause:
		return with(n.CollateClause, b.collate)
	case *pg.Node_BoolExpr:
		return with(n.BoolExpr, b.logic)
	case *pg.Node_NullTest:
		return with(n.NullTest, b.nullTest)
	case *pg.Node_BooleanTest:
		return with(n.BooleanTest, b.truthTest)
	case *pg.Node_CaseExpr:
		return with(n.CaseExpr, b.caseExpr)
	case *pg.Node_CoalesceExpr:
		return with(n.CoalesceExpr, b.coalesce)
	case *pg.Node_MinMaxExpr:
		return with(n.MinMaxExpr, b.extreme)
	case *pg.Node_SqlvalueFunction:
		return with(n.SqlvalueFunction, b.keywordValue)
	case *pg.Node_AArrayExpr:
		e, err := b.array(n.AArrayExpr, nil, types.NoModifier)
		return e, n.AArrayExpr.GetLocation(), err
	case *pg.Node_AIndirection:
		e, err := b.subscripts(n.AIndirection)
		return e, -1, err
	case *pg.Node_ParamRef:
		return with(n.ParamRef, b.parameter)
	case *pg.Node_SubLink:
		return with(n.SubLink, b.repeatedSubquery)
	case *pg.Node_GroupingFunc:
		return with(n.GroupingFunc, b.groupingCall)
	case *pg.Node_RowExpr:
		return with(n.RowExpr, b.rowValue)
	case *pg.Node_JsonIsPredicate:
		return with(n.JsonIsPredicate, b.jsonPredicate)
	}
	if syntax := b.jsonSyntaxOf(node); syntax != nil {
		e, err := b.bindJSON(syntax)
		return e, syntax.location, err
	}
	return nil, -1, sqlstate.Unsupported("the construct %s", NodeName(node))
}

// NodeName returns the grammar's name for a kind of node, in capitals: "GROUPING SET".
func NodeName(node *pg.Node) string {
	message := node.ProtoReflect()
	field := message.WhichOneof(message.Descriptor().Oneofs().Get(0))
	if field == nil {
		return "NOTHING"
	}
	name := strings.TrimSuffix(strings.TrimSuffix(string(field.Name()), "_stmt"), "_expr")
	return strings.ToUpper(strings.ReplaceAll(name, "_", " "))
}

func (b *binder) literal(n *pg.A_Const) (*expr.Expr, error) {
	switch value := n.GetVal().(type) {
	case *pg.A_Const_Ival:
		return wordConstant(b.int4Type, int64(value.Ival.GetIval())), nil
	case *pg.A_Const_Boolval:
		return wordConstant(b.boolType, types.BoolDatum(value.Boolval.GetBoolval()).Word), nil
	case *pg.A_Const_Fval:
		return b.number(value.Fval.GetFval())
	case *pg.A_Const_Bsval:
		// The grammar gives B'...' and X'...' with that letter first.
		return b.parsedConstant(types.BitOID, value.Bsval.GetBsval())
	}
	return b.constant(b.unknownType, types.Element{Datum: types.Datum{Bytes: []byte(n.GetSval().GetSval())}, Null: n.GetIsnull()})
}

// number gives a numeric literal the narrowest of int4, int8 and numeric.
func (b *binder) number(text string) (*expr.Expr, error) {
	for _, t := range []*types.Type{b.int4Type, b.int8Type} {
		if value, err := t.Parse(text, types.NoModifier, b.Style); err == nil {
			return wordConstant(t, value.Word), nil
		}
	}
	return b.parsedConstant(types.NumericOID, text)
}

func (b *binder) parsedConstant(oid types.OID, text string) (*expr.Expr, error) {
	t, err := b.DB.Type(oid)
	if err != nil {
		return nil, err
	}
	value, err := t.Parse(text, types.NoModifier, b.Style)
	if err != nil {
		return nil, err
	}
	return b.constant(t, types.Element{Datum: value})
}

func (b *binder) requireAll(construct string, nodes ...*pg.Node) ([]*expr.Expr, error) {
	args, err := b.exprs(nodes)
	if err != nil {
		return nil, err
	}
	return b.conditionsOf(construct, args)
}

func (b *binder) conditionsOf(construct string, args []*expr.Expr) ([]*expr.Expr, error) {
	return expr.Map(args, func(e *expr.Expr) (*expr.Expr, error) { return b.require(construct, e, b.boolType) })
}

// null returns a NULL that has no type yet.
func (b *binder) null() *expr.Expr {
	return expr.New(expr.Const, b.unknownType).AsConst(types.Element{Null: true})
}

func (b *binder) logic(n *pg.BoolExpr) (*expr.Expr, error) {
	op, construct := expr.Not, "NOT"
	switch n.GetBoolop() {
	case pg.BoolExprType_AND_EXPR:
		op, construct = expr.And, "AND"
	case pg.BoolExprType_OR_EXPR:
		op, construct = expr.Or, "OR"
	default:
	}
	args, err := b.requireAll(construct, n.GetArgs()...)
	if err != nil {
		return nil, err
	}
	return b.condition(op, args...), nil
}

func (b *binder) nullTest(n *pg.NullTest) (*expr.Expr, error) {
	// A row passes if all of its fields do.
	nodes := n.GetArg().GetRowExpr().GetArgs()
	if len(nodes) == 0 {
		nodes = []*pg.Node{n.GetArg()}
	}
	bind := b.exprs
	if n.GetArg().GetRowExpr() != nil {
		bind = b.expandAll
	}
	tests, err := bind(nodes)
	if err != nil {
		return nil, err
	}
	op := nullTestOp(n.GetNulltesttype())
	if n.GetArg().GetRowExpr() == nil {
		return b.valueTest(op, tests[0])
	}
	for i, field := range tests {
		tests[i] = b.condition(op, field)
	}
	return b.condition(expr.And, tests...), nil
}

func nullTestOp(kind pg.NullTestType) expr.Op {
	if kind == pg.NullTestType_IS_NULL {
		return expr.IsNull
	}
	return expr.IsNotNull
}

func (b *binder) truthTest(n *pg.BooleanTest) (*expr.Expr, error) {
	arg, err := b.expr(n.GetArg())
	if err != nil {
		return nil, err
	}
	return b.truthOf(n.GetBooltesttype(), arg)
}

func (b *binder) truthOf(kind pg.BoolTestType, arg *expr.Expr) (*expr.Expr, error) {
	construct := strings.ReplaceAll(kind.String(), "_", " ")
	test, err := b.require(construct, arg, b.boolType)
	if err != nil {
		return nil, err
	}
	if strings.HasSuffix(construct, "FALSE") {
		test = b.condition(expr.Not, test)
	}
	if strings.HasSuffix(construct, "UNKNOWN") {
		test = b.condition(expr.IsNull, test)
	} else {
		test = b.condition(expr.Coalesce, test, wordConstant(b.boolType, 0))
	}
	if strings.Contains(construct, "NOT") {
		test = b.condition(expr.Not, test)
	}
	return test, nil
}

func (b *binder) caseExpr(n *pg.CaseExpr) (*expr.Expr, error) {
	var subject *expr.Expr
	var err error
	if n.GetArg() != nil {
		if subject, err = b.expr(n.GetArg()); err == nil {
			subject, err = b.settle(subject)
		}
		if err == nil {
			err = setNotAllowed(subject, "CASE")
		}
		if err != nil {
			return nil, err
		}
	}
	return b.once(subject, func(subject *expr.Expr) (*expr.Expr, error) { return b.caseArms(n, subject) })
}

// caseArms binds the rest of a CASE, whose subject may be nil.
func (b *binder) caseArms(n *pg.CaseExpr, subject *expr.Expr) (*expr.Expr, error) {
	tests, err := mapped(n.GetArgs(), func(when *pg.Node) (*expr.Expr, error) {
		test, err := b.expr(when.GetCaseWhen().GetExpr())
		if err != nil || subject == nil {
			return test, err
		}
		return b.operator(equals, subject, test)
	})
	if err != nil {
		return nil, err
	}
	results, err := mapped(n.GetArgs(), func(when *pg.Node) (*expr.Expr, error) { return b.expr(when.GetCaseWhen().GetResult()) })
	otherwise := b.null()
	if err == nil && n.GetDefresult() != nil {
		otherwise, err = b.expr(n.GetDefresult())
	}
	if err != nil {
		return nil, err
	}
	return b.caseOf(tests, results, otherwise)
}

func (b *binder) caseOf(tests, results []*expr.Expr, otherwise *expr.Expr) (*expr.Expr, error) {
	tests, err := b.conditionsOf("CASE/WHEN", tests)
	if err != nil {
		return nil, err
	}
	// ELSE comes first among the results, because it weighs most in choosing their type.
	results, err = b.unify("CASE", append([]*expr.Expr{otherwise}, results...))
	if err != nil {
		return nil, err
	}
	var args []*expr.Expr
	for i, test := range tests {
		args = append(args, test, results[i+1])
	}
	return b.choice(expr.Case, "CASE", results[0].Type, append(args, results[0]))
}

// choice makes a node that may leave some of its operands uncomputed.
func (b *binder) choice(op expr.Op, construct string, t *types.Type, args []*expr.Expr) (*expr.Expr, error) {
	e, err := b.node(op, t, args...)
	if err != nil {
		return nil, err
	}
	return e, setNotAllowed(e, construct)
}

// once returns what build makes of an operand, which it may repeat. As in PostgreSQL, a volatile one is computed only once.
func (b *binder) once(operand *expr.Expr, build func(*expr.Expr) (*expr.Expr, error)) (*expr.Expr, error) {
	if operand == nil || !operand.IsVolatile() {
		return build(operand)
	}
	bound := operand.AsColumn(b.lets)
	bound.Op, bound.Origin = expr.Bound, nil
	b.lets++
	body, err := build(bound)
	b.lets--
	if err != nil {
		return nil, err
	}
	e := body.AsColumn(bound.Slot).WithArgs([]*expr.Expr{operand, body})
	e.Op, e.Origin = expr.Let, nil
	return e, nil
}

// checkRepeatable refuses a volatile operand that PostgreSQL computes once, but whose rewriting here repeats it.
func checkRepeatable(construct string, operand *expr.Expr) error {
	if operand.IsVolatile() {
		return sqlstate.Unsupported("a volatile function as the operand of %s", construct).WithHint("Compute it in a subquery.")
	}
	return nil
}

func (b *binder) coalesce(n *pg.CoalesceExpr) (*expr.Expr, error) {
	args, err := b.exprs(n.GetArgs())
	if err != nil {
		return nil, err
	}
	return b.firstNotNull(args)
}

func (b *binder) firstNotNull(args []*expr.Expr) (*expr.Expr, error) {
	args, err := b.unify("COALESCE", args)
	if err != nil {
		return nil, err
	}
	return b.choice(expr.Coalesce, "COALESCE", args[0].Type, args)
}

func (b *binder) extreme(n *pg.MinMaxExpr) (*expr.Expr, error) {
	args, err := b.exprs(n.GetArgs())
	if err != nil {
		return nil, err
	}
	return b.extremeOf(n.GetOp(), args)
}

func (b *binder) extremeOf(kind pg.MinMaxOp, args []*expr.Expr) (*expr.Expr, error) {
	op, construct := expr.Least, "LEAST"
	if kind == pg.MinMaxOp_IS_GREATEST {
		op, construct = expr.Greatest, "GREATEST"
	}
	args, err := b.unify(construct, args)
	if err != nil {
		return nil, err
	}
	e, err := b.node(op, args[0].Type, args...)
	if err != nil {
		return nil, err
	}
	e.Call = &expr.Call{}
	e.Call.Collation, err = b.inputCollation(args...)
	b.noteOrder(e.Call.Collation, e.Type)
	return e, err
}
