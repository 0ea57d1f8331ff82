// Package logical is a statement's meaning, apart from its syntax and from how it will run. bind makes it,
// rewrite improves it, and plan chooses its operators.
//
// A plan is a tree of query blocks (Select), whose FROM is a tree of items (From). A block keeps what may be freely
// reordered together, so that a rule sees all of a level's tables and conditions at once, and the join search gets them
// as one problem. These things hold throughout:
//
//   - A column is a slot, a number that one item or block defines. Moving an expression never renumbers it.
//   - A table is an item, never an OID: two items may be one table at two moments.
//   - An item reads outer columns by their slots, and lists them in Free. Within a block those may be columns of the
//     items to its left.
//   - A subquery in an expression is closed: all that it takes from outside comes through its node's Args. So
//     replacing a column never has to look inside it, and two expressions may share it.
//   - Expressions are immutable. So are the blocks and items of a Statement that has been handed on: rewrite changes a copy.
package logical

import (
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/nodetree"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Statement is the logical plan of a whole statement.
type Statement struct {
	Builder
	Query *Select
	// Ordered has the collations under which the statement sorts or compares.
	Ordered []*collation.Collation

	// DefaultCollation orders what has no collation of its own, such as the strings in jsonb.
	DefaultCollation *collation.Collation
	Bool, Int8       *types.Type

	// TableExpression binds a stored expression over a relation's columns. Those keep their names.
	TableExpression func(relation *catalog.Relation, tree nodetree.Node) (*expr.Expr, error)
}

// Select is a query block. Where, GroupBy and the aggregates' arguments read the columns
// of From. If the query is Grouped, Having and Targets read KeySlots and ResultSlots instead.
type Select struct {
	From  []*From
	Where *expr.Expr

	Grouped    bool
	GroupBy    []*expr.Expr
	Aggregates []*expr.Expr
	// A key that is a plain column keeps its slot.
	KeySlots, ResultSlots []int
	Having                *expr.Expr
	// Sets is nil, or has each grouping set as positions in GroupBy. Masks has the arguments of
	// each call of GROUPING in the same way, by the slot of its result.
	Sets  [][]int
	Masks map[int][]int

	// Targets has a result column for each of Names, and then what only ORDER BY and DISTINCT ON need.
	Targets  []*expr.Expr
	Names    []string
	Distinct bool
	OrderBy  []Ordering
	// DistinctOn is how many of the first terms of OrderBy make a row a duplicate.
	DistinctOn int
	// Limit and Offset may be nil.
	Limit, Offset *expr.Expr
	WithTies      bool
}

// Ordering is a term of ORDER BY.
type Ordering struct {
	Target                 int
	Descending, NullsFirst bool
}

// From is something that gives rows. One of its pointers or lists says what.
type From struct {
	Alias string
	// Its own columns are the slots from Outputs up to End. The last is its whole row. A join has none.
	Outputs, End int
	// Free has the slots from outside that it reads, in order. Finish sets it, and Volatile.
	Free     []int
	Volatile bool
	// Computed has, by their slots, the columns that are made from its others: virtual ones, and the whole row.
	Computed map[int]*expr.Expr

	Relation *catalog.Relation
	// Members has the relations that hold the rows: Relation itself, its heirs, or its partitions.
	Members []*catalog.Relation
	// Columns has those of Relation that are used, by their slots.
	Columns map[int]*catalog.Column
	// Sample is nil, or the condition that TABLESAMPLE stands for.
	Sample *expr.Expr

	Function *TableFunction
	Query    *Select
	// View is nil, or the view whose definition Query is.
	View *catalog.Relation
	// Barrier is set if Query is a security-barrier view, or a table under row security.
	// No call from outside that could fail, or show its arguments, may see a row that the view hides.
	Barrier bool
	With    *With
	// Work is set where a recursive query reads its own last rows.
	Work *With
	Rows [][]*expr.Expr
	// Calls are set-returning. Their outputs are followed by a row number if Ordinality is set.
	Calls      []*expr.Expr
	Ordinality bool
	Set        *SetOperation
	Join       *Join
}

// Label implements expr.Query.
func (*From) Label() string { return "subquery" }

// JoinKind says which rows a join keeps although they have no match.
type JoinKind uint8

// The kinds of join. A right join is a left join with its sides swapped.
// A semi join gives once each left row that has a match, and an anti join each that has none.
const (
	InnerJoin JoinKind = iota
	LeftJoin
	FullJoin
	SemiJoin
	AntiJoin
)

// Join joins two items. Its columns are those of its sides, but only On may read the right side of a semi or anti join.
type Join struct {
	Kind        JoinKind
	Left, Right *From
	// On may be nil.
	On *expr.Expr
}

// SetKind is a set operator.
type SetKind uint8

// The set operators.
const (
	Union SetKind = iota
	Intersect
	Except
)

// SetOperation combines two queries.
type SetOperation struct {
	Kind SetKind
	All  bool
	Arms [2]*From
	// Columns has each arm's columns, converted to the types of the result.
	Columns [2][]*expr.Expr
	// Recursion is set if the second arm reads the rows of the round before.
	Recursion *With
}

// With is a query that WITH names.
type With struct {
	Name string
	Body *From
	// Shared is set if it is computed once for all its readers.
	Shared  bool
	Readers int
	// WorkSlot stands, in Free, for a recursive query's last rows.
	WorkSlot int
}

// TableFunction is a table that pgsift computes, such as pgsift_memory_contexts().
type TableFunction struct {
	Name    string
	Columns []FunctionColumn
	// Rows returns the contents at the time of the call.
	Rows func() [][]types.Element
}

// FunctionColumn is a column of a TableFunction.
type FunctionColumn struct {
	Name string
	Type types.OID
}
