package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
)

// itemBinder fills in an item, and returns its columns.
type itemBinder func(*logical.From) (*entry, error)

// queryBinder binds a query as a level of its own.
type queryBinder func() (*logical.Select, error)

// namedItem binds an item that is no join.
func (b *binder) namedItem(bind itemBinder) (in *entry, err error) {
	_, err = b.item(func(f *logical.From) (err error) {
		in, err = bind(f)
		return err
	})
	return in, err
}

// fromClause binds the items of FROM, and puts their names in scope.
func (b *binder) fromClause(nodes []*pg.Node) (items []*logical.From, err error) {
	for _, node := range nodes {
		f, entries, err := b.fromItem(node)
		if err == nil {
			b.scope.entries, err = beside(b.scope.entries, entries)
		}
		if err != nil {
			return nil, err
		}
		items = append(items, f)
	}
	return items, nil
}

// beside joins two lists of tables, whose names must differ.
func beside(left, right []*entry) ([]*entry, error) {
	if err := checkCount(len(left)+len(right), maxEntries, "tables and joins in FROM"); err != nil {
		return nil, err
	}
	for _, r := range right {
		if r.name != "" && slices.ContainsFunc(left, func(l *entry) bool {
			// Two schemas may each have a table of one name.
			differ := l.from.Alias+r.from.Alias == "" && l.relation != nil && r.relation != nil && l.relation != r.relation
			return l.name == r.name && !differ
		}) {
			return nil, sqlstate.Errorf(sqlstate.DuplicateAlias, "table name %q specified more than once", r.name)
		}
	}
	return slices.Concat(left, right), nil
}

// fromItem binds one item. What is in scope is what LATERAL may refer to.
func (b *binder) fromItem(node *pg.Node) (f *logical.From, entries []*entry, err error) {
	var alias *pg.Alias
	f, err = b.item(func(f *logical.From) (err error) {
		var in *entry
		switch n := node.GetNode().(type) {
		case *pg.Node_JoinExpr:
			entries, err = b.join(f, n.JoinExpr)
			alias = n.JoinExpr.GetAlias()
			return err
		case *pg.Node_RangeVar:
			in, err = b.named(f, n.RangeVar)
			alias = n.RangeVar.GetAlias()
		case *pg.Node_RangeTableSample:
			in, err = b.sampled(f, n.RangeTableSample)
			alias = n.RangeTableSample.GetRelation().GetRangeVar().GetAlias()
		case *pg.Node_RangeSubselect:
			in, err = b.fromSubquery(f, n.RangeSubselect)
			alias = n.RangeSubselect.GetAlias()
		case *pg.Node_RangeFunction:
			in, err = b.fromFunction(f, n.RangeFunction)
			alias = n.RangeFunction.GetAlias()
		case *pg.Node_JsonTable:
			in, err = b.fromJSONTable(f, n.JsonTable)
			alias = n.JsonTable.GetAlias()
		default:
			err = sqlstate.Unsupported("%s in FROM", NodeName(node))
		}
		entries = []*entry{in}
		return err
	})
	if err != nil || alias == nil {
		return f, entries, err
	}
	// A join's alias hides the tables in it.
	in := entries[len(entries)-1]
	f.Alias, in.name = alias.GetAliasname(), alias.GetAliasname()
	return f, []*entry{in}, in.rename("table", words(alias.GetColnames()))
}

func errTooManyAliases(what, name string, columns, aliases int) error {
	return sqlstate.Errorf(sqlstate.InvalidColumnReference, "%s %q has %d columns available but %d columns specified", what, name, columns, aliases)
}

func (in *entry) rename(what string, names []string) error {
	if len(names) > len(in.names) {
		return errTooManyAliases(what, in.name, len(in.names), len(names))
	}
	in.names = append(names, in.names[len(names):]...)
	return nil
}

