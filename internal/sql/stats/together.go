package stats

import (
	"slices"

	"github.com/pgsift/pgsift/internal/access/keyset"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Restriction is what some conditions say of one column of a table.
type Restriction struct {
	// Column is its number.
	Column  int
	Wanted  keyset.Set
	Compare types.Comparer
	// Share is that of the rows that pass, taken alone.
	Share float64
}

func (r *Restriction) admits(value types.Element) bool {
	if value.Null {
		return r.Wanted.Null
	}
	return r.Wanted.Contains(value.Datum, r.Compare)
}

func (r *Restriction) isList() bool {
	return !slices.ContainsFunc(r.Wanted.Ranges, func(one keyset.Range) bool { return !one.IsPoint(r.Compare) })
}

func positionOf(restrictions []Restriction, column int) int {
	return slices.IndexFunc(restrictions, func(r Restriction) bool { return r.Column == column })
}

// ShareOfAll returns the share of a table's rows that pass restrictions on different columns.
// They are taken to be independent, unless its extended statistics say otherwise.
func ShareOfAll(table *catalog.Relation, restrictions []Restriction) float64 {
	share := 1.0
	if len(restrictions) > 1 {
		found := table.ExtendedStatistics()
		share, restrictions = byCommonList(found.Common, restrictions)
		var dependent float64
		dependent, restrictions = byDependencies(found.Dependencies, restrictions)
		share *= dependent
	}
	for _, r := range restrictions {
		share *= r.Share
	}
	return share
}

// byCommonList returns the share that passes the restrictions which the best of some lists covers, and the others.
func byCommonList(lists []catalog.CommonList, restrictions []Restriction) (share float64, rest []Restriction) {
	var best *catalog.CommonList
	rest = restrictions
	for i, list := range lists {
		others := slices.DeleteFunc(slices.Clone(restrictions), func(r Restriction) bool { return slices.Contains(list.Columns, r.Column) })
		if len(others) < min(len(rest), len(restrictions)-1) {
			best, rest = &lists[i], others
		}
	}
	if best == nil {
		return 1, rest
	}
	independent, passes := 1.0, slices.Repeat([]bool{true}, len(best.Items))
	for position, column := range best.Columns {
		at := positionOf(restrictions, column)
		if at < 0 {
			continue
		}
		independent *= restrictions[at].Share
		for i, item := range best.Items {
			passes[i] = passes[i] && restrictions[at].admits(item.Values[position])
		}
	}
	unlisted := 1.0
	for i, item := range best.Items {
		unlisted -= item.Frequency
		if passes[i] {
			share, independent = share+item.Frequency, independent-item.Base
		}
	}
	// What the listed combinations do not account for is still taken to be independent.
	return share + max(min(independent, unlisted), 0), rest
}

// byDependencies returns the share that passes those restrictions to single values which follow from others, and the others.
func byDependencies(dependencies []catalog.Dependency, restrictions []Restriction) (share float64, rest []Restriction) {
	share, rest = 1, restrictions
	isListed := func(column int) bool {
		at := positionOf(rest, column)
		return at >= 0 && rest[at].isList()
	}
	for {
		var best catalog.Dependency
		for _, d := range dependencies {
			if d.Degree > best.Degree && isListed(d.To) && !slices.ContainsFunc(d.From, func(column int) bool { return column == d.To || !isListed(column) }) {
				best = d
			}
		}
		if best.Degree == 0 {
			return share, rest
		}
		at, given := positionOf(rest, best.To), 1.0
		for _, column := range best.From {
			given *= rest[positionOf(rest, column)].Share
		}
		follows := 1.0
		if rest[at].Share < given {
			follows = rest[at].Share / given
		}
		share *= best.Degree*follows + (1-best.Degree)*rest[at].Share
		rest = slices.Delete(slices.Clone(rest), at, at+1)
	}
}

// DistinctTogether returns how many combinations the largest subset of a table's columns has that extended
// statistics describe, and that subset. It is nil if there is none.
func DistinctTogether(table *catalog.Relation, columns []int) (count float64, covered []int) {
	if len(columns) < 2 {
		return 0, nil
	}
	for _, found := range table.ExtendedStatistics().Distinct {
		if len(found.Columns) > len(covered) && !slices.ContainsFunc(found.Columns, func(column int) bool { return !slices.Contains(columns, column) }) {
			count, covered = max(found.Count, 1), found.Columns
		}
	}
	return count, covered
}

// Pair is an equality of two tables' columns, by their numbers.
type Pair struct{ Child, Parent int }

// Referring returns the positions of those of some equalities that make up the largest foreign key from one table to another, or nil.
// Each row of the child then matches one row of the parent, unless it has a NULL.
func Referring(child, parent *catalog.Relation, pairs []Pair) (positions []int) {
	for _, key := range child.ForeignKeys() {
		if key.Table != parent.OID || len(key.Columns) <= len(positions) {
			continue
		}
		found := make([]int, len(key.Columns))
		for i, column := range key.Columns {
			found[i] = slices.Index(pairs, Pair{column, key.Referenced[i]})
		}
		if !slices.Contains(found, -1) {
			positions = found
		}
	}
	return positions
}

// KnowsTogether reports whether ShareOfAll may know more of a table than its columns' own statistics say.
func KnowsTogether(table *catalog.Relation) bool {
	found := table.ExtendedStatistics()
	return len(found.Dependencies)+len(found.Common) > 0
}
