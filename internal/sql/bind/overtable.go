package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/nodetree"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
)

// RowCondition binds a condition on single rows of a table, which come from no scan. It reads each
// stored column at the slot of its number less one.
func RowCondition(env Env, table *catalog.Relation, n *pg.Node) (*expr.Expr, error) {
	return overRow(env, table, func(b *binder, _ *entry) (*expr.Expr, error) { return b.filter("WHERE", n) })
}

// VirtualColumn is RowCondition for the value of a virtual column.
func VirtualColumn(env Env, table *catalog.Relation, c *catalog.Column) (*expr.Expr, error) {
	return overRow(env, table, func(b *binder, in *entry) (*expr.Expr, error) { return b.tableColumn(in, c) })
}

// StoredExpression is RowCondition for an index's expression or predicate.
func StoredExpression(env Env, table *catalog.Relation, n nodetree.Node) (*expr.Expr, error) {
	return overRow(env, table, func(b *binder, in *entry) (*expr.Expr, error) {
		return b.overTable(func(number int) (*expr.Expr, error) { return tableAttribute(in, number) }).value(n)
	})
}

func overRow(env Env, table *catalog.Relation, bind func(*binder, *entry) (*expr.Expr, error)) (*expr.Expr, error) {
	b, err := newBinder(env)
	if err != nil {
		return nil, err
	}
	f := &logical.From{}
	in, err := b.table(f, table)
	if err != nil {
		return nil, err
	}
	b.scope = &scope{entries: []*entry{in}}
	e, err := bind(b, in)
	if err != nil {
		return nil, err
	}
	if e.Has(expr.Subquery) {
		return nil, sqlstate.Unsupported("a subquery in a condition on changed rows").WithHint("Query pgsift_changes() instead.")
	}
	e = e.Substitute(f.Computed).Replace(func(n *expr.Expr) *expr.Expr {
		if n.Op != expr.Column {
			return nil
		}
		c := f.Columns[n.Slot]
		if c == nil || c.Number < 1 {
			err = sqlstate.Unsupported("the system column %q in a condition on changed rows", n.Name)
			return nil
		}
		moved := *n
		moved.Slot = c.Number - 1
		return &moved
	})
	return e, err
}
