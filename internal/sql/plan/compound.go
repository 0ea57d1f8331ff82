package plan

import (
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/hashjoin"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/sql/window"
	"github.com/pgsift/pgsift/internal/value/tuplesort"
	"github.com/pgsift/pgsift/internal/value/types"
)

// HashJoin has the columns of Probe, then those of Build. Both start with their keys.
type HashJoin struct {
	Step
	Probe, Build Node
	Config       hashjoin.Config
	// Keys has the equalities, for EXPLAIN, and Residual what else a pair must pass.
	Keys, Residual []*expr.Expr
	// Filters are tested by scans beneath Probe.
	Filters []*RuntimeFilter
}

// MergeJoin has the columns of Outer, then those of Inner, which are of Types. Each starts with its key, and is in its Order.
type MergeJoin struct {
	Step
	// Kind is Inner, Left, Semi or Anti.
	Kind         hashjoin.Kind
	Outer, Inner Node
	// Key is the equality, for EXPLAIN.
	Key   *expr.Expr
	Order tuplesort.Key
	Types []*types.Type
}

// Loop runs Inner again for each row of Outer. Its columns, of Types, are those of both.
type Loop struct {
	Step
	// Kind is Inner, Left, Semi or Anti.
	Kind         hashjoin.Kind
	Outer, Inner Node
	// Params has, for each slot that Inner reads as a parameter, its column in Outer.
	Params map[int]int
	Types  []*types.Type
}

// Expand gives, for each input row, the rows of some calls side by side. The input has the Carried
// columns and then the calls' arguments. The output has those columns and then the calls' own.
type Expand struct {
	Step
	Input   Node
	Carried []*types.Type
	Calls   []*expr.Expr
	// Ordinality adds a row number, whose type is Int8.
	Ordinality, InFrom bool
	Int8               *types.Type
}

// Append gives the rows of one input after another's.
type Append struct {
	Step
	Inputs []Node
	// Whole is nil, or marks the inputs that only the first of a Gather's participants runs.
	Whole []bool
	Types []*types.Type
}

// SetOp gives each input row as often as INTERSECT or EXCEPT does. After
// its columns of Types, the input has its count in each of the two arms.
type SetOp struct {
	Step
	Input Node
	Kind  logical.SetKind
	All   bool
	Types []*types.Type
}

// Unique keeps the first of each run of rows that are equal in Keys.
type Unique struct {
	Step
	Input Node
	Types []*types.Type
	Keys  []tuplesort.Key
}

// Window has its input's columns, and then one for each call.
type Window struct {
	Step
	Input  Node
	Config window.Config
	// Divisible is set if partitions may be computed side by side.
	Divisible bool
}

// Shared is a WITH query that is computed once, as far as its readers need it.
type Shared struct {
	Name  string
	Root  Node
	Types []*types.Type
}

// SharedScan reads a Shared.
type SharedScan struct {
	Step
	Query *Shared
}

// Recursion gives the rows of Seed, and then runs Round on the last rows until there are no more.
type Recursion struct {
	Step
	With        *logical.With
	Seed, Round Node
	Types       []*types.Type
	// If Distinct is set, a row that equals an earlier one in Keys is dropped.
	Distinct bool
	Keys     []tuplesort.Key
}

// WorkScan reads the last rows of the Recursion around it.
type WorkScan struct {
	Step
	With *logical.With
}
