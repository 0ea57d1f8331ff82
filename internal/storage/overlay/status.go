package overlay

import (
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/slru"
	"github.com/pgsift/pgsift/internal/format/transam"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/walindex"
	"github.com/pgsift/pgsift/internal/value/spill"
)

// status has a changed copy of each segment of pg_xact and pg_multixact that the WAL writes to.
// Removals of old segments are not replayed, since nothing refers to what those held.
type status struct {
	files    source.Files
	arena    *spill.Arena
	segments map[slru.Segment]*statusSegment
	last     *statusSegment
}

type statusSegment struct {
	slru.Segment
	// data has the pages that exist, and room for the rest.
	data []byte
	// lost is set if the WAL writes beyond pages that neither it nor the file has, or the file is damaged. Zeros
	// in their place would hide committed rows. It is no error until the segment is read,
	// because VACUUM may have removed the file while the backup ran.
	lost error
	// hasHole says that some of data is zeros in place of lost pages.
	hasHole bool
}

func newStatus(files source.Files, arena *spill.Arena) status {
	return status{files: files, arena: arena, segments: map[slru.Segment]*statusSegment{}}
}

func (s *status) segment(which slru.Segment) (*statusSegment, error) {
	if s.last != nil && s.last.Segment == which {
		return s.last, nil
	}
	s.last = s.segments[which]
	if s.last != nil {
		return s.last, nil
	}
	stored, err := s.files.ReadFile(which.Path())
	var damage error
	if sqlstate.Is(err, sqlstate.DataCorrupted) {
		damage = err
	} else if err != nil && !source.IsMissing(err) {
		return nil, err
	}
	data, err := s.arena.Alloc(slru.SegmentSize)
	if err != nil {
		return nil, err
	}
	s.last = &statusSegment{Segment: which, data: data[:copy(data, stored)/page.Size*page.Size], lost: damage}
	s.segments[which] = s.last
	return s.last, nil
}

func (s *status) lose(segment *statusSegment) {
	if segment.lost == nil {
		segment.lost = sqlstate.Corrupt("file %q is missing or cut short: it has %d pages, and the WAL refers to later ones",
			s.files.Path(segment.Path()), len(segment.data)/page.Size).WithHint(source.RestoreHint)
	}
}

// at returns the bytes from a place on, for writing.
func (s *status) at(place slru.Place) ([]byte, error) {
	segment, err := s.segment(place.Segment)
	if err != nil {
		return nil, err
	}
	if place.Offset == len(segment.data) && segment.Area == slru.MultiOffsets {
		// Minor releases differ in when they log the start of such a page.
		segment.data = segment.data[:place.Offset+page.Size]
	} else if place.Offset >= len(segment.data) {
		s.lose(segment)
	}
	return segment.data[place.Offset:slru.SegmentSize], nil
}

func (s *status) clearPage(place slru.Place) error {
	segment, err := s.segment(place.Segment)
	if err != nil {
		return err
	}
	if place.Offset > len(segment.data) {
		s.lose(segment)
		segment.hasHole = true
	}
	segment.data = segment.data[:max(len(segment.data), place.Offset+page.Size)]
	clear(segment.data[place.Offset:][:page.Size])
	return nil
}

func (s *status) set(outcomes walindex.Outcomes) error {
	stored, err := s.at(slru.StatusPlace(outcomes.First))
	if err == nil {
		binary.LittleEndian.PutUint64(stored, outcomes.Over(binary.LittleEndian.Uint64(stored)))
	}
	return err
}

// unset takes back some outcomes, if their page exists.
func (s *status) unset(outcomes walindex.Outcomes) error {
	place := slru.StatusPlace(outcomes.First)
	segment, err := s.segment(place.Segment)
	if err == nil && place.Offset < len(segment.data) {
		stored := segment.data[place.Offset:]
		binary.LittleEndian.PutUint64(stored, binary.LittleEndian.Uint64(stored)&^outcomes.Mask())
	}
	return err
}

// of returns a transaction's status, if its page exists and is whole.
func (s *status) of(xid uint32) (_ slru.Status, known bool) {
	place := slru.StatusPlace(xid)
	segment, err := s.segment(place.Segment)
	if err != nil || segment.lost != nil || place.Offset >= len(segment.data) {
		return slru.InProgress, false
	}
	return slru.StatusIn(segment.data[place.Offset], xid), true
}

// hasEnded reports whether a transaction has an outcome, or is too old to have a status.
func (s *status) hasEnded(xid, next uint32) bool {
	outcome, known := s.of(xid)
	return !transam.IsNormal(xid) || transam.Precedes(xid, next) && (!known || outcome != slru.InProgress)
}

func (s *status) putWord(place slru.Place, word uint32) error {
	stored, err := s.at(place)
	if err == nil {
		binary.LittleEndian.PutUint32(stored, word)
	}
	return err
}

func (s *status) putOffset(layout slru.MultiLayout, multi uint32, offset uint64) error {
	stored, err := s.at(layout.OffsetPlace(multi))
	if err == nil {
		layout.StoreOffset(stored, offset)
	}
	return err
}

func (s *status) addMultiXact(layout slru.MultiLayout, multi walrecord.MultiXact) error {
	position := multi.Offset
	for _, member := range multi.Members {
		modeAt, xidAt := layout.MemberPlaces(position)
		mode, err := s.at(modeAt)
		if err != nil {
			return err
		}
		mode[0] = byte(member.Status)
		if err := s.putWord(xidAt, member.XID); err != nil {
			return err
		}
		position = layout.Wrap(position + 1)
	}
	if err := s.putOffset(layout, multi.ID, multi.Offset); err != nil {
		return err
	}
	// Its members end where the next one's start, and the record of that one may never come.
	return s.putOffset(layout, max(multi.ID+1, 1), max(position, 1))
}
