package btree

import (
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/format/btreepage"
	"github.com/pgsift/pgsift/internal/format/indextuple"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/value/types"
)

// wordColumn is a leading key column that holds a signed integer, which in an entry
// with no NULLs lies at a fixed offset. Most keys are such, and compare without decoding.
type wordColumn struct {
	// end is where the value ends. The header precedes it, so the eight bytes before lie within the entry.
	end        int
	shift      uint8
	descending bool
}

// appendWordColumns appends as many of the first columns as are words.
func appendWordColumns(words []wordColumn, columns []Column) []wordColumn {
	offset := indextuple.HeaderSize
	for i := range columns {
		c := &columns[i]
		switch c.Type.Kind {
		case types.Int2, types.Int4, types.Int8, types.Date, types.Timestamp, types.TimestampTZ:
		default:
			return words
		}
		if c.Length != c.Type.Length || c.Compare == nil {
			return words
		}
		offset = c.Aligned(offset) + c.Length
		words = append(words, wordColumn{offset, uint8(64 - 8*c.Length), c.Descending})
	}
	return words
}

// isLeftOfGoal reports whether a line of the current page lies left of the goal
// in the index. A failure is kept in s.err, so that searches need no error paths.
func (s *Scan) isLeftOfGoal(line int) bool {
	p, marks := s.node.Page, s.goal.marks
	t := indextuple.Tuple(p.Item(p.Line(line), indextuple.HeaderSize))
	if len(t) < indextuple.HeaderSize || len(marks) > len(s.words) || t.HasNulls() {
		return s.decodesLeftOfGoal(line)
	}
	present := btreepage.KeyCount(t, len(marks))
	for i := range marks {
		w, goal := &s.words[i], &marks[i]
		if i == present {
			return true // A truncated column is minus infinity.
		}
		if goal.rank != isValue || w.end > len(t) {
			return s.decodesLeftOfGoal(line)
		}
		if key := int64(binary.LittleEndian.Uint64(t[w.end-8:w.end])) >> (w.shift & 63); key != goal.value.Word {
			return (key < goal.value.Word) != w.descending
		}
	}
	return s.goal.after != s.backward
}

// searchLeaf is firstRightOfGoal for a leaf that is not in the cache. Each round
// asks for several entries at once, so that their misses overlap.
func (s *Scan) searchLeaf(low, end int) int {
	const ways = 8
	for p := s.node.Page; end-low > 2*ways; {
		stride := (end - low) / ways
		for i := 1; i < ways; i++ {
			s.prefetcher.Add(&p[p.Line(low+i*stride).Offset()%page.Size])
		}
		s.prefetcher.Flush()
		first, last := 1, ways
		for first < last {
			if middle := (first + last) / 2; s.isLeftOfGoal(low + middle*stride) {
				first = middle + 1
			} else {
				last = middle
			}
		}
		if first < ways {
			end = low + first*stride
		}
		if first > 1 {
			low += (first-1)*stride + 1
		}
	}
	return s.firstRightOfGoal(low, end)
}
