package builtin

import "github.com/pgsift/pgsift/memctx"

const (
	// Strings of up to maxSharedString bytes are cut from shared pages. A longer one has a page to itself.
	maxSharedString = 512
	sharedPageSize  = 4096
)

// The numbers that say where a string is. Pages count from 1, so that 0 means no string.
const (
	placePage = iota
	placeOffset
	placeLength
	placeCapacity
	placeSize
)

// groupStrings holds a string that can grow for each group. Pool memory cannot
// hold slices, so it finds them by numbers: nothing on the Go heap is per group.
type groupStrings struct {
	places []uint32
	pages  [][]byte
	// shared is the page being cut up, of which used bytes are gone.
	shared, used uint32
}

// get returns a group's string, which lives until the next write, or nil if it has none.
func (s *groupStrings) get(group int32) []byte {
	at := int(group) * placeSize
	if at >= len(s.places) || s.places[at+placePage] == 0 {
		return nil
	}
	place := s.places[at : at+placeSize]
	return s.pages[place[placePage]-1][place[placeOffset]:][:place[placeLength]]
}

// write replaces a group's string from an offset on. Strings stay below maxValueSize.
func (s *groupStrings) write(mem *memctx.Context, group int32, offset int, data []byte) error {
	at := int(group) * placeSize
	if err := growTo(mem, &s.places, at+placeSize); err != nil {
		return err
	}
	place, end := s.places[at:at+placeSize], offset+len(data)
	if place[placePage] == 0 || end > int(place[placeCapacity]) {
		if err := s.enlarge(mem, place, end, s.get(group)); err != nil {
			return err
		}
	}
	place[placeLength] = uint32(end)
	copy(s.get(group)[offset:], data)
	return nil
}

// enlarge at least doubles a string's room, so what it leaves behind in shared pages is less than what it has.
func (s *groupStrings) enlarge(mem *memctx.Context, place []uint32, need int, old []byte) error {
	if place[placeCapacity] > maxSharedString {
		page := &s.pages[place[placePage]-1]
		grown, err := memctx.Extend(mem, *page, need)
		*page, place[placeCapacity] = grown[:cap(grown)], uint32(cap(grown))
		return err
	}
	capacity := max(uint32(need), 2*place[placeCapacity])
	own := capacity > maxSharedString
	if own || s.shared == 0 || s.used+capacity > sharedPageSize {
		size := sharedPageSize
		if own {
			size = int(capacity)
		}
		page, err := mem.Alloc(size)
		if err != nil {
			return err
		}
		s.pages = append(s.pages, page)
		if !own {
			s.shared, s.used = uint32(len(s.pages)), 0
		}
	}
	place[placeCapacity] = capacity
	if own {
		place[placePage], place[placeOffset] = uint32(len(s.pages)), 0
	} else {
		place[placePage], place[placeOffset] = s.shared, s.used
		s.used += capacity
	}
	copy(s.pages[place[placePage]-1][place[placeOffset]:], old)
	return nil
}
