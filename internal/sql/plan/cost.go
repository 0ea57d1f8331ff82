package plan

import (
	"math"
	"sort"

	"github.com/pgsift/pgsift/internal/access/keyset"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Costs, in microseconds. A page's lies between a first read, which faults it in
// and verifies it, and a later one.
const (
	sequentialPageCost = 0.4
	scatteredPageCost  = 0.45
	scannedRowCost     = 0.006
	// steppedColumnCost is for each column up to one that has no fixed offset.
	steppedColumnCost = 0.004
	fetchedRowCost    = 0.012
	// orderedRowCost is for a row that is fetched alone, with nothing prefetched.
	orderedRowCost = 0.6

	descentCost    = 1.2
	indexPageCost  = 0.5
	indexEntryCost = 0.03 // an entry that is compared
	tidCost        = 0.008
	rangeCost      = 0.1 // a BRIN summary

	callCost    = 0.003
	hashKeyCost = 0.01
	// containerCallCost is for a call that searches an array or a jsonb value.
	containerCallCost = 0.1
	// sortColumnCost is for each column that a sort carries besides its keys.
	sortColumnCost = 0.004
	sortRowCost    = 0.04
	gatherRowCost  = 0.02

	buildRowCost = 0.025
	joinRowCost  = 0.02
	// keySearchCost is for one key that a hash join passes to an index, and rescanCost for starting a scan again.
	keySearchCost = 1.5
	rescanCost    = 5

	// disabledCost makes a method that a setting turns off the last resort.
	disabledCost = 1e13
)

// What is assumed where ANALYZE has not said. An unknown range is taken to be
// narrow: a needless bitmap costs a small factor, a needless full scan any amount.
const (
	defaultRowsPerPage = 60
	defaultDistinct    = 200
	defaultRangeShare  = 0.05
	defaultNullShare   = 0.005
	defaultSelectivity = 0.3
	defaultSetRows     = 20
)

// maxRows keeps the estimate of a product of products finite.
const maxRows = 1e30

// countCalls weighs an expression much as PostgreSQL does when it orders conditions.
func countCalls(e *expr.Expr) (calls int) {
	e.Walk(func(n *expr.Expr) {
		switch n.Op {
		case expr.Function, expr.Greatest, expr.Least, expr.Any, expr.All:
			calls++
		case expr.ViaText, expr.MapArray:
			calls += 2
		case expr.Subquery:
			if n.Nested.Correlated > 0 {
				calls += subqueryCalls
			}
		default:
		}
	})
	return calls
}

// subqueryCalls is the weight of a subquery that runs for each row.
const subqueryCalls = 2000

func countAllCalls(list []*expr.Expr) (calls int) {
	for _, e := range list {
		calls += countCalls(e)
	}
	return calls
}

// distribution is what is known of a column's values.
type distribution struct {
	// stats may be nil.
	stats *catalog.Statistics
	rows  float64
}

func (d distribution) distinct() float64 {
	switch {
	case d.stats == nil || d.stats.Distinct == 0:
		return defaultDistinct
	case d.stats.Distinct < 0:
		return max(-d.stats.Distinct*d.rows, 1)
	}
	return d.stats.Distinct
}

// commonest returns the largest share of the rows that have one value, which may be NULL if withNull is set.
func (d distribution) commonest(withNull bool) float64 {
	share := 1 / d.distinct()
	if d.stats != nil && len(d.stats.Frequencies) > 0 {
		share = max(share, d.stats.Frequencies[0])
	}
	if d.stats != nil && withNull {
		share = max(share, d.stats.NullShare)
	}
	return share
}

func (d distribution) correlation() float64 {
	if d.stats == nil {
		return 0
	}
	return d.stats.Correlation
}

// share returns the share of the rows whose value is in a set.
func (d distribution) share(wanted keyset.Set, key *searchKey) float64 {
	if wanted.IsAll() {
		return 1
	}
	s := d.stats
	if s == nil {
		s = &catalog.Statistics{NullShare: defaultNullShare}
	}
	share, uncommon := 0.0, 1-s.NullShare
	if wanted.Null {
		share = s.NullShare
	}
	isPoint := len(wanted.Ranges) == 1 && wanted.Ranges[0].IsPoint(key.compare)
	for i, value := range s.Common {
		uncommon -= s.Frequencies[i]
		if !value.Null && (isPoint && key.compare(value.Datum, wanted.Ranges[0].Low.Value) == 0 || !isPoint && wanted.Contains(value.Datum, key.compare)) {
			share += s.Frequencies[i]
		}
	}
	eachValue := 1 / max(d.distinct()-float64(len(s.Common)), 1)
	for _, r := range wanted.Ranges {
		part := eachValue
		switch {
		case r.Low.Side == keyset.Bottom && r.High.Side == keyset.Top:
			part = 1
		case r.IsPoint(key.compare):
		case len(s.Histogram) > 1:
			part += shareBelow(s.Histogram, r.High, key) - shareBelow(s.Histogram, r.Low, key)
		default:
			part = defaultRangeShare
		}
		share += part * max(uncommon, 0)
	}
	if math.IsNaN(share) {
		return defaultSelectivity
	}
	return min(max(share, 0), 1)
}

// shareBelow returns how much of a histogram lies below an edge.
func shareBelow(bounds []types.Element, edge keyset.Edge, key *searchKey) float64 {
	i := sort.Search(len(bounds), func(i int) bool { return !edge.Follows(bounds[i].Datum, key.compare) })
	if i == 0 || i == len(bounds) {
		return float64(i) / float64(len(bounds))
	}
	within := 0.5
	if low, high := float64(bounds[i-1].Word), float64(bounds[i].Word); key.typ.Kind.OrderedByWord() && high > low {
		within = (float64(edge.Value.Word) - low) / (high - low)
	}
	return (float64(i-1) + within) / float64(len(bounds)-1)
}

// pageShare returns the share of a table's pages that a share of its rows lies
// on: the same if the rows are clustered, and far more if they are scattered.
func (t *table) pageShare(rowShare, correlation float64) float64 {
	scattered := 1 - math.Exp(-rowShare*t.rows/t.pages)
	clustered := correlation * correlation
	return clustered*rowShare + (1-clustered)*scattered
}
