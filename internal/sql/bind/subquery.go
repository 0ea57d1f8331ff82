package bind

import (
	"cmp"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
)

func (b *binder) nameSubquery(n *pg.SubLink, f *logical.From) {
	if b.subqueryNames == nil {
		b.subqueryNames = map[*pg.SubLink]string{}
	}
	if len(f.Query.Names) > 0 {
		b.subqueryNames[n] = f.Query.Names[0]
	}
}

// link is a subquery in an expression, whose query is bound.
type link struct {
	kind    pg.SubLinkType
	columns []*expr.Expr
	nested  *expr.Nested
	args    []*expr.Expr
}

// compares reports whether the subquery's rows are compared with values, as under IN, ANY and ALL.
func (l *link) compares() bool {
	return l.kind == pg.SubLinkType_ANY_SUBLINK || l.kind == pg.SubLinkType_ALL_SUBLINK || l.kind == pg.SubLinkType_ROWCOMPARE_SUBLINK
}

func (b *binder) subquery(n *pg.SubLink) (*expr.Expr, error) {
	l, err := b.link(n.GetSubLinkType(), b.subqueryItem(n.GetSubselect().GetSelectStmt(), queryRole{}))
	if err != nil {
		return nil, err
	}
	if l.kind == pg.SubLinkType_EXPR_SUBLINK {
		b.nameSubquery(n, logical.Body(l.nested))
	}
	if !l.compares() {
		return b.linkValue(l)
	}
	nodes := []*pg.Node{n.GetTestexpr()}
	if row := n.GetTestexpr().GetRowExpr(); row != nil {
		nodes = row.GetArgs()
	}
	operands, err := b.expandAll(nodes)
	if err != nil {
		return nil, err
	}
	operator := equals
	if len(n.GetOperName()) > 0 {
		operator = words(n.GetOperName())
	}
	return b.linkTest(l, operands, func(left []*expr.Expr) (*expr.Expr, error) { return b.compareRows(operator, left, l.columns) })
}

func (b *binder) link(kind pg.SubLinkType, query itemBinder) (*link, error) {
	first := len(b.Slots)
	in, err := b.namedItem(query)
	if err == nil {
		err = b.checkNoRecursion(first, len(b.Slots), "a subquery")
	}
	if err != nil {
		return nil, err
	}
	l := &link{kind: kind}
	l.nested, l.args = b.Nest(expr.Exists, in.from)
	for i, slot := range in.from.Free {
		l.args[i] = new(*cmp.Or(b.scope.lent[slot], l.args[i]))
	}
	l.columns, err = in.all()
	return l, err
}

// linkValue binds EXISTS, ARRAY or a scalar subquery.
func (b *binder) linkValue(l *link) (e *expr.Expr, err error) {
	switch {
	case l.kind == pg.SubLinkType_EXISTS_SUBLINK:
		e = b.condition(expr.Subquery)
	case len(l.columns) != 1:
		return nil, sqlstate.Errorf(sqlstate.SyntaxError, "subquery must return only one column")
	case l.kind == pg.SubLinkType_EXPR_SUBLINK:
		l.nested.Kind, e = expr.Scalar, l.columns[0].AsColumn(0)
	case isPlainArray(l.columns[0].Type):
		l.nested.Kind, e = expr.Collected, l.columns[0].AsColumn(0)
	default:
		l.nested.Kind = expr.Collected
		if e, err = b.pack(l.columns[0].Type, l.columns); err != nil {
			return nil, err
		}
	}
	e = e.WithArgs(l.args)
	e.Op, e.Origin, e.Nested = expr.Subquery, nil, l.nested
	return e, nil
}

// linkTest binds IN, ANY, ALL or a row's comparison. compare is given what stands for the operands beside the subquery's columns.
func (b *binder) linkTest(l *link, operands []*expr.Expr, compare func([]*expr.Expr) (*expr.Expr, error)) (_ *expr.Expr, err error) {
	switch {
	case len(operands) < len(l.columns):
		return nil, sqlstate.Errorf(sqlstate.SyntaxError, "subquery has too many columns")
	case len(operands) > len(l.columns) || len(l.columns) == 0:
		return nil, sqlstate.Errorf(sqlstate.SyntaxError, "subquery has too few columns")
	}
	nested := l.nested
	nested.Kind, nested.Single = expr.Some, l.kind == pg.SubLinkType_ROWCOMPARE_SUBLINK
	for i, operand := range operands {
		// A literal has yet to get its type, from the operator.
		if operand.Type != b.unknownType {
			l.args, operands[i] = append(l.args, operand), b.Operand(nested, operand)
		}
	}
	if nested.Test, err = compare(operands); err != nil {
		return nil, err
	}
	e := b.condition(expr.Subquery, l.args...)
	e.Nested = nested
	if l.kind != pg.SubLinkType_ALL_SUBLINK {
		return e, nil
	}
	nested.Test = b.condition(expr.Not, nested.Test)
	return b.condition(expr.Not, e), nil
}
