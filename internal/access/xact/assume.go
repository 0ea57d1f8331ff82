package xact

import (
	"cmp"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/slru"
	"github.com/pgsift/pgsift/internal/format/transam"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// Under salvage, a transaction whose outcome is lost is settled by the first of these that knows: what is left of
// pg_xact, the WAL at hand, and the hints on other rows of the same heap. Failing those it is taken as committed,
// as nearly all are, and the rows that depend on that are in doubt.

// outcomes is a commit log in memory, with only the pages that have some.
type outcomes map[uint32]*[slru.XIDsPerPage / 4]byte

func (o outcomes) set(xid uint32, committed bool) {
	known := o[xid/slru.XIDsPerPage]
	if known == nil {
		known = new([slru.XIDsPerPage / 4]byte)
		o[xid/slru.XIDsPerPage] = known
	}
	status := slru.Aborted
	if committed {
		status = slru.Committed
	}
	if stored := &known[xid%slru.XIDsPerPage/4]; slru.StatusIn(*stored, xid) == slru.InProgress {
		*stored |= byte(status) << (xid % 4 * 2)
	}
}

func (o outcomes) of(xid uint32) slru.Status {
	if known := o[xid/slru.XIDsPerPage]; known != nil {
		return slru.StatusIn(known[xid%slru.XIDsPerPage/4], xid)
	}
	return slru.InProgress
}

// Salvage makes the Judge settle what it cannot look up, where it would fail.
func (j *Judge) Salvage(on bool) { j.salvages = on }

// Disown says that a heap is from another cluster, whose transactions this Log knows nothing of. Call it before the heap is read.
func (l *Log) Disown(pages *source.Relation) { l.foreign = pages }

func (j *Judge) isForeign() bool { return j.pages != nil && j.pages == j.log.foreign }

var (
	errForeign   = sqlstate.Errorf(sqlstate.UndefinedFile, "there is no pg_xact")
	errUnflushed = sqlstate.Errorf(sqlstate.DataCorrupted, "the WAL is lost")
)

// salvagedStatus is status, given what came of looking it up.
func (j *Judge) salvagedStatus(xid uint32, recorded slru.Status, failure error) (slru.Status, error) {
	if failure == nil && recorded == slru.InProgress && j.mayBeUnflushed(xid) {
		failure = errUnflushed
	}
	if !source.IsDamage(failure) {
		return recorded, failure
	}
	if !j.isForeign() {
		if stored, err := j.storedStatus(xid); err == nil && (stored == slru.Committed || stored == slru.Aborted) {
			return stored, nil
		}
		if logged := j.log.logged().of(xid); logged != slru.InProgress || j.log.prepared[xid] {
			return logged, nil
		}
	}
	if j.hinted == nil {
		j.hinted = j.log.hintsIn(j.pages)
	}
	if hinted := j.hinted.of(xid); hinted != slru.InProgress {
		return hinted, nil
	}
	j.doubt = failure
	return slru.Committed, nil
}

// mayBeUnflushed reports whether a transaction may have ended in lost WAL, with pg_xact not written since.
func (j *Judge) mayBeUnflushed(xid uint32) bool {
	control := j.log.src.Control()
	oldest := cmp.Or(control.OldestActiveXID, control.NextXID)
	return j.log.src.Salvage().HasLostWAL() && (oldest == 0 || !transam.Precedes(xid, oldest))
}

func (l *Log) readLogged() outcomes {
	found := outcomes{}
	_ = l.src.Outcomes(found.set) // WAL that cannot be read settles nothing.
	return found
}

// hintsIn returns what the rows of a heap, which may be nil, know of their transactions.
func (l *Log) hintsIn(pages *source.Relation) outcomes {
	l.searching.Lock()
	defer l.searching.Unlock()
	if l.hinted[pages] != nil {
		return l.hinted[pages]
	}
	found := outcomes{}
	for p, t := range tuplesIn(pages) {
		mask := t.Infomask()
		committed := l.committedByHints(t.Tuple)
		if p.AllVisible() && mask&heappage.XminFrozen != heappage.XminFrozen {
			committed[0] = t.Xmin()
		}
		for _, xid := range committed {
			found.set(xid, true)
		}
		if mask&heappage.XminFrozen == heappage.XminInvalid {
			found.set(t.Xmin(), false)
		}
		if mask&(heappage.XmaxInvalid|heappage.XmaxIsMulti) == heappage.XmaxInvalid && !mask.LockedOnly() {
			found.set(t.Xmax(), false)
		}
	}
	l.hinted[pages] = found
	return found
}

// successor returns the version that a tuple leads to. It is nil if there is none, and isElsewhere then says
// that there was one: in another partition, or at the head of a chain that pruning has shortened.
func (j *Judge) successor(t heappage.Tuple) (next heappage.Tuple, isElsewhere bool) {
	at := t.Next()
	if j.pages == nil || at.Block() == page.NoBlock {
		return nil, true
	}
	p, err := j.pages.Page(at.Block())
	if err != nil || at.Offset() == 0 || int(at.Offset()) > p.Lines() {
		return nil, false
	}
	return heappage.TupleAt(p, int(at.Offset())), p.Line(int(at.Offset())).State() == page.Redirect
}

// salvagedUpdater is Updater for a tuple whose multixact is lost. The version that it leads to names the updater.
func (j *Judge) salvagedUpdater(t heappage.Tuple, failure error) uint32 {
	next, _ := j.successor(t)
	switch {
	case next == nil:
		j.doubt = failure
		return 0
	case &next[0] == &t[0]:
		// A delete shares a row only with locks of its own transaction.
		j.doubt = failure
		return transam.FrozenTransactionID
	}
	return next.Xmin()
}

// Doubt returns why the last State rests on an assumption, or nil if it does not.
func (j *Judge) Doubt() error { return j.doubt }

// CountDoubts returns how many versions in the heap are Current by assumption, and how many others are not.
func (j *Judge) CountDoubts() (current, others int) {
	j.log.counting.Lock()
	defer j.log.counting.Unlock()
	counts, isCounted := j.log.doubts[j.pages]
	if isCounted {
		return counts[0], counts[1]
	}
	counter := *j
	for p, t := range tuplesIn(j.pages) {
		state, err := counter.State(t.Tuple, t.at)
		switch {
		case err != nil || counter.doubt == nil || p.AllVisible():
		case state == Current:
			current++
		default:
			others++
		}
	}
	j.log.doubts[j.pages] = [2]int{current, others}
	return current, others
}
