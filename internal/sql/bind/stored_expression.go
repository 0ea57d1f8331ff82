package bind

import (
	"cmp"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/nodetree"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/types"
)

func (r *treeReader) exprs(list tree) ([]*expr.Expr, error) {
	return mapped(list.Items, r.expr)
}

// optional binds an expression that may be absent.
func (r *treeReader) optional(n tree) (*expr.Expr, error) {
	if n.IsNil() {
		return nil, nil
	}
	return r.expr(n)
}

// whole binds an expression that may be absent, and is not a part of another.
func (r *treeReader) whole(n tree) (*expr.Expr, error) {
	e, err := r.optional(n)
	if e != nil && err == nil {
		r.b.size.finished += e.Size
	}
	return e, err
}

// clause is whole, where the value has one type.
func (r *treeReader) clause(n tree, t *types.Type) (*expr.Expr, error) {
	e, err := r.whole(n)
	if e == nil || err != nil {
		return nil, err
	}
	return r.b.require("a stored clause", e, t)
}

func (r *treeReader) expr(n tree) (*expr.Expr, error) {
	defer r.b.ascend()
	if err := r.b.descend(); err != nil {
		return nil, err
	}
	terms := r.b.size.terms
	e, err := r.dispatch(n)
	if err != nil {
		return nil, err
	}
	return e, r.b.size.check(e, terms)
}

func (r *treeReader) dispatch(n tree) (*expr.Expr, error) {
	switch n.Word {
	case "VAR":
		return r.variable(n)
	case "CONST":
		return r.constant(n)
	case "PARAM":
		return r.parameter(n)
	case "CASETESTEXPR":
		return standIn(r.subject)
	case "COERCETODOMAINVALUE":
		return r.underStoredCollation(r.domainValue, oidOf(n, "collation"))
	case "SQLVALUEFUNCTION":
		return r.b.keywordValue(&pg.SQLValueFunction{Op: enumOf[pg.SQLValueFunctionOp](n, "op"), Typmod: modifierOf(n, "typmod"), Location: -1})
	case "FUNCEXPR":
		return r.functionValue(n)
	case "OPEXPR", "DISTINCTEXPR", "NULLIFEXPR", "SCALARARRAYOPEXPR":
		return r.operation(n)
	case "ROWCOMPAREEXPR":
		return r.rowComparison(n)
	case "AGGREF":
		return r.aggregate(n)
	case "WINDOWFUNC":
		return r.windowed(n)
	case "SUBLINK":
		return r.repeatedSubquery(n)
	case "CASEEXPR":
		return r.caseExpr(n)
	case "SUBSCRIPTINGREF":
		return r.subscripted(n)
	case "ARRAYEXPR":
		return r.array(n)
	case "BOOLEXPR", "COALESCEEXPR", "MINMAXEXPR", "ROWEXPR", "GROUPINGFUNC":
		return r.overList(n)
	case "NULLTEST", "BOOLEANTEST", "COLLATEEXPR", "FIELDSELECT":
		return r.overOne(n)
	case "RELABELTYPE", "COERCEVIAIO", "ARRAYCOERCEEXPR", "CONVERTROWTYPEEXPR", "COERCETODOMAIN":
		return r.conversion(n)
	case "JSONVALUEEXPR", "JSONISPREDICATE", "JSONEXPR", "JSONCONSTRUCTOREXPR":
		return r.json(n)
	case "":
		return nil, nodetree.ErrMalformed
	}
	return nil, sqlstate.Unsupported("a stored expression of kind %.40s", n.Word)
}

// standIn returns the value that a placeholder has. A sound tree has a placeholder only where there is one.
func standIn(value *expr.Expr) (*expr.Expr, error) {
	if value == nil {
		return nil, nodetree.ErrMalformed
	}
	return new(*value), nil
}

// underStoredCollation is standIn for a value from outside, whose collation was settled when the tree was stored.
// Every other node's follows from those of the leaves.
func (r *treeReader) underStoredCollation(value *expr.Expr, oid types.OID) (*expr.Expr, error) {
	value, err := standIn(value)
	if err != nil || oid == 0 {
		return value, err
	}
	c, err := r.b.DB.Collation(oid)
	if err != nil {
		return nil, err
	}
	return asVariable(value, c), nil
}

