package redo

import (
	"math/bits"
	"slices"

	"github.com/pgsift/pgsift/internal/format/ginpage"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/tid"
)

// Layout: access/ginxlog.h.

// The special space of a GIN page, which starts with the link to the right.
const (
	ginCountAt = 4 // maxoff
	ginFlagsAt = 6
)

const (
	ginMetaSize = 56 // GinMetaPageData
	// ginMetaAt is where a GINUpdateMeta record has the metapage's contents.
	ginMetaAt = 16
)

// gin has no case for the halves of a split or for a vacuumed page of keys, which are always images.
func (c *change) gin() {
	special := c.p.Special()
	if c.block.WillInit {
		put32(special, noBlock)
	}
	switch c.part() {
	case part{walrecord.GINCreateIndex, 0}:
		c.makeEmptyGINMeta()
	case part{walrecord.GINCreateIndex, 1}:
		put16(special[ginFlagsAt:], ginpage.FlagLeaf)
	case part{walrecord.GINCreateTree, 0}:
		put16(special[ginFlagsAt:], ginpage.FlagData|ginpage.FlagLeaf|ginpage.FlagCompressed)
		c.setContents(ginpage.DataStart, c.main.Bytes(int(c.main.Uint32())))
	case part{walrecord.GINInsert, 0}:
		c.ginInsert()
	case part{walrecord.GINInsert, 1}, part{walrecord.GINSplit, 3}:
		changeBits(special[ginFlagsAt:], ginpage.FlagIncompleteSplit, 0)
	case part{walrecord.GINVacuumLeaf, 0}:
		c.editSegments()
	case part{walrecord.GINDeletePage, 0}:
		changeBits(special[ginFlagsAt:], 0, ginpage.FlagDeleted)
	case part{walrecord.GINDeletePage, 1}:
		if links, at := c.ginLinks(c.main.Short()); c.err == nil {
			c.setGINLinks(slices.Delete(links, at, at+ginpage.DownlinkSize))
		}
	case part{walrecord.GINDeletePage, 2}:
		c.main.Skip(4)
		put32(special, c.main.Uint32())
	case part{walrecord.GINUpdateMeta, 0}:
		c.main.Skip(ginMetaAt)
		c.makeGINMeta()
	case part{walrecord.GINUpdateMeta, 1}:
		// The pending list's last page gains a row, or else a successor.
		c.main.Skip(ginMetaAt + ginMetaSize + 4)
		if right, tuples := c.main.Uint32(), c.main.Uint32(); tuples > 0 {
			c.addPending(tuples, true)
		} else {
			put32(special, right)
		}
	case part{walrecord.GINInsertListPage, 0}:
		right := c.main.Uint32()
		put32(special, right)
		put16(special[ginFlagsAt:], ginpage.FlagList)
		c.addPending(c.main.Uint32(), right == noBlock)
		if right == noBlock {
			changeBits(special[ginFlagsAt:], 0, ginpage.FlagListFullRow)
		}
	case part{walrecord.GINDeleteListPages, 0}:
		c.makeGINMeta()
	case part{walrecord.GINDeleteListPages, c.block.ID}:
		put16(special[ginFlagsAt:], ginpage.FlagDeleted)
	default:
		c.unexpected()
	}
}

func (c *change) makeGINMeta() {
	put16(c.p.Special()[ginFlagsAt:], ginpage.FlagMeta)
	c.setContents(page.HeaderSize, c.main.Bytes(ginMetaSize))
}

// makeEmptyGINMeta makes that of an index with no pending list.
func (c *change) makeEmptyGINMeta() {
	const headAt, tailAt, ginVersionAt, ginCurrentVersion = 0, 4, 48, 2
	var meta [ginMetaSize]byte
	put32(meta[headAt:], noBlock)
	put32(meta[tailAt:], noBlock)
	put32(meta[ginVersionAt:], ginCurrentVersion)
	put16(c.p.Special()[ginFlagsAt:], ginpage.FlagMeta)
	c.setContents(page.HeaderSize, meta[:])
}

// addPending adds one row's keys to a page of the pending list, which counts the rows that end on it.
func (c *change) addPending(tuples uint32, endsRow bool) {
	for ; tuples > 0 && c.err == nil; tuples-- {
		c.add(c.nextTuple())
	}
	if count := c.p.Special()[ginCountAt:]; endsRow {
		put16(count, get16(count)+1)
	}
}

