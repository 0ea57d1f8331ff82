package redo

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/format/walrecord"
)

// Layout: PageHeaderData in storage/bufpage.h.

// Where the fields of a page's header lie.
const (
	flagsAt   = 10 // pd_flags
	lowerAt   = 12 // pd_lower
	upperAt   = 14 // pd_upper
	specialAt = 16 // pd_special
	layoutAt  = 18 // pd_pagesize_version
)

const (
	lineSize = 4 // ItemIdData
	// fileNameSize is the size of a walrecord.File as it is stored.
	fileNameSize = 12 // RelFileLocator
	noBlock      = page.NoBlock
)

func get16(b []byte) int       { return int(binary.LittleEndian.Uint16(b)) }
func get32(b []byte) uint32    { return binary.LittleEndian.Uint32(b) }
func put16(b []byte, v int)    { binary.LittleEndian.PutUint16(b, uint16(v)) }
func put32(b []byte, v uint32) { binary.LittleEndian.PutUint32(b, v) }

// putBlockID writes a block number as a TID has it, with the high half first.
func putBlockID(b []byte, block uint32) { put32(b, bits.RotateLeft32(block, 16)) }

// changeBits clears and then sets bits of a two-byte field.
func changeBits(b []byte, cleared, set int) { put16(b, get16(b)&^cleared|set) }

func aligned(n int) int { return (n + 7) &^ 7 }

// editor changes a page of lines and items, whose header must be sound and stays
// so. It keeps its first error, after which edits do harm only to the page.
type editor struct {
	p   *page.Page
	err error
}

func (e *editor) fail(reason string) { e.check(sqlstate.Corrupt("%s", reason)) }

// check keeps err, and reports whether it is nil.
func (e *editor) check(err error) bool {
	if e.err == nil {
		e.err = err
	}
	return err == nil
}

// Position returns the end of the last record that changed a page.
func Position(p *page.Page) walrecord.LSN { return walrecord.LSN(p.LSN()) }

// checkCopy fails if reading a copy of the page did. It passes on no error, since
// that would move the copy to the heap.
func (e *editor) checkCopy(old *editor) {
	if old.err != nil {
		e.fail("an item that it moves is missing or invalid")
	}
}

func (e *editor) stamp(at walrecord.LSN) {
	put32(e.p[:], uint32(at>>32))
	put32(e.p[4:], uint32(at))
}

func (e *editor) upper() int   { return get16(e.p[upperAt:]) }
func (e *editor) special() int { return get16(e.p[specialAt:]) }

// reset makes the page an empty one.
func (e *editor) reset(specialSize int) {
	*e.p = page.Page{}
	put16(e.p[specialAt:], page.Size-specialSize)
	put16(e.p[layoutAt:], page.Size|page.LayoutVersion)
	e.empty()
}

// empty removes every line and item, and keeps the special space.
func (e *editor) empty() {
	put16(e.p[lowerAt:], page.HeaderSize)
	put16(e.p[upperAt:], e.special())
}

// setContents writes bytes at an offset of a page that has no lines, and marks where they end.
func (e *editor) setContents(at int, contents []byte) {
	if at+len(contents) > e.upper() {
		e.fail("the page would overflow")
		return
	}
	put16(e.p[lowerAt:], at+copy(e.p[at:], contents))
}

func (e *editor) setLines(n int) { put16(e.p[lowerAt:], page.HeaderSize+lineSize*n) }

// has reports whether the page has a line, and fails if not.
func (e *editor) has(line int) bool {
	if line < 1 || line > e.p.Lines() {
		e.fail("a line that it changes is not there")
		return false
	}
	return true
}

func (e *editor) setLine(line int, state page.LineState, offset, length int) {
	if e.has(line) {
		put32(e.p[page.LineOffset(line):], uint32(offset&0x7FFF|int(state)<<15|length<<17))
	}
}

func lengthOf(l page.Line) int { return int(l >> 17) }

// item returns the bytes at a line, for the caller to change. They are at least
// minimum, even if it fails.
func (e *editor) item(line, minimum int) []byte {
	if e.has(line) {
		l := e.p.Line(line)
		start, end := l.Offset(), l.Offset()+lengthOf(l)
		if lengthOf(l) >= minimum && start >= e.upper() && aligned(end) <= e.special() && start%8 == 0 {
			return e.p[start:end:end]
		}
		e.fail("a line that it changes has no valid item")
	}
	return make([]byte, minimum)
}

