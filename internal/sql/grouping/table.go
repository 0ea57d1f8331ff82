package grouping

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// outputBytes is about the most that a batch of output holds, unless one group has more.
const outputBytes = 1 << 20

// Table takes all of its input, and then gives one row for each group.
// After an error, only Stats and Close may be called.
type Table struct {
	config Config
	keys   []keyColumn
	// results holds the bytes of one batch of output.
	mem, results *memctx.Context
	columns      []*batch.Vector
	// sets is by participant. All but the first are made by their first Add.
	sets []*groupSet
	// rollups goes with sets, if there are grouping sets.
	rollups []*rollup
	// early counts the groups that Fresh has given.
	early int

	// mu guards merged and rounds until every participant has sealed.
	mu sync.Mutex
	// merged is the participants' sets together, until it becomes current.
	merged *groupSet
	// rounds is by depth.
	rounds []round

	// current is the set being output, of which given groups are done.
	current  *groupSet
	given    int
	replayed []*batch.Vector

	batches   int
	diskBytes atomic.Int64
}

// Stats describes a Table's work, for EXPLAIN ANALYZE.
type Stats struct {
	// Batches is 1, plus the partitions that were read back from disk.
	Batches                int
	MemoryBytes, DiskBytes int64
}

// New returns an empty table whose memory is in children of mem. It fails if a
// key has no equality, or an aggregate's input has no order and needs one.
func New(mem *memctx.Context, config Config, participants int) (*Table, error) {
	t := &Table{config: config, mem: mem.NewChild("grouping", memctx.Bump), sets: make([]*groupSet, participants), batches: 1}
	t.results = t.mem.NewChild("group results", memctx.Bump)
	if err := t.init(); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func (t *Table) init() (err error) {
	if t.keys, err = t.config.keyColumns(); err != nil {
		return err
	}
	output := make([]*types.Type, 0, len(t.keys)+len(t.config.Aggregates))
	output = append(output, t.config.Columns[:len(t.keys)]...)
	for _, a := range t.config.Aggregates {
		output = append(output, a.Site.Result)
	}
	if t.columns, err = rowstore.NewVectors(t.mem, output); err != nil {
		return err
	}
	t.rollups = make([]*rollup, len(t.sets))
	return t.start(0)
}

func (t *Table) start(participant int) (err error) {
	if t.sets[participant], err = t.newSet(0); err == nil && t.config.Sets != nil {
		t.rollups[participant], err = t.newRollup(t.sets[participant])
	}
	return err
}

// Add takes in a batch, and copies what it keeps. Participants may call it
// concurrently, each with its own number.
func (t *Table) Add(ctx context.Context, participant int, b *batch.Batch) error {
	if len(b.Rows) == 0 {
		return nil
	}
	if t.sets[participant] == nil {
		if err := t.start(participant); err != nil {
			return err
		}
	}
	if r := t.rollups[participant]; r != nil {
		return r.add(ctx, t.sets[participant], b.Columns, b.Rows)
	}
	return t.sets[participant].add(ctx, b.Columns, b.Rows)
}

// Seal ends a participant's input. Participants may call it concurrently, once each.
func (t *Table) Seal(ctx context.Context, participant int) error {
	s := t.sets[participant]
	if s == nil {
		return nil
	}
	if err := t.keepOverflow(&s.overflow); err != nil {
		return err
	}
	if r := t.rollups[participant]; r != nil {
		if err := r.finish(ctx, s); err != nil {
			return err
		}
	}
	return t.mergeSealed(ctx, s)
}

// Fresh refills Columns with the groups that the last Add has made, which Next then leaves out. It is for
// a table with one participant and no aggregates, and must be called after each Add or after none.
func (t *Table) Fresh() (batch.Rows, error) {
	s, first := t.sets[0], t.early
	t.early = s.count()
	return batch.First(t.early - first), s.read(first, t.early-first, t.columns, t.results)
}

// Columns returns the vectors that Next fills: the keys, then the aggregates.
func (t *Table) Columns() []*batch.Vector { return t.columns }

// Next refills Columns and returns their rows, or nil at the end. Every participant must have sealed.
func (t *Table) Next(ctx context.Context) (batch.Rows, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for t.current == nil || t.given == t.current.count() {
		if err := t.advance(ctx); err != nil || t.current == nil {
			return nil, err
		}
	}
	count := t.current.count()
	bytesPerGroup := int(t.current.state.Bytes())/count + 1
	n := min(count-t.given, batch.Capacity, outputBytes/bytesPerGroup+1)
	t.results.Reset()
	if err := t.current.read(t.given, n, t.columns, t.results); err != nil {
		return nil, err
	}
	t.given += n
	return batch.First(n), nil
}

// advance replaces current with the next complete set, or with nil.
func (t *Table) advance(ctx context.Context) error {
	t.current.close()
	t.current, t.given = nil, 0
	// A set that others have been merged into goes last, since spilled rows may belong to it.
	if t.merged == nil || len(t.sets) > 1 || t.config.rollsUp() {
		if runs := t.nextPartition(); runs != nil {
			if err := t.replay(ctx, runs); err != nil {
				return err
			}
			return t.current.finish(ctx)
		}
	}
	if t.current, t.merged = t.merged, nil; t.current == nil {
		return nil
	}
	t.given = t.early
	return t.current.finish(ctx)
}

// Stats returns the figures so far. It may be called after Close.
func (t *Table) Stats() Stats {
	return Stats{Batches: t.batches, MemoryBytes: t.mem.PeakBytes(), DiskBytes: t.diskBytes.Load()}
}

// Close frees the table's files and memory, Columns included. No other call may be running.
func (t *Table) Close() {
	for _, s := range t.sets {
		s.close()
	}
	for _, r := range t.rollups {
		if r != nil {
			r.detail.close()
		}
	}
	t.current.close()
	for i := range t.rounds {
		t.rounds[i].close()
	}
	t.mem.Delete()
}
