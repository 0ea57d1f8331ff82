package exec

import (
	"context"

	"github.com/pgsift/pgsift/internal/sql/grouping"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/tuplesort"
	"github.com/pgsift/pgsift/memctx"
)

// groups is a table with its only reader.
type groups struct {
	*grouping.Table
	*grouping.Reader
}

func newGroups(mem *memctx.Context, config grouping.Config, participants int) (g groups, err error) {
	if g.Table, err = grouping.New(mem, config, participants); err != nil {
		return g, err
	}
	g.Reader, err = g.NewReader()
	return g, err
}

func reportGroups(g groups, counters *Counters) {
	stats := g.Stats()
	counters.Batches, counters.DiskBytes = stats.Batches, stats.DiskBytes
	counters.MemoryBytes = max(counters.MemoryBytes, stats.MemoryBytes)
}

func (c *Cursor) newAggregate(n *plan.Aggregate, who participant) (operator, error) {
	if n.Strategy == plan.Streamed {
		return c.newStreamedDistinct(n, who)
	}
	c.noteOnlyDecimals(n)
	if who.team != nil {
		return c.newSharedAggregate(n, who)
	}
	inputs, err := c.feeders(n.Input, who)
	if err != nil {
		return nil, err
	}
	r := &renewed[groups]{
		inputs: inputs,
		make: func(mem *memctx.Context) (groups, error) {
			return newGroups(mem, n.Config.In(c.ctx), len(inputs))
		},
		restart: groups.Restart,
		fill:    func(g groups) error { return c.collect(g, inputs) },
		report:  reportGroups,
	}
	if n.Strategy == plan.Sorted {
		keys := make([]tuplesort.Key, len(n.Config.Keys))
		for i := range keys {
			keys[i] = tuplesort.Key{Column: i, Collation: n.Config.Keys[i]}
		}
		parts, err := c.newChunks(inputs[0], n.Config.Columns, keys)
		if err != nil {
			return nil, err
		}
		inputs[0], r.resume = parts, parts.resume
	}
	return r.start(c, &n.Step, who)
}

func (c *Cursor) newSharedAggregate(n *plan.Aggregate, who participant) (operator, error) {
	return c.newSharedSink(n, n.Input, who, n.Exchanged, func(feeders []*progress) (*sharedSink, error) {
		config := n.Config.In(c.ctx)
		if n.Exchanged && max(len(feeders), who.teamSize()) > 1 {
			config.Place = func(participant int) uint64 { return uint64(feeders[participant].latest()) }
		}
		table, err := grouping.New(c.Mem, config, len(feeders))
		if err != nil {
			return nil, err
		}
		c.cleanups = append(c.cleanups, func() {
			reportGroups(groups{Table: table}, c.Profile.countersOr(&Counters{}, &n.Step, 0))
			table.Close()
		})
		return &sharedSink{sink: table, newReader: func() (morselReader, error) { return table.NewReader() }}, nil
	})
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
	groups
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
			g, err := newGroups(mem, n.Config, 1)
			return &streamedDistinct{groups: g, input: input}, err
		},
		report: func(d *streamedDistinct, counters *Counters) { reportGroups(d.groups, counters) },
	}).start(c, &n.Step, who)
}

func (d *streamedDistinct) Next(ctx context.Context) (batch.Rows, error) {
	if d.sealed {
		return d.Reader.Next(ctx)
	}
	rows, err := d.input.next()
	if err != nil {
		return nil, err
	}
	d.sealed = rows == nil
	if d.sealed {
		return noRows, d.Seal(ctx, 0)
	}
	if err := d.Add(ctx, 0, &batch.Batch{Columns: d.input.columns(), Rows: rows}); err != nil {
		return nil, err
	}
	return d.Fresh()
}
