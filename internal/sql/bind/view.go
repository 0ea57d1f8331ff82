package bind

import (
	"cmp"
	"slices"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/nodetree"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/value/types"
)

// expand binds what a relation stands for: a view's query, or a table's policies. That sees none of the statement's
// tables, and reads others as a role. CREATE OR REPLACE and ALTER can make it lead back to the relation itself.
func (b *binder) expand(relation *catalog.Relation, what string, role types.OID, bind func() error) error {
	if slices.Contains(b.expanding, relation) {
		return sqlstate.Errorf(sqlstate.InvalidObjectDefinition, "infinite recursion detected in %s for relation %q", what, relation.Name)
	}
	defer func(level *scope, reader types.OID, expanding []*catalog.Relation) {
		b.scope, b.reader, b.expanding = level, reader, expanding
	}(b.scope, b.reader, b.expanding)
	b.scope, b.reader, b.expanding = nil, role, append(b.expanding, relation)
	return bind()
}

// view makes an item the rows of a view. Its tables' policies apply to its owner, unless it has security_invoker.
func (b *binder) view(f *logical.From, view *catalog.Relation) (*entry, error) {
	columns, err := view.Columns()
	if err != nil {
		return nil, err
	}
	definition, err := view.Definition()
	if err != nil {
		return nil, err
	}
	role := definition.Owner
	if definition.Invoker {
		role = b.Role
	}
	err = b.expand(view, "rules", role, func() (err error) {
		f.Query, err = (&treeReader{b: b}).query(definition.Query, queryRole{view: columns})
		return err
	})
	if err != nil {
		failure := sqlstate.From(err)
		return nil, failure.WithDetail("%s", cmp.Or(failure.Detail, "The view "+view.QualifiedName()+" needs it."))
	}
	if len(f.Query.Names) != len(columns) || slices.ContainsFunc(columns, isDropped) {
		return nil, nodetree.ErrMalformed
	}
	f.View, f.Barrier = view, definition.Barrier
	return b.standFor(f, view, columns), nil
}

// standFor gives the item of a query the name and the columns of a relation.
func (b *binder) standFor(f *logical.From, relation *catalog.Relation, columns []*catalog.Column) *entry {
	f.Query.Names = columnNames(columns)
	in := b.derived(f, relation.Name, f.Query.Names, f.Query.Targets)
	in.relation = relation
	return in
}

// deferFailure stands for a view's column that cannot be computed, so that its others can.
func (b *binder) deferFailure(c *catalog.Column, cause error) *expr.Expr {
	e, err := b.node(expr.Failure, cmp.Or(c.Type, b.textType))
	if err != nil {
		e = expr.New(expr.Failure, b.textType)
	}
	e.Failure = sqlstate.From(cause).WithDetail("The column %q of a view needs it.", c.Name).WithHint("Name the other columns, and leave this one out.")
	return e
}

// secured makes an item those rows of a table that its policies let through. As in a
// security-barrier view, no condition from outside may see the others.
func (b *binder) secured(f *logical.From, relation *catalog.Relation, security *catalog.RowSecurity, table itemBinder) (*entry, error) {
	columns, err := liveColumns(relation)
	if err != nil {
		return nil, err
	}
	shown := len(columns)
	for number := heap.CtidColumn; number >= heap.TableOIDColumn; number-- {
		c, err := relation.ColumnNumbered(number)
		if err != nil {
			return nil, err
		}
		columns = append(slices.Clip(columns), c)
	}
	f.Query, f.Barrier = &logical.Select{}, true
	err = b.expand(relation, "policy", b.reader, func() error {
		defer b.enterLevel()()
		in, err := b.namedItem(table)
		if err != nil {
			return err
		}
		for _, c := range columns {
			value, err := in.attribute(c)
			if sqlstate.Is(err, sqlstate.FeatureNotSupported) {
				value = b.deferFailure(c, err)
			} else if err != nil {
				return err
			}
			f.Query.Targets = append(f.Query.Targets, value)
		}
		f.Query.From = []*logical.From{in.from}
		f.Query.Where, err = b.overTable(b.columnsOf(in)).policies(security)
		return err
	})
	if err != nil {
		return nil, err
	}
	in := b.standFor(f, relation, columns)
	in.names = in.names[:shown:shown]
	in.attribute = func(c *catalog.Column) (*expr.Expr, error) {
		i := slices.IndexFunc(columns, func(other *catalog.Column) bool { return other.Number == c.Number })
		if i < 0 {
			return nil, sqlstate.Unsupported("the column %s of %q, which has row security,", c.Name, relation.Name)
		}
		if i < shown {
			return in.column(i)
		}
		return b.Column(f.Outputs + i), nil
	}
	return in, nil
}

func (r *treeReader) policies(security *catalog.RowSecurity) (*expr.Expr, error) {
	if len(security.Permissive) == 0 {
		return wordConstant(r.b.boolType, 0), nil
	}
	condition := func(n tree) (*expr.Expr, error) { return r.clause(n, r.b.boolType) }
	permissive, err := mapped(security.Permissive, condition)
	if err != nil {
		return nil, err
	}
	restrictive, err := mapped(security.Restrictive, condition)
	if err != nil {
		return nil, err
	}
	return expr.AllOf(append(restrictive, r.b.condition(expr.Or, permissive...))...), nil
}
