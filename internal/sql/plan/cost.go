package plan

import (
	"math"
	"strings"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/stats"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Costs, in microseconds. A page's lies between a first read, which faults it in
// and verifies it, and a later one.
const (
	sequentialPageCost = 0.4
	scatteredPageCost  = 0.45
	scannedRowCost     = 0.006
	// steppedColumnCost is for each column of varying length up to one that is wanted, and once more for them all.
	steppedColumnCost = 0.0015
	fetchedRowCost    = 0.012
	// orderedRowCost is for a row that is fetched alone, with nothing prefetched.
	orderedRowCost = 0.6
	// clusteredRowCost is for such a row that lies next to the one before.
	clusteredRowCost = 0.08
	// cachedPages is the size up to which a table is taken to stay in memory, so that its rows cost that in any order.
	cachedPages = 1 << 15

	// An index-only scan has these: for a leaf, and again for each column read from it; for a row on an all-visible page,
	// and for one on another; and for a page of the table whose flag may not be known yet.
	indexOnlyPageCost = 0.8
	visibleRowCost    = 0.002
	uncertainRowCost  = 0.15
	flagPageCost      = 0.15

	descentCost    = 1.2
	indexPageCost  = 0.5
	indexEntryCost = 0.03 // an entry that is compared
	tidCost        = 0.008
	rangeCost      = 0.1 // a BRIN summary

	callCost    = 0.003
	hashKeyCost = 0.01
	// bytesCallCost is what a call costs more if it reads a value that lives in no word.
	bytesCallCost = 0.008
	// containerCallCost is for a call that searches an array or a jsonb value.
	containerCallCost = 0.1
	dearCallCost      = 0.25
	// sortColumnCost is for each column that a sort carries besides its keys.
	sortColumnCost = 0.004
	sortRowCost    = 0.04
	// localeKeyCost is what a row costs more if its first key is text under a locale.
	localeKeyCost = 0.25
	// groupOutputCost is for one group of an aggregate: merging it, and reading it out.
	groupOutputCost = 0.05
	// exchangedRowCost is for reading a row from its partition, and for what its aggregates do with it.
	exchangedRowCost = 0.08
	// sortOutputCost is the same for a sorted row.
	sortOutputCost   = 0.02
	windowCallCost   = 0.02
	printedValueCost = 0.02
	gatherRowCost    = 0.02

	buildRowCost = 0.025
	joinRowCost  = 0.02
	// keySearchCost is for one key of a hash join that an index is searched for, and rescanCost for starting a scan again.
	keySearchCost = 1.5
	rescanCost    = 5

	// disabledCost makes a method that a setting turns off the last resort.
	disabledCost = 1e13
)

// What is assumed where ANALYZE has not said.
const (
	defaultRowsPerPage = 60
	defaultDistinct    = stats.DefaultDistinct
	defaultSelectivity = stats.DefaultSelectivity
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

// dearFunctions has those that take far longer than the types of their values suggest.
var dearFunctions = strings.Fields(`ln log log10 exp power pow numeric_power sqrt to_char to_tsvector ts_rank ts_rank_cd ts_headline md5 sha256
	regexp_replace regexp_match regexp_substr similarity`)

// computingCost returns what some expressions cost for each row.
func computingCost(list []*expr.Expr) float64 {
	cost := float64(countAllCalls(list)) * callCost
	for _, e := range list {
		e.Walk(func(n *expr.Expr) {
			switch kind := n.Type.Kind; {
			case n.Op != expr.Function && n.Op != expr.ViaText, slice.All(n.Args, isWord) && isWord(n):
			case n.Op == expr.Function && n.Call.Function.Is(dearFunctions...):
				cost += dearCallCost
			case kind == types.JSON || kind == types.JSONB || kind == types.Array:
				cost += containerCallCost
			}
		})
	}
	return cost
}

func isWord(e *expr.Expr) bool { return e.Type.Kind.InWord() }

// pageShare returns the share of a table's pages that a share of its rows lies
// on: the same if the rows are clustered, and far more if they are scattered.
func (t *table) pageShare(rowShare, clustered float64) float64 {
	scattered := 1 - math.Exp(-rowShare*t.rows/t.pages)
	return clustered*rowShare + (1-clustered)*scattered
}
