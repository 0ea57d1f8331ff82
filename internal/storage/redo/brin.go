package redo

import (
	"github.com/pgsift/pgsift/internal/format/brinpage"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/tid"
)

// Layout: access/brin_xlog.h.

const (
	brinTypeAt = 6

	brinLastMapAt = page.HeaderSize + 12 // lastRevmapPage
)

func (c *change) brin() {
	pageType := c.p.Special()[brinTypeAt:]
	switch c.part() {
	case part{walrecord.BRINCreate, 0}:
		put16(pageType, brinpage.TypeMeta)
		pagesPerRange, version := c.main.Uint32(), c.main.Uint16()
		put32(c.p[page.HeaderSize:], brinpage.MetaMagic)
		put32(c.p[page.HeaderSize+4:], uint32(version))
		put32(c.p[page.HeaderSize+8:], pagesPerRange)
		c.setLastMapPage(0)
	case part{walrecord.BRINExtendMap, 0}:
		c.setLastMapPage(c.main.Uint32())
	case part{walrecord.BRINExtendMap, 1}:
		put16(pageType, brinpage.TypeMap)
	case part{walrecord.BRINInsert, 0}, part{walrecord.BRINInsert, 1}:
		c.addSummary()
	case part{walrecord.BRINUpdate, 0}, part{walrecord.BRINUpdate, 1}:
		c.main.Skip(4)
		c.addSummary()
	case part{walrecord.BRINUpdate, 2}:
		c.removeSummary(c.main.Short())
	case part{walrecord.BRINSamePageUpdate, 0}:
		c.replace(c.main.Short(), c.data.Bytes(max(c.data.Len(), 1)))
	case part{walrecord.BRINDesummarize, 0}:
		pagesPerRange := c.main.Uint32()
		c.mapRange(c.main.Uint32(), pagesPerRange, tid.New(noBlock, 0))
	case part{walrecord.BRINDesummarize, 1}:
		c.main.Skip(8)
		c.removeSummary(c.main.Short())
	default:
		c.unexpected()
	}
}

func (c *change) setLastMapPage(block uint32) {
	var field [4]byte
	put32(field[:], block)
	c.setContents(brinLastMapAt, field[:])
}

// addSummary puts a summary on the record's first page, and its place in the map, which is the second.
func (c *change) addSummary() {
	heapBlock, pagesPerRange, line := c.main.Uint32(), c.main.Uint32(), c.main.Uint16()
	if c.block.ID != 0 {
		c.mapRange(heapBlock, pagesPerRange, tid.New(c.numberOf(0), line))
		return
	}
	put16(c.p.Special()[brinTypeAt:], brinpage.TypeRegular)
	copy(c.allot(int(line), len(c.block.Data)), c.block.Data)
}

// removeSummary leaves the other summaries at their lines, since the map points at them.
func (c *change) removeSummary(line int) {
	c.vacate(line)
	if line == c.p.Lines() && c.err == nil {
		c.setLines(line - 1)
	}
}

func (c *change) mapRange(heapBlock, pagesPerRange uint32, summary tid.TID) {
	if pagesPerRange == 0 {
		c.fail("its ranges have no pages")
		return
	}
	page.StoreTID(c.p[page.HeaderSize+heapBlock/pagesPerRange%brinpage.RangesPerMapPage*page.TIDSize:], summary)
}
