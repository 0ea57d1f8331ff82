// Package grouping computes aggregates, GROUP BY and DISTINCT by hashing.
//
// Each participant fills a private set of groups. A set that reaches WorkMem, or that has outgrown the processor's
// cache with few of its keys coming twice, takes no new groups. It writes the rows that it turns away to partitions,
// in memory as far as WorkMem allows and then on disk. Small sets are merged into one as their participants finish.
// Large ones are divided like the rows, and each reader then groups one partition at a time, with no lock.
//
// With one participant, or in an exchange, an aggregate that depends on order sees each group's rows in input order, and the output's order is the same in every run.
//
// Two participants count by one key:
//
//	participant 0   a:2 b:1 ─┐  partition 0   a:2+1
//	participant 1   a:1 c:4 ─┘  partition 1   b:1 c:4
//
// A key has one partition, whoever saw it, so each group comes out exactly once.
package grouping

import (
	"context"
	"slices"

	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/spill"
	"github.com/pgsift/pgsift/internal/value/tuplesort"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Config describes a grouping. Its output is the keys, then one column for each aggregate.
type Config struct {
	// Columns are the input's. The first len(Keys) are the keys.
	Columns []*types.Type
	// Keys has nil for a key that is not collatable. With no keys there is exactly one group.
	Keys []*collation.Collation
	// Dependent is nil, or marks the keys whose values the others decide. Those are kept, but never compared.
	Dependent  []bool
	Aggregates []Aggregate
	// Sets is nil unless there are grouping sets.
	Sets []Set
	// Sorted says that the input has few groups, which must come out in the order in which they came in. None is spilled.
	Sorted bool
	// Place is nil unless rows are exchanged, which needs keys and no Sets. It returns where a participant's
	// latest batch stands in the serial order of the input. A participant's places never fall.
	Place func(participant int) uint64
	// InputRows is how many are expected. Unless it is set, a set is full only at WorkMem.
	InputRows float64
	// WorkMem is for each participant, and again for the partitions that it holds, and for each DISTINCT or ordered aggregate.
	WorkMem int64
	Temp    *spill.Folder
}

// Aggregate is one call of an aggregate function.
type Aggregate struct {
	Implementation builtin.Aggregate
	Site           *builtin.Site
	// Args are input columns.
	Args []int
	// Filter is a bool input column, or -1.
	Filter int
	// Distinct also orders the input: by Order, then by the other arguments under Site.Collation.
	Distinct bool
	// Order is over input columns.
	Order []tuplesort.Key
}

// In returns a copy of a plan's Config for one run.
func (c Config) In(ctx context.Context) Config {
	c.Aggregates = slices.Clone(c.Aggregates)
	for i, call := range c.Aggregates {
		c.Aggregates[i].Site = call.Site.In(ctx)
	}
	return c
}

// OnlyDecimals returns the columns whose vectors may leave their Bytes unset, if they have Decimals.
func (c Config) OnlyDecimals() (columns []int) {
	needed := make([]bool, len(c.Columns))
	for _, a := range c.Aggregates {
		for _, column := range a.Args {
			needed[column] = needed[column] || !a.Implementation.ReadsDecimals || a.Distinct || len(a.Order) > 0
		}
		for _, key := range a.Order {
			needed[key.Column] = true
		}
	}
	for column := len(c.Keys); column < len(needed); column++ {
		if !needed[column] && c.Columns[column].Kind == types.Numeric {
			columns = append(columns, column)
		}
	}
	return columns
}

// merges reports whether any two states of a group can be put together, without the rows that they came from.
func (c *Config) merges() bool {
	return !slices.ContainsFunc(c.Aggregates, func(a Aggregate) bool { return a.Distinct || !a.Implementation.Mergeable(a.Site) })
}

// Parallel reports whether the result's text is the same however the input is
// divided. If it is not, a Table must have one participant, or exchange its rows.
func (c Config) Parallel() bool {
	for i, t := range c.Columns[:len(c.Keys)] {
		if !printsAlike(t, c.Keys[i]) {
			return false
		}
	}
	for _, a := range c.Aggregates {
		if !a.parallel(c.Columns) {
			return false
		}
	}
	return true
}

func (a Aggregate) parallel(columns []*types.Type) bool {
	mergeable := a.Implementation.Mergeable(a.Site)
	// A count cannot show which of two equal values was kept.
	if !a.Distinct || mergeable && a.Site.Result.Kind == types.Int8 {
		return mergeable
	}
	// Distinct values are sorted if their order shows, so only the choice among equal ones matters.
	for _, column := range a.Args {
		if !printsAlike(columns[column], a.Site.Collation) {
			return false
		}
	}
	return true
}

// printsAlike reports whether equal values of a type always have the same text.
func printsAlike(t *types.Type, c *collation.Collation) bool {
	if t.Kind == types.Array {
		t = t.Element
	}
	return t.IsOwnKey(c)
}
