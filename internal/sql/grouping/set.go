package grouping

import (
	"context"
	"math"

	"github.com/pgsift/pgsift/internal/sql/keytable"
	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/memctx"
)

// maxSetCapacity is where a set is full whatever WorkMem is. It leaves room for merging.
const maxSetCapacity = keytable.MaxKeys / 8

// groupSet is the groups that one goroutine holds in memory.
type groupSet struct {
	table *Table
	// state is the part of mem that grows with the groups, and that WorkMem limits.
	mem, state *memctx.Context
	// keys is nil if there are none.
	keys        *keytable.Table
	aggregators []aggregator

	workMem int64
	// full is final, unless the aggregates can be merged: a key that was turned away must never get a group here.
	full bool
	// cachedGroups is 0, or the size from which it is full if few of the rows that it has seen were repeats.
	// outgrewCache is then set, and bypassing too while rows do not even look for their groups here.
	cachedGroups, seen      int
	outgrewCache, bypassing bool
	// Rows that are turned away go to successor if there is one, else to overflow.
	successor func(context.Context, []*batch.Vector, batch.Rows) error
	overflow  overflow

	// exchange is nil unless the set takes no groups, and only writes rows to partitions.
	exchange *exchange
	// members is nil until the set is divided. It then has the groups of each partition, between two of memberBounds.
	members      []int32
	memberBounds []int

	found, missing batch.Rows
	numbers        []int32
	// byGroup counts the aggregators that gain from parts.
	byGroup int
	parts   parts
}

// newSet returns an empty set for rows that have been spilled depth times.
// On an error, its memory stays until the table is closed.
func (t *Table) newSet(depth int) (_ *groupSet, err error) {
	s := &groupSet{table: t, mem: t.mem.NewChild("group set", memctx.Bump), aggregators: make([]aggregator, len(t.config.Aggregates))}
	s.state, s.overflow = s.mem.NewChild("group state", memctx.General), newOverflow(depth)
	s.workMem = t.config.WorkMem
	if t.config.Sorted {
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
	if s.keys, err = keytable.New(s.state, s.mem, t.keys, t.config.WorkMem); err != nil {
		return nil, err
	}
	if s.numbers, err = memctx.Make[int32](s.mem, batch.Capacity); err != nil {
		return nil, err
	}
	rows, err := memctx.Make[uint16](s.mem, 2*batch.Capacity)
	if err != nil {
		return nil, err
	}
	s.found, s.missing = rows[:0:batch.Capacity], rows[batch.Capacity:batch.Capacity]
	return s, s.grow(0)
}

func (s *groupSet) count() int {
	if s.keys == nil {
		return 1
	}
	return s.keys.Len()
}

// grow makes room for at least so many groups, and for twice as many as before.
func (s *groupSet) grow(groups int) error {
	if err := s.keys.Reserve(groups); err != nil {
		return err
	}
	return s.growAccumulators(s.keys.Capacity())
}

// expect makes room for about so many groups, if they are sure to fit.
func (s *groupSet) expect(groups int) error {
	const mostBytesEach = 1 << 10
	return s.grow(min(groups+groups/8, int(s.workMem/mostBytesEach)))
}

func (s *groupSet) growAccumulators(groups int) error {
	for i := range s.aggregators {
		if err := s.aggregators[i].accumulator.Grow(groups); err != nil {
			return err
		}
	}
	return nil
}

func (s *groupSet) add(ctx context.Context, columns []*batch.Vector, rows batch.Rows) error {
	if s.keys == nil {
		return s.accumulate(ctx, columns, rows, nil)
	}
	return s.keys.EachLoaded(columns, rows, func(loaded batch.Rows) error { return s.addLoaded(ctx, columns, loaded) })
}

func (s *groupSet) addLoaded(ctx context.Context, columns []*batch.Vector, rows batch.Rows) (err error) {
	missing := rows
	if !s.bypassing {
		if missing, err = s.findGroups(rows); err != nil {
			return err
		}
		if len(missing) > 0 {
			rows = rows.AppendExcept(s.found, missing)
		}
		err = s.accumulate(ctx, columns, rows, s.keys.Numbers()[:])
		// Keys and accumulators of variable size grow between doublings.
		s.full = s.full || len(missing) > 0 || s.state.Bytes() > s.workMem
	}
	switch {
	case len(missing) == 0 || err != nil:
		return err
	case s.successor != nil:
		return s.successor(ctx, columns, missing)
	}
	return s.overflow.write(s, columns, missing)
}

// findGroups numbers some loaded rows, and returns those for which there was no room.
func (s *groupSet) findGroups(rows batch.Rows) (missing batch.Rows, err error) {
	for s.seen += len(rows); ; rows = missing {
		limit := s.keys.Capacity()
		if s.full {
			limit = 0
		}
		if _, err := s.keys.AddWithin(rows, limit); err != nil || s.count() < limit {
			return nil, err
		}
		n, numbers := 0, s.keys.Numbers()
		for _, row := range rows {
			s.missing[:batch.Capacity][n] = row
			n += batch.Bit(numbers[row] == keytable.Missing)
		}
		missing = s.missing[:n]
		if n == 0 || !s.mayDouble() {
			return missing, nil
		}
		if err := s.grow(0); err != nil {
			return nil, err
		}
	}
}

func (s *groupSet) mayDouble() bool {
	if s.full || 2*s.state.Bytes() > s.workMem || s.keys.Capacity() >= maxSetCapacity {
		return false
	}
	if s.cachedGroups == 0 || s.count() < s.cachedGroups || s.keys.IsArray() || !s.repeatsAreFew() {
		return true
	}
	s.outgrewCache, s.bypassing = true, s.table.config.merges()
	return false
}

// repeatsAreFew reports whether the groups look to be many more yet. Among d of them, about n²/2d of n random rows are repeats.
func (s *groupSet) repeatsAreFew() bool {
	const manyGroups, mostRowsEach = 1 << 18, 8
	seen, repeats := float64(s.seen), float64(s.seen-s.count())
	return 2*repeats < seen && seen*seen > 2*repeats*max(manyGroups, s.table.config.InputRows/mostRowsEach)
}

func (s *groupSet) accumulate(ctx context.Context, columns []*batch.Vector, rows batch.Rows, groups []int32) error {
	var parts []batch.Rows
	if groups != nil && s.count() <= fewGroups && s.byGroup > 1 && len(rows) >= batch.Capacity/4 {
		parts = s.parts.divide(rows, s.keys.Numbers())[:s.count()]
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

// finish ends the input, and completes the aggregates that waited for all of it. It may be called again.
func (s *groupSet) finish(ctx context.Context) error {
	for i := range s.aggregators {
		if a := &s.aggregators[i]; a.held != nil && !a.held.released {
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
	if s.keys != nil {
		s.keys.Read(rowstore.Sequence(s.numbers, first, n), out)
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
