package grouping

import (
	"context"

	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/memctx"
)

// aggregator computes one aggregate for one set of groups.
type aggregator struct {
	*Aggregate
	accumulator builtin.Accumulator
	// byGroup is nil, or the accumulator if it sees all rows and is quicker at one group's.
	byGroup builtin.GroupAdder
	// held is set if the rows must be made distinct or sorted before the accumulator sees them.
	held *heldRows

	args     []*batch.Vector
	filtered batch.Rows
}

// init puts the state of the groups in state, and everything else in mem.
func (a *aggregator) init(t *Table, aggregate *Aggregate, mem, state *memctx.Context) (err error) {
	a.Aggregate, a.args = aggregate, make([]*batch.Vector, len(aggregate.Args))
	if a.Distinct || a.sorted() {
		a.held = new(heldRows)
		if err := a.held.init(t, aggregate, mem); err != nil {
			return err
		}
	}
	return a.prepare(state)
}

// prepare makes an accumulator with no groups.
func (a *aggregator) prepare(state *memctx.Context) (err error) {
	a.accumulator, err = a.Implementation.Prepare(a.Site, state)
	if a.held != nil {
		a.held.released = false
	} else if a.Filter < 0 {
		a.byGroup, _ = a.accumulator.(builtin.GroupAdder)
	}
	return err
}

// sorted reports whether the input has an order that can show in the result.
func (a *Aggregate) sorted() bool {
	return (a.Distinct || len(a.Order) > 0) && !a.Implementation.Mergeable(a.Site)
}

// add takes in rows. Row r belongs to groups[r], or to group 0 if groups is nil.
func (a *aggregator) add(ctx context.Context, columns []*batch.Vector, rows batch.Rows, groups []int32) error {
	if a.Filter >= 0 {
		rows = a.filter(columns[a.Filter], rows)
	}
	switch {
	case len(rows) == 0:
		return nil
	case a.held != nil:
		return a.held.add(ctx, columns, rows, groups)
	}
	return a.accumulator.Add(a.argsIn(columns), rows, groups)
}

func (a *aggregator) argsIn(columns []*batch.Vector) []*batch.Vector {
	for i, column := range a.Args {
		a.args[i] = columns[column]
	}
	return a.args
}

func (a *aggregator) filter(condition *batch.Vector, rows batch.Rows) batch.Rows {
	if len(a.filtered) < len(rows) {
		a.filtered = make(batch.Rows, min(2*len(rows), batch.Capacity))
	}
	kept, n := a.filtered, 0
	for _, row := range rows {
		kept[n] = row
		n += int(condition.Words[row] & 1)
	}
	return condition.NotNull(kept[:n], kept)
}
