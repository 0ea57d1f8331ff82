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

func (b *binder) subquery(n *pg.SubLink) (*expr.Expr, error) {
	var columns []*expr.Expr
	f, err := b.item(func(f *logical.From) error {
		in, err := b.subqueryItem(f, n.GetSubselect().GetSelectStmt(), queryRole{})
		if err == nil {
			columns, err = in.all()
		}
		return err
	})
	if err == nil {
		err = b.checkNoRecursion(f, "a subquery")
	}
	if err != nil {
		return nil, err
	}
	e := b.condition(expr.Subquery)
	nested, args := b.Nest(expr.Exists, f)
	for i, slot := range f.Free {
		args[i] = new(*cmp.Or(b.scope.lent[slot], args[i]))
	}
	switch kind := n.GetSubLinkType(); {
	case kind == pg.SubLinkType_EXISTS_SUBLINK:
	case kind == pg.SubLinkType_ANY_SUBLINK || kind == pg.SubLinkType_ALL_SUBLINK || kind == pg.SubLinkType_ROWCOMPARE_SUBLINK:
		nested.Single = kind == pg.SubLinkType_ROWCOMPARE_SUBLINK
		return b.quantifiedSubquery(n, nested, args, columns)
	case len(columns) != 1:
		return nil, sqlstate.Errorf(sqlstate.SyntaxError, "subquery must return only one column")
	case kind == pg.SubLinkType_EXPR_SUBLINK:
		nested.Kind, e = expr.Scalar, columns[0].AsColumn(0)
		b.nameSubquery(n, f)
	case isPlainArray(columns[0].Type):
		nested.Kind, e = expr.Collected, columns[0].AsColumn(0)
	default:
		nested.Kind = expr.Collected
		if e, err = b.pack(columns[0].Type, columns); err != nil {
			return nil, err
		}
	}
	e = e.WithArgs(args)
	e.Op, e.Origin, e.Nested = expr.Subquery, nil, nested
	return e, nil
}

// quantifiedSubquery binds IN, ANY, ALL or a row's comparison over a subquery's columns.
func (b *binder) quantifiedSubquery(n *pg.SubLink, nested *expr.Nested, args, columns []*expr.Expr) (*expr.Expr, error) {
	nodes := []*pg.Node{n.GetTestexpr()}
	if row := n.GetTestexpr().GetRowExpr(); row != nil {
		nodes = row.GetArgs()
	}
	operands, err := b.expandAll(nodes)
	switch {
	case err != nil:
		return nil, err
	case len(operands) < len(columns):
		return nil, sqlstate.Errorf(sqlstate.SyntaxError, "subquery has too many columns")
	case len(operands) > len(columns) || len(columns) == 0:
		return nil, sqlstate.Errorf(sqlstate.SyntaxError, "subquery has too few columns")
	}
	nested.Kind = expr.Some
	for i, operand := range operands {
		// A literal has yet to get its type, from the operator.
		if operand.Type != b.unknownType {
			args, operands[i] = append(args, operand), b.Operand(nested, operand)
		}
	}
	operator := equals
	if len(n.GetOperName()) > 0 {
		operator = words(n.GetOperName())
	}
	if nested.Test, err = b.compareLists(operator, operands, columns); err != nil {
		return nil, err
	}
	e := b.condition(expr.Subquery, args...)
	if e.Nested = nested; n.GetSubLinkType() != pg.SubLinkType_ALL_SUBLINK {
		return e, nil
	}
	nested.Test = b.condition(expr.Not, nested.Test)
	return b.condition(expr.Not, e), nil
}

// compareLists applies an operator to two rows of equal length.
func (b *binder) compareLists(operator []string, left, right []*expr.Expr) (*expr.Expr, error) {
	test := func(x, y *expr.Expr) (*expr.Expr, error) { return b.comparison("a row comparison", operator, x, y) }
	switch symbol := operator[len(operator)-1]; {
	case len(left) == 1 || symbol == "=":
		return b.fieldwise(expr.And, left, right, test)
	case symbol == "<>":
		return b.fieldwise(expr.Or, left, right, test)
	case symbol == "<" || symbol == "<=" || symbol == ">" || symbol == ">=":
		return b.rowOrder(symbol, left, right)
	default:
		return nil, sqlstate.Unsupported("comparing rows with %s", symbol)
	}
}
