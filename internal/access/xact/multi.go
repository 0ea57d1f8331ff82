package xact

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/slru"
	"github.com/pgsift/pgsift/internal/format/transam"
)

// maxMembers is well above the most transactions that can share a row: the most backends.
const maxMembers = 1 << 20

// member is a transaction's part in a multixact.
type member struct {
	xid  uint32
	mode byte
}

// multiUpdater returns the member of a multixact that updated or deleted the row, or 0.
func (j *Judge) multiUpdater(multi uint32) (updater uint32, err error) {
	err = j.eachMember(multi, func(m member) bool {
		if slru.IsUpdate(m.mode) {
			updater = m.xid
		}
		return updater == 0
	})
	return updater, err
}

// eachMember stops when visit returns false.
func (j *Judge) eachMember(multi uint32, visit func(member) bool) error {
	first, end, err := j.memberRange(multi)
	if err != nil {
		return err
	}
	layout := j.log.multi
	for position := first; position != end; position = layout.Wrap(position + 1) {
		modeAt, xidAt := layout.MemberPlaces(position)
		mode, err := j.read(&j.members, modeAt, 1)
		if err != nil {
			return err
		}
		xid, err := j.readWord(&j.members, xidAt)
		if err != nil || !visit(member{xid, mode[0]}) {
			return err
		}
	}
	return nil
}

// memberRange returns where a multixact's members start and end. Positions wrap
// around, and so do multixacts, skipping 0.
func (j *Judge) memberRange(multi uint32) (first, end uint64, err error) {
	control := j.log.src.Control()
	if j.isForeign() {
		return 0, 0, errForeign
	}
	if multi == 0 || !transam.Precedes(multi, control.NextMulti) {
		return 0, 0, sqlstate.Corrupt("multixact %d has not been created", multi)
	}
	if first, err = j.firstMember(multi); err != nil {
		return 0, 0, err
	}
	end = control.NextMultiOffset
	if next := max(multi+1, 1); next != max(control.NextMulti, 1) {
		if end, err = j.firstMember(next); err != nil {
			return 0, 0, err
		}
	}
	if first == 0 || end == first || j.log.multi.Wrap(end-first) > maxMembers {
		return 0, 0, sqlstate.Corrupt("pg_multixact has no valid members for multixact %d", multi)
	}
	return first, end, nil
}

func (j *Judge) firstMember(multi uint32) (uint64, error) {
	layout := j.log.multi
	stored, err := j.read(&j.offsets, layout.OffsetPlace(multi), layout.OffsetSize())
	if err != nil {
		return 0, err
	}
	return layout.LoadOffset(stored), nil
}
