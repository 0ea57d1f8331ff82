package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/types"
)

// outputColumn returns the result column that a number or a bare name in ORDER BY or GROUP BY means, or nil.
// A literal that is used as a key is text from then on, even in an arm of a set operation.
func (b *binder) outputColumn(s *logical.Select, clause string, node *pg.Node) (*expr.Expr, error) {
	found, err := namedTarget(s, clause, node)
	if found == nil || err != nil {
		return nil, err
	}
	i := slices.Index(s.Targets, found)
	if found, err = b.settle(found); err == nil {
		s.Targets[i] = found
	}
	return found, err
}

func namedTarget(s *logical.Select, clause string, node *pg.Node) (found *expr.Expr, err error) {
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
	value, err := bind(term.GetNode())
	if err != nil {
		return key, err
	}
	if term.GetSortbyDir() == pg.SortByDir_SORTBY_USING {
		key, err = b.sortKeyUsing(words(term.GetUseOp()), value)
		err = at(positionOf(term.GetLocation()), err)
	} else {
		key.Descending = term.GetSortbyDir() == pg.SortByDir_SORTBY_DESC
		key.Expr, err = b.sortable(value)
	}
	key.NullsFirst = key.Descending
	if nulls := term.GetSortbyNulls(); nulls != pg.SortByNulls_SORTBY_NULLS_DEFAULT {
		key.NullsFirst = nulls == pg.SortByNulls_SORTBY_NULLS_FIRST
	}
	return key, err
}

// sortable returns a value as a key of its type's own order.
func (b *binder) sortable(value *expr.Expr) (*expr.Expr, error) {
	value, err := b.settle(value)
	if err != nil {
		return nil, err
	}
	return value, b.checkKey(value, true)
}

func (b *binder) sortKeyUsing(name []string, value *expr.Expr) (key expr.SortKey, err error) {
	value, err = b.settle(value)
	if err != nil {
		return key, err
	}
	operator, err := b.resolveOperator(name, []*types.Type{value.Type, value.Type})
	if err != nil {
		return key, err
	}
	return b.sortKeyBy(operator, value)
}

// sortKeyBy returns the key that sorts a value as an operator does.
func (b *binder) sortKeyBy(operator *catalog.Operator, value *expr.Expr) (key expr.SortKey, err error) {
	order, err := b.DB.Comparison(operator)
	switch {
	case err != nil:
		return key, err
	case order.Strategy != catalog.LessStrategy && order.Strategy != catalog.GreaterStrategy:
		return key, sqlstate.Errorf(sqlstate.WrongObjectType, "operator %s is not a valid ordering operator", operator.Name).
			WithHint(`Ordering operators must be "<" or ">" members of btree operator families.`)
	case !order.Native:
		return key, sqlstate.Unsupported("sorting by the operator %s, whose order is not its type's own,", operator.Name)
	}
	// The operator may be that of another type with the same bits, as text's is for citext.
	if takes := operator.Args[0]; !takes.Pseudo && takes.Kind != value.Type.Kind {
		value, err = b.relabel(value, takes)
		if err != nil {
			return key, err
		}
	}
	if order.Bytewise {
		value = collated(value, collation.C, expr.Explicit)
	}
	key.Descending = order.Strategy == catalog.GreaterStrategy
	key.Expr, err = b.sortable(value)
	return key, err
}

// targetFor returns the position of a key among the targets, adding it if need be.
// One that a name or number means is that very target: two calls of random() are equal, but differ.
func targetFor(s *logical.Select, key *expr.Expr) int {
	if i := slices.Index(s.Targets, key); i >= 0 && key.IsVolatile() {
		return i
	}
	return expr.Intern(&s.Targets, key)
}

func (b *binder) orderBy(s *logical.Select, n *pg.SelectStmt) error {
	for _, term := range n.GetSortClause() {
		key, err := b.sortKey(term.GetSortBy(), b.outputOrValue(s, "ORDER BY"))
		if err == nil {
			err = addOrdering(s, key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addOrdering adds a term to ORDER BY, unless an earlier one has its key.
func addOrdering(s *logical.Select, key expr.SortKey) error {
	target := targetFor(s, key.Expr)
	if len(s.Targets) > 2*maxTargets {
		return sqlstate.Errorf(sqlstate.TooManyColumns, "ORDER BY can have at most %d entries", maxTargets)
	}
	if !slices.ContainsFunc(s.OrderBy, func(o logical.Ordering) bool { return o.Target == target }) {
		s.OrderBy = append(s.OrderBy, logical.Ordering{Target: target, Descending: key.Descending, NullsFirst: key.NullsFirst})
	}
	return nil
}

// outputOrValue returns a binder of terms that name a result column, or else are expressions.
func (b *binder) outputOrValue(s *logical.Select, clause string) func(*pg.Node) (*expr.Expr, error) {
	return func(node *pg.Node) (*expr.Expr, error) {
		if e, err := b.outputColumn(s, clause, node); e != nil || err != nil {
			return e, err
		}
		return b.whole(node)
	}
}

func (b *binder) distinct(s *logical.Select, n *pg.SelectStmt) error {
	terms := n.GetDistinctClause()
	switch {
	case len(terms) == 0:
		return nil
	case terms[0].GetNode() == nil:
		return b.distinctRows(s)
	}
	keys, err := mapped(terms, b.outputOrValue(s, "DISTINCT ON"))
	if err != nil {
		return err
	}
	return b.distinctOn(s, keys)
}

func (b *binder) distinctRows(s *logical.Select) error {
	if len(s.Targets) > len(s.Names) {
		return at(s.Targets[len(s.Names)].Position, sqlstate.Errorf(sqlstate.InvalidColumnReference,
			"for SELECT DISTINCT, ORDER BY expressions must appear in select list"))
	}
	s.Distinct = true
	for _, target := range s.Targets {
		if err := b.checkKey(target, false); err != nil {
			return err
		}
	}
	return nil
}

// distinctOn makes its terms the first ones of ORDER BY.
func (b *binder) distinctOn(s *logical.Select, terms []*expr.Expr) error {
	var targets []int
	for _, term := range terms {
		key, err := b.sortable(term)
		if err != nil {
			return err
		}
		target := targetFor(s, key)
		if !slices.ContainsFunc(s.OrderBy, func(o logical.Ordering) bool { return o.Target == target }) {
			s.OrderBy = append(s.OrderBy, logical.Ordering{Target: target})
		}
		if !slices.Contains(targets, target) {
			targets = append(targets, target)
		}
		if err := checkTargets(len(targets)); err != nil {
			return err
		}
	}
	s.DistinctOn = len(targets)
	if slices.ContainsFunc(s.OrderBy[:s.DistinctOn], func(o logical.Ordering) bool { return !slices.Contains(targets, o.Target) }) {
		return sqlstate.Errorf(sqlstate.InvalidColumnReference, "SELECT DISTINCT ON expressions must match initial ORDER BY expressions")
	}
	return nil
}
