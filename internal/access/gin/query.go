package gin

import (
	"slices"

	"github.com/pgsift/pgsift/internal/access/keyset"
	"github.com/pgsift/pgsift/internal/format/ginpage"
	"github.com/pgsift/pgsift/internal/value/types"
)

// maxRequiredKeys bounds the probes of an AND. More would rule out few rows, and a recheck catches those.
const maxRequiredKeys = 16

// Query is a tree of probes. A node is either a leaf, with a Probe, or the AND
// (if All is set) or the OR of its Children. The zero Query matches nothing.
// An AND has at least two children; any may be dropped at the price of a recheck.
type Query struct {
	Probe    *Probe
	All      bool
	Children []Query
}

// ForOperator returns the query for "column operator value", where columns count
// from 0. It finds every row for which that holds and, if exact, no other. ok is
// false if the index cannot help. The query may point into value.
func (ix *Index) ForOperator(column int, operator string, value types.Datum) (q Query, exact, ok bool) {
	switch c := (indexColumn{ix, column}); ix.Columns[column].Class {
	case Arrays:
		return c.forArray(operator, value.Bytes)
	case JSONBItems:
		q, ok = c.forItems(operator, value.Bytes)
	case JSONBPaths:
		q, ok = c.forPaths(operator, value.Bytes)
	case Trigrams:
		q, ok = c.forPattern(operator, value.Bytes)
	case Lexemes:
		if operator == "@@" || operator == "@@@" {
			return c.forSearch(value.Bytes)
		}
	case Scalars, UnknownClass:
	}
	return q, false, ok
}

// ForKeys returns the exact query for the rows whose value is in a set, for a column that has a Comparer.
func (ix *Index) ForKeys(column int, wanted keyset.Set) (q Query, ok bool) {
	c := &ix.Columns[column]
	if c.Class != Scalars {
		return Query{}, false
	}
	needsOrder := func(r keyset.Range) bool { return !r.IsPoint(c.Compare) }
	if !c.Ordered && !isEveryValue(wanted) && slices.ContainsFunc(wanted.Ranges, needsOrder) {
		return Query{}, false
	}
	if wanted.Null {
		return indexColumn{ix, column}.leaf(wanted, ginpage.NullItem), true
	}
	return indexColumn{ix, column}.leaf(wanted), true
}

// indexColumn makes the queries of one column.
type indexColumn struct {
	index  *Index
	number int
}

func (c indexColumn) described() *Column { return &c.index.Columns[c.number] }

func (c indexColumn) leaf(values keyset.Set, placeholders ...ginpage.Category) Query {
	if len(values.Ranges)+len(placeholders) == 0 {
		return Query{}
	}
	return Query{Probe: c.index.newProbe(c.number, values, placeholders...)}
}

// anyOf matches the rows that have one of keys or of placeholders.
func (c indexColumn) anyOf(keys []types.Datum, placeholders ...ginpage.Category) Query {
	return c.leaf(pointsOf(keys, c.described().Compare), placeholders...)
}

// allOf matches the rows that have every one of keys, of which there is at least
// one. If there are too many it asks only for some, and is not exact.
func (c indexColumn) allOf(keys []types.Datum) (q Query, exact bool) {
	points := pointsOf(keys, c.described().Compare).Ranges
	count := min(len(points), maxRequiredKeys)
	children := make([]Query, count)
	for i := range children {
		children[i] = c.leaf(keyset.Set{Ranges: points[i*len(points)/count:][:1]})
	}
	if count == 1 {
		return children[0], true
	}
	return Query{All: true, Children: children}, count == len(points)
}

// narrowBy is allOf for classes that always recheck, where no keys mean no help.
func (c indexColumn) narrowBy(keys []types.Datum) (q Query, ok bool) {
	if len(keys) == 0 {
		return Query{}, false
	}
	q, _ = c.allOf(keys)
	return q, true
}
