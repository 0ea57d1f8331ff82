package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
)

// namedQuery is a query of WITH, while its level is being bound.
type namedQuery struct {
	logical.With
	aliases      []string
	materialized pg.CTEMaterialize
	traversal    traversal
	level        *scope
	bind         itemBinder
	// columns is set once the query is bound.
	columns *entry
	started bool
	// seed is the first arm of a UNION whose second is being bound, and which may read itself.
	seed *logical.Select
	// work is nil, or the item by which it does.
	work *logical.From
}

func (b *binder) newNamedQuery(name string, aliases []string, materialized pg.CTEMaterialize) *namedQuery {
	return &namedQuery{With: logical.With{Name: name, WorkSlot: -1}, aliases: aliases, materialized: materialized, level: b.scope}
}

func (b *binder) with(n *pg.WithClause) (err error) {
	var queries []*namedQuery
	for _, node := range n.GetCtes() {
		syntax := node.GetCommonTableExpr()
		if slices.ContainsFunc(queries, func(q *namedQuery) bool { return q.Name == syntax.GetCtename() }) {
			return at(positionOf(syntax.GetLocation()), sqlstate.Errorf(sqlstate.DuplicateAlias, "WITH query name %q specified more than once", syntax.GetCtename()))
		}
		q, body := b.newNamedQuery(syntax.GetCtename(), words(syntax.GetAliascolnames()), syntax.GetCtematerialized()), syntax.GetCtequery()
		if body.GetSelectStmt() == nil {
			return at(positionOf(syntax.GetLocation()), ReadOnly(NodeName(body)))
		}
		q.traversal, err = b.traversal(syntax.GetSearchClause(), syntax.GetCycleClause())
		if err != nil {
			return err
		}
		q.bind = b.subqueryItem(body.GetSelectStmt(), queryRole{named: q})
		queries = append(queries, q)
	}
	// Under RECURSIVE each sees all, and otherwise only those before it.
	if n.GetRecursive() {
		b.scope.withs = queries
	}
	for i, q := range queries {
		if err := b.bindNamed(q); err != nil {
			return at(positionOf(n.GetCtes()[i].GetCommonTableExpr().GetLocation()), err)
		}
		if !n.GetRecursive() {
			b.scope.withs = queries[:i+1]
		}
	}
	return nil
}

func (b *binder) bindNamed(q *namedQuery) error {
	if q.started {
		return nil
	}
	defer func(level *scope) { b.scope = level }(b.scope)
	q.started, b.scope = true, q.level
	columns, err := b.namedItem(q.bind)
	if err != nil {
		return err
	}
	if q.traversal.added() != nil && q.work == nil {
		return errNotRecursive
	}
	q.Body, q.columns, columns.name = columns.from, columns, q.Name
	return columns.rename("WITH query", slices.Clip(q.aliases))
}

// with returns the level's query of a name, or nil.
func (s *scope) with(name string) *namedQuery {
	if i := slices.IndexFunc(s.withs, func(q *namedQuery) bool { return q.Name == name }); i >= 0 {
		return s.withs[i]
	}
	return nil
}

// namedQuery returns the query of WITH that a name in FROM means, or nil.
func (b *binder) namedQuery(n *pg.RangeVar) *namedQuery {
	for level := b.scope; level != nil && n.GetSchemaname() == ""; level = level.outer {
		if q := level.with(n.GetRelname()); q != nil {
			return q
		}
	}
	return nil
}

func (b *binder) readNamed(f *logical.From, q *namedQuery) (*entry, error) {
	if err := b.bindNamed(q); err != nil {
		return nil, err
	}
	if q.columns == nil {
		return b.readWork(f, q)
	}
	// One that reads outer columns is computed for each reader apart, which only a volatile one would show.
	q.Readers++
	wanted := q.materialized
	switch {
	case len(q.Body.Free) == 0:
		q.Shared = q.Body.Volatile || wanted == pg.CTEMaterialize_CTEMaterializeAlways || q.Readers > 1 && wanted != pg.CTEMaterialize_CTEMaterializeNever
	case q.Body.Volatile && q.Readers > 1:
		return nil, sqlstate.Unsupported("a volatile WITH query that reads outer columns and is used twice")
	case q.Body.Volatile:
		b.volatiles++
	}
	f.With = &q.With
	columns, err := q.columns.all()
	return b.namedColumns(f, q, q.columns.names, columns), err
}

// namedColumns gives an item the columns of a WITH query. A star takes those that SEARCH and CYCLE add only at the level of the WITH.
func (b *binder) namedColumns(f *logical.From, q *namedQuery, names []string, values []*expr.Expr) *entry {
	in := b.derived(f, q.Name, names, values)
	if b.scope != q.level {
		for i := len(names) - len(q.traversal.added()); i < len(names); i++ {
			in.unstarred = append(in.unstarred, i)
		}
	}
	return in
}

// readWork binds a recursive query's reference to itself.
func (b *binder) readWork(f *logical.From, q *namedQuery) (_ *entry, err error) {
	switch {
	case q.seed == nil:
		return nil, sqlstate.Errorf(sqlstate.InvalidRecursion, "recursive query %q does not have the form non-recursive-term UNION [ALL] recursive-term", q.Name)
	case q.work != nil:
		return nil, sqlstate.Errorf(sqlstate.InvalidRecursion, "recursive reference to query %q must not appear more than once", q.Name)
	}
	if q.seed.Targets, err = expr.Map(q.seed.Targets, b.settle); err != nil {
		return nil, err
	}
	q.work, f.Work = f, &q.With
	in := b.namedColumns(f, q, q.seed.Names, q.seed.Targets)
	return in, in.rename("WITH query", slices.Clip(q.aliases))
}

// checkNoRecursion fails if a recursive query refers to itself within a part of the statement that stands in the given
// place, and that took the slots from first up to end. Reading a WITH query that does so is allowed anywhere.
func (b *binder) checkNoRecursion(first, end int, place string) error {
	for level := b.scope; level != nil; level = level.outer {
		for _, q := range level.withs {
			if q.work != nil && q.Body == nil && first <= q.work.Outputs && q.work.Outputs < end && q.WorkSlot < first {
				return sqlstate.Errorf(sqlstate.InvalidRecursion, "recursive reference to query %q must not appear within %s", q.Name, place)
			}
		}
	}
	return nil
}
