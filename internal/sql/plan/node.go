package plan

import (
	"github.com/pgsift/pgsift/internal/access/brin"
	"github.com/pgsift/pgsift/internal/access/btree"
	"github.com/pgsift/pgsift/internal/access/gin"
	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/access/keyset"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/grouping"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/value/tuplesort"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Step is one line of EXPLAIN: its estimates, and the key under which its work is counted.
type Step struct {
	Rows float64
	// Cost includes the steps beneath.
	Cost float64
}

// Estimate returns the step itself, for the nodes that embed it.
func (s *Step) Estimate() *Step { return s }

// Node is an operator of a plan.
type Node interface{ Estimate() *Step }

// Values gives the rows of a table function or, if that is nil, some expressions' values.
type Values struct {
	Step
	Types    []*types.Type
	Function *logical.TableFunction
	Rows     [][]*expr.Expr
}

// Scan reads the rows of some relations that pass all Conditions. It has a slot for each of Columns.
type Scan struct {
	Step
	Relation   *catalog.Relation
	Members    []*catalog.Relation
	Alias      string
	Columns    []*catalog.Column
	Versions   heap.Versions
	Conditions []*expr.Expr
	// Order is nil, or has the positions of Conditions in the order in which to test them.
	Order []int
	// Wanted has the slots that later steps read.
	Wanted []int
	// Leaves is only an estimate if Keys is set.
	Leaves []*Leaf
	Keys   *RuntimeKeys
	// Filters are those of the joins above, the most selective first.
	Filters []ScanFilter
	// MayTie is set if a leaf may have Ties.
	MayTie bool
	// AnyOrder is set if the order of its rows cannot show in the result.
	AnyOrder bool

	stored storedExprs
}

// Leaf is the scan of one relation: by Bitmap, Ordered or Chosen if one is set, else by Blocks.
type Leaf struct {
	Step
	Relation *catalog.Relation
	Table    *heap.Table
	// Columns has the relation's own column number for each slot.
	Columns []int

	Bitmap  *Bitmap
	Ordered *OrderedScan
	// Chosen gives, in its last column, the TIDs of rows that a scan beneath it found.
	Chosen Node
	Blocks []BlockRange
	// ByTID is set if conditions on ctid narrowed Blocks.
	ByTID bool
	// Proven is nil, or marks the conditions that hold for all that an index yields, unless it asks for a recheck.
	Proven []bool
	// Shared is set if a Gather's participants read the relation together, rather than one of them alone.
	Shared bool
	// SearchedByAll is set if each of them then makes the whole Bitmap, which is small, and takes a few of its pages at a time.
	SearchedByAll bool
	// PassedOver says of each index that cannot be used why not.
	PassedOver []string
}

// Proves reports whether the way that the leaf is read guarantees one of its scan's conditions.
func (l *Leaf) Proves(condition int) bool { return condition < len(l.Proven) && l.Proven[condition] }

// BlockRange is the blocks from First up to End.
type BlockRange struct{ First, End uint32 }

// OrderedScan reads rows in the order of a B-tree.
type OrderedScan struct {
	Index      *catalog.Index
	Tree       *btree.Index
	Search     btree.Search
	Conditions []*expr.Expr
	// Limit is how many passing rows are enough, or NoLimit.
	Limit int64
	// Ties is set instead if the index gives only the first keys of the wanted order.
	Ties *Ties
	// Offset is how many live rows are passed over first.
	Offset int64
	// Covering is nil unless the table's rows are not needed. It has for each slot the index's column, or -1 if it is not read.
	Covering []int
	// AnyOrder is set if the index was chosen for that, and not for its order. IsDense is set if its rows lie on most pages.
	AnyOrder, IsDense bool
}

// IsIndexOnly reports whether the columns come from the index. It is false for nil.
func (o *OrderedScan) IsIndexOnly() bool { return o != nil && o.Covering != nil }

// keepsOrder reports whether the steps above may count on an index's order.
func (l *Leaf) keepsOrder() bool { return l.Ordered != nil && !l.Ordered.AnyOrder }

// Ties says that some passing rows are enough, with those after them that equal the last in some keys.
type Ties struct {
	Rows int64
	Keys []TieKey
}

// TieKey is a column of a scan, and an index's order of it.
type TieKey struct {
	Column  int
	Compare types.Comparer
}

// Bitmap makes a set of TIDs: from one index if it has no Children, else as their AND or OR.
type Bitmap struct {
	// Step is shared by all the probes of one GIN search.
	*Step
	All      bool
	Children []*Bitmap

	// Index is set on every node of one index's search, and Conditions on the top one.
	Index      *catalog.Index
	Conditions []*expr.Expr

	// At most one of the three indexes is set. With none and no Children, the set is empty.
	BTree *btree.Index
	BRIN  *brin.Index
	Keys  []keyset.Set
	GIN   *gin.Index
	Probe *gin.Probe
}

// Filter keeps the rows that pass its conditions.
type Filter struct {
	Step
	Input      Node
	Conditions []*expr.Expr
}

// Project computes a column for each expression.
type Project struct {
	Step
	Input Node
	Exprs []*expr.Expr
}

// Gather runs a pipeline on several participants. If InOrder is set it gives their rows in the order that one
// participant would. Otherwise each feeds the Aggregate, the Sort or the join's table above directly.
type Gather struct {
	Step
	Input        Node
	Participants int
	InOrder      bool
	// Undefined has the columns that hold no values.
	Undefined []int
}

// Aggregate groups its input, whose first columns are Keys.
type Aggregate struct {
	Step
	Input  Node
	Keys   []*expr.Expr
	Config grouping.Config
	// Divisible is set if the result is the same however the input is divided and ordered.
	Divisible bool
	// Exchanged is set if each group's rows are all brought to one participant, in their serial order. gainsByExchange says whether that pays.
	Exchanged, gainsByExchange bool
	Strategy                   Strategy
}

// Strategy says when an Aggregate gives a group.
type Strategy uint8

// The strategies.
const (
	// Hashed waits for the end of the input.
	Hashed Strategy = iota
	// Sorted has an input in the order of the keys, and keeps that order.
	Sorted
	// Streamed has no aggregates, and gives each group at its first row.
	Streamed
)

// Sort orders its input, and applies the query's OFFSET and LIMIT.
type Sort struct {
	Step
	Input  Node
	Keys   []expr.SortKey
	Config tuplesort.Config
	// Presorted is how many of the first keys the input is in the order of. A sort with any has no OFFSET or LIMIT.
	Presorted int
}

// NoLimit is a count of rows that stands for all of them.
const NoLimit = -1

// Limit skips Offset rows, and then gives Count.
type Limit struct {
	Step
	Input         Node
	Offset, Count int64
	// Counts has the expressions of OFFSET and LIMIT instead, if one is not a constant. Either may be nil.
	Counts [2]*expr.Expr
	// Ties is nil, or the keys in which further rows equal the last and are given too. The input's columns are then of Types.
	Ties  []tuplesort.Key
	Types []*types.Type
}

// RowCounts returns the Offset and Count that the values of OFFSET and LIMIT mean.
func RowCounts(offset, limit types.Element) (skipped, given int64, err error) {
	switch {
	case !offset.Null && offset.Word < 0:
		return 0, 0, sqlstate.Errorf(sqlstate.InvalidRowCountInOffset, "OFFSET must not be negative")
	case !limit.Null && limit.Word < 0:
		return 0, 0, sqlstate.Errorf(sqlstate.InvalidRowCountInLimit, "LIMIT must not be negative")
	case limit.Null:
		limit.Word = NoLimit
	}
	if offset.Null {
		offset.Word = 0
	}
	return offset.Word, limit.Word, nil
}
