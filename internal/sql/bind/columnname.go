package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/format/version"
)

// columnName returns the heading of a result column that has no AS. A name is
// firm if it comes from a column or function, and then shows through casts and CASE.
func (b *binder) columnName(node *pg.Node) (name string, firm bool) {
	last := func(parts []*pg.Node) string { return parts[len(parts)-1].GetString_().GetSval() }
	unless := func(inner *pg.Node, fallback string) (string, bool) {
		if name, firm := b.columnName(inner); firm {
			return name, true
		}
		return fallback, false
	}
	switch n := node.GetNode().(type) {
	case *pg.Node_ColumnRef:
		fields := n.ColumnRef.GetFields()
		if len(fields) > 1 && last(fields) == "" {
			fields = fields[:len(fields)-1]
		}
		return last(fields), true
	case *pg.Node_GroupingFunc:
		return "grouping", true
	case *pg.Node_RowExpr:
		return "row", true
	case *pg.Node_SubLink:
		return b.subqueryName(n.SubLink)
	case *pg.Node_AConst:
		if n.AConst.GetBoolval() != nil && !b.Style.Release.Has(version.BooleanLiterals) {
			return "bool", false
		}
	case *pg.Node_FuncCall:
		name := last(n.FuncCall.GetFuncname())
		if name == "extract" && !b.Style.Release.Has(version.NumericExtract) {
			return "date_part", true
		}
		return name, true
	case *pg.Node_AIndirection:
		for _, step := range slices.Backward(n.AIndirection.GetIndirection()) {
			if field := step.GetString_(); field != nil {
				return field.GetSval(), true
			}
		}
		return b.columnName(n.AIndirection.GetArg())
	case *pg.Node_CollateClause:
		return b.columnName(n.CollateClause.GetArg())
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
	if syntax := b.jsonSyntaxOf(node); syntax != nil {
		return syntax.keyword, true
	}
	return "?column?", false
}

func (b *binder) subqueryName(n *pg.SubLink) (name string, firm bool) {
	switch n.GetSubLinkType() {
	case pg.SubLinkType_EXISTS_SUBLINK:
		return "exists", true
	case pg.SubLinkType_ARRAY_SUBLINK:
		return "array", true
	case pg.SubLinkType_EXPR_SUBLINK:
		return b.subqueryNames[n], true
	default:
		return "?column?", false
	}
}