// allot gives a zeroed item of a size to a line that is unused or follows the
// last. The result has that size even if it fails.
func (e *editor) allot(line, size int) []byte {
	lines := max(e.p.Lines(), line)
	start := e.upper() - aligned(size)
	switch {
	case line < 1 || line > e.p.Lines()+1 || line <= e.p.Lines() && e.p.Line(line).State() != page.Unused:
		e.fail("the line for a new item is not free")
	case size == 0 || start < page.HeaderSize+lineSize*lines:
		e.fail("a new item does not fit")
	default:
		clear(e.p[start:e.upper()])
		put16(e.p[upperAt:], start)
		e.setLines(lines)
		e.setLine(line, page.Normal, start, size)
		return e.p[start : start+size]
	}
	return make([]byte, size)
}

// add puts an item after the last line.
func (e *editor) add(item []byte) { e.insert(e.p.Lines()+1, item) }

// insert puts an item at a line, and renumbers those from there on.
func (e *editor) insert(line int, item []byte) {
	if lower := e.p.Lower(); line <= e.p.Lines() && e.has(line) && lower+lineSize <= e.upper() {
		at := page.LineOffset(line)
		copy(e.p[at+lineSize:], e.p[at:lower])
		e.setLines(e.p.Lines() + 1)
		e.setLine(line, page.Unused, 0, 0)
	}
	copy(e.allot(line, len(item)), item)
}

// replace changes the item at a line, moving the items below it to leave no gap.
func (e *editor) replace(line int, item []byte) {
	old := e.item(line, 1)
	if e.err != nil {
		return
	}
	l, upper := e.p.Line(line), e.upper()
	shift := aligned(len(old)) - aligned(len(item))
	if upper+shift < e.p.Lower() {
		e.fail("a changed item does not fit")
		return
	}
	if shift != 0 {
		copy(e.p[upper+shift:], e.p[upper:l.Offset()])
		put16(e.p[upperAt:], upper+shift)
		for n := 1; n <= e.p.Lines(); n++ {
			if other := e.p.Line(n); lengthOf(other) > 0 && other.Offset() < l.Offset() {
				e.setLine(n, other.State(), other.Offset()+shift, lengthOf(other))
			}
		}
	}
	copy(e.p[l.Offset()+shift:], item)
	e.setLine(line, l.State(), l.Offset()+shift, len(item))
}

// vacate removes the item at a line, and leaves the line unused.
func (e *editor) vacate(line int) {
	e.replace(line, nil)
	e.setLine(line, page.Unused, 0, 0)
}

// remove takes out a line and its item, and renumbers those after it.
func (e *editor) remove(line int) {
	e.vacate(line)
	if e.err == nil {
		at := page.LineOffset(line)
		copy(e.p[at:], e.p[at+lineSize:e.p.Lower()])
		e.setLines(e.p.Lines() - 1)
	}
}

// trimLines drops the unused lines at the end, but leaves at least keep lines.
func (e *editor) trimLines(keep int) {
	for n := e.p.Lines(); n > keep && e.p.Line(n).State() == page.Unused; n-- {
		e.setLines(n - 1)
	}
}

// linesFromEnd lists the lines by the places of their items, starting at the page's end.
func (e *editor) linesFromEnd() []int {
	lines := make([]int, e.p.Lines())
	for i := range lines {
		lines[i] = i + 1
	}
	slices.SortFunc(lines, func(a, b int) int { return e.p.Line(b).Offset() - e.p.Line(a).Offset() })
	return lines
}

// compact moves the items together at the page's end, in the order that the release gives them. Neighbours move as one.
func (e *editor) compact(facts *version.WAL) {
	var order []int
	if !facts.CompactsByLine {
		order = e.linesFromEnd()
	}
	before := *e.p
	lower, oldUpper, special := e.p.Lower(), e.upper(), e.special()
	// before[from:to] has yet to be copied to upper.
	upper, from, to := special, special, special
	for i := range e.p.Lines() {
		line := i + 1
		if order != nil {
			line = order[i]
		}
		l := e.p.Line(line)
		if l.State() == page.Unused || lengthOf(l) == 0 {
			continue
		}
		start, size := l.Offset(), aligned(lengthOf(l))
		if start < oldUpper || start+size > special || start%8 != 0 {
			e.fail("an item that it moves is missing or invalid")
			return
		}
		if upper-size < lower {
			e.fail("the page's items overlap")
			return
		}
		if start+size != from {
			copy(e.p[upper:], before[from:to])
			to = start + size
		}
		from, upper = start, upper-size
		put32(e.p[page.LineOffset(line):], uint32(l)&^0x7FFF|uint32(upper))
	}
	copy(e.p[upper:], before[from:to])
	put16(e.p[upperAt:], upper)
}
