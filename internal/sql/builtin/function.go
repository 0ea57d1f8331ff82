// Package builtin implements PostgreSQL's own functions and aggregates over
// batches. Operators and casts are functions too: the binder finds their
// pg_proc row in the cluster, and looks its signature up here.
//
// A signature is the function's name and its declared argument types, as
// pg_proc and pg_type spell them: "int4pl(int4,int4)", "array_length(anyarray,int4)".
package builtin

import (
	"context"
	"errors"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/numeric"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// Site describes one place in a statement where a function is called.
type Site struct {
	// Args and Result are actual types, never polymorphic ones.
	Args   []*types.Type
	Result *types.Type
	// Collation is nil if no argument is collatable.
	Collation *collation.Collation
	Style     *types.Style
	// Outputs has the types of a set-returning function's columns.
	Outputs []*types.Type
	// Constants is nil, or has for each argument its value if that is the same in all rows, and else nil.
	Constants []*types.Element
	// Context is that of the statement's run. A user's function lives in it.
	Context context.Context
	// Early is set if the call is made for planning, before any row is known to need it. It may return ErrNotYet.
	Early bool
}

// ErrNotYet says that an Early call must be left for the rows that reach it.
var ErrNotYet = errors.New("the function cannot be called ahead of its rows")

// In returns a copy of a plan's site for one run.
func (s Site) In(ctx context.Context) *Site {
	s.Context = ctx
	return &s
}

// Call is one application of a function to a batch.
type Call struct {
	Args []*batch.Vector
	// Rows are the rows to compute. For a strict function they have no NULL argument.
	Rows batch.Rows
	// Out takes the results at the same positions. None of Rows is NULL in it yet.
	Out *batch.Vector
	// Mem holds the bytes of results until the next batch. Results may also
	// point into arguments.
	Mem *memctx.Context
	// Context ends a function that waits. It is nil where nothing could.
	Context context.Context
}

// Kernel computes a function. It belongs to one goroutine, so it may keep scratch state.
type Kernel func(*Call) error

// Outcomes is a set of the three results of comparing two values.
type Outcomes uint8

// The results of a comparison. Less|Equal is <=, and Less|Greater is <>.
const (
	Less Outcomes = 1 << iota
	Equal
	Greater
)

// Exact names an operation on numerics that never rounds.
type Exact uint8

// The operations. ExactSame gives its argument's value.
const (
	ExactSum Exact = iota + 1
	ExactDifference
	ExactProduct
	ExactSame
)

// Function is the implementation of one signature.
type Function struct {
	// Prepare returns a new kernel, or says why this site cannot be served.
	Prepare func(*Site) (Kernel, error)
	// WordComparison is set if the function does no more than compare its two
	// arguments' words as signed integers, and is true for these outcomes.
	WordComparison Outcomes
	// BytesComparison is the same for one that compares two values of a kind that lives in no word, in the kind's own order.
	BytesComparison Outcomes
	// Integer is set for an operator on two integers.
	Integer IntegerOperation
	// TakesField is set for RecordField.
	TakesField bool
	// Exact is set if Arithmetic is one that numeric.Decimals has too.
	Exact Exact
	// Arithmetic is set if the function is strict, takes one or two numerics or integers, and gives a numeric.
	// It does the same as the kernel, and is given a sole argument twice.
	Arithmetic func(a, b numeric.Number) (numeric.Number, error)

	// scratch is nil for the usual one.
	scratch scratch
}

// SetFunction is the implementation of a function that returns rows.
type SetFunction struct {
	// Prepare returns a new generator, or says why this site cannot be served.
	Prepare func(*Site) (Generator, error)
}

// Generator gives the rows of one call after another. It belongs to one goroutine.
type Generator interface {
	// Start begins a call. The arguments live until the next Start, and a strict function gets no NULL.
	Start(args []types.Element) error
	// Next stores up to limit more rows at positions first and up of out, which has a vector for each of
	// Site.Outputs, and in which those rows are not NULL yet. It returns how many: 0 at the end.
	// Bytes that it makes live in mem.
	Next(out []*batch.Vector, first, limit int, mem *memctx.Context) (int, error)
}

// Aggregate is the implementation of one aggregate's signature.
type Aggregate struct {
	// Prepare returns an accumulator with no groups, whose state lives in mem.
	Prepare func(site *Site, mem *memctx.Context) (Accumulator, error)
	// Mergeable reports whether the result's text is the same however the input
	// is divided and ordered. Float sums are not, nor is min of 1.0 and 1.00.
	Mergeable func(*Site) bool
	// ReadsDecimals is set if the accumulator needs no Bytes of an argument that has Decimals.
	ReadsDecimals bool
}

// Accumulator holds an aggregate's running state for groups numbered from 0.
type Accumulator interface {
	// Grow makes sure that there are n groups, in amortised constant time for each.
	Grow(n int) error
	// Add takes in rows, in order; row r belongs to groups[r], or to group 0 if
	// groups is nil. Arguments may be NULL. It keeps no pointer into args.
	Add(args []*batch.Vector, rows batch.Rows, groups []int32) error
	// Merge adds group from[i] of other, which came from the same site, to into[i], in order. It only reads other, which may be itself.
	Merge(other Accumulator, from, into []int32) error
	// Results stores the values of n groups, from first on, in rows 0 to n-1 of
	// out, which has been Reset. Bytes that it makes live in mem.
	Results(first, n int, out *batch.Vector, mem *memctx.Context) error
}

// GroupAdder is an Accumulator that is quicker when all rows are of one group.
type GroupAdder interface {
	AddToGroup(args []*batch.Vector, rows batch.Rows, group int32) error
}