// derived gives an item columns that hold the values of some expressions.
func (b *binder) derived(f *logical.From, name string, names []string, values []*expr.Expr) *entry {
	b.Derived(f, names, values)
	in := &entry{name: name, from: f, names: names}
	in.column = func(i int) (*expr.Expr, error) {
		column := b.Slots[f.Outputs+i]
		column.Name, column.Table = in.names[i], in.name
		return new(*column), nil
	}
	return in
}

// subqueryItem returns what makes an item the rows of a query.
func (b *binder) subqueryItem(n *pg.SelectStmt, role queryRole) itemBinder {
	return b.queryItem(b.queryOf(n, role))
}

func (b *binder) queryOf(n *pg.SelectStmt, role queryRole) queryBinder {
	return func() (*logical.Select, error) { return b.query(n, role) }
}

func (b *binder) queryItem(bind queryBinder) itemBinder {
	return func(f *logical.From) (_ *entry, err error) {
		f.Query, err = bind()
		if err != nil {
			return nil, err
		}
		return b.derived(f, "", f.Query.Names, f.Query.Targets), nil
	}
}

func (b *binder) fromSubquery(f *logical.From, n *pg.RangeSubselect) (*entry, error) {
	level := b.scope
	defer func(entries []*entry) { level.entries = entries }(level.entries)
	if !n.GetLateral() {
		level.entries = nil
	}
	return b.subqueryItem(n.GetSubquery().GetSelectStmt(), queryRole{})(f)
}

// named binds a name in FROM: that of a WITH query, or else of a relation.
func (b *binder) named(f *logical.From, n *pg.RangeVar) (in *entry, err error) {
	if query := b.namedQuery(n); query != nil {
		in, err = b.readNamed(f, query)
	} else {
		in, err = b.relation(f, n)
	}
	return in, at(positionOf(n.GetLocation()), err)
}

// values binds the rows of VALUES.
func (b *binder) values(f *logical.From, lists []*pg.Node) (*entry, error) {
	rows, err := mapped(lists, func(list *pg.Node) ([]*expr.Expr, error) { return b.plainList("VALUES", list.GetList().GetItems()) })
	if err != nil {
		return nil, err
	}
	return b.valuesItem(f, rows)
}

func (b *binder) valuesItem(f *logical.From, rows [][]*expr.Expr) (*entry, error) {
	columns := make([][]*expr.Expr, len(rows[0]))
	for _, row := range rows {
		if len(row) != len(columns) {
			return nil, sqlstate.Errorf(sqlstate.SyntaxError, "VALUES lists must all be the same length")
		}
		for j, e := range row {
			columns[j] = append(columns[j], e)
		}
		f.Rows = append(f.Rows, row)
	}
	models, names := make([]*expr.Expr, len(columns)), make([]string, len(columns))
	for j, column := range columns {
		column, model, err := b.commonColumn("VALUES", column)
		if err != nil {
			return nil, err
		}
		for i, e := range column {
			f.Rows[i][j] = e
		}
		models[j], names[j] = model, numbered("column", j+1)
	}
	return b.derived(f, "*VALUES*", names, models), nil
}

// commonColumn converts the values that make up one column, and returns a model of its type, modifier and collation.
func (b *binder) commonColumn(construct string, values []*expr.Expr) (converted []*expr.Expr, model *expr.Expr, err error) {
	if converted, err = b.unify(construct, values); err != nil {
		return nil, nil, err
	}
	if model, err = b.node(expr.Coalesce, converted[0].Type, converted...); err != nil {
		return nil, nil, err
	}
	return converted, model, nil
}

// selectAll returns the query that gives an item's columns, and puts those in scope.
func (b *binder) selectAll(bind itemBinder) (*logical.Select, error) {
	in, err := b.namedItem(bind)
	if err != nil {
		return nil, err
	}
	b.scope.entries = []*entry{in}
	targets, err := in.all()
	return &logical.Select{From: []*logical.From{in.from}, Targets: targets, Names: in.names}, cmp.Or(err, checkTargets(len(targets)))
}
