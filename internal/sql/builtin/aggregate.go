package builtin

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/memctx"
)

func alwaysMergeable(*Site) bool { return true }

func neverMergeable(*Site) bool { return false }

// orderedInput gives the accumulators that are never mergeable their Merge.
type orderedInput struct{}

func (orderedInput) Merge(Accumulator, []int32, []int32) error {
	return sqlstate.Errorf(sqlstate.InternalError, "an aggregate that depends on the order of its input cannot be merged")
}

// groupState is what every accumulator has: its memory, and room to list the rows that are not NULL.
type groupState struct {
	mem     *memctx.Context
	scratch batch.Rows
}

func (s *groupState) notNull(v *batch.Vector, rows batch.Rows) batch.Rows {
	if !v.HasNulls() {
		return rows
	}
	s.scratch = v.NotNull(rows, s.scratch)
	return s.scratch
}

// growTo lengthens one of an accumulator's arrays. It never shortens it.
func growTo[T memctx.Plain](mem *memctx.Context, array *[]T, n int) (err error) {
	if n > len(*array) {
		*array, err = memctx.Extend(mem, *array, n)
	}
	return err
}

func groupOf(groups []int32, row uint16) int32 {
	if groups == nil {
		return 0
	}
	return groups[row]
}

// counter counts rows, or with an argument those where it is not NULL. Others build on it.
type counter struct {
	groupState
	counts []int64
}

func (r *registry) addCounts() {
	count := Aggregate{
		Prepare:   func(_ *Site, mem *memctx.Context) (Accumulator, error) { return &rowCounter{newCounter(mem)}, nil },
		Mergeable: alwaysMergeable,
	}
	r.addAggregate("count()", count)
	r.addAggregate("count(any)", count)
}

// rowCounter is count itself. The accumulators that build on a counter are no GroupAdders by that.
type rowCounter struct{ counter }

func (a *rowCounter) AddToGroup(args []*batch.Vector, rows batch.Rows, group int32) error {
	if len(args) > 0 {
		rows = a.notNull(args[0], rows)
	}
	a.counts[group] += int64(len(rows))
	return nil
}

func (a *rowCounter) Merge(other Accumulator, from, into []int32) error {
	return a.counter.Merge(&other.(*rowCounter).counter, from, into)
}

func newCounter(mem *memctx.Context) counter { return counter{groupState: groupState{mem: mem}} }

func (a *counter) Grow(n int) error { return growTo(a.mem, &a.counts, n) }

func (a *counter) Add(args []*batch.Vector, rows batch.Rows, groups []int32) error {
	if len(args) > 0 {
		rows = a.notNull(args[0], rows)
	}
	a.count(rows, groups)
	return nil
}

func (a *counter) count(rows batch.Rows, groups []int32) {
	counts := a.counts
	if groups == nil {
		counts[0] += int64(len(rows))
		return
	}
	for _, row := range rows {
		counts[groups[row]]++
	}
}

func (a *counter) Merge(other Accumulator, from, into []int32) error {
	counts := other.(*counter).counts
	for i, group := range into {
		a.counts[group] += counts[from[i]]
	}
	return nil
}

func (a *counter) Results(first, n int, out *batch.Vector, _ *memctx.Context) error {
	copy(out.Words, a.counts[first:first+n])
	return nil
}
