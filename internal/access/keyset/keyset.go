// Package keyset describes the values that a search wants of one index column,
// as ranges. Every comparison, IN list and NULL test comes down to one.
package keyset

import (
	"cmp"
	"slices"
	"sort"

	"github.com/pgsift/pgsift/internal/value/types"
)

// Side says where an Edge lies.
type Side int8

// The sides, in order.
const (
	Bottom Side = iota - 2 // below every value
	Below                  // just below the edge's value
	_
	Above // just above the edge's value
	Top   // above every value
)

// Edge is a cut between values. No value equals an edge, so nothing is inclusive or exclusive.
type Edge struct {
	Side  Side
	Value types.Datum
}

// IsFinite reports whether the edge has a value.
func (e Edge) IsFinite() bool { return e.Side == Below || e.Side == Above }

func compareEdges(a, b Edge, compare types.Comparer) int {
	if a.IsFinite() && b.IsFinite() {
		if order := compare(a.Value, b.Value); order != 0 {
			return order
		}
	}
	return cmp.Compare(a.Side, b.Side)
}

// Follows reports whether the edge lies above a value.
func (e Edge) Follows(value types.Datum, compare types.Comparer) bool {
	return compareEdges(e, Edge{Below, value}, compare) > 0
}

// Range is the values between two edges.
type Range struct{ Low, High Edge }

// Set is a set of values, and possibly NULL. The zero Set is empty. No operation changes its operands.
type Set struct {
	// Ranges ascend, and none is empty or touches another.
	Ranges []Range
	Null   bool
}

var everyValue = []Range{{Edge{Side: Bottom}, Edge{Side: Top}}}

// All returns the set of every value and NULL: no condition at all.
func All() Set { return Set{everyValue, true} }

// NotNull returns the set of every value.
func NotNull() Set { return Set{Ranges: everyValue} }

// From returns the values above an edge.
func From(low Edge) Set { return Set{Ranges: []Range{{low, Edge{Side: Top}}}} }

// UpTo returns the values below an edge.
func UpTo(high Edge) Set { return Set{Ranges: []Range{{Edge{Side: Bottom}, high}}} }

// Point returns the set of one value.
func Point(value types.Datum) Set {
	return Set{Ranges: []Range{{Edge{Below, value}, Edge{Above, value}}}}
}

// IsEmpty reports whether nothing is in the set.
func (s Set) IsEmpty() bool { return len(s.Ranges) == 0 && !s.Null }

// IsAll reports whether the set rules nothing out.
func (s Set) IsAll() bool {
	return s.Null && len(s.Ranges) == 1 && s.Ranges[0].Low.Side == Bottom && s.Ranges[0].High.Side == Top
}

// IsPoint reports whether a range holds one value only.
func (r Range) IsPoint(compare types.Comparer) bool {
	return r.Low.Side == Below && r.High.Side == Above && compare(r.Low.Value, r.High.Value) == 0
}

// Contains reports whether a value that is not NULL is in the set.
func (s Set) Contains(value types.Datum, compare types.Comparer) bool {
	i := sort.Search(len(s.Ranges), func(i int) bool { return s.Ranges[i].High.Follows(value, compare) })
	return i < len(s.Ranges) && !s.Ranges[i].Low.Follows(value, compare)
}

// Overlaps reports whether any value from low to high, both included, is in the set.
func (s Set) Overlaps(low, high types.Datum, compare types.Comparer) bool {
	i := sort.Search(len(s.Ranges), func(i int) bool { return s.Ranges[i].High.Follows(low, compare) })
	return i < len(s.Ranges) && !s.Ranges[i].Low.Follows(high, compare)
}

// Union returns what is in any of sets.
func Union(sets []Set, compare types.Comparer) Set {
	var union Set
	var all []Range
	for _, s := range sets {
		all = append(all, s.Ranges...)
		union.Null = union.Null || s.Null
	}
	slices.SortFunc(all, func(a, b Range) int { return compareEdges(a.Low, b.Low, compare) })
	union.Ranges = all[:0]
	for _, r := range all {
		switch last := len(union.Ranges) - 1; {
		case last < 0 || compareEdges(r.Low, union.Ranges[last].High, compare) > 0:
			union.Ranges = append(union.Ranges, r)
		case compareEdges(r.High, union.Ranges[last].High, compare) > 0:
			union.Ranges[last].High = r.High
		}
	}
	return union
}

// Intersect returns what is in both sets.
func Intersect(a, b Set, compare types.Comparer) Set {
	shared := Set{Null: a.Null && b.Null}
	for x, y := a.Ranges, b.Ranges; len(x) > 0 && len(y) > 0; {
		// Let x be the side whose first range ends first.
		if compareEdges(x[0].High, y[0].High, compare) > 0 {
			x, y = y, x
		}
		overlap := x[0]
		if compareEdges(y[0].Low, overlap.Low, compare) > 0 {
			overlap.Low = y[0].Low
		}
		if compareEdges(overlap.Low, overlap.High, compare) < 0 {
			shared.Ranges = append(shared.Ranges, overlap)
		}
		x = x[1:]
	}
	return shared
}
