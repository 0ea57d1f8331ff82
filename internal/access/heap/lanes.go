package heap

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/value/batch"
)

const (
	// laneCount is how many tuples step together: few enough to stay in the first-level cache, and a bit each in a word.
	laneCount = 64
	// laneGroup is the most lanes that a kernel takes at once.
	laneGroup = 8
	// bitmapColumns is how many columns one word of the null bitmap covers.
	bitmapColumns = 64
	// lost is the offset in a tuple that has been given up on. It lies past the end, and so does any that follows from it.
	lost = 1 << 30
)

// laneSet has a bit for each lane.
type laneSet = uint64

// lanes moves through some tuples together, a column at a time. Within one tuple each offset waits for the one
// before, but different tuples' steps overlap, and none branches on a NULL. The assembly knows its fields.
//
// A tuple is read only below its length. Its offset is past its header, so the eight bytes before that are its own.
type lanes struct {
	tuples  [laneCount]unsafe.Pointer
	lengths [laneCount]uint32
	// present is each tuple's null bitmap. sizes has that of its last varlena, without the header.
	present, offsets, sizes [laneCount]uint64
	// owed is how much further each tuple is than its offset says, by that offset modulo 8, which decides
	// the padding. It spares a column of fixed length its pass, if none of the tuples has a NULL there.
	owed  [8]uint32
	count int

	// everywhere has a bit for each column in which no tuple has a NULL.
	everywhere uint64
	// absent has the tuples whose last value was NULL.
	absent laneSet
}

// kernels is one processor's way to step. Each may also compute the lanes up to the next multiple of laneGroup.
type kernels struct {
	// readHeaders sets present and offsets, and returns everywhere. It loses a tuple that is older than one of the columns.
	readHeaders func(l *lanes, columns int) uint64
	// overFixed and overShort pay what is owed, and step over the column that has a bit. overShort leaves
	// the long tuples where they are: those whose value has no one-byte header.
	overFixed func(l *lanes, bit, length, padding uint64) (absent laneSet)
	overShort func(l *lanes, bit uint64) (absent, long laneSet)
	// lastWords loads the word that ends at each tuple's place. That of an overrun tuple is undefined.
	lastWords func(l *lanes, out *[laneCount]int64, shift, sign uint64)
	overrun   func(l *lanes) laneSet
}

func (l *lanes) all() laneSet { return 1<<l.count - 1 }

// begin reads the headers of up to laneCount tuples, of which so many columns will be stepped over.
func (l *lanes) begin(tuples *Tuples, rows batch.Rows, columns int) {
	l.count, l.owed = len(rows), [8]uint32{}
	if rows.IsRun() {
		copy(l.tuples[:len(rows)], tuples.starts[rows[0]:])
		copy(l.lengths[:len(rows)], tuples.lengths[rows[0]:])
	} else {
		for i, row := range rows {
			l.tuples[i%laneCount], l.lengths[i%laneCount] = tuples.starts[row%batch.Capacity], tuples.lengths[row%batch.Capacity]
		}
	}
	for i := l.count; i%laneGroup != 0; i++ {
		l.lengths[i] = 0
	}
	l.everywhere = fastest.readHeaders(l, columns)
	for i := 0; columns > bitmapColumns && i < l.count; i++ {
		// One word of the bitmap says nothing of the later columns, so it must not mark any as NULL.
		if l.offsets[i] != lost && l.tuple(i).Infomask()&heappage.HasNull != 0 {
			l.offsets[i], l.present[i] = lost, ^uint64(0)
		}
	}
}

func (l *lanes) tuple(i int) heappage.Tuple {
	return unsafe.Slice((*byte)(l.tuples[i%laneCount]), l.lengths[i%laneCount])
}

// at returns where a tuple's last value ends.
func (l *lanes) at(i int) uint64 {
	offset := l.offsets[i%laneCount]
	return offset + uint64(l.owed[offset%8])
}

// takeVarlenas puts the body of each tuple's last value at its row. Its capacity goes on to the tuple's end.
func (l *lanes) takeVarlenas(values *[batch.Capacity][]byte, rows batch.Rows) {
	for i, row := range rows[:min(len(rows), laneCount)] {
		end, length := l.offsets[i], uint64(l.lengths[i])
		if start := end - l.sizes[i]; start <= end && end <= length {
			values[row%batch.Capacity] = l.tuple(i)[start:end]
		}
	}
}

