package heap

import (
	"unsafe"

	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/tid"
)

// Tuples is a batch of live tuples of one relation, still in their pages. The assembly knows its fields, and may write a group of lanes past Count.
type Tuples struct {
	Count int
	TIDs  [batch.Capacity + laneGroup]tid.TID
	// The assembly does not tell the garbage collector of these pointers. A page lives until its source is closed.
	starts  [batch.Capacity + laneGroup]unsafe.Pointer
	lengths [batch.Capacity + laneGroup]uint32
	// from is the Reader that found them, which must still be on their relation while they are decoded.
	from *Reader
	// lanes and words are scratch for decoders.
	lanes lanes
	words [laneCount]int64
}

// At returns the tuple at a position.
func (t *Tuples) At(row int) heappage.Tuple {
	return unsafe.Slice((*byte)(t.starts[row]), t.lengths[row])
}

// Set puts a tuple at a position. It leaves Count as it is.
func (t *Tuples) Set(row int, tuple heappage.Tuple, at tid.TID) {
	row &= batch.Capacity - 1
	t.starts[row], t.lengths[row], t.TIDs[row] = unsafe.Pointer(unsafe.SliceData(tuple)), uint32(len(tuple)), at
}

// lookAhead lets a sequential scan prefetch as much as a stride of tuples takes up.
func (t *Tuples) lookAhead() {
	if t.from != nil {
		t.from.ahead.advance(t.from.ahead.slice)
	}
}

// HasRoomForPage reports whether the fullest possible page would still fit.
func (t *Tuples) HasRoomForPage() bool { return t.Count+heappage.MaxLines <= batch.Capacity }

func (t *Tuples) add(tuple heappage.Tuple, block uint32, line int) {
	t.Set(t.Count, tuple, tid.New(block, uint16(line)))
	t.Count++
}

// sortFrom restores TID order among one page's tuples, so that every plan
// delivers rows, and adds floats, in the same order.
func (t *Tuples) sortFrom(first int) {
	for i := first + 1; i < t.Count; i++ {
		tuple, at, k := t.At(i), t.TIDs[i], i
		for ; k > first && at < t.TIDs[k-1]; k-- {
			t.Set(k, t.At(k-1), t.TIDs[k-1])
		}
		t.Set(k, tuple, at)
	}
}

// takeNormalPortable adds the tuples of a page's lines from n to last, and returns the line at which it stopped: one that
// has no tuple within the page. first is the TID of line 0.
func takeNormalPortable(out *Tuples, p *page.Page, first uint64, n, last int) int {
	count := out.Count
	for ; n <= last; n++ {
		line := p.Line(n)
		tuple := p.Item(line, heappage.MinTupleSize)
		if line.State() != page.Normal || tuple == nil {
			break
		}
		out.Set(count, tuple, tid.TID(first)+tid.TID(n))
		count++
	}
	out.Count = count
	return n
}
