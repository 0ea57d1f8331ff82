package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/expr"
)

// jsonSyntax is a node of SQL/JSON. In a release that lacks its keyword, it may be a call of a function of that name.
type jsonSyntax struct {
	keyword  string
	location int32
	bind     func() (*expr.Expr, error)
	// plain has the arguments of that call, or is nil if the node has a clause that no call could have.
	plain []*pg.JsonValueExpr
}

func syntaxOf[N located](keyword string, n N, bind func(N) (*expr.Expr, error)) *jsonSyntax {
	return &jsonSyntax{keyword: keyword, location: n.GetLocation(), bind: func() (*expr.Expr, error) { return bind(n) }}
}

func (s *jsonSyntax) plainIf(hasNoClause bool, args ...*pg.JsonValueExpr) *jsonSyntax {
	if hasNoClause && !slices.ContainsFunc(args, func(arg *pg.JsonValueExpr) bool { return hasFormat(arg.GetFormat()) }) {
		s.plain = append([]*pg.JsonValueExpr{}, args...)
	}
	return s
}

// jsonSyntaxOf returns nil for any other node.
func (b *binder) jsonSyntaxOf(node *pg.Node) *jsonSyntax {
	switch n := node.GetNode().(type) {
	case *pg.Node_JsonObjectConstructor:
		return syntaxOf("json_object", n.JsonObjectConstructor, b.jsonObject)
	case *pg.Node_JsonArrayConstructor:
		array := n.JsonArrayConstructor
		args := slice.Map(array.GetExprs(), (*pg.Node).GetJsonValueExpr)
		return syntaxOf("json_array", array, b.jsonArray).plainIf(array.GetOutput() == nil && array.GetAbsentOnNull(), args...)
	case *pg.Node_JsonArrayQueryConstructor:
		return syntaxOf("json_array", n.JsonArrayQueryConstructor, b.jsonArrayQuery)
	case *pg.Node_JsonObjectAgg:
		return syntaxOf("json_objectagg", n.JsonObjectAgg.GetConstructor(), func(*pg.JsonAggConstructor) (*expr.Expr, error) { return b.jsonObjectAggregate(n.JsonObjectAgg) })
	case *pg.Node_JsonArrayAgg:
		return syntaxOf("json_arrayagg", n.JsonArrayAgg.GetConstructor(), func(*pg.JsonAggConstructor) (*expr.Expr, error) { return b.jsonArrayAggregate(n.JsonArrayAgg) })
	case *pg.Node_JsonParseExpr:
		return syntaxOf("json", n.JsonParseExpr, b.jsonParse).plainIf(!n.JsonParseExpr.GetUniqueKeys(), n.JsonParseExpr.GetExpr())
	case *pg.Node_JsonScalarExpr:
		return syntaxOf("json_scalar", n.JsonScalarExpr, b.jsonScalar).plainIf(true, &pg.JsonValueExpr{RawExpr: n.JsonScalarExpr.GetExpr()})
	case *pg.Node_JsonSerializeExpr:
		return syntaxOf("json_serialize", n.JsonSerializeExpr, b.jsonSerialize).plainIf(n.JsonSerializeExpr.GetOutput() == nil, n.JsonSerializeExpr.GetExpr())
	case *pg.Node_JsonFuncExpr:
		f := n.JsonFuncExpr
		hasNoClause := f.GetOutput() == nil && f.GetPassing() == nil && f.GetOnEmpty() == nil && f.GetOnError() == nil &&
			f.GetWrapper() <= pg.JsonWrapper_JSW_UNSPEC && f.GetQuotes() <= pg.JsonQuotes_JS_QUOTES_UNSPEC
		return syntaxOf(jsonFunctionNames[jsonOpOf(f.GetOp())], f, b.jsonFunction).plainIf(hasNoClause, f.GetContextItem(), &pg.JsonValueExpr{RawExpr: f.GetPathspec()})
	}
	return nil
}

func (b *binder) bindJSON(s *jsonSyntax) (*expr.Expr, error) {
	if !b.Style.Release.IsPlainName(s.keyword) {
		return s.bind()
	}
	if s.plain == nil {
		return nil, b.errLaterSyntax(s.keyword)
	}
	args := slice.Map(s.plain, (*pg.JsonValueExpr).GetRawExpr)
	return b.functionValue(&pg.FuncCall{Funcname: []*pg.Node{pg.MakeStrNode(s.keyword)}, Args: args, Location: s.location})
}

func (b *binder) errLaterSyntax(keyword string) error {
	return sqlstate.Errorf(sqlstate.SyntaxError, "PostgreSQL %d has no such syntax for %s", b.Style.Release.Major, keyword).
		WithHint("If you mean a function of that name, put the name in double quotes.")
}
