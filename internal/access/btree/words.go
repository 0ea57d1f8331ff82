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

// isLeftOf reports whether a line lies left of a goal in the index.
// A failure is kept in s.err, so that searches need no error paths.
func (s *Scan) isLeftOf(g *goal, p *page.Page, line int) bool {
	marks := g.marks
	t := indextuple.Tuple(p.Item(p.Line(line), indextuple.HeaderSize))
	if len(t) < indextuple.HeaderSize || len(marks) > len(s.words) || t.HasNulls() {
		return s.decodesLeftOf(g, p, line)
	}
	present := btreepage.KeyCount(t, len(marks))
	for i := range marks {
		w, goal := &s.words[i], &marks[i]
		if i == present {
			return true // A truncated column is minus infinity.
		}
		if goal.rank != isValue || w.end > len(t) {
			return s.decodesLeftOf(g, p, line)
		}
		if key := w.load(t); key != goal.value.Word {
			return (key < goal.value.Word) != w.descending
		}
	}
	return g.after != s.backward
}

// wordPair is a goal of one or two words, which a search keeps in registers. With one, minor repeats major.
type wordPair struct {
	major, minor         wordColumn
	majorWord, minorWord int64
}

// pairOf returns, for any other goal, a pair that no entry is long enough for.
func (s *Scan) pairOf(g *goal) wordPair {
	last := len(g.marks) - 1
	if last < 0 || last >= min(len(s.words), 2) || g.marks[0].rank != isValue || g.marks[last].rank != isValue {
		return wordPair{minor: wordColumn{end: page.Size + 1}}
	}
	return wordPair{s.words[0], s.words[last], g.marks[0].value.Word, g.marks[last].value.Word}
}

// unknownPlace is a place in a leaf that cannot be guessed.
const unknownPlace = -1

// guess is where in a leaf a goal is likely to lie, if its last word is all that sets the leaf's entries apart.
type guess struct {
	// place runs from 0 to 1, or is unknownPlace. step is how much it grows with the word.
	place, step float32
	word        int64
	column      *wordColumn
}

// guessBetween interpolates between the pivots around a downlink.
func (s *Scan) guessBetween(g *goal, at *downlink) guess {
	p, line, last := at.parent.Page, at.line, len(g.marks)-1
	unknown := guess{place: unknownPlace}
	if last < 0 || last >= len(s.words) || line <= at.parent.First || line >= at.parent.Last {
		return unknown
	}
	column := &s.words[last]
	low, high := indextuple.Tuple(p.Item(p.Line(line), column.end)), indextuple.Tuple(p.Item(p.Line(line+1), column.end))
	if low == nil || high == nil {
		return unknown
	}
	// NULLs and truncated keys give nonsense, which costs only time.
	for i := range last {
		if s.words[i].load(low) != s.words[i].load(high) {
			return unknown
		}
	}
	from, word := column.load(low), g.marks[last].value.Word
	step := 1 / float32(column.load(high)-from)
	if place := float32(word-from) * step; place >= 0 && place <= 1 {
		return guess{place, step, word, column}
	}
	return unknown
}

// line returns the guess for a leaf with so many lines, of which there is at least one.
func (g *guess) line(lines int) int { return min(1+int(g.place*float32(lines)), lines) }

// refine corrects a guess by the entry that lies there. Random keys leave it about nine lines off, and this about three.
func (g *guess) refine(leaf *page.Page, lines int) {
	if t := leaf.Item(leaf.Line(g.line(lines)), g.column.end); t != nil {
		g.place = min(max(g.place+float32(g.word-g.column.load(t))*g.step, 0), 1)
	}
}
