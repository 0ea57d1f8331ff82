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
	level        *scope
	bind         itemBinder
	// columns is set once the query is bound.
	columns *entry
	started bool
	// seed is the first arm of a UNION whose second is being bound, and which may read itself.
	seed      *logical.Select
	recursive bool
}

func (b *binder) newNamedQuery(name string, aliases []string, materialized pg.CTEMaterialize) *namedQuery {
	return &namedQuery{With: logical.With{Name: name, WorkSlot: -1}, aliases: aliases, materialized: materialized, level: b.scope}
}

func (b *binder) with(n *pg.WithClause) error {
	var queries []*namedQuery
	for _, node := range n.GetCtes() {
		syntax := node.GetCommonTableExpr()
		if slices.ContainsFunc(queries, func(q *namedQuery) bool { return q.Name == syntax.GetCtename() }) {
			return at(positionOf(syntax.GetLocation()), sqlstate.Errorf(sqlstate.DuplicateAlias, "WITH query name %q specified more than once", syntax.GetCtename()))
		}
		q, body := b.newNamedQuery(syntax.GetCtename(), words(syntax.GetAliascolnames()), syntax.GetCtematerialized()), syntax.GetCtequery()
		switch {
		case body.GetSelectStmt() == nil:
			return at(positionOf(syntax.GetLocation()), ReadOnly(NodeName(body)))
		case syntax.GetSearchClause() != nil || syntax.GetCycleClause() != nil:
			return sqlstate.Unsupported("SEARCH or CYCLE in WITH")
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
	return b.derived(f, q.Name, q.columns.names, columns), err
}

// readWork binds a recursive query's reference to itself.
func (b *binder) readWork(f *logical.From, q *namedQuery) (_ *entry, err error) {
	switch {
	case q.seed == nil:
		return nil, sqlstate.Errorf(sqlstate.InvalidRecursion, "recursive query %q does not have the form non-recursive-term UNION [ALL] recursive-term", q.Name)
	case q.recursive:
		return nil, sqlstate.Errorf(sqlstate.InvalidRecursion, "recursive reference to query %q must not appear more than once", q.Name)
	}
	if q.seed.Targets, err = expr.Map(q.seed.Targets, b.settle); err != nil {
		return nil, err
	}
	q.recursive, f.Work = true, &q.With
	in := b.derived(f, q.Name, q.seed.Names, q.seed.Targets)
	return in, in.rename("WITH query", slices.Clip(q.aliases))
}

// checkNoRecursion fails if an item, which stands in the given place, reads a recursive query's last rows.
func (b *binder) checkNoRecursion(f *logical.From, place string) error {
	for level := b.scope; level != nil; level = level.outer {
		for _, q := range level.withs {
			if slices.Contains(f.Free, q.WorkSlot) {
				return sqlstate.Errorf(sqlstate.InvalidRecursion, "recursive reference to query %q must not appear within %s", q.Name, place)
			}
		}
	}
	return nil
}
