package slru

import "github.com/pgsift/pgsift/internal/format/page"

// SegmentSize is the size of a full segment.
const SegmentSize = pagesPerSegment * page.Size

// PagePlace returns where a page of an area starts.
func PagePlace(area Area, pageNumber uint32) Place { return place(area, pageNumber, 0) }

// WithStatus returns a transaction's byte with its status changed.
func WithStatus(stored byte, xid uint32, status Status) byte {
	shift := xid % 4 * 2
	return stored&^(3<<shift) | byte(status)<<shift
}
