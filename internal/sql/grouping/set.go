package grouping

import (
	"context"
	"math"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/memctx"
)

// maxSetCapacity is where a set is full whatever WorkMem is. It leaves room for merging.
const maxSetCapacity = maxCapacity / 8

// groupSet is the groups that one goroutine holds in memory.
type groupSet struct {
	table *Table
	// state is the part of mem that grows with the groups, and that WorkMem limits.
	mem, state *memctx.Context
	// index is nil if there are no keys.
	index       *index
	aggregators []aggregator

	workMem int64
	// full is final: a key that was turned away must never get a group here.
	full bool
	// Rows that are turned away go to successor if there is one, else to overflow.
	successor func(context.Context, []*batch.Vector, batch.Rows) error
	overflow  overflow

	found, missing batch.Rows
	// byGroup counts the aggregators that gain from parts.
	byGroup int
	parts   parts
}

// newSet returns an empty set for rows that have been spilled depth times.
// On an error, its memory stays until the table is closed.
func (t *Table) newSet(depth int) (*groupSet, error) {
	s := &groupSet{table: t, mem: t.mem.NewChild("group set", memctx.Bump), aggregators: make([]aggregator, len(t.config.Aggregates))}
	s.state, s.overflow.depth = s.mem.NewChild("group state", memctx.General), depth
	if s.workMem = t.config.WorkMem; t.config.Sorted {
		s.workMem = math.MaxInt64
	}
	for i := range s.aggregators {
		if err := s.aggregators[i].init(t, &t.config.Aggregates[i], s.mem, s.state); err != nil {
			return nil, err
		}
		s.byGroup += batch.Bit(s.aggregators[i].byGroup != nil)
	}
	if len(t.keys) == 0 {
		return s, s.growAccumulators(1)
	}
	keys, err := newKeyStore(s.state, s.mem, t.keys, t.config.WorkMem)
	if err != nil {
		return nil, err
	}
	if s.index, err = newIndex(s.state, s.mem, keys); err != nil {
		return nil, err
	}
	rows, err := memctx.Make[uint16](s.mem, 2*batch.Capacity)
	if err != nil {
		return nil, err
	}
	s.found, s.missing = rows[:0:batch.Capacity], rows[batch.Capacity:batch.Capacity]
	return s, s.grow()
}

func (s *groupSet) count() int {
	if s.index == nil {
		return 1
	}
	return s.index.count
}

func (s *groupSet) grow() error {
	if err := s.index.grow(); err != nil {
		return err
	}
	return s.growAccumulators(s.index.capacity)
}

func (s *groupSet) growAccumulators(groups int) error {
	for i := range s.aggregators {
		if err := s.aggregators[i].accumulator.Grow(groups); err != nil {
			return err
		}
	}
	return nil
}

func (s *groupSet) markFull() { s.full, s.index.limit = true, s.index.count }

func (s *groupSet) add(ctx context.Context, columns []*batch.Vector, rows batch.Rows) error {
	if s.index == nil {
		return s.accumulate(ctx, columns, rows, nil)
	}
	for len(rows) > 0 {
		prepared, err := s.index.prepare(columns, rows)
		if err != nil {
			return err
		}
		if err := s.addPrepared(ctx, columns, prepared); err != nil {
			return err
		}
		// Keys and accumulators of variable size grow between doublings.
		if s.state.Bytes() > s.workMem {
			s.markFull()
		}
		rows = rows[len(prepared):]
	}
	return nil
}

func (s *groupSet) addPrepared(ctx context.Context, columns []*batch.Vector, rows batch.Rows) error {
	missing, err := s.findGroups(rows, s.canDouble)
	if err != nil {
		return err
	}
	if len(missing) == 0 {
		return s.accumulate(ctx, columns, rows, s.index.groups[:])
	}
	s.markFull()
	if err := s.accumulate(ctx, columns, rows.AppendExcept(s.found, missing), s.index.groups[:]); err != nil {
		return err
	}
	if s.successor != nil {
		return s.successor(ctx, columns, missing)
	}
	return s.overflow.write(s, columns, missing)
}

func (s *groupSet) canDouble() bool {
	return !s.full && 2*s.state.Bytes() <= s.workMem && s.index.capacity < maxSetCapacity
}

// findGroups sets the index's groups for prepared rows, and returns those for which there was no room.
func (s *groupSet) findGroups(rows batch.Rows, mayGrow func() bool) (missing batch.Rows, err error) {
	for {
		if rows, err = s.index.keys.probe(s.index, rows, s.missing); err != nil || len(rows) == 0 || !mayGrow() {
			return rows, err
		}
		if err := s.grow(); err != nil {
			return nil, err
		}
	}
}

func (s *groupSet) accumulate(ctx context.Context, columns []*batch.Vector, rows batch.Rows, groups []int32) error {
	var parts []batch.Rows
	if groups != nil && s.index.count <= fewGroups && s.byGroup > 1 && len(rows) >= batch.Capacity/4 {
		parts = s.parts.divide(rows, s.index.groups)[:s.index.count]
	}
	for i := range s.aggregators {
		if a := &s.aggregators[i]; parts != nil && a.byGroup != nil {
			if err := a.addParts(columns, parts); err != nil {
				return err
			}
		} else if err := a.add(ctx, columns, rows, groups); err != nil {
			return err
		}
	}
	return nil
}

// finish ends the input, and completes the aggregates that waited for all of it.
func (s *groupSet) finish(ctx context.Context) error {
	for i := range s.aggregators {
		if a := &s.aggregators[i]; a.held != nil {
			if err := a.held.release(ctx, a.accumulator); err != nil {
				return err
			}
		}
	}
	return nil
}

// read stores n groups in out, the table's output columns. The aggregates' bytes go in mem.
func (s *groupSet) read(first, n int, out []*batch.Vector, mem *memctx.Context) error {
	for _, v := range out {
		v.Reset()
	}
	if s.index != nil {
		s.index.keys.read(first, n, out)
	}
	for i, v := range out[len(s.table.keys):] {
		if err := s.aggregators[i].accumulator.Results(first, n, v, mem); err != nil {
			return err
		}
	}
	return nil
}

// close may be called again, and on nil.
func (s *groupSet) close() {
	if s == nil {
		return
	}
	for i := range s.aggregators {
		if held := s.aggregators[i].held; held != nil {
			held.close()
		}
	}
	s.overflow.close()
	s.mem.Delete()
	s.aggregators = nil
}
