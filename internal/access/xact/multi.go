package xact

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/slru"
)

// maxMembers is well above the most transactions that can share a row: the most backends.
const maxMembers = 1 << 20

// multiUpdater returns the member of a multixact that updated or deleted the row, or 0.
func (j *Judge) multiUpdater(multi uint32) (uint32, error) {
	first, end, err := j.memberRange(multi)
	if err != nil {
		return 0, err
	}
	for position := first; position != end; position++ {
		modeAt, xidAt := slru.MemberPlaces(position)
		mode, err := j.read(&j.members, modeAt, 1)
		if err != nil {
			return 0, err
		}
		if slru.IsUpdate(mode[0]) {
			return j.readWord(&j.members, xidAt)
		}
	}
	return 0, nil
}

// memberRange returns where a multixact's members start and end. Positions wrap
// around, and so do multixacts, skipping 0.
func (j *Judge) memberRange(multi uint32) (first, end uint32, err error) {
	control := j.log.src.Control()
	if multi == 0 || !precedes(multi, control.NextMulti) {
		return 0, 0, sqlstate.Corrupt("multixact %d has not been created", multi)
	}
	if first, err = j.readWord(&j.offsets, slru.FirstMemberPlace(multi)); err != nil {
		return 0, 0, err
	}
	end = control.NextMultiOffset
	if next := max(multi+1, 1); next != max(control.NextMulti, 1) {
		if end, err = j.readWord(&j.offsets, slru.FirstMemberPlace(next)); err != nil {
			return 0, 0, err
		}
	}
	if first == 0 || end == first || end-first > maxMembers {
		return 0, 0, sqlstate.Corrupt("pg_multixact has no valid members for multixact %d", multi)
	}
	return first, end, nil
}
