package window

import (
	"cmp"
	"context"

	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/numeric"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

const (
	// shortFrame is the most rows for which starting again is quicker than merging.
	shortFrame = 48
	// A slate is wiped when it has this many groups or bytes.
	slateGroups, slateBytes = 1024, 1 << 20
)

// slate is an accumulator whose groups serve as fresh states, one after another.
type slate struct {
	builtin.Accumulator
	mem    *memctx.Context
	groups int
	// group is the one in use.
	group [1]int32
}

// aggregate computes an aggregate over frames whose ends only move forward.
//
// The rows from middle to end are in tail, so a frame that only grows costs one step a
// row. When its start moves, an aggregate whose input has an order starts again, which
// gives floats PostgreSQL's digits. For the others, heads has the aggregate from each row
// before middle up to there; one of those is merged with tail, and each row is read twice in all.
type aggregate struct {
	Call
	window         *Window
	implementation builtin.Aggregate
	mergeable      bool

	tail, heads, merged slate
	middle, end         int

	// args and filter have the rows in loaded.
	args    []*batch.Vector
	filter  *batch.Vector
	loaded  span
	groups  []int32
	passing batch.Rows
	result  *batch.Vector
	// decimals is nil, or room for the only argument in that form.
	decimals *numeric.Decimals
	cumulative
}

func (w *Window) newAggregate(call Call, implementation builtin.Aggregate) (f function, err error) {
	a := &aggregate{Call: call, window: w, implementation: implementation, mergeable: implementation.Mergeable(call.Site)}
	for _, s := range [...]*slate{&a.tail, &a.heads, &a.merged} {
		s.mem = w.mem.NewChild("window aggregate", memctx.General)
	}
	a.args = make([]*batch.Vector, len(call.Args))
	for i, column := range call.Args {
		if a.args[i], err = batch.NewVector(w.mem, w.config.Columns[column].Kind); err != nil {
			return f, err
		}
	}
	var errs [5]error
	if implementation.ReadsDecimals && call.Site.Args[0].Kind == types.Numeric {
		a.decimals, errs[4] = batch.NewDecimals(w.mem, batch.Capacity)
	}
	if call.Filter >= 0 {
		a.filter, errs[0] = batch.NewVector(w.mem, w.config.Columns[call.Filter].Kind)
	}
	a.groups, errs[1] = memctx.Make[int32](w.mem, batch.Capacity)
	a.result, errs[2] = batch.NewVector(w.mem, call.Site.Result.Kind)
	errs[3] = a.restart(0)
	f = function{compute: a.compute, reach: w.config.Frame.reach(), framed: true}
	if w.config.Frame.isRunning() {
		f.reach.behind = 0
	}
	return f, cmp.Or(errs[:]...)
}

// wipe leaves a slate with some empty groups.
func (a *aggregate) wipe(s *slate, groups int) (err error) {
	s.mem.Reset()
	if s.Accumulator, err = a.implementation.Prepare(a.Site, s.mem); err != nil {
		return err
	}
	s.groups = groups
	return s.Grow(groups)
}

// advance moves a slate on to an empty group.
func (a *aggregate) advance(s *slate) error {
	s.group[0]++
	if int(s.group[0]) < s.groups && s.mem.Bytes() < slateBytes {
		return nil
	}
	s.group[0] = 0
	return a.wipe(s, min(4*s.groups+1, slateGroups))
}

func (a *aggregate) restart(row int) error {
	a.middle, a.end = row, row
	return a.advance(&a.tail)
}

func (a *aggregate) compute(ctx context.Context, places []place, out *batch.Vector) (err error) {
	// The buffer may have moved since the last batch.
	a.loaded = span{}
	if a.mergeable && a.window.config.Frame.isCumulative() {
		return a.accumulate(ctx, places, out)
	}
	excludes := a.window.config.Frame.Exclude != ExcludeNone
	for i := range places {
		switch at := &places[i]; {
		case excludes:
			err = a.overPieces(ctx, at)
		case i == 0 || at.frame != places[i-1].frame:
			err = a.over(ctx, at.frame)
		}
		if err != nil {
			return err
		}
		out.Store(uint16(i), a.result.Element(0))
	}
	return nil
}

func (a *aggregate) overPieces(ctx context.Context, at *place) error {
	if err := a.advance(&a.tail); err != nil {
		return err
	}
	for _, piece := range a.window.config.Frame.pieces(at) {
		if err := a.add(ctx, &a.tail, piece, a.inTail); err != nil {
			return err
		}
	}
	return a.finish(&a.tail)
}

func (a *aggregate) over(ctx context.Context, frame span) (err error) {
	switch {
	case frame.start <= a.middle:
	case a.mergeable && a.end-frame.start > shortFrame:
		err = a.makeHeads(ctx, span{frame.start, a.end})
	default:
		err = a.restart(frame.start)
	}
	if err != nil {
		return err
	}
	if err := a.add(ctx, &a.tail, span{a.end, frame.end}, a.inTail); err != nil {
		return err
	}
	a.end = frame.end
	if frame.start == a.middle {
		return a.finish(&a.tail)
	}
	if err := a.advance(&a.merged); err != nil {
		return err
	}
	into := a.merged.group[:]
	a.heads.group[0] = a.inHeads(frame.start)
	return cmp.Or(a.merged.Merge(a.heads.Accumulator, a.heads.group[:], into), a.merged.Merge(a.tail.Accumulator, a.tail.group[:], into), a.finish(&a.merged))
}

func (a *aggregate) inTail(int) int32 { return a.tail.group[0] }

func (a *aggregate) inHeads(row int) int32 { return int32(a.middle - 1 - row) }

// makeHeads moves rows from tail to heads.
func (a *aggregate) makeHeads(ctx context.Context, rows span) error {
	if b := a.window.buffer; b.fileSize != nil && a.heads.mem.Pool() != b.mem.Pool() {
		a.heads.mem.Delete()
		a.heads.mem = b.mem.NewChild("window aggregate", memctx.General)
	}
	if err := cmp.Or(a.restart(rows.end), a.wipe(&a.heads, rows.len())); err != nil {
		return err
	}
	err := a.add(ctx, &a.heads, rows, a.inHeads)
	pair := make([]int32, 2)
	for group := 1; group < rows.len() && err == nil; group++ {
		pair[0], pair[1] = int32(group-1), int32(group)
		err = a.heads.Merge(a.heads.Accumulator, pair[:1], pair[1:])
	}
	return err
}

// add gives a slate those of rows that pass the filter.
func (a *aggregate) add(ctx context.Context, to *slate, rows span, groupOf func(row int) int32) error {
	for rows.len() > 0 {
		if rows.start < a.loaded.start || rows.end > a.loaded.end {
			if err := ctx.Err(); err != nil {
				return err
			}
			a.load(rows.start)
		}
		end := min(rows.end, a.loaded.end)
		positions := batch.First(end - a.loaded.start)[rows.start-a.loaded.start:]
		if a.filter != nil {
			positions = a.pass(positions)
		}
		for _, position := range positions {
			a.groups[position] = groupOf(a.loaded.start + int(position))
		}
		if err := to.Add(a.args, positions, a.groups); err != nil {
			return err
		}
		rows.start = end
	}
	return nil
}

func (a *aggregate) load(first int) {
	b := a.window.buffer
	a.loaded = span{first, min(first+batch.Capacity, b.end)}
	numbers := rowstore.Sequence(a.window.numbers, int(b.number(first)), a.loaded.len())
	for i, column := range a.Args {
		b.array.Gather(column, numbers, a.args[i])
	}
	if a.decimals != nil {
		v := a.args[0]
		a.passing = append(a.passing[:0], batch.First(len(numbers))...)
		if d := v.Decimals(v.NotNull(a.passing, a.passing), a.decimals); d != nil {
			v.SetDecimals(d)
		}
	}
	if a.filter != nil {
		b.array.Gather(a.Filter, numbers, a.filter)
	}
}

func (a *aggregate) pass(positions batch.Rows) batch.Rows {
	a.passing = a.passing[:0]
	for _, position := range positions {
		if a.filter.Words[position] != 0 && !a.filter.IsNull(position) {
			a.passing = append(a.passing, position)
		}
	}
	return a.passing
}

func (a *aggregate) finish(s *slate) error {
	a.result.Reset()
	return s.Results(int(s.group[0]), 1, a.result, a.window.results)
}
