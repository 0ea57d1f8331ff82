package xact

import (
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/slru"
	"github.com/pgsift/pgsift/internal/format/transam"
)

// A row names the subtransaction that removed it, and no one file says for certain whose that was. The
// commit's record does, if that WAL is at hand. pg_subtrans does until a restart, but is in no backup. And a
// multixact does where its members' locks conflict, for only parts of one transaction can hold those together.

// multisSearched is how many of the newest multixacts are searched. Deleted rows do not last long.
const multisSearched = 1 << 20

// RemovedBy returns the top-level transaction that deleted or replaced a tuple, or 0 if none did.
func (j *Judge) RemovedBy(t heappage.Tuple) (uint32, error) {
	remover, err := j.remover(t)
	if remover == 0 {
		return 0, err
	}
	if remover == j.lastRemover {
		return j.lastTopLevel, nil
	}
	top := remover
	for {
		parent, err := j.ancestorOf(top)
		if err != nil {
			return 0, err
		}
		// A parent is always the older, so this ends.
		if !transam.IsNormal(parent) || !transam.Precedes(parent, top) || !transam.Precedes(parent, remover) {
			j.lastRemover, j.lastTopLevel = remover, top
			return top, nil
		}
		top = parent
	}
}

// ancestorOf returns an older part of the same transaction, or 0 if none is known.
func (j *Judge) ancestorOf(xid uint32) (uint32, error) {
	if parent, err := j.log.src.TopLevel(xid); parent != 0 || err != nil {
		return parent, err
	}
	if parent, _ := j.readWord(&j.parents, slru.ParentPlace(xid)); parent != 0 { // Any part of it may be gone.
		return parent, nil
	}
	return j.log.sharers()[xid], nil
}

// findSharers returns, for each member of a multixact whose lock conflicts with an older member's, the oldest such.
func (l *Log) findSharers() map[uint32]uint32 {
	j, oldest := l.NewJudge(), map[uint32]uint32{}
	var members []member
	multi := l.src.Control().NextMulti
	for range multisSearched {
		multi--
		members = members[:0]
		err := j.eachMember(multi, func(m member) bool {
			members = append(members, m)
			return true
		})
		if err != nil && multi != 0 {
			break // The older ones have been removed.
		}
		// Of any two that conflict, one is at least an update's lock, and few members are.
		for _, strong := range members {
			if !slru.Conflict(strong.mode, strong.mode) {
				continue
			}
			for _, other := range members {
				j.noteConflict(oldest, strong, other)
			}
		}
	}
	return oldest
}

func (j *Judge) noteConflict(oldest map[uint32]uint32, older, newer member) {
	if transam.Precedes(newer.xid, older.xid) {
		older, newer = newer, older
	}
	if older.xid == newer.xid || !slru.Conflict(older.mode, newer.mode) {
		return
	}
	if status, err := j.storedStatus(older.xid); err != nil || status != slru.Committed {
		return
	}
	if known, found := oldest[newer.xid]; !found || transam.Precedes(older.xid, known) {
		oldest[newer.xid] = older.xid
	}
}
