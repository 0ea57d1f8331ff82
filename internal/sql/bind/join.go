package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/value/types"
)

// join binds a JOIN. The last of its entries has its columns.
func (b *binder) join(f *logical.From, n *pg.JoinExpr) ([]*entry, error) {
	level, j := b.scope, &logical.Join{}
	before := level.entries
	defer func() { level.entries = before }()
	var left, right []*entry
	var err error
	slots := sideSlots{left: len(b.Slots)}
	if j.Left, left, err = b.fromItem(n.GetLarg()); err != nil {
		return nil, err
	}
	level.entries, slots.right = slices.Concat(before, left), len(b.Slots)
	if j.Right, right, err = b.fromItem(n.GetRarg()); err != nil {
		return nil, err
	}
	if level.entries, err = beside(left, right); err != nil {
		return nil, err
	}
	if err := b.orient(j, n.GetJointype(), slots); err != nil {
		return nil, err
	}
	f.Join = j
	sides := [2]*entry{left[len(left)-1], right[len(right)-1]}
	shared := words(n.GetUsingClause())
	if n.GetIsNatural() {
		shared = slices.DeleteFunc(slices.Clone(sides[0].names), func(name string) bool { return !slices.Contains(sides[1].names, name) })
	}
	merged, err := b.using(j, n.GetJointype(), sides, shared)
	if err == nil && n.GetQuals() != nil {
		j.On, err = b.filter("JOIN conditions", n.GetQuals())
	}
	if err != nil {
		return nil, err
	}
	whole := joinEntry(f, sides, shared, merged)
	var entries []*entry
	if alias := n.GetJoinUsingAlias(); alias != nil {
		entries = append(entries, &entry{name: alias.GetAliasname(), from: f, names: shared, column: whole.column, joined: true})
	}
	for _, in := range level.entries {
		in.joined = true
		if in.name != "" {
			entries = append(entries, in)
		}
	}
	return append(entries, whole), checkJoinWidth(whole)
}

func checkJoinWidth(in *entry) error {
	const most = 1<<15 - 1
	if len(in.names) > most {
		return sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "joins can have at most %d columns", most)
	}
	return nil
}

// sideSlots has the first slot that each side of a join took, as they are written.
type sideSlots struct{ left, right int }

// orient sets a join's kind, and checks what its sides may refer to under it.
func (b *binder) orient(j *logical.Join, written pg.JoinType, slots sideSlots) error {
	keepsRight := written == pg.JoinType_JOIN_RIGHT || written == pg.JoinType_JOIN_FULL
	if keepsRight && slices.ContainsFunc(j.Right.Free, j.Left.Has) {
		return sqlstate.Errorf(sqlstate.InvalidColumnReference, "invalid reference to a FROM-clause entry").
			WithDetail("The combining JOIN type must be INNER or LEFT for a LATERAL reference.")
	}
	// The join may give NULLs in the slots from first up to end.
	first, end := slots.left, len(b.Slots)
	switch written {
	case pg.JoinType_JOIN_RIGHT:
		j.Kind, j.Left, j.Right, end = logical.LeftJoin, j.Right, j.Left, slots.right
	case pg.JoinType_JOIN_LEFT:
		j.Kind, first = logical.LeftJoin, slots.right
	case pg.JoinType_JOIN_FULL:
		j.Kind = logical.FullJoin
	default:
		return nil
	}
	b.scope.nullable = append(b.scope.nullable, j.Right)
	if j.Kind == logical.FullJoin {
		b.scope.nullable = append(b.scope.nullable, j.Left)
	}
	return b.checkNoRecursion(first, end, "an outer join")
}

// using sets the condition that some shared columns are equal, and returns the one value that stands for each pair.
func (b *binder) using(j *logical.Join, written pg.JoinType, sides [2]*entry, shared []string) (merged []*expr.Expr, err error) {
	var tests []*expr.Expr
	for i, name := range shared {
		if slices.Contains(shared[:i], name) {
			return nil, sqlstate.Errorf(sqlstate.DuplicateColumn, "column name %q appears more than once in USING clause", name)
		}
		pair := make([]*expr.Expr, len(sides))
		for side, word := range []string{"left", "right"} {
			if !slices.Contains(sides[side].names, name) {
				return nil, sqlstate.Errorf(sqlstate.UndefinedColumn, "column %q specified in USING clause does not exist in %s table", name, word)
			}
			if pair[side], err = b.find(sides[side], name); err != nil {
				return nil, err
			}
		}
		converted, value, err := b.commonColumn("JOIN/USING", pair)
		if err != nil {
			return nil, err
		}
		test, err := b.comparison("JOIN/USING", equals, pair[0], pair[1])
		if err != nil {
			return nil, err
		}
		if written != pg.JoinType_JOIN_FULL {
			value = mergedSide(written, pair, converted, value.Modifier)
		}
		tests, merged = append(tests, test), append(merged, value)
	}
	if tests != nil {
		j.On = b.condition(expr.And, tests...)
	}
	return merged, nil
}

// mergedSide picks the side whose value a USING column shows. In an inner join that is one which needs no conversion.
func mergedSide(written pg.JoinType, pair, converted []*expr.Expr, modifier int32) *expr.Expr {
	unchanged := func(side int) bool { return converted[side] == pair[side] && pair[side].Modifier == modifier }
	side := 0
	if written == pg.JoinType_JOIN_RIGHT || written == pg.JoinType_JOIN_INNER && !unchanged(0) && unchanged(1) {
		side = 1
	}
	value := converted[side]
	if value.Modifier != modifier {
		value = value.AsColumn(0).WithArgs([]*expr.Expr{value})
		value.Op, value.Origin, value.Modifier = expr.Relabel, nil, types.NoModifier
	}
	return value
}

// joinEntry has the merged columns, and then the others of each side.
func joinEntry(f *logical.From, sides [2]*entry, shared []string, merged []*expr.Expr) *entry {
	type place struct{ side, column int }
	var places []place
	in := &entry{from: f, names: slices.Clone(shared)}
	for side, from := range sides {
		for i, name := range from.names {
			if slices.Contains(shared, name) {
				continue
			}
			if slices.Contains(from.unstarred, i) {
				in.unstarred = append(in.unstarred, len(in.names))
			}
			in.names, places = append(in.names, name), append(places, place{side, i})
		}
	}
	in.column = func(i int) (*expr.Expr, error) {
		if i < len(merged) {
			return new(*merged[i]), nil
		}
		p := places[i-len(merged)]
		return sides[p.side].column(p.column)
	}
	return in
}
