package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/nodetree"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/types"
)

// invocation binds the arguments of a call. variadic is set if the last one is an array of the remaining ones.
func (r *treeReader) invocation(function types.OID, args []tree, variadic bool) (*invocation, error) {
	f, err := r.b.DB.Function(function)
	if err != nil {
		return nil, err
	}
	call := &invocation{function: f, written: written{packed: variadic}}
	for _, n := range args {
		name := ""
		if n.Word == "NAMEDARGEXPR" {
			name, n = n.Field("name").Text(), n.Field("arg")
		}
		arg, err := r.expr(n)
		if err != nil {
			return nil, err
		}
		call.args, call.names = append(call.args, arg), append(call.names, name)
	}
	takes, fits := call.parameterTypes(f)
	if !fits {
		return nil, nodetree.ErrMalformed
	}
	call.takes = takes
	return call, nil
}

func (r *treeReader) functionValue(n tree) (*expr.Expr, error) {
	e, err := r.function(n, nil)
	if err != nil {
		return nil, err
	}
	return r.b.asOneValue(e)
}

// function binds a FUNCEXPR. declared is nil, or the record that FROM says it returns.
func (r *treeReader) function(n tree, declared *types.Type) (*expr.Expr, error) {
	call, err := r.invocation(oidOf(n, "funcid"), n.Field("args").Items, n.Field("funcvariadic").IsTrue())
	if err != nil {
		return nil, err
	}
	format := enumOf[pg.CoercionForm](n, "funcformat")
	if format != pg.CoercionForm_COERCE_EXPLICIT_CAST && format != pg.CoercionForm_COERCE_IMPLICIT_CAST {
		call.declared = declared
		return r.b.plainCall(call)
	}
	to, err := r.b.DB.Type(oidOf(n, "funcresulttype"))
	if err != nil {
		return nil, err
	}
	if len(call.args) == 0 {
		return nil, nodetree.ErrMalformed
	}
	return r.b.castCall(call.function, to, call.args)
}

func (r *treeReader) operation(n tree) (*expr.Expr, error) {
	operator, err := r.b.DB.Operator(oidOf(n, "opno"))
	if err != nil {
		return nil, err
	}
	args, err := r.exprs(n.Field("args"))
	switch {
	case err != nil:
		return nil, err
	case len(args) != len(operator.Args):
		return nil, nodetree.ErrMalformed
	case n.Word == "OPEXPR":
		return r.b.applyOperator(operator, args...)
	case len(args) != 2:
		return nil, nodetree.ErrMalformed
	case n.Word == "DISTINCTEXPR":
		return r.b.distinctBy(operator, args[0], args[1])
	case n.Word == "NULLIFEXPR":
		return r.b.nullIfBy(operator, args[0], args[1])
	case n.Field("useOr").IsTrue():
		return r.b.quantifiedBy(expr.Any, operator, args[0], args[1])
	}
	return r.b.quantifiedBy(expr.All, operator, args[0], args[1])
}

// pairwise is a comparison of two lists of values, each pair by its own operator.
type pairwise struct {
	operators   []tree
	left, right tree
}

// pairsOf takes apart a ROWCOMPAREEXPR, an OPEXPR, or an AND or OR of those.
func pairsOf(test tree) (p pairwise) {
	if test.Word == "ROWCOMPAREEXPR" {
		return pairwise{test.Field("opnos").Items, test.Field("largs"), test.Field("rargs")}
	}
	parts := []tree{test}
	if test.Word == "BOOLEXPR" {
		parts = test.Field("args").Items
	}
	for _, part := range parts {
		args := part.Field("args")
		p.operators = append(p.operators, part.Field("opno"))
		p.left.Items, p.right.Items = append(p.left.Items, args.Item(0)), append(p.right.Items, args.Item(1))
	}
	return p
}

// comparePairs binds the rest of a comparison whose left values are bound.
func (r *treeReader) comparePairs(p pairwise, left []*expr.Expr) (*expr.Expr, error) {
	right, err := r.exprs(p.right)
	if err != nil {
		return nil, err
	}
	operators, err := mapped(p.operators, func(oid tree) (*catalog.Operator, error) { return r.b.DB.Operator(types.OID(oid.Int())) })
	if err != nil {
		return nil, err
	}
	isPrefix := func(o *catalog.Operator) bool { return len(o.Args) != 2 }
	if len(left) == 0 || len(right) != len(left) || len(operators) != len(left) || slices.ContainsFunc(operators, isPrefix) {
		return nil, nodetree.ErrMalformed
	}
	return r.b.compareRowsBy(operators, left, right)
}

func (r *treeReader) rowComparison(n tree) (*expr.Expr, error) {
	pairs := pairsOf(n)
	left, err := r.exprs(pairs.left)
	if err != nil {
		return nil, err
	}
	return r.comparePairs(pairs, left)
}

