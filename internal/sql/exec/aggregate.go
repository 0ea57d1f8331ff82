package exec

import (
	"context"

	"github.com/pgsift/pgsift/internal/sql/grouping"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/tuplesort"
	"github.com/pgsift/pgsift/memctx"
)

func reportGroups(table *grouping.Table, counters *Counters) {
	stats := table.Stats()
	counters.Batches, counters.DiskBytes = stats.Batches, stats.DiskBytes
	counters.MemoryBytes = max(counters.MemoryBytes, stats.MemoryBytes)
}

func (c *Cursor) newAggregate(n *plan.Aggregate, who participant) (operator, error) {
	if n.Strategy == plan.Streamed {
		return c.newStreamedDistinct(n, who)
	}
	c.noteOnlyDecimals(n)
	inputs, err := c.feeders(n.Input, who)
	if err != nil {
		return nil, err
	}
	r := &renewed[*grouping.Table]{
		inputs: inputs,
		make: func(mem *memctx.Context) (*grouping.Table, error) {
			return grouping.New(mem, n.Config.In(c.ctx), len(inputs))
		},
		fill:   func(table *grouping.Table) error { return c.collect(table, inputs) },
		report: reportGroups,
	}
	if n.Strategy == plan.Sorted {
		keys := make([]tuplesort.Key, len(n.Config.Keys))
		for i := range keys {
			keys[i] = tuplesort.Key{Column: i, Collation: n.Config.Keys[i]}
		}
		if r.chunks, err = c.newChunks(inputs[0], n.Config.Columns, keys); err != nil {
			return nil, err
		}
		inputs[0] = r.chunks
	}
	return r.start(c, &n.Step, who)
}

// noteOnlyDecimals tells a projection whose vectors go straight to an aggregate which of them it need not store.
func (c *Cursor) noteOnlyDecimals(n *plan.Aggregate) {
	input := n.Input
	if gather, isGather := input.(*plan.Gather); isGather && !gather.InOrder {
		input = gather.Input
	}
	project, isProject := input.(*plan.Project)
	if !isProject || n.Strategy != plan.Hashed {
		return
	}
	if c.onlyDecimals == nil {
		c.onlyDecimals = map[*plan.Project][]int{}
	}
	c.onlyDecimals[project] = n.Config.OnlyDecimals()
}

// streamedDistinct gives each group as soon as its first row has come.
type streamedDistinct struct {
	*grouping.Table
	input  operator
	sealed bool
}

func (c *Cursor) newStreamedDistinct(n *plan.Aggregate, who participant) (operator, error) {
	input, err := c.build(n.Input, who)
	if err != nil {
		return nil, err
	}
	return (&renewed[*streamedDistinct]{
		inputs: []operator{input},
		make: func(mem *memctx.Context) (*streamedDistinct, error) {
			table, err := grouping.New(mem, n.Config, 1)
			return &streamedDistinct{Table: table, input: input}, err
		},
		report: func(d *streamedDistinct, counters *Counters) { reportGroups(d.Table, counters) },
	}).start(c, &n.Step, who)
}

func (d *streamedDistinct) Next(ctx context.Context) (batch.Rows, error) {
	if d.sealed {
		return d.Table.Next(ctx)
	}
	rows, err := d.input.next()
	if err != nil {
		return nil, err
	}
	if d.sealed = rows == nil; d.sealed {
		return noRows, d.Seal(ctx, 0)
	}
	if err := d.Add(ctx, 0, &batch.Batch{Columns: d.input.columns(), Rows: rows}); err != nil {
		return nil, err
	}
	return d.Fresh()
}
