package bind

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// columnName returns the heading of a result column that has no AS. A name is
// firm if it comes from a column or function, and then shows through casts and CASE.
func columnName(node *pg.Node) (name string, firm bool) {
	last := func(parts []*pg.Node) string { return parts[len(parts)-1].GetString_().GetSval() }
	unless := func(inner *pg.Node, fallback string) (string, bool) {
		if name, firm := columnName(inner); firm {
			return name, true
		}
		return fallback, false
	}
	switch n := node.GetNode().(type) {
	case *pg.Node_ColumnRef:
		return last(n.ColumnRef.GetFields()), true
	case *pg.Node_FuncCall:
		return last(n.FuncCall.GetFuncname()), true
	case *pg.Node_AIndirection:
		return columnName(n.AIndirection.GetArg())
	case *pg.Node_CollateClause:
		return columnName(n.CollateClause.GetArg())
	case *pg.Node_TypeCast:
		return unless(n.TypeCast.GetArg(), last(n.TypeCast.GetTypeName().GetNames()))
	case *pg.Node_CaseExpr:
		return unless(n.CaseExpr.GetDefresult(), "case")
	case *pg.Node_AArrayExpr:
		return "array", true
	case *pg.Node_CoalesceExpr:
		return "coalesce", true
	case *pg.Node_MinMaxExpr:
		return strings.ToLower(strings.TrimPrefix(n.MinMaxExpr.GetOp().String(), "IS_")), true
	case *pg.Node_SqlvalueFunction:
		return keywordName(n.SqlvalueFunction), true
	case *pg.Node_AExpr:
		if n.AExpr.GetKind() == pg.A_Expr_Kind_AEXPR_NULLIF {
			return "nullif", true
		}
	}
	return "?column?", false
}
