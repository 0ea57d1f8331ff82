package heap

import (
	"github.com/pgsift/pgsift/internal/access/xact"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/tid"
)

// readInDoubt adds the tuples of a damaged page that still decode. It reports whether there were any, of any state.
func (r *Reader) readInDoubt(out *Tuples, block uint32, damage error) (hasAny bool) {
	if !sqlstate.Is(damage, sqlstate.DataCorrupted) || block >= r.pages.Blocks() {
		return false
	}
	p, lines := r.pages.PageInDoubt(block)
	taken := 0
	for n := 1; n <= min(lines, heappage.MaxLines); n++ {
		tuple := heappage.Tuple(p.Item(p.Line(n), heappage.MinTupleSize))
		if p.Line(n).State() != page.Normal || !r.table.Fits(tuple) {
			continue
		}
		hasAny = true
		if state, err := r.judge.State(tuple, tid.New(block, uint16(n))); err == nil && r.options.Versions.include(state) {
			out.add(tuple, block, n)
			taken++
		}
	}
	if hasAny {
		r.options.Losses.Add(source.Assuming(damage, "took the %d rows of %s that still decode there, as doubtful", taken, r.pages.Owner()))
	}
	return hasAny
}

// Fits reports whether a tuple, which may be nil, has a sound header and is just as long as its values. A Table with no Columns takes any values.
func (t *Table) Fits(tuple heappage.Tuple) bool {
	if tuple == nil {
		return false
	}
	bitmap, ok := tuple.NullBitmap()
	if !ok || t.Columns == nil {
		return ok
	}
	end := tuple.DataOffset()
	for i := 0; i < min(tuple.Attributes(), len(t.Columns)) && end <= len(tuple); i++ {
		if bitmap == nil || attr.Present(bitmap, i) {
			_, end = t.Columns[i].Span(tuple, end)
		}
	}
	return end == len(tuple) && tuple.Attributes() <= len(t.Columns)
}

// noteDoubts tells the Losses, after the first row that rests on an assumption, how many do.
func (r *Reader) noteDoubts() {
	doubt := r.judge.Doubt()
	if doubt == nil || r.notedDoubts {
		return
	}
	r.notedDoubts = true
	current, others := r.judge.CountDoubts()
	loss := sqlstate.Errorf(sqlstate.From(doubt).Code,
		"assumed that the transactions with no known outcome committed: %d rows of %s are doubtful, and %d more are left out as deleted or replaced",
		current, r.pages.Owner(), others)
	r.options.Losses.Add(loss.WithDetail("The first has none because %v.", doubt))
}

// shownState is stateOf, but Doubtful where that applies.
func (r *Reader) shownState(tuples *Tuples, row uint16) xact.State {
	state := r.stateOf(tuples, row)
	if r == nil || !r.options.Salvage || state != xact.Current {
		return state
	}
	at := tuples.TIDs[row]
	p, err := r.pages.Page(at.Block())
	if err != nil {
		return xact.Doubtful
	}
	if p.AllVisible() {
		return state
	}
	if _, err := r.judge.State(tuples.At(int(row)), at); err != nil || r.judge.Doubt() != nil {
		return xact.Doubtful
	}
	return state
}
