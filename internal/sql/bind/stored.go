package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/deparse"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/sql/parse"
)

// maxStoredDepth bounds views within views, which damage could make endless.
const maxStoredDepth = 32

// stored binds SQL that was printed from the catalogs. It sees only the given
// tables, and its errors have no place in the user's text.
func (b *binder) stored(sql string, entries []*entry, bind func(*pg.SelectStmt) error) error {
	text, err := b.DB.Codec().ToUTF8(nil, []byte(sql))
	if err != nil {
		return err
	}
	statements, err := parse.ParseIn(string(text), b.DB.Codec())
	if err != nil || len(statements) != 1 || b.storedDepth == maxStoredDepth {
		return sqlstate.Unsupported("the stored definition %.200q", sql)
	}
	path, err := b.DB.SearchPath(nil)
	if err != nil {
		return err
	}
	defer func(path catalog.Path, level *scope) { b.Path, b.scope, b.storedDepth = path, level, b.storedDepth-1 }(b.Path, b.scope)
	b.Path, b.scope = path, &scope{entries: entries}
	b.storedDepth++
	if err := bind(statements[0].GetSelectStmt()); err != nil {
		unplaced := *sqlstate.From(err)
		unplaced.Position = 0
		return &unplaced
	}
	return nil
}

// view binds one of the system's views from the cluster's own definition of it.
func (b *binder) view(f *logical.From, view *catalog.Relation) (in *entry, err error) {
	columns, err := view.Columns()
	if err != nil {
		return nil, err
	}
	sql, err := deparse.View(view)
	if err == nil {
		err = b.stored(sql, nil, func(n *pg.SelectStmt) (err error) {
			in, err = b.subqueryItem(f, n, queryRole{view: columns})
			return err
		})
	}
	if err != nil {
		return nil, sqlstate.From(err).WithDetail("The view %s needs it.", view.QualifiedName())
	}
	in.name = view.Name
	return in, nil
}

// deferFailure stands for a view's column that cannot be computed, so that its others can.
func (b *binder) deferFailure(c *catalog.Column, cause error) *expr.Expr {
	e, err := b.node(expr.Failure, c.Type)
	if err != nil {
		e = expr.New(expr.Failure, b.textType)
	}
	failure := sqlstate.From(cause).WithDetail("The column %q of a view needs it.", c.Name).WithHint("Name the other columns, and leave this one out.")
	failure.Position = 0
	e.Failure = failure
	return e
}

// generated binds the expression of a virtual column.
func (b *binder) generated(in *entry, c *catalog.Column) (value *expr.Expr, err error) {
	f := in.from
	sql, err := deparse.Column(f.Relation, c)
	if err != nil {
		return nil, err
	}
	for _, member := range f.Members {
		own, err := member.Column(c.Name)
		if err != nil {
			return nil, err
		}
		if ownSQL, err := deparse.Column(member, own); err != nil || ownSQL != sql {
			return nil, sqlstate.Unsupported("the virtual column %q, which %q computes in its own way,", c.Name, member.Name).
				WithHint("Query that table by its own name.")
		}
	}
	// The definition knows the columns by their own names, not by an alias's.
	columns, err := f.Relation.Columns()
	if err != nil {
		return nil, err
	}
	own := &entry{name: f.Relation.Name, from: f, column: in.column}
	for _, other := range columns {
		if other.Type != nil {
			own.names = append(own.names, other.Name)
		}
	}
	if value, err = b.storedValue(sql, own); err != nil {
		return nil, err
	}
	return b.coerce(value, c.Type, c.Modifier, onAssignment)
}

// storedValue binds a stored expression over one table.
func (b *binder) storedValue(sql string, in *entry) (value *expr.Expr, err error) {
	err = b.stored("SELECT ("+sql+")", []*entry{in}, func(n *pg.SelectStmt) (err error) {
		value, err = b.withoutAggregates("a stored expression", n.GetTargetList()[0].GetResTarget().GetVal())
		return err
	})
	return value, err
}
