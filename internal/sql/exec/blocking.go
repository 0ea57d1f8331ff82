package exec

import (
	"context"

	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/memctx"
)

// producer holds rows, and serves for one run only.
type producer interface {
	Columns() []*batch.Vector
	Next(ctx context.Context) (batch.Rows, error)
	Close()
}

// sink takes all of a pipeline's rows, from several participants at once.
type sink interface {
	Add(ctx context.Context, participant int, b *batch.Batch) error
	Seal(ctx context.Context, participant int) error
}

// renewed is the operator around a producer, of which it makes a new one for each run.
type renewed[P producer] struct {
	output
	cursor *Cursor
	mem    *memctx.Context
	inputs []operator
	// resume is nil, or is asked at the end of the input whether that was only the end of a part. Each part has a producer of its own.
	resume func() bool

	make func(*memctx.Context) (P, error)
	// restart is nil, or empties one that has had its run, if that can serve for the next.
	restart func(P) (bool, error)
	// fill is nil, or is called before the first row.
	fill func(P) error
	// report notes the work of one that has had its run.
	report  func(P, *Counters)
	counted *Counters

	current     P
	open, begun bool
	spent       bool
}

func (r *renewed[P]) start(c *Cursor, step *plan.Step, who participant) (operator, error) {
	r.cursor, r.mem, r.counted = c, c.Mem.NewChild("rows", memctx.Bump), c.Profile.countersOr(&Counters{}, step, who.number)
	c.cleanups = append(c.cleanups, r.close)
	if err := r.renew(); err != nil {
		return nil, err
	}
	r.output = aliases(len(r.current.Columns()), r.current.Columns())
	return r, nil
}

func (r *renewed[P]) close() {
	if r.open {
		r.report(r.current, r.counted)
		r.current.Close()
	}
	r.open = false
}

func (r *renewed[P]) renew() (err error) {
	if r.open && r.restart != nil {
		if restarted, err := r.restart(r.current); restarted || err != nil {
			r.begun, r.spent = false, err != nil
			return err
		}
	}
	r.close()
	r.mem.Reset()
	r.current, err = r.make(r.mem)
	r.open, r.begun, r.spent = err == nil, false, false
	return err
}

func (r *renewed[P]) rewind() {
	r.spent = r.begun
	for _, input := range r.inputs {
		input.rewind()
	}
}

func (r *renewed[P]) next() (rows batch.Rows, err error) {
	if r.spent {
		err = r.renew()
	}
	if err == nil && !r.begun && r.fill != nil {
		err = r.fill(r.current)
	}
	r.begun = true
	if err != nil {
		return nil, err
	}
	rows, err = r.current.Next(r.cursor.ctx)
	r.show(r.current.Columns())
	if rows == nil && err == nil && r.resume != nil && r.resume() {
		r.spent = true
		return noRows, nil
	}
	return rows, err
}

// feeders builds the inputs of a sink.
func (c *Cursor) feeders(input plan.Node, who participant) ([]operator, error) {
	inputs, _, err := c.placedFeeders(input, who, false)
	return inputs, err
}

// placedFeeders is feeders for a sink that, if keepsOrder is set, restores a Gather's order itself from each input's progress. That may be nil.
func (c *Cursor) placedFeeders(input plan.Node, who participant, keepsOrder bool) ([]operator, []*progress, error) {
	who = who.stopping(false)
	if gather, ok := input.(*plan.Gather); ok && (keepsOrder || !gather.InOrder) {
		inputs, progresses, err := c.assemble(gather, who)
		for i := 0; i < len(inputs) && c.Profile != nil; i++ {
			inputs[i] = &counted{operator: inputs[i], counters: c.Profile.counters(&gather.Step, i)}
		}
		return inputs, progresses, err
	}
	only, err := c.build(input, who)
	return []operator{only}, []*progress{nil}, err
}

func (c *Cursor) feed(into sink, input operator, participant int) error {
	if err := c.drain(input, func(b *batch.Batch) error { return into.Add(c.ctx, participant, b) }); err != nil {
		return err
	}
	return into.Seal(c.ctx, participant)
}

// collect feeds a sink from each input, all but the first on a worker.
func (c *Cursor) collect(into sink, inputs []operator) error {
	if len(inputs) == 0 {
		return into.Seal(c.ctx, 0)
	}
	if len(inputs) == 1 {
		return c.feed(into, inputs[0], 0)
	}
	finished := newBarrier(len(inputs))
	feed := func(participant int) error {
		err := c.feed(into, inputs[participant], participant)
		if err == nil {
			finished.arrive()
		}
		return err
	}
	for participant := 1; participant < len(inputs); participant++ {
		c.launch(func() error { return feed(participant) })
	}
	if err := feed(0); err != nil {
		// The workers must not go on, even if whoever asked for the rows can do without them.
		c.cancel(err)
		return err
	}
	return finished.wait(c.ctx)
}
