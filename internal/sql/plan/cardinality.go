package plan

import (
	"cmp"
	"math"
	"slices"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/sql/stats"
	"github.com/pgsift/pgsift/internal/value/types"
)

// sourceOf returns the table and the column that an expression is, or nils.
func (s *statement) sourceOf(e *expr.Expr) (*logical.From, *catalog.Column) {
	for e.Op == expr.Relabel {
		e = e.Args[0]
	}
	return s.bound.Source(e)
}

// distinctValues estimates how many values an expression has in its table, or returns 0.
func (s *statement) distinctValues(e *expr.Expr) float64 {
	from, column := s.sourceOf(e)
	if column == nil {
		return 0
	}
	d := stats.Over(from.Members, column)
	if !d.IsKnown() {
		return 0
	}
	// A partition key has other values in each partition.
	return max(d.Distinct(), float64(len(from.Members)))
}

// tableColumns is those of some expressions that are columns of one table.
type tableColumns struct {
	from *logical.From
	// positions is in the list of expressions, and numbers has the column at each.
	positions, numbers []int
}

func (s *statement) byTable(list []*expr.Expr) (tables []tableColumns) {
	for i, e := range list {
		from, column := s.sourceOf(e)
		if column == nil {
			continue
		}
		at := slices.IndexFunc(tables, func(t tableColumns) bool { return t.from == from })
		if at < 0 {
			at, tables = len(tables), append(tables, tableColumns{from: from})
		}
		tables[at].positions, tables[at].numbers = append(tables[at].positions, i), append(tables[at].numbers, column.Number)
	}
	return tables
}

// groupCount estimates how many combinations of values some expressions have in so many rows.
func (s *statement) groupCount(keys []*expr.Expr, rows float64) float64 {
	count, counted := 1.0, make([]bool, len(keys))
	for _, t := range s.byTable(keys) {
		together, covered := stats.DistinctTogether(t.from.Relation, t.numbers)
		together = max(together, 1)
		for i, position := range t.positions {
			counted[position] = true
			if !slices.Contains(covered, t.numbers[i]) && slices.Index(t.numbers, t.numbers[i]) == i {
				together *= cmp.Or(s.distinctValues(keys[position]), defaultDistinct)
			}
		}
		if _, size := stats.Largest(t.from.Members); size >= 1 {
			together = min(together, size)
		}
		count = min(count*together, maxRows)
	}
	for i, key := range keys {
		switch {
		case counted[i] || isConstant(key):
		case key.Type.Kind == types.Bool:
			count *= 2
		default:
			count = min(count*defaultDistinct, maxRows)
		}
	}
	return max(min(count, rows), 1)
}

// matchShare returns the share of all pairs of rows that agree in some keys. alone has that of each key by itself.
func (s *statement) matchShare(keys []JoinKey, alone []float64) float64 {
	if len(keys) == 0 {
		return 1
	}
	var sides [2][]*expr.Expr
	for _, key := range keys {
		sides[0], sides[1] = append(sides[0], key.Sides[0]), append(sides[1], key.Sides[1])
	}
	share, covered := 1.0, []int(nil)
	// One column's own statistics say as much as a foreign key, which takes longer to look up.
	if len(keys) > 1 || s.distinctValues(sides[0][0]) == 0 || s.distinctValues(sides[1][0]) == 0 {
		for side := range sides {
			for _, t := range s.byTable(sides[side]) {
				if together, positions := s.shareByKey(t, sides[side], sides[1-side]); len(positions) > len(covered) {
					share, covered = together, positions
				}
			}
		}
	}
	least, product := share, share
	for i, one := range alone {
		if !slices.Contains(covered, i) {
			least, product = min(least, one), product*one
		}
	}
	// Further keys may be independent of the first, or follow from it. This lies between.
	return math.Sqrt(least * product)
}

// shareByKey returns the share of all pairs that agree in those of one table's columns that are known together: as
// what a foreign key refers to, as its primary key, or by extended statistics. It returns their positions too.
func (s *statement) shareByKey(t tableColumns, own, others []*expr.Expr) (share float64, positions []int) {
	_, size := stats.Largest(t.from.Members)
	if size < 1 {
		return 1, nil
	}
	for _, child := range s.byTable(others) {
		pairs := make([]stats.Pair, len(own))
		for i, position := range child.positions {
			pairs[position].Child = child.numbers[i]
		}
		for i, position := range t.positions {
			pairs[position].Parent = t.numbers[i]
		}
		positions = stats.Referring(child.from.Relation, t.from.Relation, pairs)
		if positions != nil {
			_, column := s.sourceOf(others[positions[0]])
			return (1 - stats.Over(child.from.Members, column).NullShare()) / size, positions
		}
	}
	if isUnique, _ := t.from.IsUniqueKey(own); isUnique && len(t.positions) > 1 {
		return 1 / size, t.positions
	}
	count, covered := stats.DistinctTogether(t.from.Relation, t.numbers)
	for i, position := range t.positions {
		if slices.Contains(covered, t.numbers[i]) {
			positions = append(positions, position)
		}
	}
	return 1 / max(count, 1), positions
}
