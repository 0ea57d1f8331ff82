package heap

import (
	"cmp"
	"encoding/binary"
	"unsafe"

	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/value/batch"
)

const (
	// stepperRows is how many tuples step together: few enough to stay in the first-level cache.
	stepperRows = 64
	// lost is the offset in a tuple that the stepper has given up on. It lies past the end, and so does any that follows from it.
	lost = 1 << 30
)

// lane is one tuple's place in a stepper. The tuple is read only below its length, and offset is past its header.
type lane struct {
	tuple          unsafe.Pointer
	present        uint64
	length, offset uint32
	// start is where the last value begins, without its header.
	start uint32
	row   uint16
}

func (l *lane) bytes() []byte { return unsafe.Slice((*byte)(l.tuple), l.length) }

// wordBefore returns the eight bytes that end at an offset.
func (l *lane) wordBefore(end uint32) int64 {
	return int64(binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(l.tuple, uintptr(end)-8))[:]))
}

// stepper moves through some tuples together, a column at a time. Within one tuple each offset
// waits for the one before, but different tuples' steps overlap, and none branches on a NULL.
// Its loops call nothing, so that they stay in registers.
type stepper struct {
	lanes []lane
	// everywhere has a bit for each column in which no tuple has a NULL.
	everywhere uint64
	// owed is how much further each tuple is than its offset says, by that offset modulo 8, which decides
	// the padding. It spares a column of fixed length its pass, if none of the tuples has a NULL there.
	owed [8]uint32
	room [stepperRows]lane
}

// begin reads the headers of up to stepperRows tuples, of which so many columns will be stepped over.
func (s *stepper) begin(tuples *Tuples, rows batch.Rows, columns int) {
	s.lanes, s.owed = s.room[:len(rows)], [8]uint32{}
	s.everywhere = beginLanes(s.lanes, &tuples.Tuples, rows, columns)
}

func beginLanes(lanes []lane, tuples *[batch.Capacity]heappage.Tuple, rows batch.Rows, columns int) (everywhere uint64) {
	everywhere, lanes = ^uint64(0), lanes[:len(rows)]
	for i, row := range rows {
		t, l := tuples[row%batch.Capacity], &lanes[i]
		offset, present := uint32(lost), ^uint64(0)
		if len(t) >= heappage.MinTupleSize && t.Holds(columns) {
			offset, present = uint32(t.DataOffset()), t.Presence()
		}
		l.tuple, l.length, l.row = unsafe.Pointer(unsafe.SliceData(t)), uint32(len(t)), row
		l.offset, l.present = offset, present
		everywhere &= present
	}
	return everywhere
}

// at returns where a tuple's last value ends.
func (s *stepper) at(l *lane) uint32 { return l.offset + s.owed[l.offset%8] }

// over steps over a column, whose bit in the null bitmap is given.
func (s *stepper) over(column *step, bit uint64) {
	switch lanes := s.lanes; {
	case column.length > 0 && s.everywhere&bit != 0:
		for remainder := range uint32(len(s.owed)) {
			s.owed[remainder] = (remainder+s.owed[remainder]+column.padding)&^column.padding + column.length - remainder
		}
	case column.length > 0:
		s.settle()
		overNullable(lanes, column, bit)
	default:
		s.settle()
		for {
			if s.everywhere&bit != 0 {
				lanes = overShort(lanes)
			} else {
				lanes = overShortOrNull(lanes, bit)
			}
			if len(lanes) == 0 {
				return
			}
			lanes[0].overLong(column, bit)
			lanes = lanes[1:]
		}
	}
}

func (s *stepper) settle() {
	if s.owed[0] == 0 {
		return
	}
	lanes := s.lanes
	for i := range lanes {
		lanes[i].offset = s.at(&lanes[i])
	}
	s.owed = [8]uint32{}
}

func overNullable(lanes []lane, column *step, bit uint64) {
	length, padding := column.length, column.padding
	for i := range lanes {
		l := &lanes[i]
		end := (l.offset+padding)&^padding + length
		if l.present&bit == 0 {
			end = l.offset
		}
		l.offset = end
	}
}

// shortSizes has the size of the varlena that starts with each byte, or lost if that is no one-byte header.
var shortSizes = func() (sizes [256]uint32) {
	for first := range sizes {
		sizes[first] = uint32(cmp.Or(attr.ShortSize(byte(first)), lost))
	}
	return sizes
}()

// overShort steps over varlenas with a one-byte header, and returns the lanes from the first that has none.
func overShort(lanes []lane) []lane {
	for i := range lanes {
		l := &lanes[i]
		offset := l.offset
		if offset >= l.length {
			return lanes[i:]
		}
		size := shortSizes[*(*byte)(unsafe.Add(l.tuple, offset))]
		if size == lost {
			return lanes[i:]
		}
		l.start, l.offset = offset+1, offset+size
	}
	return nil
}

// overShortOrNull is overShort for a column that has NULLs.
func overShortOrNull(lanes []lane, bit uint64) []lane {
	for i := range lanes {
		l := &lanes[i]
		// A NULL may lie at the very end, so it reads the tuple's first byte instead.
		var mask uint32
		if l.present&bit != 0 {
			mask = 1
		}
		mask = -mask
		offset := l.offset
		if offset&mask >= l.length {
			return lanes[i:]
		}
		size := shortSizes[*(*byte)(unsafe.Add(l.tuple, offset&mask))] & mask
		if size == lost {
			return lanes[i:]
		}
		l.start, l.offset = offset+mask&1, offset+size
	}
	return nil
}

// overLong steps over any varlena. It gives up on a wanted one that is toasted.
func (l *lane) overLong(column *step, bit uint64) {
	t, start, end := l.bytes(), int(l.offset), int(l.offset)
	switch {
	case l.present&bit == 0:
	case end >= len(t):
		end = lost
	default:
		if start, end = (attr.Layout{Length: attr.Varlena, Align: int(column.padding) + 1}).Span(t, end); end > len(t) {
			end = lost
		} else if form, body := attr.Open(t[start:end]); form == attr.Plain {
			start = end - len(body)
		} else if column.wanted != nil {
			end = lost
		}
	}
	l.start, l.offset = uint32(start), uint32(end)
}

// appendLost appends the rows that have been given up on, or whose values run past their end.
func (s *stepper) appendLost(rows batch.Rows) batch.Rows {
	lanes := s.lanes
	for i := range lanes {
		if l := &lanes[i]; s.at(l) > l.length {
			rows = append(rows, l.row)
		}
	}
	return rows
}