// over steps over a column.
func (l *lanes) over(column *step) {
	var long laneSet
	switch {
	case column.length > 0 && l.everywhere&column.bit != 0:
		for remainder := range uint32(len(l.owed)) {
			l.owed[remainder] = (remainder+l.owed[remainder]+column.padding)&^column.padding + column.length - remainder
		}
		l.absent = 0
		return
	case column.length > 0:
		l.absent = fastest.overFixed(l, column.bit, uint64(column.length), uint64(column.padding))
	default:
		l.absent, long = fastest.overShort(l, column.bit)
	}
	l.owed = [8]uint32{}
	for long &= l.all(); long != 0; long &= long - 1 {
		l.overLong(bits.TrailingZeros64(long), column)
	}
}

// overLong steps over any varlena. It gives up on a wanted one that is toasted.
func (l *lanes) overLong(i int, column *step) {
	t, offset := l.tuple(i), int(l.offsets[i])
	l.offsets[i] = lost
	if offset >= len(t) {
		return
	}
	start, end := attr.Layout{Length: attr.Varlena, Align: int(column.padding) + 1}.Span(t, offset)
	if end > len(t) {
		return
	}
	if form, body := attr.Open(t[start:end]); form == attr.Plain || column.wanted == nil {
		l.offsets[i], l.sizes[i] = uint64(end), uint64(len(body))
	}
}

// overrun returns the tuples that have been given up on, or whose values run past their end.
func (l *lanes) overrun() laneSet { return fastest.overrun(l) & l.all() }

// portable is the twin of the assembly.
var portable = kernels{readHeadersPortable, overFixedPortable, overShortPortable, lastWordsPortable, overrunPortable}

func readHeadersPortable(l *lanes, columns int) (everywhere uint64) {
	everywhere = ^uint64(0)
	for i := range min(l.count, laneCount) {
		offset, present := uint64(lost), ^uint64(0)
		if t := l.tuple(i); len(t) >= heappage.MinTupleSize && t.Holds(columns) {
			offset, present = uint64(t.DataOffset()), t.Presence()
		}
		l.offsets[i], l.present[i] = offset, present
		everywhere &= present
	}
	return everywhere
}

func overFixedPortable(l *lanes, bit, length, padding uint64) (absent laneSet) {
	for i := range min(l.count, laneCount) {
		offset := l.at(i)
		end := (offset+padding)&^padding + length
		isAbsent := l.present[i]&bit == 0
		if isAbsent {
			end = offset
		}
		l.offsets[i] = end
		absent |= laneSet(batch.Bit(isAbsent)) << i
	}
	return absent
}

// shortSizes has the size of the varlena that starts with each byte, or 0 if that is no one-byte header.
var shortSizes = func() (sizes [256]uint8) {
	for first := range sizes {
		sizes[first] = uint8(attr.ShortSize(byte(first)))
	}
	return sizes
}()

func overShortPortable(l *lanes, bit uint64) (absent, long laneSet) {
	for i := range min(l.count, laneCount) {
		offset, size := l.at(i), uint64(0)
		if offset < uint64(l.lengths[i]) {
			size = uint64(shortSizes[*(*byte)(unsafe.Add(l.tuples[i], offset))])
		}
		isAbsent := laneSet(batch.Bit(l.present[i]&bit == 0))
		if size|isAbsent == 0 {
			long |= 1 << i
		}
		size &= isAbsent - 1
		l.offsets[i], l.sizes[i] = offset+size, max(size, 1)-1
		absent |= isAbsent << i
	}
	return absent, long
}

func lastWordsPortable(l *lanes, out *[laneCount]int64, shift, sign uint64) {
	for i := range min(l.count, laneCount) {
		if end := l.at(i); end <= uint64(l.lengths[i]) {
			last := (*[8]byte)(unsafe.Add(l.tuples[i], end-8))
			out[i] = wordShape{shift: shift, sign: sign}.of(binary.LittleEndian.Uint64(last[:]))
		}
	}
}

func overrunPortable(l *lanes) (overrun laneSet) {
	for i := range min(l.count, laneCount) {
		overrun |= laneSet(batch.Bit(l.at(i) > uint64(l.lengths[i]))) << i
	}
	return overrun
}
