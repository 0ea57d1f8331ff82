package exec

import (
	"context"

	"github.com/pgsift/pgsift/internal/sql/hashjoin"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/memctx"
)

// joinTable is the build side of a hash join. The participants of a team share one.
type joinTable struct {
	*hashjoin.Table
	node *plan.HashJoin
	// inputs and feeders are by the build side's own participants, and filters by the node's.
	inputs  []operator
	feeders []*hashjoin.Feeder
	filters []*hashjoin.RuntimeFilter
	filling once
	reads   watch
	// stale is set if the statement has been restarted since it was filled.
	stale bool
}

func (c *Cursor) joinTable(n *plan.HashJoin, who participant) (t *joinTable, err error) {
	if who.team != nil && who.team.tables[n] != nil {
		return who.team.tables[n], nil
	}
	t = &joinTable{node: n}
	if t.inputs, err = c.feeders(n.Build, who.alone().watched(&t.reads)); err != nil {
		return nil, err
	}
	if t.Table, err = hashjoin.NewTable(c.Mem, n.Config); err != nil {
		return nil, err
	}
	c.cleanups = append(c.cleanups, func() {
		stats, counters := t.Stats(), c.Profile.countersOr(&Counters{}, &n.Step, who.number)
		counters.Batches, counters.MemoryBytes, counters.DiskBytes = stats.Batches, stats.MemoryBytes, stats.DiskBytes
		t.Close()
	})
	c.caches = append(c.caches, func() { t.stale = t.filling.done })
	t.feeders = make([]*hashjoin.Feeder, len(t.inputs))
	for i := range t.feeders {
		if t.feeders[i], err = t.NewFeeder(); err != nil {
			return nil, err
		}
	}
	for _, f := range n.Filters {
		t.filters = append(t.filters, hashjoin.NewRuntimeFilter(c.Mem, hashjoin.FilterConfig{Tested: f.Tested, MaxKeys: f.MaxKeys, WorkMem: c.WorkMem}))
	}
	if who.team != nil {
		t.Share(who.team.size)
		who.team.tables[n] = t
	}
	return t, nil
}

// Add implements sink.
func (t *joinTable) Add(ctx context.Context, participant int, b *batch.Batch) error {
	for i, f := range t.filters {
		f.Add(b.Columns[t.node.Filters[i].Key], b.Rows)
	}
	return t.feeders[participant].Add(ctx, b)
}

// Seal implements sink. The table is sealed only once all participants have ended.
func (t *joinTable) Seal(ctx context.Context, participant int) error {
	return t.feeders[participant].Flush(ctx)
}

func (t *joinTable) fill(c *Cursor) error {
	t.reads.changed()
	if err := c.collect(t, t.inputs); err != nil {
		return err
	}
	for _, f := range t.filters {
		f.Seal()
	}
	return t.Table.Seal(c.ctx)
}

func (t *joinTable) rewind() {
	for _, input := range t.inputs {
		input.rewind()
	}
	for _, f := range t.filters {
		f.Reset()
	}
	t.Reset()
	t.filling.done, t.stale = false, false
}

type hashJoin struct {
	cursor   *Cursor
	table    *joinTable
	probe    operator
	prober   *hashjoin.Prober
	progress *progress
	// begun is set once this run has its table, and again once there has been a run before.
	begun, again bool
}

func (c *Cursor) newHashJoin(n *plan.HashJoin, who participant) (_ operator, err error) {
	j := &hashJoin{cursor: c, progress: who.progress}
	if j.table, err = c.joinTable(n, who); err != nil {
		return nil, err
	}
	below := who
	below.scope = &scope{outer: who.scope, table: j.table}
	if j.probe, err = c.build(n.Probe, below); err != nil {
		return nil, err
	}
	if j.prober, err = j.table.NewProber(c.Mem.NewChild("join", memctx.Bump), j.probe.columns(), j.pull); err != nil {
		return nil, err
	}
	c.cleanups = append(c.cleanups, j.prober.Close)
	if len(n.Residual) > 0 && who.mayStop && n.Config.Kind == hashjoin.Inner {
		return c.filtered(j, n.Residual, who)
	}
	if len(n.Residual) > 0 {
		test, err := c.newTest(n.Residual, j.columns(), who)
		if err != nil {
			return nil, err
		}
		j.prober.SetResidual(test)
	}
	return j, nil
}

func (j *hashJoin) pull() (batch.Rows, error) {
	rows, err := j.probe.next()
	if rows == nil && err == nil {
		// The build rows that the join gives at its end follow all others.
		j.progress.nextInput()
		j.progress.read(0)
	}
	return rows, err
}

func (j *hashJoin) columns() []*batch.Vector { return j.prober.Columns() }

func (j *hashJoin) rewind() {
	j.again, j.begun = j.again || j.begun, false
	j.probe.rewind()
}

func (j *hashJoin) next() (batch.Rows, error) {
	t := j.table
	if !j.begun {
		if j.again && (t.stale || t.reads.changed()) {
			t.rewind()
		}
		if err := t.filling.do(func() error { return t.fill(j.cursor) }); err != nil {
			return nil, err
		}
		j.begun = true
		if j.again {
			j.prober.Rewind()
		}
	}
	if t.Rows() == 0 && !plan.KeepsProbeRows(t.node.Config.Kind) {
		return nil, nil
	}
	return j.prober.Next(j.cursor.ctx)
}
