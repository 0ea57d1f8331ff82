package exec

import (
	"context"

	"github.com/pgsift/pgsift/internal/sql/grouping"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/tuplesort"
)

// collector takes all of its input, from several participants at once, before it gives any output.
type collector interface {
	Add(ctx context.Context, participant int, b *batch.Batch) error
	Seal(ctx context.Context, participant int) error
	Columns() []*batch.Vector
	Next(ctx context.Context) (batch.Rows, error)
}

// blocking is the operator around a collector.
type blocking struct {
	cursor    *Cursor
	collector collector
	// inputs has one for each participant, until they have been drained.
	inputs []operator
}

// feeders builds the inputs of a collector.
func (c *Cursor) feeders(input plan.Node) ([]operator, error) {
	if gather, ok := input.(*plan.Gather); ok && !gather.InOrder {
		_, inputs, err := c.assemble(gather)
		for i := 0; i < len(inputs) && c.Profile != nil; i++ {
			inputs[i] = &counted{inputs[i], c.Profile.counters(&gather.Step, i)}
		}
		return inputs, err
	}
	only, err := c.build(input, participant{})
	return []operator{only}, err
}

func (c *Cursor) newAggregate(n *plan.Aggregate) (operator, error) {
	inputs, err := c.feeders(n.Input)
	if err != nil {
		return nil, err
	}
	table, err := grouping.New(c.Mem, n.Config, len(inputs))
	if err != nil {
		return nil, err
	}
	c.cleanups = append(c.cleanups, func() {
		stats, counters := table.Stats(), c.Profile.countersOr(&Counters{}, &n.Step, 0)
		counters.Batches, counters.MemoryBytes, counters.DiskBytes = stats.Batches, stats.MemoryBytes, stats.DiskBytes
		table.Close()
	})
	return &blocking{c, table, inputs}, nil
}

func (c *Cursor) newSort(n *plan.Sort) (operator, error) {
	inputs, err := c.feeders(n.Input)
	if err != nil {
		return nil, err
	}
	sorter, err := tuplesort.New(c.Mem, n.Config, len(inputs))
	if err != nil {
		return nil, err
	}
	c.cleanups = append(c.cleanups, func() {
		stats, counters := sorter.Stats(), c.Profile.countersOr(&Counters{}, &n.Step, 0)
		counters.Method, counters.MemoryBytes, counters.DiskBytes = stats.Method, stats.MemoryBytes, stats.DiskBytes
		sorter.Close()
	})
	if n.Config.Limit == 0 {
		return &limit{operator: &blocking{c, sorter, inputs}}, nil
	}
	return &blocking{c, sorter, inputs}, nil
}

func (b *blocking) columns() []*batch.Vector { return b.collector.Columns() }

func (b *blocking) next() (batch.Rows, error) {
	if b.inputs != nil {
		if err := b.collect(); err != nil {
			return nil, err
		}
		b.inputs = nil
	}
	return b.collector.Next(b.cursor.ctx)
}

func (b *blocking) collect() error {
	c, finished := b.cursor, newBarrier(len(b.inputs))
	drain := func(participant int) error {
		err := b.drain(participant)
		if err == nil {
			finished.arrive()
		}
		return err
	}
	for participant := 1; participant < len(b.inputs); participant++ {
		c.launch(func() error { return drain(participant) })
	}
	if err := drain(0); err != nil {
		return err
	}
	return finished.wait(c.ctx)
}

func (b *blocking) drain(participant int) error {
	ctx, input := b.cursor.ctx, b.inputs[participant]
	in := batch.Batch{Columns: input.columns()}
	for {
		var err error
		switch in.Rows, err = input.next(); {
		case err != nil:
			return err
		case in.Rows == nil:
			return b.collector.Seal(ctx, participant)
		case len(in.Rows) > 0:
			if err := b.collector.Add(ctx, participant, &in); err != nil {
				return err
			}
		}
	}
}
