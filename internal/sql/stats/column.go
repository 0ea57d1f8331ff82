// Package stats turns what ANALYZE has found into estimates: of the rows that have some values, of the distinct
// values of several columns together, and of the pairs that a join matches. They change a query's speed, never its answer.
package stats

import (
	"math"
	"sort"

	"github.com/pgsift/pgsift/internal/access/keyset"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/value/types"
)

// What is assumed where ANALYZE has not said. An unknown range is taken to be
// narrow: a needless bitmap costs a small factor, a needless full scan any amount.
const (
	DefaultDistinct    = 200
	DefaultSelectivity = 0.3
	defaultRangeShare  = 0.05
	defaultNullShare   = 0.005
)

// Column is what is known of a column's values.
type Column struct {
	// Found may be nil.
	Found *catalog.Statistics
	// Rows is the size of its table.
	Rows float64
}

// Largest returns the member of a table whose statistics stand for those of all, and how many rows all have. It is nil if there is none.
func Largest(members []*catalog.Relation) (largest *catalog.Relation, rows float64) {
	for _, member := range members {
		rows += max(member.EstimatedRows, 0)
		if largest == nil || member.EstimatedRows > largest.EstimatedRows {
			largest = member
		}
	}
	return largest, rows
}

// Over returns what is known of a column in all of a table's members.
func Over(members []*catalog.Relation, column *catalog.Column) (c Column) {
	largest, rows := Largest(members)
	c.Rows = rows
	if largest == nil {
		return c
	}
	own, _ := largest.Column(column.Name) // A failure shows when it is read.
	if own != nil && own.Type == column.Type {
		c.Found = largest.Statistics(own)
	}
	return c
}

// IsKnown reports whether the column has been analyzed.
func (c Column) IsKnown() bool { return c.Found != nil }

// Distinct returns how many values it has.
func (c Column) Distinct() float64 {
	switch {
	case c.Found == nil || c.Found.Distinct == 0:
		return DefaultDistinct
	case c.Found.Distinct < 0:
		return max(-c.Found.Distinct*c.Rows, 1)
	}
	return c.Found.Distinct
}

// NullShare returns the share of the rows that are known to be NULL.
func (c Column) NullShare() float64 {
	if c.Found == nil {
		return 0
	}
	return c.Found.NullShare
}

// Commonest returns the largest share of the rows that have one value, which may be NULL if withNull is set.
func (c Column) Commonest(withNull bool) float64 {
	share := 1 / c.Distinct()
	if c.Found != nil && len(c.Found.Frequencies) > 0 {
		share = max(share, c.Found.Frequencies[0])
	}
	if withNull {
		share = max(share, c.NullShare())
	}
	return share
}

// Clustered is 1 if the rows lie in the column's order, or its reverse, and 0 if they lie at random.
func (c Column) Clustered() float64 {
	if c.Found == nil {
		return 0
	}
	return c.Found.Correlation * c.Found.Correlation
}

// Typical returns a value that is no more frequent than most.
func (c Column) Typical() (value types.Element, found bool) {
	switch s := c.Found; {
	case s != nil && len(s.Histogram) > 0:
		return s.Histogram[len(s.Histogram)/2], true
	case s != nil && len(s.Common) > 0:
		value = s.Common[len(s.Common)-1]
		return value, !value.Null
	}
	return value, false
}

// Sample returns up to most values that stand for all, NULL among them, and the share of the rows that each stands for. It is nil if they are too few.
func (c Column) Sample(most int) (values []types.Element, weights []float64) {
	const fewestBounds = 10
	s := c.Found
	if s == nil || len(s.Common) >= most/2 || len(s.Histogram) < fewestBounds && uncommonShare(s) > 0.01 {
		return nil, nil
	}
	values, weights = append([]types.Element{{Null: true}}, s.Common...), append([]float64{s.NullShare}, s.Frequencies[:len(s.Common)]...)
	stride := len(s.Histogram)/(most/2-1) + 1
	weight := uncommonShare(s) / float64((len(s.Histogram)+stride-1)/stride)
	for i := 0; i < len(s.Histogram); i += stride {
		values, weights = append(values, s.Histogram[i]), append(weights, weight)
	}
	return values, weights
}

// Outliers returns the values that far more rows have than have the Typical one.
func (c Column) Outliers() []types.Element {
	const factor = 4
	s := c.Found
	if s == nil || len(s.Common) == 0 {
		return nil
	}
	typical := s.Frequencies[len(s.Common)-1]
	if len(s.Histogram) > 0 {
		typical = uncommonShare(s) / max(c.Distinct()-float64(len(s.Common)), 1)
	}
	return s.Common[:sort.Search(len(s.Common), func(i int) bool { return s.Frequencies[i] <= factor*typical })]
}

// uncommonShare returns the share of the rows that the histogram describes.
func uncommonShare(s *catalog.Statistics) float64 {
	share := 1 - s.NullShare
	for _, frequency := range s.Frequencies {
		share -= frequency
	}
	return max(share, 0)
}

// Share returns the share of the rows whose value is in a set, which is of some kind and sorted by compare.
func (c Column) Share(wanted keyset.Set, kind types.Kind, compare types.Comparer) float64 {
	if wanted.IsAll() {
		return 1
	}
	s := c.Found
	if s == nil {
		s = &catalog.Statistics{NullShare: defaultNullShare}
	}
	share := 0.0
	if wanted.Null {
		share = s.NullShare
	}
	isPoint := len(wanted.Ranges) == 1 && wanted.Ranges[0].IsPoint(compare)
	for i, value := range s.Common {
		if !value.Null && (isPoint && compare(value.Datum, wanted.Ranges[0].Low.Value) == 0 || !isPoint && wanted.Contains(value.Datum, compare)) {
			share += s.Frequencies[i]
		}
	}
	uncommon, eachValue := uncommonShare(s), 1/max(c.Distinct()-float64(len(s.Common)), 1)
	for _, r := range wanted.Ranges {
		part := eachValue
		switch {
		case r.Low.Side == keyset.Bottom && r.High.Side == keyset.Top:
			part = 1
		case r.IsPoint(compare):
		case len(s.Histogram) > 1:
			part += shareBelow(s.Histogram, r.High, kind, compare) - shareBelow(s.Histogram, r.Low, kind, compare)
		default:
			part = defaultRangeShare
		}
		share += part * uncommon
	}
	if math.IsNaN(share) {
		return DefaultSelectivity
	}
	return min(max(share, 0), 1)
}

// shareBelow returns how much of a histogram lies below an edge.
func shareBelow(bounds []types.Element, edge keyset.Edge, kind types.Kind, compare types.Comparer) float64 {
	i := sort.Search(len(bounds), func(i int) bool { return !edge.Follows(bounds[i].Datum, compare) })
	if i == 0 || i == len(bounds) {
		return float64(i) / float64(len(bounds))
	}
	within := 0.5
	if low, high := float64(bounds[i-1].Word), float64(bounds[i].Word); kind.OrderedByWord() && high > low {
		within = (float64(edge.Value.Word) - low) / (high - low)
	}
	return (float64(i-1) + within) / float64(len(bounds)-1)
}
