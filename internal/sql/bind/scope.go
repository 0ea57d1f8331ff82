package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/spelling"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/value/types"
)

// scope is the state of binding one query level.
type scope struct {
	outer *scope
	// first is the lowest slot that belongs to this level or one within it.
	first int
	// entries has the tables that names can refer to at this point.
	entries []*entry
	withs   []*namedQuery
	windows []*pg.WindowDef
	// nullable has the sides of outer joins so far whose columns may be filled with NULLs.
	nullable []*logical.From
	// aggregates has a Result for each distinct aggregate call so far.
	aggregates []*expr.Expr
	// noAggregates names the clause being bound, if aggregates are not allowed in it.
	noAggregates string
	// matchesKeys is set once FROM is bound, if GROUP BY or DISTINCT will compare expressions.
	matchesKeys bool
	subqueries  []writtenSubquery
	// spare has slots for the aggregates of this level that its subqueries call, and lent the Result that each stands for.
	spare []int
	lent  map[int]*expr.Expr
	// hasMasks is set once GROUPING is called.
	hasMasks bool
	// volatiles is the binder's count when the level began.
	volatiles int
}

// owns reports whether a slot belongs to this level, not to one around it.
func (s *scope) owns(slot int) bool { return slot >= s.first }

// owner returns the innermost level that has one of some slots, or this one if there is none.
func (s *scope) owner(slots []int) *scope {
	for level := s; level != nil; level = level.outer {
		if slices.ContainsFunc(slots, level.owns) {
			return level
		}
	}
	return s
}

// entry is a table, or anything else in FROM, as names see it.
type entry struct {
	// name qualifies its columns. A join need not have one.
	name  string
	from  *logical.From
	names []string
	// relation is nil, or the table or view that it stands for.
	relation *catalog.Relation
	// attribute returns a new reference to any column of that. It is nil for a view, which has no system columns.
	attribute func(*catalog.Column) (*expr.Expr, error)
	// A function's row is value, if it has one such column. Otherwise rowType is nil, or the type that its columns make.
	value   *expr.Expr
	rowType *types.Type
	// column returns a new reference to one of the named columns.
	column func(i int) (*expr.Expr, error)
	// unstarred has the positions of the columns that a star leaves out.
	unstarred []int
	// joined is set if a join around it shows its columns instead, unless they are qualified.
	joined bool
}

// find returns the column of a name, or nil.
func (b *binder) find(in *entry, name string) (*expr.Expr, error) {
	if i := slices.Index(in.names, name); i >= 0 {
		if slices.Contains(in.names[i+1:], name) {
			return nil, ambiguousColumn(name)
		}
		return in.column(i)
	}
	if in.attribute == nil {
		return nil, nil
	}
	c, err := in.relation.Column(name)
	if c == nil || c.Number > 0 { // An alias hides a column's own name.
		return nil, err
	}
	return in.attribute(c)
}

func ambiguousColumn(name string) error {
	return sqlstate.Errorf(sqlstate.AmbiguousColumn, "column reference %q is ambiguous", name)
}

// findAt returns the column of one level that an unqualified name means, or nil.
func (b *binder) findAt(level *scope, name string) (found *expr.Expr, err error) {
	for _, in := range level.entries {
		if in.joined {
			continue
		}
		switch e, err := b.find(in, name); {
		case err != nil:
			return nil, err
		case e != nil && found != nil:
			return nil, ambiguousColumn(name)
		case e != nil:
			found = e
		}
	}
	return found, nil
}

// entryNamed returns the table that the parts before a column's name mean.
func (b *binder) entryNamed(parts []string) (found *entry, err error) {
	path, name, err := b.qualified(parts)
	if err != nil {
		return nil, err
	}
	var known []string
	for level := b.scope; level != nil && found == nil; level = level.outer {
		for _, in := range level.entries {
			known = append(known, in.name)
			if in.name != name || len(parts) > 1 && (in.from.Alias != "" || in.relation == nil || path[0] != in.relation.SchemaOID) {
				continue
			}
			if found != nil {
				return nil, sqlstate.Errorf(sqlstate.AmbiguousAlias, "table reference %q is ambiguous", name)
			}
			found = in
		}
	}
	if found != nil {
		return found, nil
	}
	missing := sqlstate.Errorf(sqlstate.UndefinedTable, "missing FROM-clause entry for table %q", name)
	near := spelling.Nearest(name, slices.Values(known))
	if len(known) == 1 {
		near = known[0]
	}
	if near == "" {
		return nil, missing
	}
	return nil, missing.WithHint("Did you mean %s?", types.QuoteIdentifier(near))
}

func (b *binder) columnRef(n *pg.ColumnRef) (*expr.Expr, error) {
	e, err := b.nameOrVariable(words(n.GetFields()))
	if err != nil {
		return nil, err
	}
	b.refer(e)
	return e, nil
}

