package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
)

// PostgreSQL's limits on grouping sets.
const (
	maxGroupingSets = 4096
	maxCubeTerms    = 12
	maxMaskBits     = 31
)

var errTooManySets = sqlstate.Errorf(sqlstate.StatementTooComplex, "too many grouping sets present (maximum %d)", maxGroupingSets)

func (b *binder) groupBy(s *logical.Select, n *pg.SelectStmt) error {
	sets, err := product(n.GetGroupClause(), func(term *pg.Node) ([][]int, error) { return b.groupTerm(s, term) })
	if err != nil {
		return err
	}
	return b.useSets(s, sets, n.GetGroupDistinct())
}

// useSets gives a query its grouping sets, if it has several. With distinct, repeated ones are left out.
func (b *binder) useSets(s *logical.Select, sets [][]int, distinct bool) error {
	if len(sets) == 1 {
		return nil
	}
	for _, set := range sets {
		if !distinct || !slices.ContainsFunc(s.Sets, func(other []int) bool { return slices.Equal(set, other) }) {
			s.Sets = append(s.Sets, set)
		}
	}
	if slices.ContainsFunc(s.GroupBy, func(key *expr.Expr) bool { return key.Has(expr.SetCall) }) {
		return sqlstate.Unsupported("a set-returning function in grouping sets").WithHint("Move it into FROM.")
	}
	// Releases differ in which of the equal constants in the result become NULL with the key.
	for i, key := range s.GroupBy {
		if !slices.ContainsFunc(expr.Slots(key), b.scope.owns) && !s.IsInEverySet(i) {
			return sqlstate.Unsupported("a constant key in only some grouping sets").WithHint("Select it in a subquery, and group by that column.")
		}
	}
	// Each set reads the input anew.
	if b.volatiles > b.scope.volatiles {
		return sqlstate.Unsupported("a volatile function or a sample in a query with grouping sets").WithHint("Move it into a WITH query.")
	}
	return nil
}

// product returns the grouping sets that take one set from each of some terms.
func product[Term any](terms []Term, setsOf func(Term) ([][]int, error)) ([][]int, error) {
	sets := [][]int{nil}
	for _, term := range terms {
		choices, err := setsOf(term)
		if err != nil {
			return nil, err
		}
		if len(sets)*len(choices) > maxGroupingSets {
			return nil, errTooManySets
		}
		sets = crossed(sets, choices)
	}
	return sets, nil
}

func crossed(sets, choices [][]int) (all [][]int) {
	for _, set := range sets {
		for _, choice := range choices {
			keys := slices.Concat(set, choice)
			slices.Sort(keys)
			all = append(all, slices.Compact(keys))
		}
	}
	return all
}

// groupTerm adds a term's keys to the query, and returns the sets of them that it stands for.
func (b *binder) groupTerm(s *logical.Select, term *pg.Node) (sets [][]int, err error) {
	setsOf := func(part *pg.Node) ([][]int, error) { return b.groupTerm(s, part) }
	// Brackets around several keys make them one term.
	if row := term.GetRowExpr(); row.GetRowFormat() == pg.CoercionForm_COERCE_IMPLICIT_CAST {
		return product(row.GetArgs(), setsOf)
	}
	if written := term.GetGroupingSet(); written != nil {
		return groupingSets(written.GetKind(), written.GetContent(), setsOf)
	}
	key, err := b.groupKey(s, term)
	if err != nil {
		return nil, err
	}
	position, err := b.addGroupKey(s, key)
	return [][]int{{position}}, err
}

// addGroupKey returns a key's position in GROUP BY.
func (b *binder) addGroupKey(s *logical.Select, key *expr.Expr) (int, error) {
	position := expr.Intern(&s.GroupBy, key)
	if position >= maxTargets {
		return 0, sqlstate.Errorf(sqlstate.TooManyColumns, "GROUP BY can have at most %d entries", maxTargets)
	}
	return position, b.checkKey(key, false)
}

// groupingSets binds ROLLUP, CUBE, GROUPING SETS or empty brackets.
func groupingSets[Term any](kind pg.GroupingSetKind, terms []Term, setsOf func(Term) ([][]int, error)) (sets [][]int, err error) {
	if kind == pg.GroupingSetKind_GROUPING_SET_CUBE && len(terms) > maxCubeTerms {
		return nil, sqlstate.Errorf(sqlstate.TooManyColumns, "CUBE is limited to %d elements", maxCubeTerms)
	}
	if kind != pg.GroupingSetKind_GROUPING_SET_SETS {
		sets = [][]int{nil}
	}
	for _, term := range terms {
		more, err := setsOf(term)
		if err != nil {
			return nil, err
		}
		switch kind {
		case pg.GroupingSetKind_GROUPING_SET_ROLLUP:
			sets = append(crossed(sets[:1], more), sets...)
		case pg.GroupingSetKind_GROUPING_SET_CUBE:
			sets = crossed(sets, append(more, nil))
		default:
			sets = append(sets, more...)
		}
		if len(sets) > maxGroupingSets {
			return nil, errTooManySets
		}
	}
	return sets, nil
}

// groupKey binds a term of GROUP BY. Unlike in ORDER BY, a table's column hides a result column.
func (b *binder) groupKey(s *logical.Select, term *pg.Node) (key *expr.Expr, err error) {
	hidden := false
	if name := words(term.GetColumnRef().GetFields()); len(name) == 1 {
		c, err := b.findAt(b.scope, name[0])
		hidden = c != nil
		if err != nil {
			return nil, err
		}
	}
	if !hidden {
		if key, err = b.outputColumn(s, "GROUP BY", term); err != nil {
			return nil, err
		}
	}
	if key == nil {
		if key, err = b.whole(term); err != nil {
			return nil, err
		}
	}
	if key.Has(expr.Result) || key.Has(expr.Grouping) {
		return nil, at(key.Position, aggregateNotAllowed("GROUP BY"))
	}
	if key.Has(expr.Windowed) {
		return nil, checkPlain(key, "GROUP BY")
	}
	return b.settle(key)
}

// groupingCall binds GROUPING. Its arguments are matched with the keys once those are known.
func (b *binder) groupingCall(n *pg.GroupingFunc) (*expr.Expr, error) {
	if len(n.GetArgs()) > maxMaskBits {
		return nil, sqlstate.Errorf(sqlstate.TooManyArguments, "GROUPING must have fewer than %d arguments", maxMaskBits+1)
	}
	args, err := b.exprs(n.GetArgs())
	if err != nil {
		return nil, err
	}
	return b.groupingOf(args)
}

func (b *binder) groupingOf(args []*expr.Expr) (*expr.Expr, error) {
	switch slots := expr.Slots(args...); {
	case len(slots) > 0 && !slices.ContainsFunc(slots, b.scope.owns):
		return nil, sqlstate.Unsupported("GROUPING of an outer query's columns")
	case b.scope.noAggregates != "":
		return nil, sqlstate.Errorf(sqlstate.GroupingError, "grouping operations are not allowed in %s", b.scope.noAggregates)
	}
	b.scope.hasMasks = true
	return expr.New(expr.Grouping, b.int4Type, args...), nil
}
