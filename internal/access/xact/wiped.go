package xact

import (
	"iter"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/slru"
	"github.com/pgsift/pgsift/internal/format/transam"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/tid"
)

// Zeros in pg_xact say that a transaction never ended, so a wiped page silently hides every row that has
// no hint yet. A crash leaves a few such zeros among outcomes. Where they instead start a sector or reach the log's end,
// the rows that do have hints are searched for one whose transaction lies among the zeros.

// xidsInSector is how many transactions the smallest write of a disk covers.
const xidsInSector = 512 * 4

// blank is consecutive transactions, on one page of pg_xact, that have no outcome.
type blank struct{ first, end uint32 }

func (b blank) has(xid uint32) bool { return xid-b.first < b.end-b.first }

// startsSector reports whether the first of some sector is among them.
func (b blank) startsSector() bool { return b.has((b.end - 1) &^ (xidsInSector - 1)) }

// search names the hunt for a hint among some pages.
type search struct {
	blank
	pages *source.Relation
}

// Consult adds a heap, such as a catalog, to those whose hints are searched whichever table is being read.
func (l *Log) Consult(pages *source.Relation) {
	l.searching.Lock()
	defer l.searching.Unlock()
	l.consulted = append(l.consulted, pages)
}

// Use says which heap the tuples to judge come from.
func (j *Judge) Use(pages *source.Relation) { j.pages, j.cleared, j.hinted = pages, blank{}, nil }

// checkNotWiped is for a transaction that has no outcome in pg_xact.
func (j *Judge) checkNotWiped(xid uint32) error {
	// The outcomes of later ones come from the WAL.
	if j.cleared.has(xid) || !transam.Precedes(xid, j.settled) {
		return nil
	}
	zeros := j.blankAround(xid)
	if zeros.startsSector() || zeros.end == j.settled {
		if witness := j.log.findHintAmong(zeros, j.pages); witness != 0 {
			return source.InFile(j.log.src, slru.StatusPlace(xid).Segment.Path(), sqlstate.Corrupt(
				"it has been wiped: it has no outcome for transactions %d to %d, yet a row records that %d committed", zeros.first, zeros.end-1, witness))
		}
	}
	j.cleared = zeros
	return nil
}

func (j *Judge) blankAround(xid uint32) blank {
	hasNone := func(xid uint32) bool {
		status, err := j.storedStatus(xid)
		return err == nil && status == slru.InProgress
	}
	zeros := blank{xid, xid + 1}
	for zeros.first%slru.XIDsPerPage != 0 && hasNone(zeros.first-1) {
		zeros.first--
	}
	for zeros.end%slru.XIDsPerPage != 0 && zeros.end != j.settled && hasNone(zeros.end) {
		zeros.end++
	}
	return zeros
}

// findHintAmong returns a transaction that some row knows to have committed, or 0. pages may be nil.
func (l *Log) findHintAmong(zeros blank, pages *source.Relation) uint32 {
	l.searching.Lock()
	defer l.searching.Unlock()
	for _, heap := range append(slices.Clip(l.consulted), pages) {
		witness, done := l.witnesses[search{zeros, heap}]
		if !done && heap != nil {
			witness = l.searchHeap(zeros, heap)
			l.witnesses[search{zeros, heap}] = witness
		}
		if witness != 0 {
			return witness
		}
	}
	return 0
}

func (l *Log) searchHeap(zeros blank, pages *source.Relation) uint32 {
	for _, t := range tuplesIn(pages) {
		for _, xid := range l.committedByHints(t.Tuple) {
			if transam.IsNormal(xid) && zeros.has(xid) {
				return xid
			}
		}
	}
	return 0
}

type placedTuple struct {
	heappage.Tuple
	at tid.TID
}

// tuplesIn yields every version in a heap, which may be nil. Whoever needs a page that it skips reports that.
func tuplesIn(pages *source.Relation) iter.Seq2[*page.Page, placedTuple] {
	return func(yield func(*page.Page, placedTuple) bool) {
		for block := uint32(0); pages != nil && block < pages.Blocks(); block++ {
			p, err := pages.Page(block)
			for n := 1; err == nil && n <= p.Lines(); n++ {
				if t := heappage.TupleAt(p, n); t != nil && !yield(p, placedTuple{t, tid.New(block, uint16(n))}) {
					return
				}
			}
		}
	}
}

// committedByHints returns a tuple's xmin and xmax, or 0 for one that it does not know to have committed.
func (l *Log) committedByHints(t heappage.Tuple) (xids [2]uint32) {
	mask := t.Infomask()
	if mask&heappage.XminCommitted != 0 && (mask&heappage.XminInvalid == 0 || !l.src.Control().Wrapped) {
		xids[0] = t.Xmin()
	}
	if mask&(heappage.XmaxCommitted|heappage.XmaxInvalid|heappage.XmaxIsMulti) == heappage.XmaxCommitted {
		xids[1] = t.Xmax()
	}
	return xids
}
