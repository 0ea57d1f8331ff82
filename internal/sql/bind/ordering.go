package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/expr"
)

// outputColumn returns the result column that a number or a bare name in ORDER BY or GROUP BY means, or nil.
func (s *Select) outputColumn(clause string, node *pg.Node) (found *expr.Expr, err error) {
	if literal := node.GetAConst(); literal != nil {
		number := int(literal.GetIval().GetIval())
		switch {
		case literal.GetIval() == nil:
			err = sqlstate.Errorf(sqlstate.SyntaxError, "non-integer constant in %s", clause)
		case number < 1 || number > len(s.Names):
			err = sqlstate.Errorf(sqlstate.InvalidColumnReference, "%s position %d is not in select list", clause, number)
		default:
			found = s.Targets[number-1]
		}
		return found, at(positionOf(literal.GetLocation()), err)
	}
	name := words(node.GetColumnRef().GetFields())
	for i := range s.Names {
		if slices.Equal(name, s.Names[i:i+1]) {
			if found != nil && !expr.Equal(found, s.Targets[i]) {
				return nil, at(positionOf(node.GetColumnRef().GetLocation()), sqlstate.Errorf(sqlstate.AmbiguousColumn, "%s %q is ambiguous", clause, name[0]))
			}
			found = s.Targets[i]
		}
	}
	return found, nil
}

func (b *binder) sortKey(term *pg.SortBy, bind func(*pg.Node) (*expr.Expr, error)) (key expr.SortKey, err error) {
	if term.GetSortbyDir() == pg.SortByDir_SORTBY_USING {
		return key, at(positionOf(term.GetLocation()), sqlstate.Unsupported("ORDER BY ... USING"))
	}
	key.Descending = term.GetSortbyDir() == pg.SortByDir_SORTBY_DESC
	key.NullsFirst = key.Descending
	if nulls := term.GetSortbyNulls(); nulls != pg.SortByNulls_SORTBY_NULLS_DEFAULT {
		key.NullsFirst = nulls == pg.SortByNulls_SORTBY_NULLS_FIRST
	}
	if key.Expr, err = bind(term.GetNode()); err == nil {
		key.Expr, err = b.settle(key.Expr)
	}
	if err != nil {
		return key, err
	}
	return key, b.checkKey(key.Expr, true)
}

func (b *binder) orderBy(s *Select, n *pg.SelectStmt) error {
	for _, term := range n.GetSortClause() {
		key, err := b.sortKey(term.GetSortBy(), b.outputOrValue(s, "ORDER BY"))
		if err != nil {
			return err
		}
		target := expr.Intern(&s.Targets, key.Expr)
		if len(s.Targets) > 2*maxTargets {
			return sqlstate.Errorf(sqlstate.TooManyColumns, "ORDER BY can have at most %d entries", maxTargets)
		}
		if !slices.ContainsFunc(s.OrderBy, func(o Ordering) bool { return o.Target == target }) {
			s.OrderBy = append(s.OrderBy, Ordering{target, key.Descending, key.NullsFirst})
		}
	}
	return nil
}

func (b *binder) groupBy(s *Select, n *pg.SelectStmt) error {
	for terms := n.GetGroupClause(); len(terms) > 0; {
		term := terms[0]
		// Brackets around several keys mean nothing.
		if row := term.GetRowExpr(); row.GetRowFormat() == pg.CoercionForm_COERCE_IMPLICIT_CAST {
			terms = slices.Concat(row.GetArgs(), terms[1:])
			continue
		}
		terms = terms[1:]
		if term.GetGroupingSet().GetKind() == pg.GroupingSetKind_GROUPING_SET_EMPTY {
			continue
		}
		key, err := b.groupKey(s, term)
		if err != nil {
			return err
		}
		if expr.Intern(&s.GroupBy, key) >= maxTargets {
			return sqlstate.Errorf(sqlstate.TooManyColumns, "GROUP BY can have at most %d entries", maxTargets)
		}
	}
	return nil
}

// groupKey binds a term of GROUP BY. Unlike in ORDER BY, a table's column hides a result column.
func (b *binder) groupKey(s *Select, term *pg.Node) (key *expr.Expr, err error) {
	hidden := false
	if name := words(term.GetColumnRef().GetFields()); len(name) == 1 {
		c, err := b.findAt(b.scope, name[0])
		if hidden = c != nil; err != nil {
			return nil, err
		}
	}
	if !hidden {
		if key, err = s.outputColumn("GROUP BY", term); err != nil {
			return nil, err
		}
	}
	if key == nil {
		if key, err = b.withoutAggregates("GROUP BY", term); err != nil {
			return nil, err
		}
	}
	if key.Has(expr.Result) {
		return nil, at(key.Position, aggregateNotAllowed("GROUP BY"))
	}
	if err := checkPlain(key, "GROUP BY"); err != nil {
		return nil, err
	}
	if key, err = b.settle(key); err != nil {
		return nil, err
	}
	return key, b.checkKey(key, false)
}

// outputOrValue returns a binder of terms that name a result column, or else are expressions.
func (b *binder) outputOrValue(s *Select, clause string) func(*pg.Node) (*expr.Expr, error) {
	return func(node *pg.Node) (*expr.Expr, error) {
		if e, err := s.outputColumn(clause, node); e != nil || err != nil {
			return e, err
		}
		return b.whole(node)
	}
}

func (b *binder) distinct(s *Select, n *pg.SelectStmt) error {
	terms := n.GetDistinctClause()
	if len(terms) > 0 && terms[0].GetNode() != nil {
		return b.distinctOn(s, terms)
	}
	if s.Distinct = len(terms) > 0; s.Distinct && len(s.Targets) > len(s.Names) {
		return at(s.Targets[len(s.Names)].Position, sqlstate.Errorf(sqlstate.InvalidColumnReference,
			"for SELECT DISTINCT, ORDER BY expressions must appear in select list"))
	}
	for i := 0; s.Distinct && i < len(s.Targets); i++ {
		if err := b.checkKey(s.Targets[i], false); err != nil {
			return err
		}
	}
	return nil
}

// distinctOn makes its terms the first ones of ORDER BY.
func (b *binder) distinctOn(s *Select, terms []*pg.Node) error {
	var targets []int
	for _, term := range terms {
		key, err := b.sortKey(&pg.SortBy{Node: term, SortbyNulls: pg.SortByNulls_SORTBY_NULLS_DEFAULT}, b.outputOrValue(s, "DISTINCT ON"))
		if err != nil {
			return err
		}
		target := expr.Intern(&s.Targets, key.Expr)
		if !slices.ContainsFunc(s.OrderBy, func(o Ordering) bool { return o.Target == target }) {
			s.OrderBy = append(s.OrderBy, Ordering{Target: target})
		}
		if !slices.Contains(targets, target) {
			targets = append(targets, target)
		}
		if err := checkTargets(len(targets)); err != nil {
			return err
		}
	}
	s.DistinctOn = len(targets)
	if slices.ContainsFunc(s.OrderBy[:s.DistinctOn], func(o Ordering) bool { return !slices.Contains(targets, o.Target) }) {
		return sqlstate.Errorf(sqlstate.InvalidColumnReference, "SELECT DISTINCT ON expressions must match initial ORDER BY expressions")
	}
	return nil
}
