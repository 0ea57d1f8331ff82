package slru

import "github.com/pgsift/pgsift/internal/format/page"

// SegmentSize is the size of a full segment.
const SegmentSize = pagesPerSegment * page.Size

// PagePlace returns where a page of an area starts.
func PagePlace(area Area, pageNumber uint32) Place { return place(area, pageNumber, 0) }
