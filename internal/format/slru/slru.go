// Package slru locates entries in the files of pg_xact, pg_multixact and pg_subtrans.
package slru

import (
	"fmt"

	"github.com/pgsift/pgsift/internal/format/page"
)

const pagesPerSegment = 32

// Area is a folder of segments.
type Area string

// The areas that visibility depends on.
const (
	CommitLog    Area = "pg_xact"
	MultiOffsets Area = "pg_multixact/offsets"
	MultiMembers Area = "pg_multixact/members"
)

// Subtransactions is the area that a server keeps only while the transactions in it may be running.
const Subtransactions Area = "pg_subtrans"

// Segment is one file.
type Segment struct {
	Area   Area
	Number uint32
}

// Path returns the file's name within a data directory.
func (s Segment) Path() string { return fmt.Sprintf("%s/%04X", s.Area, s.Number) }

// Place is a byte in a segment.
type Place struct {
	Segment Segment
	Offset  int
}

func place(area Area, pageNumber, offset uint32) Place {
	return Place{Segment{area, pageNumber / pagesPerSegment}, int(pageNumber%pagesPerSegment*page.Size + offset)}
}

// Status is what the commit log says of a transaction.
type Status uint8

// The statuses, in the order of their stored values.
const (
	InProgress Status = iota
	Committed
	Aborted
	SubCommitted
)

// XIDsPerPage is how many transactions a page of the commit log covers.
const XIDsPerPage = page.Size * 4

// StatusPlace returns the byte that holds a transaction's status.
func StatusPlace(xid uint32) Place {
	return place(CommitLog, xid/XIDsPerPage, xid%XIDsPerPage/4)
}

// ParentPlace returns the four bytes that hold a subtransaction's parent.
func ParentPlace(xid uint32) Place {
	const perPage = page.Size / 4
	return place(Subtransactions, xid/perPage, xid%perPage*4)
}

// StatusIn takes a transaction's status out of its byte.
func StatusIn(stored byte, xid uint32) Status { return Status(stored >> (xid % 4 * 2) & 3) }

// FirstMemberPlace returns the four bytes that hold the position of a multixact's first member.
func FirstMemberPlace(multi uint32) Place {
	const perPage = page.Size / 4
	return place(MultiOffsets, multi/perPage, multi%perPage*4)
}

// MemberPlaces returns a member's mode byte and its four-byte xid. Members are
// stored in fours: the modes, then the xids.
func MemberPlaces(position uint32) (mode, xid Place) {
	const groupSize = 4 + 4*4
	const groupsPerPage = page.Size / groupSize
	group, inGroup := position/4, position%4
	pageNumber, start := group/groupsPerPage, group%groupsPerPage*groupSize
	return place(MultiMembers, pageNumber, start+inGroup), place(MultiMembers, pageNumber, start+4+4*inGroup)
}

// IsUpdate reports whether a member's mode is an update or a delete, rather than a lock.
func IsUpdate(mode byte) bool { return mode == 4 || mode == 5 }

// Conflict reports whether two transactions cannot hold a row in these modes at once.
func Conflict(one, other byte) bool {
	// The locks rise from FOR KEY SHARE to FOR UPDATE, and the two kinds of update take the last two.
	const strongest = 3
	strength := func(mode byte) byte {
		if IsUpdate(mode) {
			return mode - 2
		}
		return mode
	}
	return strength(one)+strength(other) >= strongest
}
