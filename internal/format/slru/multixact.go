package slru

import (
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/version"
)

// Layout: access/multixact.h and access/transam/multixact.c.

// MultiLayout locates the entries of pg_multixact (access/multixact_internal.h). An offset is a member's
// position among all members: either 32 bits that wrap around, or 64.
type MultiLayout struct{ isWide bool }

// MultiLayoutOf returns a release's.
func MultiLayoutOf(release *version.Release) MultiLayout {
	return MultiLayout{release.WAL().WideMultiOffsets}
}

// OffsetSize returns the bytes in a stored offset.
func (m MultiLayout) OffsetSize() int {
	if m.isWide {
		return 8
	}
	return 4
}

// LoadOffset decodes the offset that some bytes start with.
func (m MultiLayout) LoadOffset(stored []byte) uint64 {
	if m.isWide {
		return binary.LittleEndian.Uint64(stored)
	}
	return uint64(binary.LittleEndian.Uint32(stored))
}

// StoreOffset is the reverse of LoadOffset.
func (m MultiLayout) StoreOffset(stored []byte, offset uint64) {
	copy(stored[:m.OffsetSize()], binary.LittleEndian.AppendUint64(make([]byte, 0, 8), offset))
}

// Wrap takes a sum or a difference of offsets round, if they do go round.
func (m MultiLayout) Wrap(offset uint64) uint64 {
	if m.isWide {
		return offset
	}
	return uint64(uint32(offset))
}

// Later returns the one of two offsets that was handed out last.
func (m MultiLayout) Later(a, b uint64) uint64 {
	if m.Wrap(b-a) <= m.Wrap(a-b) {
		return b
	}
	return a
}

// OffsetPlace returns the bytes that hold the offset of a multixact's first member.
func (m MultiLayout) OffsetPlace(multi uint32) Place {
	size := uint32(m.OffsetSize())
	perPage := page.Size / size
	return place(MultiOffsets, multi/perPage, multi%perPage*size)
}

// MemberPlaces returns a member's mode byte and its four-byte xid. Members are
// stored in fours: the modes, then the xids.
func (m MultiLayout) MemberPlaces(offset uint64) (mode, xid Place) {
	const groupSize = 4 + 4*4                   // MULTIXACT_MEMBERGROUP_SIZE
	const groupsPerPage = page.Size / groupSize // MULTIXACT_MEMBERGROUPS_PER_PAGE
	group, inGroup := offset/4, offset%4
	pageNumber, start := group/groupsPerPage, group%groupsPerPage*groupSize
	mode, xid = place(MultiMembers, pageNumber, start+inGroup), place(MultiMembers, pageNumber, start+4+4*inGroup)
	mode.Segment.LongName, xid.Segment.LongName = m.isWide, m.isWide
	return mode, xid
}

// IsUpdate reports whether a member's mode is an update or a delete, rather than a lock.
func IsUpdate(mode byte) bool { return mode == 4 || mode == 5 }

// Conflict reports whether two transactions cannot hold a row in these modes at once.
func Conflict(one, other byte) bool {
	// The locks rise from FOR KEY SHARE to FOR UPDATE, and the two kinds of update take the last two.
	const strongest = 3 // MultiXactStatusForUpdate
	strength := func(mode byte) byte {
		if IsUpdate(mode) {
			return mode - 2
		}
		return mode
	}
	return strength(one)+strength(other) >= strongest
}