func (r *treeReader) constant(n tree) (*expr.Expr, error) {
	t, value, err := r.b.DB.Constant(n)
	if err != nil {
		return nil, err
	}
	e, err := r.b.constant(t, value)
	if err != nil {
		return nil, err
	}
	e.Modifier = modifierOf(n, "consttypmod")
	return e, nil
}

// The values of ParamKind that a stored tree can have.
const (
	paramExtern  = 0
	paramSublink = 2
)

func (r *treeReader) parameter(n tree) (*expr.Expr, error) {
	number := intOf(n, "paramid")
	switch intOf(n, "paramkind") {
	case paramExtern:
		value, err := r.b.parameterNumbered(number)
		if err != nil {
			return nil, err
		}
		return r.underStoredCollation(value, oidOf(n, "paramcollid"))
	case paramSublink:
		column, err := itemNumbered(r.compared, number)
		if err != nil {
			return nil, err
		}
		return standIn(column)
	}
	return nil, nodetree.ErrMalformed
}

// overList binds a node that only has args.
func (r *treeReader) overList(n tree) (*expr.Expr, error) {
	args, err := r.exprs(n.Field("args"))
	switch {
	case err != nil:
		return nil, err
	case n.Word == "ROWEXPR":
		return r.row(n, args)
	case len(args) == 0:
		return nil, nodetree.ErrMalformed
	case n.Word == "COALESCEEXPR":
		return r.b.firstNotNull(args)
	case n.Word == "MINMAXEXPR":
		return r.b.extremeOf(enumOf[pg.MinMaxOp](n, "op"), args)
	case n.Word == "GROUPINGFUNC":
		return r.b.groupingOf(args)
	}
	op, known := map[string]expr.Op{"and": expr.And, "or": expr.Or, "not": expr.Not}[n.Field("boolop").Word]
	if !known {
		return nil, nodetree.ErrMalformed
	}
	args, err = r.b.conditionsOf("a stored condition", args)
	if err != nil {
		return nil, err
	}
	return r.b.condition(op, args...), nil
}

// overOne binds a node that has one arg, and is no cast.
func (r *treeReader) overOne(n tree) (*expr.Expr, error) {
	arg, err := r.expr(n.Field("arg"))
	if err != nil {
		return nil, err
	}
	switch n.Word {
	case "BOOLEANTEST":
		return r.b.truthOf(enumOf[pg.BoolTestType](n, "booltesttype"), arg)
	case "NULLTEST":
		op := nullTestOp(enumOf[pg.NullTestType](n, "nulltesttype"))
		if n.Field("argisrow").IsTrue() {
			return r.b.valueTest(op, arg)
		}
		return r.b.condition(op, arg), nil
	case "COLLATEEXPR":
		c, err := r.b.DB.Collation(oidOf(n, "collOid"))
		return collated(arg, c, expr.Explicit), err
	}
	number := intOf(n, "fieldnum")
	field, err := itemNumbered(arg.Type.Fields, number)
	if err != nil || field.Dropped {
		return nil, nodetree.ErrMalformed
	}
	return r.b.fieldAt(arg, number-1)
}

func (r *treeReader) conversion(n tree) (*expr.Expr, error) {
	arg, err := r.expr(n.Field("arg"))
	if err != nil {
		return nil, err
	}
	to, err := r.b.DB.Type(oidOf(n, "resulttype"))
	if err != nil {
		return nil, err
	}
	switch n.Word {
	case "COERCEVIAIO":
		if err := r.b.checkTarget(arg, to); err != nil {
			return nil, err
		}
		return r.b.node(expr.ViaText, to, arg)
	case "CONVERTROWTYPEEXPR":
		return r.b.asAncestor(arg, to)
	case "COERCETODOMAIN":
		return r.b.convert(arg, to, types.NoModifier, onAssignment)
	case "ARRAYCOERCEEXPR":
		if arg.Type.Element == nil || to.Element == nil {
			return nil, nodetree.ErrMalformed
		}
		// PostgreSQL 10 names only the function, which is that of the elements' cast.
		if n.Field("elemexpr").IsNil() {
			how := onAssignment
			if n.Field("isExplicit").IsTrue() {
				how = explicitly
			}
			return r.b.convert(arg, to, modifierOf(n, "resulttypmod"), how)
		}
		return r.b.mapElements(arg, to, modifierOf(n, "resulttypmod"), func(element *expr.Expr) (*expr.Expr, error) {
			return r.withSubject(element, n.Field("elemexpr"))
		})
	}
	// A label of plain record, or of a polymorphic type, would hide what is known of the value.
	if to.Pseudo {
		return arg, nil
	}
	e, err := r.b.relabel(arg, to)
	if err != nil {
		return nil, err
	}
	e.Modifier = modifierOf(n, "resulttypmod")
	return e, nil
}