// refer makes EXPLAIN name a column's table only where there is a choice.
func (b *binder) refer(e *expr.Expr) {
	if len(b.scope.entries) == 1 && b.scope.outer == nil {
		e.Table = ""
	}
}

// resolve returns what a dotted name means. Its last part is "" for *.
func (b *binder) resolve(parts []string) (*expr.Expr, error) {
	qualifier, name := parts[:len(parts)-1], parts[len(parts)-1]
	if len(qualifier) > 0 {
		in, err := b.entryNamed(qualifier)
		if err != nil {
			return nil, err
		}
		if name == "" {
			return b.wholeRow(in)
		}
		if e, err := b.find(in, name); e != nil || err != nil {
			return e, err
		}
		if e, err := b.rowFunction(in, name); e != nil || err != nil {
			return e, err
		}
		return nil, unknownColumn(in.name+"."+name, name, []*entry{in})
	}
	for level := b.scope; level != nil; level = level.outer {
		if e, err := b.findAt(level, name); e != nil || err != nil {
			return e, err
		}
	}
	in, err := b.entryNamed(parts)
	if name == "" || sqlstate.Is(err, sqlstate.UndefinedTable) {
		return nil, unknownColumn(`"`+name+`"`, name, b.scope.entries)
	} else if err != nil {
		return nil, err
	}
	return b.wholeRow(in)
}

func unknownColumn(written, name string, entries []*entry) error {
	var known []string
	for _, in := range entries {
		known = append(known, in.names...)
	}
	unknown := sqlstate.Errorf(sqlstate.UndefinedColumn, "column %s does not exist", written)
	if near := spelling.Nearest(name, slices.Values(known)); near != "" {
		return unknown.WithHint("Did you mean %s?", types.QuoteIdentifier(near))
	}
	if len(entries) == 1 && entries[0].relation != nil {
		return unknown.WithHint("\\d %s lists the columns. Text goes in single quotes.", entries[0].relation.QualifiedName())
	}
	return unknown
}

func (in *entry) all() (columns []*expr.Expr, err error) {
	columns = make([]*expr.Expr, len(in.names))
	for i := range columns {
		if columns[i], err = in.column(i); err != nil {
			return nil, err
		}
	}
	return columns, nil
}

// star returns the columns that *, table.* or (value).* stands for, and their names. It reports false for any other node.
func (b *binder) star(node *pg.Node) (columns []*expr.Expr, names []string, isStar bool, err error) {
	if steps := node.GetAIndirection().GetIndirection(); len(steps) > 0 && steps[len(steps)-1].GetAStar() != nil {
		inner := node.GetAIndirection().GetArg()
		if len(steps) > 1 {
			inner = &pg.Node{Node: &pg.Node_AIndirection{AIndirection: &pg.A_Indirection{Arg: inner, Indirection: steps[:len(steps)-1]}}}
		}
		value, err := b.whole(inner)
		if err == nil {
			columns, names, err = b.fieldsOf(value)
		}
		return columns, names, true, err
	}
	fields := node.GetColumnRef().GetFields()
	if len(fields) == 0 || fields[len(fields)-1].GetAStar() == nil {
		return nil, nil, false, nil
	}
	variable, err := b.starredVariable(words(fields))
	if variable != nil {
		columns, names, err = b.fieldsOf(variable)
	}
	if variable != nil || err != nil {
		return columns, names, true, err
	}
	entries := slices.DeleteFunc(slices.Clone(b.scope.entries), func(in *entry) bool { return in.joined })
	if len(fields) > 1 {
		in, err := b.entryNamed(words(fields[:len(fields)-1]))
		if err != nil {
			return nil, nil, true, err
		}
		entries = []*entry{in}
	} else if len(entries) == 0 {
		return nil, nil, true, sqlstate.Errorf(sqlstate.SyntaxError, "SELECT * with no tables specified is not valid")
	}
	for _, in := range entries {
		more, err := in.all()
		if err != nil {
			return nil, nil, true, err
		}
		for i, column := range more {
			if !slices.Contains(in.unstarred, i) {
				columns, names = append(columns, column), append(names, in.names[i])
			}
		}
	}
	for _, e := range columns {
		b.refer(e)
	}
	return columns, names, true, nil
}

// expandAll binds a list in which a star stands for several values.
func (b *binder) expandAll(nodes []*pg.Node) (all []*expr.Expr, err error) {
	for _, node := range nodes {
		columns, _, isStar, err := b.star(node)
		if !isStar {
			columns, err = b.exprs([]*pg.Node{node})
		}
		if err != nil {
			return nil, err
		}
		all = append(all, columns...)
	}
	return all, nil
}
