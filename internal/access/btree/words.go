package btree

import (
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/format/btreepage"
	"github.com/pgsift/pgsift/internal/format/indextuple"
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

func (w *wordColumn) load(t indextuple.Tuple) int64 {
	return int64(binary.LittleEndian.Uint64(t[w.end-8:w.end])) >> (w.shift & 63)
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
		if key := w.load(t); key != goal.value.Word {
			return (key < goal.value.Word) != w.descending
		}
	}
	return s.goal.after != s.backward
}

// unknownPlace is a place in a leaf that cannot be guessed.
const unknownPlace = -1

// placeBetween guesses how far, from 0 to 1, the goal lies from one line of an inner page to the next.
func (s *Scan) placeBetween(line int) float64 {
	p, marks := s.node.Page, s.goal.marks
	if len(marks) == 0 || len(marks) > len(s.words) || line <= s.node.First || line >= s.node.Last {
		return unknownPlace
	}
	size := s.words[len(marks)-1].end
	low, high := indextuple.Tuple(p.Item(p.Line(line), size)), indextuple.Tuple(p.Item(p.Line(line+1), size))
	if low == nil || high == nil {
		return unknownPlace
	}
	// NULLs and truncated keys give nonsense, which costs only time.
	for i := range marks {
		if from, to := s.words[i].load(low), s.words[i].load(high); from != to {
			if place := (float64(marks[i].value.Word) - float64(from)) / (float64(to) - float64(from)); i == len(marks)-1 && place >= 0 && place <= 1 {
				return place
			}
			break
		}
	}
	return unknownPlace
}
