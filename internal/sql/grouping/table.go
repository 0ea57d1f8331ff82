package grouping

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pgsift/pgsift/internal/sql/keytable"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/spill"
	"github.com/pgsift/pgsift/memctx"
)

// Table takes all of its input, and then its Readers give one row for each group.
// After an error, only Stats and Close may be called.
type Table struct {
	config Config
	keys   []keytable.Column
	mem    *memctx.Context
	// sets is by participant. All but the first are made by their first Add.
	sets []*groupSet
	// rollups goes with sets, if there are grouping sets.
	rollups []*rollup
	readers []*Reader

	// mu guards all that follows.
	mu sync.Mutex
	// whole is the sets that have been merged outright, of which given groups have been output. divided has the others.
	whole   *groupSet
	given   int
	divided []*groupSet
	// runs is nil, or has by partition the rows that the sets turned away. They lie in files, or in mem.
	runs  [][]spill.Run
	files []*spill.File
	// wholeGoesLast is set if rows in the partitions may belong to the whole set, and can only be added to it.
	arranged, wholeGoesLast bool
	// claimed counts the partitions that readers have taken, and morsels all that they have.
	claimed int
	morsels uint32
	failure error

	batches, diskBytes atomic.Int64
}

// Stats describes a Table's work, for EXPLAIN ANALYZE.
type Stats struct {
	// Batches is 1, plus the partitions that were grouped by themselves.
	Batches                int
	MemoryBytes, DiskBytes int64
}

// New returns an empty table whose memory is in children of mem. It fails if a
// key has no equality, or an aggregate's input has no order and needs one.
func New(mem *memctx.Context, config Config, participants int) (*Table, error) {
	t := &Table{config: config, mem: mem.NewChild("grouping", memctx.Bump), sets: make([]*groupSet, participants), rollups: make([]*rollup, participants)}
	if err := t.init(); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func (t *Table) init() (err error) {
	t.keys = make([]keytable.Column, len(t.config.Keys))
	for i, c := range t.config.Keys {
		if t.keys[i], err = keytable.Equal(t.config.Columns[i], c); err != nil {
			return err
		}
		t.keys[i].Dependent = t.config.Dependent != nil && t.config.Dependent[i]
	}
	if t.config.Place != nil {
		t.config.Columns = append(slices.Clip(t.config.Columns), placeType)
	}
	return t.start(0)
}

func (t *Table) start(participant int) error {
	s, err := t.newSet(0)
	if err != nil {
		return err
	}
	t.sets[participant] = s
	if t.config.Place != nil {
		return s.startExchange()
	}
	if len(t.sets) == 1 || t.config.merges() {
		s.cachedGroups = t.config.cachedGroups()
	}
	if t.config.Sets != nil {
		t.rollups[participant], err = t.newRollup(s)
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
	s := t.sets[participant]
	if r := t.rollups[participant]; r != nil {
		return r.add(ctx, s, b.Columns, b.Rows)
	}
	if s.exchange != nil {
		return s.add(ctx, s.exchange.placed(b, t.config.Place(participant)), b.Rows)
	}
	return s.add(ctx, b.Columns, b.Rows)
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
	if s.exchange != nil {
		s.close()
		return nil
	}
	if r := t.rollups[participant]; r != nil {
		if err := r.finish(ctx, s); err != nil {
			return err
		}
	}
	return t.mergeSealed(ctx, s)
}

// Restart readies a table that has given its row for other input, if it has no keys, one participant and little memory. It
// reports whether it did. A subquery may aggregate a handful of rows for each outer one, which takes far less than making a table does.
func (t *Table) Restart() (bool, error) {
	s := t.whole
	isSpent := func(a aggregator) bool { return a.held != nil && (!a.held.released || a.held.sorter == nil) }
	if len(t.keys) > 0 || len(t.sets) > 1 || s == nil || t.failure != nil || slices.ContainsFunc(s.aggregators, isSpent) {
		return false, nil
	}
	t.whole, t.given, t.morsels = nil, 0, 0
	s.state.Reset()
	for i := range s.aggregators {
		if err := s.aggregators[i].prepare(s.state); err != nil {
			return false, err
		}
	}
	return true, s.growAccumulators(1)
}

// Stats returns the figures so far. It may be called after Close.
func (t *Table) Stats() Stats {
	return Stats{Batches: 1 + int(t.batches.Load()), MemoryBytes: t.mem.PeakBytes(), DiskBytes: t.diskBytes.Load()}
}

// Close frees the table's files and memory, its Readers' included. No other call may be running.
func (t *Table) Close() {
	for _, s := range t.sets {
		s.close()
	}
	for _, r := range t.rollups {
		if r != nil {
			r.detail.close()
		}
	}
	for _, r := range t.readers {
		r.close()
	}
	for _, file := range t.files {
		file.Close()
	}
	t.mem.Delete()
}
