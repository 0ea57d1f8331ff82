// Package page decodes what all relation pages share: the header, the line
// pointers and the checksum.
package page

import (
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/base/simd"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// Layout: storage/bufpage.h, storage/itemid.h and storage/checksum_impl.h.

// Sizes of the standard build, which is the only one that pgsift reads.
const (
	Size       = 8192 // BLCKSZ
	HeaderSize = 24   // SizeOfPageHeaderData
	// SegmentBlocks is the number of pages in each full file of a relation.
	SegmentBlocks = 1 << 17 // RELSEG_SIZE
)

// Fields of PageHeaderData.
const (
	checksumOffset = 8   // pd_checksum
	FlagAllVisible = 0x4 // PD_ALL_VISIBLE
	knownFlags     = 0x7 // PD_VALID_FLAG_BITS
	LayoutVersion  = 4   // PG_PAGE_LAYOUT_VERSION
)

// Page is one block of a relation. It may be mapped from a file: never write to it.
// All methods but Verify assume that Verify has passed.
type Page [Size]byte

func (p *Page) uint16At(offset int) int { return int(binary.LittleEndian.Uint16(p[offset:])) }

// LSN returns pd_lsn, the end of the last WAL record that changed the page.
func (p *Page) LSN() uint64 {
	return uint64(binary.LittleEndian.Uint32(p[:]))<<32 | uint64(binary.LittleEndian.Uint32(p[4:]))
}

// Lower returns the end of the line pointers.
func (p *Page) Lower() int { return p.uint16At(12) }

func (p *Page) upper() int { return p.uint16At(14) }

// Room returns the bytes between the line pointers and the items.
func (p *Page) Room() int { return p.upper() - p.Lower() }

// Hole returns those bytes.
func (p *Page) Hole() []byte { return p[p.Lower():p.upper()] }

// IsNew reports whether the page was allocated and never written.
func (p *Page) IsNew() bool { return p.upper() == 0 }

// AllVisible reports whether VACUUM found every tuple on this heap page live.
func (p *Page) AllVisible() bool { return p[10]&FlagAllVisible != 0 }

// Special returns the access method's own space at the page's end.
func (p *Page) Special() []byte { return p[p.uint16At(16):] }

// Lines returns the number of line pointers, which are numbered from 1.
func (p *Page) Lines() int { return max(p.Lower()-HeaderSize, 0) >> 2 }

// GuessLines is Lines for a page whose header is damaged. The line pointers end at the lowest item that one of them leads to, or before.
func (p *Page) GuessLines() (lines int) {
	lowest := Size
	for n := 1; HeaderSize+4*n <= lowest; n++ {
		if l := p.Line(n); l.State() == Normal && l.Offset() >= HeaderSize+4*n && l.Offset()%8 == 0 && p.Item(l, 1) != nil {
			lines, lowest = n, min(lowest, l.Offset())
		}
	}
	return lines
}

// LineOffset returns where in a page line pointer n lies.
func LineOffset(n int) int { return (HeaderSize - 4 + 4*n) & (Size - 4) }

// Line returns line pointer n, which is at most Lines.
func (p *Page) Line(n int) Line { return Line(binary.LittleEndian.Uint32(p[LineOffset(n):])) }

// Item returns the bytes that a line pointer refers to, or nil if they are
// fewer than minimum or do not lie within the page.
func (p *Page) Item(l Line, minimum int) []byte {
	start, length := l.Offset(), l.Length()
	if end := start + length; length >= minimum && end <= Size {
		return p[start:end:end]
	}
	return nil
}

// Holds reports whether a line pointer's item lies aligned between the hole and the special space.
func (p *Page) Holds(l Line) bool {
	return l.Offset()%8 == 0 && l.Offset() >= p.upper() && l.Offset()+l.Length() <= p.uint16At(16)
}

// Line is a line pointer.
type Line uint32

// LineState says what a line pointer is used for.
type LineState uint8

// The states, in the order of their stored values.
const (
	Unused   LineState = iota // LP_UNUSED
	Normal                    // LP_NORMAL
	Redirect                  // LP_REDIRECT
	Dead                      // LP_DEAD
)

// State returns what the line pointer is used for.
func (l Line) State() LineState { return LineState(l >> 15 & 3) }

// Length returns that of the item.
func (l Line) Length() int { return int(l >> 17) }

// Offset returns where the item starts or, for a Redirect, the line that it leads to.
func (l Line) Offset() int { return int(l & 0x7FFF) }

// Verify checks the header and, if the cluster has them, the checksum. The
// block number counts from the start of the relation, not of the segment.
func (p *Page) Verify(block uint32, checksums bool) error {
	if p.IsNew() {
		if *p != (Page{}) {
			return sqlstate.Corrupt("the page header is empty but the page is not")
		}
		return nil
	}
	if checksums {
		if stored, computed := p.uint16At(checksumOffset), p.Checksum(block); stored != int(computed) {
			return sqlstate.Corrupt("page checksum failed (stored %d, computed %d)", stored, computed)
		}
	}
	special := p.uint16At(16)
	if p.uint16At(10)&^knownFlags != 0 || p.uint16At(18) != Size|LayoutVersion ||
		p.Lower() < HeaderSize || p.Lower() > p.upper() || p.upper() > special || special > Size || special%8 != 0 {
		return sqlstate.Corrupt("the page header is invalid")
	}
	return nil
}

var checksumSeeds = simd.Lanes{
	0x5B1F36E9, 0xB8525960, 0x02AB50AA, 0x1DE66D2A, 0x79FF467A, 0x9BB9F8A3, 0x217E7CD2, 0x83E13D2C,
	0xF8D4474F, 0xE39EB970, 0x42C6AE16, 0x993216FA, 0x7B093B5D, 0x98DAFF3C, 0xF718902A, 0x0B1C9CDB,
	0xE58F764B, 0x187636BC, 0x5D7B3BB1, 0xE73DE7DE, 0x92BEC979, 0xCCA6C0B2, 0x304A0979, 0x85AA43D4,
	0x783125BB, 0x6CA8EAA2, 0xE407EAC6, 0x4B5CFC3E, 0x9FBF8C76, 0x15CA20BE, 0xF2CA9FD3, 0x959BD756,
}

// Checksum returns the checksum that the page should carry at the given block.
func (p *Page) Checksum(block uint32) uint16 {
	lanes := checksumSeeds
	// The page cannot be written, so the stored checksum is blanked in a copy of its row.
	first := [simd.RowSize]byte(p[:])
	first[checksumOffset], first[checksumOffset+1] = 0, 0
	var trailer [2 * simd.RowSize]byte
	lanes.Mix(first[:])
	lanes.Mix(p[simd.RowSize:])
	lanes.Mix(trailer[:])
	for _, lane := range &lanes {
		block ^= lane
	}
	return uint16(block%65535 + 1)
}