// storedSubquery is a subquery that GROUP BY may have to recognise.
type storedSubquery struct {
	link  tree
	value *expr.Expr
}

// repeatedSubquery is subquery, but gives equal values for one that a grouped query has twice outside WHERE.
func (r *treeReader) repeatedSubquery(n tree) (*expr.Expr, error) {
	level := r.level
	if level == nil || !level.matchesKeys {
		return r.subquery(n)
	}
	for _, earlier := range level.subqueries {
		if nodetree.Equal(n, earlier.link) {
			return new(*earlier.value), nil
		}
	}
	e, err := r.subquery(n)
	if err == nil && !e.IsVolatile() && len(level.subqueries) < maxTargets {
		level.subqueries = append(level.subqueries, storedSubquery{n, e})
	}
	return e, err
}

func (r *treeReader) subquery(n tree) (*expr.Expr, error) {
	link, err := r.b.link(enumOf[pg.SubLinkType](n, "subLinkType"), r.subqueryItem(n.Field("subselect"), queryRole{}))
	if err != nil {
		return nil, err
	}
	if !link.compares() {
		return r.b.linkValue(link)
	}
	pairs := pairsOf(n.Field("testexpr"))
	operands, err := r.exprs(pairs.left)
	if err != nil {
		return nil, err
	}
	defer func(outer []*expr.Expr) { r.compared = outer }(r.compared)
	r.compared = link.columns
	return r.b.linkTest(link, operands, func(left []*expr.Expr) (*expr.Expr, error) { return r.comparePairs(pairs, left) })
}

func (r *treeReader) aggregate(n tree) (*expr.Expr, error) {
	direct, targets := n.Field("aggdirectargs").Items, newTargetList(n.Field("args"))
	args := slices.Clone(direct)
	for _, target := range targets.shown() {
		args = append(args, target.Field("expr"))
	}
	call, err := r.invocation(oidOf(n, "aggfnoid"), args, n.Field("aggvariadic").IsTrue())
	if err != nil {
		return nil, err
	}
	converted, result, err := r.b.signature(call)
	if err != nil {
		return nil, err
	}
	a, err := r.b.newAggregate(call.function, result, converted)
	if err != nil {
		return nil, err
	}
	a.Distinct = !n.Field("aggdistinct").IsNil()
	a.Filter, err = r.clause(n.Field("aggfilter"), r.b.boolType)
	if err != nil {
		return nil, err
	}
	copy(targets.values, call.args[len(direct):])
	a.Order, err = r.sortKeys(n.Field("aggorder"), targets)
	if err != nil {
		return nil, err
	}
	withinGroup := n.Field("aggkind").Text() != string(catalog.AggKindNormal)
	if withinGroup && len(a.Order) == 0 {
		return nil, nodetree.ErrMalformed
	}
	return r.b.finishAggregate(a, withinGroup)
}

func (r *treeReader) windowed(n tree) (*expr.Expr, error) {
	const respectNulls = 2 // PARSER_RESPECT_NULLS
	if treatment := intOf(n, "ignore_nulls"); treatment != 0 && treatment != respectNulls {
		return nil, sqlstate.Unsupported("IGNORE NULLS")
	}
	call, err := r.invocation(oidOf(n, "winfnoid"), n.Field("args").Items, false)
	if err != nil {
		return nil, err
	}
	// The tree does not say so, but any variadic arguments are an array by now.
	if f := call.function; f.Variadic != nil && !takesAnything(f.Variadic) {
		call.packed, call.takes = true, f.Args
	}
	args, result, err := r.b.signature(call)
	if err != nil {
		return nil, err
	}
	filter, err := r.clause(n.Field("aggfilter"), r.b.boolType)
	if err != nil {
		return nil, err
	}
	over, err := r.window(intOf(n, "winref"))
	if err != nil {
		return nil, err
	}
	return r.b.windowCall(call.function, result, args, filter, over)
}

// window binds one of the query's windows, which has its own copy of all that it inherits.
func (r *treeReader) window(reference int) (over windowSpec, err error) {
	if r.level == nil || r.level.targets == nil {
		return over, nodetree.ErrMalformed
	}
	windows := r.level.query.Field("windowClause").Items
	at := slices.IndexFunc(windows, func(w tree) bool { return intOf(w, "winref") == reference })
	if at < 0 {
		return over, nodetree.ErrMalformed
	}
	n := windows[at]
	over.options = int32(intOf(n, "frameOptions"))
	over.partition, err = r.equalityKeys(n.Field("partitionClause"))
	if err != nil {
		return over, err
	}
	over.order, err = r.sortKeys(n.Field("orderClause"), r.level.targets)
	if err != nil {
		return over, err
	}
	over.offsets, err = mapped(slices.DeleteFunc([]tree{n.Field("startOffset"), n.Field("endOffset")}, tree.IsNil), r.whole)
	return over, err
}
