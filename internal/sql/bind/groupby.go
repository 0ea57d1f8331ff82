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
	sets, err := b.product(s, n.GetGroupClause())
	if err != nil || len(sets) == 1 {
		return err
	}
	for _, set := range sets {
		if !n.GetGroupDistinct() || !slices.ContainsFunc(s.Sets, func(other []int) bool { return slices.Equal(set, other) }) {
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
func (b *binder) product(s *logical.Select, terms []*pg.Node) ([][]int, error) {
	sets := [][]int{nil}
	for _, term := range terms {
		choices, err := b.groupTerm(s, term)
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
	// Brackets around several keys make them one term.
	if row := term.GetRowExpr(); row.GetRowFormat() == pg.CoercionForm_COERCE_IMPLICIT_CAST {
		return b.product(s, row.GetArgs())
	}
	if written := term.GetGroupingSet(); written != nil {
		return b.groupingSets(s, written)
	}
	key, err := b.groupKey(s, term)
	if err != nil {
		return nil, err
	}
	position := expr.Intern(&s.GroupBy, key)
	if position >= maxTargets {
		return nil, sqlstate.Errorf(sqlstate.TooManyColumns, "GROUP BY can have at most %d entries", maxTargets)
	}
	return [][]int{{position}}, nil
}

// groupingSets binds ROLLUP, CUBE, GROUPING SETS or empty brackets.
func (b *binder) groupingSets(s *logical.Select, n *pg.GroupingSet) (sets [][]int, err error) {
	kind := n.GetKind()
	if kind == pg.GroupingSetKind_GROUPING_SET_CUBE && len(n.GetContent()) > maxCubeTerms {
		return nil, sqlstate.Errorf(sqlstate.TooManyColumns, "CUBE is limited to %d elements", maxCubeTerms)
	}
	if kind != pg.GroupingSetKind_GROUPING_SET_SETS {
		sets = [][]int{nil}
	}
	for _, term := range n.GetContent() {
		more, err := b.groupTerm(s, term)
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
		if hidden = c != nil; err != nil {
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
	if key, err = b.settle(key); err != nil {
		return nil, err
	}
	return key, b.checkKey(key, false)
}

// groupingCall binds GROUPING. Its arguments are matched with the keys once those are known.
func (b *binder) groupingCall(n *pg.GroupingFunc) (*expr.Expr, error) {
	if len(n.GetArgs()) > maxMaskBits {
		return nil, sqlstate.Errorf(sqlstate.TooManyArguments, "GROUPING must have fewer than %d arguments", maxMaskBits+1)
	}
	args, err := b.exprs(n.GetArgs())
	switch slots := expr.Slots(args...); {
	case err != nil:
		return nil, err
	case len(slots) > 0 && !slices.ContainsFunc(slots, b.scope.owns):
		return nil, sqlstate.Unsupported("GROUPING of an outer query's columns")
	case b.scope.noAggregates != "":
		return nil, sqlstate.Errorf(sqlstate.GroupingError, "grouping operations are not allowed in %s", b.scope.noAggregates)
	}
	b.scope.hasMasks = true
	return expr.New(expr.Grouping, b.int4Type, args...), nil
}