// withSubject binds a tree in which CASETESTEXPR stands for a value.
func (r *treeReader) withSubject(subject *expr.Expr, n tree) (*expr.Expr, error) {
	defer func(outer *expr.Expr) { r.subject = outer }(r.subject)
	r.subject = subject
	return r.expr(n)
}

func (r *treeReader) caseExpr(n tree) (*expr.Expr, error) {
	subject, err := r.optional(n.Field("arg"))
	if err != nil {
		return nil, err
	}
	return r.b.once(subject, func(subject *expr.Expr) (*expr.Expr, error) { return r.caseArms(n, subject) })
}

func (r *treeReader) caseArms(n tree, subject *expr.Expr) (*expr.Expr, error) {
	arms := n.Field("args").Items
	tests, err := mapped(arms, func(arm tree) (*expr.Expr, error) {
		return r.withSubject(cmp.Or(subject, r.subject), arm.Field("expr"))
	})
	if err != nil {
		return nil, err
	}
	results, err := mapped(arms, func(arm tree) (*expr.Expr, error) { return r.expr(arm.Field("result")) })
	if err != nil {
		return nil, err
	}
	otherwise, err := r.expr(n.Field("defresult"))
	if err != nil {
		return nil, err
	}
	return r.b.caseOf(tests, results, otherwise)
}

func (r *treeReader) array(n tree) (*expr.Expr, error) {
	items, err := r.exprs(n.Field("elements"))
	if err != nil {
		return nil, err
	}
	t, err := r.b.DB.Type(oidOf(n, "array_typeid"))
	switch {
	case err != nil:
		return nil, err
	case t.OID == types.RecordArrayOID:
		t = nil // Only the items know their fields.
	case t.Element == nil:
		return nil, cmp.Or(checkSupported(t), error(nodetree.ErrMalformed))
	}
	return r.b.arrayFrom(items, n.Field("multidims").IsTrue(), t, types.NoModifier, implicitly)
}

// row binds a row constructor, whose type may have lost or gained columns since it was stored.
func (r *treeReader) row(n tree, args []*expr.Expr) (*expr.Expr, error) {
	oid := oidOf(n, "row_typeid")
	if oid == types.RecordOID {
		names := texts(n.Field("colnames"))
		if len(names) != len(args) {
			return nil, nodetree.ErrMalformed
		}
		return r.b.anonymousRecord(names, args)
	}
	t, err := r.b.DB.Type(oid)
	if err != nil {
		return nil, err
	}
	var values []*expr.Expr
	for i, field := range t.Fields {
		if field.Dropped {
			continue
		}
		value := r.b.null()
		if i < len(args) {
			value = args[i]
		}
		value, err = r.b.coerce(value, field.Type, types.NoModifier, implicitly)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return r.b.record(t, values)
}

func (r *treeReader) subscripted(n tree) (*expr.Expr, error) {
	container, err := r.expr(n.Field("refexpr"))
	if err != nil {
		return nil, err
	}
	lower, upper := n.Field("reflowerindexpr"), n.Field("refupperindexpr").Items
	steps := make([]subscript, len(upper))
	for i := range steps {
		step := &steps[i]
		step.isSlice = len(lower.Items) > 0
		step.lower, err = r.optional(lower.Item(i))
		if err != nil {
			return nil, err
		}
		step.upper, err = r.optional(upper[i])
		if err != nil {
			return nil, err
		}
		if step.upper == nil && !step.isSlice {
			return nil, nodetree.ErrMalformed
		}
	}
	if len(steps) == 0 {
		return nil, nodetree.ErrMalformed
	}
	return r.b.subscriptOf(container, steps)
}
