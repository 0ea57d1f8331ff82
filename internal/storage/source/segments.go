package source

import (
	"bytes"
	"cmp"
	"sync/atomic"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/version"
)

const (
	segmentBytes = page.SegmentBlocks * page.Size
	// maxSegments is what a 32-bit block number can address.
	maxSegments = 1 << 32 / page.SegmentBlocks
	// SegmentsCheckedPastEnd is how far to look for data that shows a lost or short file.
	SegmentsCheckedPastEnd = 2
	// SegmentsSalvagedPastEnd is how many lost files in a row Remains looks past.
	SegmentsSalvagedPastEnd = 1024
)

// Segment is one file of a fork.
type Segment struct {
	Name string
	// Blocks counts its pages, of which the first Stored come from the file, and the rest are zeros but for what the WAL makes of them.
	Blocks, Stored uint32
	// Slack is the bytes of zeros that a full disk left after its last page.
	Slack int64
}

// Segments is a whole fork. It has at least one Segment, and all but the last are full.
type Segments []Segment

// ListSegments returns the files of a fork. The fork ends at its first file
// that is not full; only empty leftovers may follow.
func ListSegments(files Files, release *version.Release, l Locator) (segments Segments, err error) {
	var last string
	var lastErr error
	for size := int64(segmentBytes); size == segmentBytes; {
		last = l.SegmentName(release, len(segments))
		size, lastErr = files.Size(last)
		switch {
		case lastErr != nil && (len(segments) == 0 || !IsMissing(lastErr)):
			return nil, lastErr
		case size > segmentBytes || len(segments) == maxSegments-1 && size == segmentBytes:
			return nil, InFile(files, last, sqlstate.Corrupt("it is longer than a segment can be"))
		}
		segment := Segment{Name: last, Blocks: uint32(size / page.Size), Stored: uint32(size / page.Size), Slack: size % page.Size}
		if err := segment.checkSlack(files); err != nil {
			return nil, err
		}
		segments = append(segments, segment)
	}
	for i := range SegmentsCheckedPastEnd {
		later := l.SegmentName(release, len(segments)+i)
		switch size, err := files.Size(later); {
		case err != nil && !IsMissing(err):
			return nil, err
		case size > 0 && lastErr != nil:
			return nil, lastErr
		case size > 0:
			return nil, InFile(files, last, sqlstate.Corrupt("it is cut short: it has less than 1 GB, yet %q has data", files.Path(later)))
		}
	}
	return segments, nil
}

// checkSlack fails if the file ends in part of a page that was in use. A server
// adds a page as zeros first, and ignores what is left if that fails.
func (s Segment) checkSlack(files Files) error {
	if s.Slack == 0 {
		return nil
	}
	pages, err := files.Open(s.Name)
	if err != nil {
		return err
	}
	return Guard(func() error {
		if err := pages.CheckPage(s.Stored); err != nil {
			return err
		}
		if len(bytes.TrimLeft(pages.Bytes[min(int(s.Stored)*page.Size, len(pages.Bytes)):], "\x00")) == 0 {
			return nil
		}
		return InFile(files, s.Name, sqlstate.Corrupt("it is cut short: %d bytes is not a whole number of pages", len(pages.Bytes)))
	})
}

// SurveySegments returns a fork up to its last whole page, whatever is missing
// before that. It looks past at most reach missing files in a row, and fails if there is no file at all.
func SurveySegments(files Files, release *version.Release, l Locator, reach int) (Segments, error) {
	return SurveyFiles(files, l.SegmentName(release, 0), reach)
}

// SurveyFiles is SurveySegments for a fork whose first file has any name.
func SurveyFiles(files Files, first string, reach int) (Segments, error) {
	segments, last := Segments{}, -1
	var missing error
	for i, limit := 0, reach; i <= limit && i < maxSegments-1; i++ {
		name := segmentAfter(first, i)
		size, err := files.Size(name)
		switch {
		case IsMissing(err):
			missing = cmp.Or(missing, err)
		case err != nil:
			return nil, err
		case size >= page.Size || i == 0:
			last, limit = i, i+1+reach
		}
		segments = append(segments, Segment{Name: name, Blocks: page.SegmentBlocks, Stored: uint32(min(size, segmentBytes) / page.Size)})
	}
	if last < 0 {
		return nil, missing
	}
	segments[last].Blocks = segments[last].Stored
	return segments[:last+1], nil
}

// Size returns the bytes in the fork.
func (s Segments) Size() (total int64) {
	for _, segment := range s {
		total += int64(segment.Blocks)*page.Size + segment.Slack
	}
	return total
}

// Open maps the fork.
func (s Segments) Open(files Files, rules Rules) (*Relation, error) {
	blocks := s.Size() / page.Size
	r := &Relation{
		files:    files,
		segments: make([][]byte, len(s)),
		blocks:   uint32(blocks),
		mapped:   make([]File, len(s)),
		verified: make([]atomic.Uint32, (blocks+31)/32),
		rules:    rules,
	}
	r.readStored = r.Stored
	for i, segment := range s {
		r.names = append(r.names, segment.Name)
		if segment.Stored == 0 {
			continue
		}
		pages, err := files.Open(segment.Name)
		if err != nil {
			return nil, err
		}
		size := int(segment.Stored) * page.Size
		if len(pages.Bytes) < size || len(pages.Bytes) >= size+page.Size && rules.Replay == nil {
			return nil, InFile(files, segment.Name, sqlstate.Corrupt("its size changed while it was being opened"))
		}
		r.segments[i], r.mapped[i] = pages.Bytes[:size], pages
	}
	return r, nil
}
