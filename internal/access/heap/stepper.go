package heap

import (
	"cmp"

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

// stepper moves through some tuples together, a column at a time. Within one tuple each offset
// waits for the one before, but different tuples' steps overlap, and none branches on a NULL.
type stepper struct {
	tuples  *[batch.Capacity]heappage.Tuple
	rows    batch.Rows
	present [stepperRows]uint64
	offset  [stepperRows]uint32
	// owed is how much further each tuple is than its offset says, by that offset modulo 8, which decides
	// the padding. It spares a column of fixed length its pass, if none of the tuples has a NULL there.
	owed [8]uint32
}

// locate notes where the wanted values of up to stepperRows tuples lie.
func (s *stepper) locate(tuples *Tuples, rows batch.Rows, steps []step) {
	s.tuples, s.rows, s.owed = &tuples.Tuples, rows, [8]uint32{}
	everywhere := ^uint64(0)
	for first := 0; first < len(rows); first += tuplesPerStride {
		tuples.lookAhead()
		everywhere &= s.begin(first, min(first+tuplesPerStride, len(rows)), len(steps))
	}
	for i := range steps {
		switch column, bit := &steps[i], uint64(1)<<i; {
		case column.length == 0:
			for next := s.overShort(0, column, bit); next < len(rows); next = s.overShort(next+1, column, bit) {
				s.overLong(next, column, bit)
			}
			s.owed = [8]uint32{}
		case everywhere&bit == 0:
			s.overNullable(column, bit)
			s.owed = [8]uint32{}
		default:
			s.overFixed(column)
		}
	}
}

// divide appends each row to one of two lists: the first if its wanted values are all plain, and lie within its tuple.
func (s *stepper) divide(regular, irregular batch.Rows) (_, _ batch.Rows) {
	isLost := func(i int, row uint16) bool { return int(s.at(i)) > len(s.tuples[row%batch.Capacity]) }
	from := 0
	for i, row := range s.rows {
		if isLost(i, row) {
			regular, irregular, from = append(regular, s.rows[from:i]...), append(irregular, row), i+1
		}
	}
	return append(regular, s.rows[from:]...), irregular
}

func (s *stepper) at(i int) uint32 {
	offset := s.offset[uint(i)%stepperRows]
	return offset + s.owed[offset%8]
}

// begin reads some tuples' headers, and returns the columns in which none has a NULL.
func (s *stepper) begin(first, end, columns int) (everywhere uint64) {
	everywhere = ^uint64(0)
	for i, row := range s.rows[first:end] {
		t, at := s.tuples[row%batch.Capacity], uint(first+i)%stepperRows
		offset, present := uint32(lost), ^uint64(0)
		if len(t) >= heappage.MinTupleSize && t.Holds(columns) {
			offset, present = uint32(t.DataOffset()), t.Presence()
		}
		s.offset[at], s.present[at], everywhere = offset, present, everywhere&present
	}
	return everywhere
}

func (s *stepper) overFixed(column *step) {
	for remainder := range uint32(len(s.owed)) {
		s.owed[remainder] = (remainder+s.owed[remainder]+column.padding)&^column.padding + column.length - remainder
	}
	if spans, length := column.spans, column.length; spans != nil {
		for i, row := range s.rows {
			end := s.at(i)
			spans[row%batch.Capacity] = span{uint16(end - length), uint16(end)}
		}
	}
}

func (s *stepper) overNullable(column *step, bit uint64) {
	spans, length, padding := column.spans, column.length, column.padding
	for i, row := range s.rows {
		offset := s.at(i)
		start := (offset + padding) &^ padding
		end := start + length
		if s.present[uint(i)%stepperRows]&bit == 0 {
			start, end = 0, offset
		}
		if s.offset[uint(i)%stepperRows] = end; spans != nil {
			spans[row%batch.Capacity] = span{uint16(start), uint16(end)}
		}
	}
}

// shortSizes has the size of the varlena that starts with each byte, or lost if that is no one-byte header.
var shortSizes = func() (sizes [256]uint32) {
	for first := range sizes {
		sizes[first] = uint32(cmp.Or(attr.ShortSize(byte(first)), lost))
	}
	return sizes
}()

// overShort steps, from the i'th row on, over NULLs and varlenas with a one-byte header. It returns
// the row at which it stopped, and calls nothing, so that its loop stays in registers.
func (s *stepper) overShort(i int, column *step, bit uint64) int {
	for rows, tuples, spans := s.rows, s.tuples, column.spans; uint(i) < uint(len(rows)); i++ {
		row := rows[i] % batch.Capacity
		t, offset := tuples[row], s.at(i)
		if uint(offset) >= uint(len(t)) {
			break
		}
		size := shortSizes[t[offset]]
		if s.present[uint(i)%stepperRows]&bit == 0 {
			size = 0
		}
		if size == lost {
			break
		}
		if s.offset[uint(i)%stepperRows] = offset + size; spans != nil {
			start := offset + 1
			if size == 0 {
				start = 0
			}
			spans[row] = span{uint16(start), uint16(offset + size)}
		}
	}
	return i
}

// overLong steps over any varlena of one row.
func (s *stepper) overLong(i int, column *step, bit uint64) {
	t, start, end := s.tuples[s.rows[i]], 0, int(s.at(i))
	switch {
	case s.present[i]&bit == 0:
	case end >= len(t):
		end = lost
	default:
		if start, end = (attr.Layout{Length: attr.Varlena, Align: int(column.padding) + 1}).Span(t, end); end > len(t) {
			end = lost
		} else if form, body := attr.Open(t[start:end]); form == attr.Plain {
			start = end - len(body)
		} else if column.spans != nil {
			end = lost
		}
	}
	if s.offset[i] = uint32(end); column.spans != nil {
		column.spans[s.rows[i]] = span{uint16(start), uint16(end)}
	}
}
