package source

import (
	"sync/atomic"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/page"
)

const (
	segmentBytes = page.SegmentBlocks * page.Size
	// maxSegments is what a 32-bit block number can address.
	maxSegments = 1 << 32 / page.SegmentBlocks
	// segmentsCheckedPastEnd is how far to look for data that shows a lost or short file.
	segmentsCheckedPastEnd = 2
)

// segments returns the files of a fork and their total size. The fork ends at
// its first file that is not full; only empty leftovers may follow.
func (s *stopped) segments(l Locator) (names []string, total int64, err error) {
	var last string
	var lastErr error
	for size := int64(segmentBytes); size == segmentBytes; total += size {
		last = l.segmentName(s.control.Release, len(names))
		size, lastErr = s.Size(last)
		switch {
		case lastErr != nil && (len(names) == 0 || !IsMissing(lastErr)):
			return nil, 0, lastErr
		case size%page.Size != 0:
			return nil, 0, InFile(s, last, sqlstate.Corrupt("it is cut short: %d bytes is not a whole number of pages", size))
		case size > segmentBytes || len(names) == maxSegments-1 && size == segmentBytes:
			return nil, 0, InFile(s, last, sqlstate.Corrupt("it is longer than a segment can be"))
		}
		names = append(names, last)
	}
	for i := range segmentsCheckedPastEnd {
		later := l.segmentName(s.control.Release, len(names)+i)
		switch size, err := s.Size(later); {
		case err != nil && !IsMissing(err):
			return nil, 0, err
		case size > 0 && lastErr != nil:
			return nil, 0, lastErr
		case size > 0:
			return nil, 0, InFile(s, last, sqlstate.Corrupt("it is cut short: it has less than 1 GB, yet %q has data", s.Path(later)))
		}
	}
	return names, total, nil
}

func (s *stopped) RelationSize(l Locator) (int64, error) {
	_, total, err := s.segments(l)
	return total, err
}

func (s *stopped) Relation(l Locator) (*Relation, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := s.relations[l]; r != nil {
		return r, nil
	}
	names, total, err := s.segments(l)
	if err != nil {
		return nil, err
	}
	blocks := total / page.Size
	r := &Relation{
		files:     s.Files,
		names:     names,
		blocks:    uint32(blocks),
		checksums: s.control.Checksums,
		verified:  make([]atomic.Uint32, (blocks+31)/32),
	}
	for i := 0; total > 0; i++ {
		mapped, err := s.Map(names[i])
		if err != nil {
			return nil, err
		}
		if int64(len(mapped)) != min(total, segmentBytes) {
			return nil, InFile(s, names[i], sqlstate.Corrupt("its size changed while it was being opened"))
		}
		r.segments = append(r.segments, mapped)
		total -= int64(len(mapped))
	}
	s.relations[l] = r
	return r, nil
}
