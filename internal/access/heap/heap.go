package heap

import (
	"github.com/pgsift/pgsift/internal/access/xact"
	"github.com/pgsift/pgsift/internal/base/simd"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/tid"
	"github.com/pgsift/pgsift/tidbitmap"
)

// Reader finds live tuples. It belongs to one goroutine, and can move from one relation to another.
type Reader struct {
	table      *Table
	pages      *source.Relation
	judge      xact.Judge
	options    Options
	prefetcher simd.Prefetcher
	ahead      lookahead
	verdicts   verdicts
	// cold is set once a page of the relation had to come from the disk.
	cold bool
	// notedPruned is set once the Losses have heard of what pruning took from it.
	notedPruned bool
	// notedDoubts is set once they have heard of its rows that rest on an assumption.
	notedDoubts bool
	// segment is the one that was last approached.
	segment uint32

	// These are scratch for LiveRoots.
	live     batch.Rows
	doubtful []tid.TID
	unseen   []tidbitmap.Page
}

// Open readies the Reader for a cluster.
func (r *Reader) Open(log *xact.Log) {
	r.judge, r.options, r.verdicts = log.NewJudge(), Options{}, verdicts{}
}

// Use points the Reader at a relation.
func (r *Reader) Use(pages *source.Relation) { r.UseTable(&Table{Pages: pages}) }

// UseTable is Use for a table, whose visibility map and indexes can show that a page was wiped.
func (r *Reader) UseTable(table *Table) {
	r.table, r.pages, r.cold, r.notedPruned, r.segment = table, table.Pages, false, false, 0
	r.notedDoubts = false
	r.judge.Use(table.Pages)
	r.ahead = lookahead{}
	if r.options.Versions != Live && (table.wasCutByVacuum() || table.unreached() > 0) {
		r.notePruned()
	}
}

// ReadBlocks adds the live tuples of the blocks from first up to end, for as
// long as they are sure to fit. It returns the first block that it did not read.
func (r *Reader) ReadBlocks(out *Tuples, first, end uint32) (uint32, error) {
	for out.from = r; first < end && out.HasRoomForPage(); first++ {
		r.ahead.reach(r.pages, first, end)
		if err := r.readPage(out, first); err != nil {
			return first, err
		}
		if first+1 == r.pages.Blocks() {
			return first + 1, r.checkEnd()
		}
	}
	return first, nil
}

// checkEnd is for a scan that has read the last page. That is seldom full unless
// later ones are lost, so only then are the indexes asked for rows beyond it.
func (r *Reader) checkEnd() error {
	end := r.pages.Blocks()
	if r.table.IsIndexed == nil || !r.isFull(end-1) || !r.table.IsIndexed(end) {
		return nil
	}
	return r.skip("what is lost of "+r.pages.Owner(), r.pages.CutShort(end))
}

// isFull reports whether a page has no room for another tuple like its own, or has as many as the page before.
func (r *Reader) isFull(block uint32) bool {
	p, err := r.guardedPage(block)
	if err != nil || p.Lines() == 0 {
		return false
	}
	if p.Room() < (page.Size-p.Room())/p.Lines() {
		return true
	}
	before, err := r.guardedPage(max(block, 1) - 1)
	return err == nil && block > 0 && p.Lines() >= before.Lines()
}

var errNotHeapPage = sqlstate.Corrupt("the page is not a table's page")

// Page returns a block, unless it is no heap's or is known to have been wiped.
func (t *Table) Page(block uint32) (*page.Page, error) {
	p, err := t.Pages.Page(block)
	switch {
	case err != nil:
		return nil, err
	case p.IsNew():
		if err := t.CheckZeros(block); err != nil {
			return nil, t.Pages.Damage(block, err)
		}
	case p.Lines() > heappage.MaxLines || len(p.Special()) > heappage.MaxSpecialSize:
		return nil, t.Pages.Damage(block, errNotHeapPage)
	}
	return p, nil
}

// readPage judges each tuple by itself. Following HOT chains here would find rows twice.
func (r *Reader) readPage(out *Tuples, block uint32) error {
	if r.careful() {
		return r.readCarefully(out, block)
	}
	p, err := r.table.Page(block)
	if err != nil {
		return err
	}
	lines := p.Lines()
	r.ahead.pace(lines)
	// Finding the tuples is about a third of the work.
	const stride = 3 * tuplesPerStride
	for first := 1; first <= lines; first += stride {
		r.ahead.advance(r.ahead.slice)
		last := min(first+stride-1, lines)
		for n := r.takeEvident(out, p, block, first, last); n <= last; n = r.takeEvident(out, p, block, n+1, last) {
			tuple := heappage.Tuple(p.Item(p.Line(n), heappage.MinTupleSize))
			if tuple == nil {
				return r.badLine(block, n)
			}
			fate, err := r.judge.Fate(tuple)
			if err != nil {
				return r.pages.Damage(block, AtLine(n, err))
			}
			r.verdicts.note(tuple, fate == xact.Live)
			if fate == xact.Live {
				out.add(tuple, block, n)
			}
		}
	}
	return nil
}

// takeEvident adds the tuples of some lines for as long as each is evidently
// live or dead, and returns the line at which it stopped. Its loop calls nothing, and so stays in registers.
func (r *Reader) takeEvident(out *Tuples, p *page.Page, block uint32, n, last int) int {
	allVisible, first := p.AllVisible(), tid.New(block, 0)
	if allVisible {
		n = takeNormal(out, p, uint64(first), n, last)
	}
	count := out.Count
	for ; n <= last; n++ {
		line := p.Line(n)
		if line.State() != page.Normal {
			continue
		}
		tuple := heappage.Tuple(p.Item(line, heappage.MinTupleSize))
		if len(tuple) < heappage.MinTupleSize {
			break
		}
		if !allVisible && !r.judge.SurelyLive(tuple) {
			if verdict, known := r.verdicts.of(tuple); !known {
				break
			} else if !verdict.live {
				continue
			}
		}
		out.Set(count, tuple, first+tid.TID(n))
		count++
	}
	out.Count = count
	return n
}

func (r *Reader) badLine(block uint32, n int) error {
	return r.pages.Damage(block, sqlstate.Corrupt("line pointer %d points outside the page", n))
}

// AtLine says in which tuple of a page damage was found. Other errors, and
// those that already name their place, pass through.
func AtLine(n int, err error) error {
	if cause := sqlstate.From(err); cause.Code != sqlstate.DataCorrupted || cause.Hint != "" {
		return err
	}
	return sqlstate.Corrupt("tuple %d: %v", n, err)
}
