// Package brinpage decodes BRIN pages: the metapage, the range map, and the
// summaries of block ranges.
package brinpage

import (
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/tid"
)

// Layout: access/brin_page.h and access/brin_tuple.h.

// MetaBlock is where the metapage lies. The range map follows it.
const MetaBlock = 0 // BRIN_METAPAGE_BLKNO

// The metapage, the special space and the types of page.
const (
	MetaMagic        = 0xA8109CFA // BRIN_META_MAGIC
	metaVersion      = 1          // BRIN_CURRENT_VERSION
	maxPagesPerRange = 131072
	SpecialSize      = 8                                                          // BrinSpecialSpace
	RangesPerMapPage = (page.Size - page.HeaderSize - SpecialSize) / page.TIDSize // REVMAP_PAGE_MAXITEMS
)

// The types of page.
const (
	TypeMeta    = 0xF091 // BRIN_PAGETYPE_META
	TypeMap     = 0xF092 // BRIN_PAGETYPE_REVMAP
	TypeRegular = 0xF093 // BRIN_PAGETYPE_REGULAR
)

// A summary starts with its range's first block and a byte of these bits.
const (
	headerSize = 5 // SizeOfBrinTuple

	dataOffsetMask  = 0x1F // BRIN_OFFSET_MASK
	flagEmptyRange  = 0x20 // BRIN_EMPTY_RANGE_MASK
	flagPlaceholder = 0x40 // BRIN_PLACEHOLDER_MASK
	flagNulls       = 0x80 // BRIN_NULLS_MASK
)

var errSummary = sqlstate.Corrupt("a range's summary is invalid")

func checkType(p *page.Page, want uint16) error {
	if special := p.Special(); len(special) != SpecialSize || binary.LittleEndian.Uint16(special[SpecialSize-2:]) != want {
		return sqlstate.Corrupt("the page is not a BRIN page of type %#x", want)
	}
	return nil
}

// Meta is the contents of the metapage.
type Meta struct {
	PagesPerRange uint32
	lastMapBlock  uint32
}

// DecodeMeta reads the metapage.
func DecodeMeta(p *page.Page) (Meta, error) {
	word := func(i int) uint32 { return binary.LittleEndian.Uint32(p[page.HeaderSize+4*i:]) }
	if checkType(p, TypeMeta) != nil || word(0) != MetaMagic || word(1) != metaVersion || word(2) == 0 || word(2) > maxPagesPerRange {
		return Meta{}, sqlstate.Corrupt("the page is not a BRIN metapage")
	}
	return Meta{PagesPerRange: word(2), lastMapBlock: word(3)}, nil
}

// MapBlock returns the page of the range map that covers a range, unless the map ends before it.
func (m Meta) MapBlock(rangeNumber uint32) (block uint32, found bool) {
	block = MetaBlock + 1 + rangeNumber/RangesPerMapPage
	return block, block <= m.lastMapBlock
}

// Locate returns where a range's summary lies, if it has one. The page is the range's MapBlock.
func Locate(p *page.Page, rangeNumber uint32) (at tid.TID, found bool, err error) {
	at = page.LoadTID(p[page.HeaderSize+rangeNumber%RangesPerMapPage*page.TIDSize:])
	return at, at.Offset() != 0, checkType(p, TypeMap)
}

// Summary reads one range's summary, column by column.
type Summary struct {
	// Placeholder is set for a summary that was never finished, and so says nothing.
	Placeholder bool
	// Empty is set if the range has no rows.
	Empty bool

	tuple []byte
	// nulls has a bit for each column that is all NULL, then one for each that has a NULL.
	nulls   []byte
	columns int
	offset  int
}

// SummaryAt returns the summary at a line, which must be that of the range starting at heapBlock.
func SummaryAt(p *page.Page, line int, heapBlock uint32, columns int) (Summary, error) {
	if err := checkType(p, TypeRegular); err != nil {
		return Summary{}, err
	}
	var tuple []byte
	if line >= 1 && line <= p.Lines() && p.Line(line).State() == page.Normal {
		tuple = p.Item(p.Line(line), headerSize)
	}
	if tuple == nil || binary.LittleEndian.Uint32(tuple) != heapBlock {
		return Summary{}, sqlstate.Corrupt("line %d is not the summary of the range at block %d", line, heapBlock)
	}
	info := tuple[headerSize-1]
	s := Summary{
		Placeholder: info&flagPlaceholder != 0,
		Empty:       info&flagEmptyRange != 0,
		tuple:       tuple,
		columns:     columns,
		offset:      int(info & dataOffsetMask),
	}
	nullsEnd := headerSize
	if info&flagNulls != 0 {
		nullsEnd += (2*columns + 7) / 8
	}
	if nullsEnd > s.offset || s.offset > len(tuple) {
		return Summary{}, errSummary
	}
	s.nulls = tuple[headerSize:nullsEnd]
	return s, nil
}

// Nulls reports whether all of a column's values in the range are NULL, and whether any is.
func (s *Summary) Nulls(column int) (all, some bool) {
	if len(s.nulls) == 0 {
		return false, false
	}
	all = attr.Present(s.nulls, column)
	return all, all || attr.Present(s.nulls, s.columns+column)
}

// Skip steps over the next stored value. A column that is all NULL stores none.
func (s *Summary) Skip(layout attr.Layout) error {
	_, err := s.span(layout)
	return err
}

func (s *Summary) span(layout attr.Layout) ([]byte, error) {
	start, end := layout.Span(s.tuple, s.offset)
	if end > len(s.tuple) {
		return nil, errSummary
	}
	s.offset = end
	return s.tuple[start:end], nil
}

// Next returns the next stored value, decompressed and without its header.
func (s *Summary) Next(layout attr.Layout) ([]byte, error) {
	stored, err := s.span(layout)
	if err != nil || layout.Length != attr.Varlena {
		return stored, err
	}
	switch form, body := attr.Open(stored); form {
	case attr.Compressed:
		return attr.DecompressOnHeap(body)
	case attr.External:
		return nil, sqlstate.Corrupt("a range's summary holds a TOAST pointer")
	default:
		return body, nil
	}
}
