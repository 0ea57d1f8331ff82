package bind

import (
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Statement is a bound statement. Every column in it, at whatever depth, has a slot of its own.
type Statement struct {
	Query  *Select
	Params []*types.Type
	// Slots has a reference to each column that is used, by its slot.
	Slots []*expr.Expr
	// Moment is the value of now() that the statement holds, or 0 if it holds none.
	Moment int64
	// Ordered has the collations under which the statement sorts or compares.
	Ordered []*collation.Collation
	// Memory counts the statement and its syntax against the cap.
	Memory expr.Budget

	// DefaultCollation orders what has no collation of its own, such as the strings in jsonb.
	DefaultCollation *collation.Collation
	Bool, Int8       *types.Type

	// items has every item of a FROM but the joins, in the order of their Outputs.
	items []*From
	env   Env
	// zoned has the positions of the constants that the time zone has decided, such as CURRENT_DATE.
	zoned []int
}

// Select is a bound query. Where, GroupBy and the aggregates' arguments read the columns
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
	// The slots from First up to End are defined within it. Its own columns are those from Outputs on.
	First, Outputs, End int
	// Free has the slots from outside that it reads.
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
	With     *With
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

// Has reports whether a slot is defined within the item.
func (f *From) Has(slot int) bool { return f.First <= slot && slot < f.End }

// JoinKind says which rows a join keeps although they have no match.
type JoinKind uint8

// The kinds of join. A right join is a left join with its sides swapped.
const (
	InnerJoin JoinKind = iota
	LeftJoin
	FullJoin
)

// Join is an explicit JOIN. Its columns are those of its sides.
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
