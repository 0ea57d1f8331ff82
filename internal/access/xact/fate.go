package xact

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/slru"
	"github.com/pgsift/pgsift/internal/format/transam"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// Fate is what became of a tuple. A query sees only Live ones.
type Fate uint8

const (
	// Live was inserted by a committed transaction, and not deleted by one.
	Live Fate = iota
	// Dead was rolled back, or deleted before any transaction that is still open began.
	Dead
	// RecentlyDead was deleted, but not before the horizon.
	RecentlyDead
	// InDoubt has an inserter with no outcome, which may be a prepared transaction.
	InDoubt
)

// SurelyLive reports whether the hints alone show a tuple to be Live. It is the
// inlined shortcut of Fate, for scans.
func (j *Judge) SurelyLive(t heappage.Tuple) bool {
	const hinted = heappage.XminCommitted | heappage.XmaxInvalid
	mask := t.Infomask()
	return mask&hinted == hinted && (mask&heappage.XminInvalid != 0 || transam.Precedes(t.Xmin(), j.settled))
}

// Fate returns what became of a tuple. A hint is believed before the commit
// log, whose old parts are removed.
func (j *Judge) Fate(t heappage.Tuple) (Fate, error) {
	inserter, err := j.inserterStatus(t)
	switch {
	case err != nil:
		return Dead, err
	case inserter == slru.InProgress && j.mayCommit(t.Xmin()):
		return InDoubt, nil
	case inserter != slru.Committed:
		return Dead, nil
	}
	switch remover, err := j.remover(t); {
	case remover == 0:
		return Live, err
	case j.BeforeHorizon(remover):
		return Dead, nil
	}
	return RecentlyDead, nil
}

// remover returns the committed transaction that updated or deleted a tuple, or 0.
func (j *Judge) remover(t heappage.Tuple) (uint32, error) {
	xid, err := j.Updater(t)
	if err != nil || xid == 0 {
		return 0, err
	}
	status := slru.Committed
	if t.Infomask()&(heappage.XmaxCommitted|heappage.XmaxIsMulti) == heappage.XmaxCommitted {
		err = j.checkHint(xid)
	} else {
		status, err = j.status(xid)
	}
	if err != nil || status != slru.Committed {
		return 0, err
	}
	return xid, nil
}

func (j *Judge) inserterStatus(t heappage.Tuple) (slru.Status, error) {
	switch mask := t.Infomask(); {
	case mask&heappage.XminFrozen == heappage.XminFrozen:
		return slru.Committed, nil
	case mask&heappage.XminCommitted != 0:
		return slru.Committed, j.checkHint(t.Xmin())
	case mask&heappage.XminInvalid != 0:
		return slru.Aborted, nil
	case mask&heappage.Moved != 0:
		return 0, errMoved
	}
	return j.status(t.Xmin())
}

var errMoved = sqlstate.Unsupported("a row moved by the VACUUM FULL of PostgreSQL 8.4 or older").
	WithHint("Start a server on a copy, and run VACUUM FREEZE there.")

// Updater returns the transaction that tried to update or delete a tuple, or 0
// if none did, or it is known to have failed. A locker is not an updater.
func (j *Judge) Updater(t heappage.Tuple) (uint32, error) {
	switch mask := t.Infomask(); {
	case mask&heappage.XmaxInvalid != 0 || mask.LockedOnly():
		// A multixact of lockers is never looked up: its members may be long gone.
		return 0, nil
	case mask&heappage.XmaxIsMulti != 0:
		updater, err := j.multiUpdater(t.Xmax())
		if j.salvages && source.IsDamage(err) {
			return j.salvagedUpdater(t, err), nil
		}
		return updater, err
	}
	return t.Xmax(), nil
}

// BeforeHorizon reports whether a transaction is older than every one that may still commit.
func (j *Judge) BeforeHorizon(xid uint32) bool {
	return !transam.IsNormal(xid) || transam.Precedes(xid, j.horizon)
}

// ChunkVisible reports whether a TOAST chunk counts. Its owner has already
// proved visible, so only a failed insert hides it.
func ChunkVisible(t heappage.Tuple) bool {
	mask := t.Infomask()
	return mask&heappage.XminCommitted != 0 || mask&heappage.XminInvalid == 0 && t.Xmin() != 0
}
