// Package brin searches PostgreSQL's block range indexes by their minimums and
// maximums. A search rules ranges out: every row of the others needs a recheck.
//
//	blocks      0–127    128–255    256–383
//	summary     1..40    35..90     none
//	a = 50      skip     read       read
//
// A range that has no summary is always read.
package brin

import (
	"slices"

	"github.com/pgsift/pgsift/internal/access/keyset"
	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/brinpage"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Index describes a BRIN index. It is immutable, and shared by all its scans.
type Index struct {
	Pages   *source.Relation
	Columns []Column
	brinpage.Meta
}

// Column describes an indexed column.
type Column struct {
	// Stored has the layout of each value that summarises the column.
	Stored []attr.Layout
	Type   *types.Type
	// Compare is the order in which Stored is a minimum and a maximum. It is nil
	// for a column that cannot be searched, and for all after one whose Stored is unknown.
	Compare types.Comparer
}

// Open reads an index's metapage.
func Open(pages *source.Relation, columns []Column) (*Index, error) {
	p, err := pages.Page(brinpage.MetaBlock)
	if err != nil {
		return nil, err
	}
	meta, err := brinpage.DecodeMeta(p)
	if err != nil {
		return nil, pages.Damage(brinpage.MetaBlock, err)
	}
	return &Index{Pages: pages, Columns: columns, Meta: meta}, nil
}

// Scan tests a table's block ranges in turn. It belongs to one goroutine.
type Scan struct {
	index        *Index
	keys         []keyset.Set
	share        keyset.Share
	heapBlocks   uint32
	next, ranges uint32
}

// Start begins a search of a table of heapBlocks pages. keys has what is wanted
// of each leading column; those of columns that cannot be searched are ignored.
func (s *Scan) Start(index *Index, keys []keyset.Set, heapBlocks uint32, share keyset.Share) error {
	*s = Scan{index: index, keys: keys, share: share, heapBlocks: heapBlocks}
	for len(s.keys) > 0 && !s.tests(len(s.keys)-1) {
		s.keys = s.keys[:len(s.keys)-1]
	}
	if !slices.ContainsFunc(keys, keyset.Set.IsEmpty) && heapBlocks > 0 {
		s.ranges = (heapBlocks-1)/index.PagesPerRange + 1
	}
	s.skipOthersRanges()
	return nil
}

func (s *Scan) tests(column int) bool {
	return s.index.Columns[column].Compare != nil && !s.keys[column].IsAll()
}

func (s *Scan) skipOthersRanges() {
	for !s.Done() && !s.share.Owns(s.next) {
		s.next++
	}
}

// Done reports whether there is nothing more.
func (s *Scan) Done() bool { return s.next >= s.ranges }

// Next tests one more range, and returns its blocks. first equals end if no row there can match.
func (s *Scan) Next() (first, end uint32, err error) {
	if s.Done() {
		return 0, 0, nil
	}
	number := s.next
	s.next++
	s.skipOthersRanges()
	first = number * s.index.PagesPerRange
	possible, err := s.mayMatch(number)
	if err != nil {
		s.next = s.ranges
	}
	if err != nil || !possible {
		return first, first, err
	}
	return first, first + min(s.index.PagesPerRange, s.heapBlocks-first), nil
}

// mayMatch reports whether a range can have a wanted row, as any without a summary can.
func (s *Scan) mayMatch(number uint32) (bool, error) {
	pages := s.index.Pages
	mapBlock, mapped := s.index.MapBlock(number)
	if !mapped {
		return true, nil
	}
	p, err := pages.Page(mapBlock)
	if err != nil {
		return false, err
	}
	at, summarised, err := brinpage.Locate(p, number)
	if err != nil {
		return false, pages.Damage(mapBlock, err)
	}
	if !summarised {
		return true, nil
	}
	if p, err = pages.Page(at.Block()); err != nil {
		return false, err
	}
	possible := false
	summary, err := brinpage.SummaryAt(p, int(at.Offset()), number*s.index.PagesPerRange, len(s.index.Columns))
	if err == nil {
		possible, err = s.allows(&summary)
	}
	if err != nil {
		return false, pages.Damage(at.Block(), err)
	}
	return possible, nil
}

func (s *Scan) allows(summary *brinpage.Summary) (bool, error) {
	if summary.Placeholder || summary.Empty {
		return summary.Placeholder, nil
	}
	for i, wanted := range s.keys {
		column := &s.index.Columns[i]
		allNull, someNull := summary.Nulls(i)
		settled := !s.tests(i) || someNull && wanted.Null
		switch {
		case allNull && !settled:
			return false, nil
		case allNull:
		case settled:
			if err := column.skip(summary); err != nil {
				return false, err
			}
		default:
			if overlaps, err := column.overlaps(summary, wanted); !overlaps {
				return false, err
			}
		}
	}
	return true, nil
}

func (c *Column) skip(summary *brinpage.Summary) error {
	for _, layout := range c.Stored {
		if err := summary.Skip(layout); err != nil {
			return err
		}
	}
	return nil
}

func (c *Column) overlaps(summary *brinpage.Summary, wanted keyset.Set) (bool, error) {
	var bounds [2]types.Datum
	for i := range bounds {
		stored, err := summary.Next(c.Stored[i])
		if err != nil {
			return false, err
		}
		if bounds[i], err = c.Type.Load(stored); err != nil {
			return false, err
		}
	}
	return wanted.Overlaps(bounds[0], bounds[1], c.Compare), nil
}
