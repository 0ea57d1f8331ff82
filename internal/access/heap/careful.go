package heap

import (
	"fmt"
	"runtime"

	"github.com/pgsift/pgsift/internal/access/xact"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/tid"
)

// readCarefully is readPage for dead rows and for salvage.
func (r *Reader) readCarefully(out *Tuples, block uint32) error {
	p, err := r.guardedPage(block)
	if err != nil && r.options.Salvage && r.readInDoubt(out, block, err) {
		return nil
	} else if err != nil {
		return r.skip("a page of "+r.pages.Owner(), err)
	}
	if r.options.Versions != Live && !r.notedPruned && r.table.prunedIn(r.options.Versions, p, block) > 0 {
		r.notePruned()
	}
	for n := 1; n <= p.Lines(); n++ {
		if p.Line(n).State() != page.Normal {
			continue
		}
		tuple, state, err := r.examine(p, block, n)
		if err == nil && r.options.Versions.include(state) {
			out.add(tuple, block, n)
		} else if err := r.skipRow(block, n, err); err != nil {
			return err
		}
	}
	return nil
}

// guardedPage touches both ends of a page under a guard of its own, so that a bad sector costs only that page.
func (r *Reader) guardedPage(block uint32) (p *page.Page, err error) {
	err = source.Guard(func() error {
		if p, err = r.table.Page(block); err == nil {
			runtime.KeepAlive(p[0] ^ p[page.Size-1])
		}
		return err
	})
	return p, err
}

// examine returns the tuple at a line that is in use, and its state.
func (r *Reader) examine(p *page.Page, block uint32, n int) (heappage.Tuple, xact.State, error) {
	tuple := heappage.Tuple(p.Item(p.Line(n), heappage.MinTupleSize))
	if tuple == nil {
		return nil, 0, r.badLine(block, n)
	}
	state, err := xact.Current, error(nil)
	if _, ok := tuple.NullBitmap(); !ok {
		err = errBadHeader
	} else if !p.AllVisible() {
		state, err = r.judge.State(tuple, tid.New(block, uint16(n)))
		r.noteDoubts()
	}
	if err != nil {
		return nil, 0, r.pages.Damage(block, AtLine(n, err))
	}
	return tuple, state, nil
}

// stateOf returns the state of a tuple that the Reader has returned.
func (r *Reader) stateOf(tuples *Tuples, row uint16) xact.State {
	if r == nil || r.options.Versions == Live {
		return xact.Current
	}
	// It is judged as it was before, when that did not fail.
	at := tuples.TIDs[row]
	if p, err := r.pages.Page(at.Block()); err == nil && p.AllVisible() {
		return xact.Current
	}
	state, _ := r.judge.State(tuples.At(int(row)), at)
	return state
}

// skip records damage and returns nil if the Reader salvages. Else it returns the error.
func (r *Reader) skip(what string, err error) error {
	if !r.options.Salvage || !source.IsDamage(err) {
		return err
	}
	r.options.Losses.Skip(what, err)
	return nil
}

// skipRow is skip for one tuple. The cause may lie in another file, such as the commit log.
func (r *Reader) skipRow(block uint32, n int, err error) error {
	if err == nil {
		return nil
	}
	return r.skip(fmt.Sprintf("row (%d,%d) of %s", block, n, r.pages.Owner()), err)
}
