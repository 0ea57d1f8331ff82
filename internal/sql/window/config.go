// Package window computes window functions over rows that arrive sorted by their
// partition and order keys.
//
// Rows wait in memory until all that their results depend on has arrived, and stay
// until no later row needs them. Ranks, running aggregates and frames of a few rows
// so need little memory; the other functions hold one partition, which past WorkMem moves to a mapped file.
//
// For sum(x) OVER (ROWS 1 PRECEDING), a row's result is known when it arrives, and only the row before is kept. For
// sum(x) OVER (), none is known until the partition ends. Either way, rows come out in the order in which they came in.
package window

import (
	"context"
	"slices"

	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/value/spill"
	"github.com/pgsift/pgsift/internal/value/tuplesort"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Config describes the calls that share one window.
type Config struct {
	// Columns are the input's, and keys and arguments are among them.
	Columns          []*types.Type
	Partition, Order []tuplesort.Key
	Frame            Frame
	Calls            []Call
	WorkMem          int64
	Temp             *spill.Folder
}

// In returns a copy of a plan's Config for one run.
func (c Config) In(ctx context.Context) Config {
	c.Calls = slices.Clone(c.Calls)
	for i, call := range c.Calls {
		c.Calls[i].Site = call.Site.In(ctx)
	}
	return c
}

// Call is one call of a window function, or of an aggregate as one.
type Call struct {
	Signature string
	// Aggregate is set if the function is one.
	Aggregate builtin.Aggregate
	Site      *builtin.Site
	Args      []int
	// Filter is a bool column, or -1.
	Filter int
}

// Mode is the unit in which a frame is measured.
type Mode uint8

// Range with an offset needs exactly one order key.
const (
	Rows Mode = iota
	Range
	Groups
)

// BoundKind says where one end of a frame is.
type BoundKind uint8

// Preceding and Following have an offset.
const (
	UnboundedPreceding BoundKind = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

// Bound is one end of a frame.
type Bound struct {
	Kind BoundKind
	// Offset is a bigint, except in Range mode, where it is any integer, a float8, a numeric or an interval, as suits the key.
	Offset types.Datum
}

func (b Bound) hasOffset() bool { return b.Kind == Preceding || b.Kind == Following }

// Exclusion says which rows are left out of a frame.
type Exclusion uint8

// ExcludeGroup leaves out the current row and its peers, and ExcludeTies only the peers.
const (
	ExcludeNone Exclusion = iota
	ExcludeCurrentRow
	ExcludeGroup
	ExcludeTies
)

// Frame chooses the rows that an aggregate, first_value, last_value or nth_value
// sees. SQL's default is Range from UnboundedPreceding to CurrentRow.
type Frame struct {
	Mode       Mode
	Start, End Bound
	Exclude    Exclusion
}