// ginInsert adds to a page of either tree. On an inner page the new item is for the left
// half of a child that split, and the item that led to that child now leads to the right half.
func (c *change) ginInsert() {
	flags := c.main.Short()
	if flags&(ginpage.FlagData|ginpage.FlagLeaf) == ginpage.FlagData|ginpage.FlagLeaf {
		c.editSegments()
		return
	}
	var rightHalf uint32
	if flags&ginpage.FlagLeaf == 0 {
		c.main.Skip(4)
		rightHalf = bits.RotateLeft32(c.main.Uint32(), 16)
	}
	line := c.data.Short()
	if flags&ginpage.FlagData != 0 {
		if links, at := c.ginLinks(line); c.err == nil {
			putBlockID(links[at:], rightHalf)
			c.setGINLinks(slices.Insert(links, at, c.data.Bytes(ginpage.DownlinkSize)...))
		}
		return
	}
	if flags&ginpage.FlagLeaf == 0 {
		page.StoreTID(c.indexTuple(line), tid.New(rightHalf, 0))
	}
	if replaces := byte(c.data.Uint16()) != 0; replaces {
		c.remove(line)
	}
	c.insert(line, c.nextTuple())
}

// ginContents returns that many bytes of a posting tree's page.
func (c *change) ginContents(size int) []byte {
	if size < 0 || ginpage.DataStart+size > c.special() {
		c.fail("the size of a posting tree's page is invalid")
		return nil
	}
	return c.p[ginpage.DataStart:][:size:size]
}

func (c *change) ginCount() int { return get16(c.p.Special()[ginCountAt:]) }

// ginLinks returns the items of a posting tree's inner page, and where one of them, counted from 1, starts.
func (c *change) ginLinks(item int) (links []byte, at int) {
	if item < 1 || item > c.ginCount() {
		c.fail("a link that it changes is not there")
	}
	return c.ginContents(c.ginCount() * ginpage.DownlinkSize), (item - 1) * ginpage.DownlinkSize
}

func (c *change) setGINLinks(links []byte) {
	c.setContents(ginpage.DataStart, links)
	put16(c.p.Special()[ginCountAt:], len(links)/ginpage.DownlinkSize)
}

// leafSegments returns the compressed TIDs of a posting tree's leaf. A leaf from
// before PostgreSQL 9.4 is converted by its first change, into a single segment.
func (c *change) leafSegments() []byte {
	special := c.p.Special()
	if get16(special[ginFlagsAt:])&ginpage.FlagCompressed != 0 {
		return c.ginContents(c.p.Lower() - ginpage.DataStart)
	}
	segment, err := ginpage.AppendMerged(nil, nil, c.ginContents(c.ginCount()*page.TIDSize))
	c.check(err)
	put16(special[ginCountAt:], 0)
	changeBits(special[ginFlagsAt:], 0, ginpage.FlagCompressed)
	return segment
}

func (c *change) nextSegment(from *walrecord.Cursor) []byte {
	ahead := *from
	size, err := ginpage.SegmentSize(ahead.Rest())
	c.check(err)
	return from.Bytes(size)
}

// editSegments follows a list of edits, which number the leaf's segments as they were before any of them.
func (c *change) editSegments() {
	const remove, insert, replace, addTIDs = 1, 2, 3, 4 // GIN_SEGMENT_DELETE, GIN_SEGMENT_INSERT, GIN_SEGMENT_REPLACE and GIN_SEGMENT_ADDITEMS
	old, passed := walrecord.Read(c.leafSegments()), 0
	edited := make([]byte, 0, page.Size)
	for edits := c.data.Short(); edits > 0 && c.err == nil; edits-- {
		number, action := int(c.data.Byte()), c.data.Byte()
		for ; passed < number; passed++ {
			edited = append(edited, c.nextSegment(&old)...)
		}
		var segment []byte
		if action != insert {
			segment = c.nextSegment(&old)
			passed++
		}
		switch action {
		case remove:
		case insert, replace:
			edited = append(edited, c.nextSegment(&c.data)...)
		case addTIDs:
			var err error
			edited, err = ginpage.AppendMerged(edited, segment, c.data.Bytes(page.TIDSize*c.data.Short()))
			c.check(err)
		default:
			c.unexpected()
		}
	}
	c.setContents(ginpage.DataStart, append(edited, old.Rest()...))
}
