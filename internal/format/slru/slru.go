// Package slru locates entries in the files of pg_xact, pg_multixact and pg_subtrans.
package slru

import (
	"fmt"

	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/version"
)

// Layout: access/slru.h and access/clog.h.

const pagesPerSegment = 32 // SLRU_PAGES_PER_SEGMENT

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
	Number uint64
	// LongName says that the area has more segments than six digits can number.
	LongName bool
}

// Path returns the file's name within a data directory.
func (s Segment) Path() string {
	if s.LongName {
		return fmt.Sprintf("%s/%015X", s.Area, s.Number)
	}
	return fmt.Sprintf("%s/%04X", s.Area, s.Number)
}

// Place is a byte in a segment.
type Place struct {
	Segment Segment
	Offset  int
}

// SegmentSize is the size of a full segment.
const SegmentSize = pagesPerSegment * page.Size

func place[N uint32 | uint64](area Area, pageNumber, offset N) Place {
	return Place{Segment{Area: area, Number: uint64(pageNumber / pagesPerSegment)}, int(pageNumber%pagesPerSegment*page.Size + offset)}
}

// PagePlace returns where a page of an area starts.
func PagePlace(release *version.Release, area Area, pageNumber uint64) Place {
	at := place(area, pageNumber, 0)
	at.Segment.LongName = area == MultiMembers && MultiLayoutOf(release).isWide
	return at
}

// Status is what the commit log says of a transaction.
type Status uint8

// The statuses, in the order of their stored values.
const (
	InProgress   Status = iota // TRANSACTION_STATUS_IN_PROGRESS
	Committed                  // TRANSACTION_STATUS_COMMITTED
	Aborted                    // TRANSACTION_STATUS_ABORTED
	SubCommitted               // TRANSACTION_STATUS_SUB_COMMITTED
)

// XIDsPerPage is how many transactions a page of the commit log covers.
const XIDsPerPage = page.Size * 4 // CLOG_XACTS_PER_PAGE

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
