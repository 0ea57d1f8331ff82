package redo

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/pgsift/pgsift/internal/format/btreepage"
	"github.com/pgsift/pgsift/internal/format/indextuple"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/walrecord"
)

// The special space of a B-tree page.
const (
	btreeLeftAt      = 0
	btreeRightAt     = 4
	btreeLevelAt     = 8
	btreeFlagsAt     = 12
	btreeSpecialSize = 16
)

// A B-tree page's flags.
const (
	btreeLeaf            = 0x001
	btreeRoot            = 0x002
	btreeDeleted         = 0x004
	btreeMeta            = 0x008
	btreeHalfDead        = 0x010
	btreeIncompleteSplit = 0x080
	btreeHasFullXID      = 0x100
)

// part is a kind of record with the ID of one of its pages.
type part struct {
	kind walrecord.Kind
	id   uint8
}

func (c *change) part() part { return part{c.record.Kind, c.block.ID} }

func (c *change) btree() {
	switch c.part() {
	case part{walrecord.BTreeInsertLeaf, 0}, part{walrecord.BTreeInsertUpper, 0}, part{walrecord.BTreeInsertMeta, 0}:
		c.insert(c.main.Short(), c.nextTuple())
	case part{walrecord.BTreeInsertPosting, 0}:
		line, index := c.main.Short(), c.data.Short()
		c.insert(line, c.swapIntoPosting(line-1, index, c.nextTuple()))
	case part{walrecord.BTreeSplitLeft, 0}, part{walrecord.BTreeSplitRight, 0}:
		c.keepLeftHalf()
	case part{walrecord.BTreeSplitLeft, 1}, part{walrecord.BTreeSplitRight, 1}:
		c.makeRightHalf()
	case part{walrecord.BTreeSplitLeft, 2}, part{walrecord.BTreeSplitRight, 2}:
		put32(c.p.Special()[btreeLeftAt:], c.numberOf(1))
	case part{walrecord.BTreeInsertUpper, 1}, part{walrecord.BTreeInsertMeta, 1}, part{walrecord.BTreeNewRoot, 1},
		part{walrecord.BTreeSplitLeft, 3}, part{walrecord.BTreeSplitRight, 3}:
		// The page is the child whose right half now has a link from above.
		changeBits(c.p.Special()[btreeFlagsAt:], btreeIncompleteSplit, 0)
	case part{walrecord.BTreeNewRoot, 0}:
		c.main.Skip(4)
		c.setNode(0, 0, c.main.Uint32(), btreeRoot)
		c.addStacked()
	case part{walrecord.BTreeInsertMeta, 2}, part{walrecord.BTreeNewRoot, 2}, part{walrecord.BTreeUnlinkMeta, 4},
		part{walrecord.BTreeMetaCleanup, 0}:
		c.makeBTreeMeta()
	case part{walrecord.BTreeDeduplicate, 0}:
		c.deduplicate()
	case part{walrecord.BTreeDelete, 0}:
		c.main.Skip(4)
		c.removeEntries()
	case part{walrecord.BTreeVacuum, 0}:
		c.removeEntries()
	case part{walrecord.BTreeHalfDead, 0}:
		c.main.Skip(8)
		c.makeHalfDead()
	case part{walrecord.BTreeHalfDead, 1}:
		// The dying child's key range goes to its right sibling.
		line := c.main.Short()
		copy(c.indexTuple(line), c.indexTuple(line + 1)[:4])
		c.remove(line + 1)
	default:
		c.unlink()
	}
}

func (c *change) setNode(left, right, level uint32, flags int) {
	if level == 0 {
		flags |= btreeLeaf
	}
	special := c.p.Special()
	clear(special)
	put32(special[btreeLeftAt:], left)
	put32(special[btreeRightAt:], right)
	put32(special[btreeLevelAt:], level)
	put16(special[btreeFlagsAt:], flags)
}

func (e *editor) firstEntryLine() int {
	if get32(e.p.Special()[btreeRightAt:]) == btreepage.MetaBlock {
		return 1
	}
	return btreepage.HighKeyLine + 1
}

// addStacked adds the block's tuples, which are logged as they lie in a page: the last line's first.
func (c *change) addStacked() {
	var tuples [][]byte
	for c.data.Len() > 0 && c.err == nil {
		tuples = append(tuples, c.nextTuple())
	}
	for _, tuple := range slices.Backward(tuples) {
		c.add(tuple)
	}
}

func (c *change) makeRightHalf() {
	var right uint32
	if sibling := c.record.Block(2); sibling != nil {
		right = sibling.Number
	}
	c.setNode(c.numberOf(0), right, c.main.Uint32(), 0)
	c.addStacked()
}

// keepLeftHalf leaves a page that splits with its new high key and its first entries.
func (c *change) keepLeftHalf() {
	level, firstMoved, newLine, postingIndex := c.main.Uint32(), c.main.Short(), c.main.Short(), c.main.Short()
	staysLeft := c.record.Kind == walrecord.BTreeSplitLeft
	var added []byte
	if staysLeft || postingIndex != 0 {
		added = c.nextTuple()
	}
	if postingIndex != 0 {
		added = c.swapIntoPosting(newLine-1, postingIndex, added)
	}
	before := *c.p
	old := editor{p: &before}
	c.empty()
	c.add(c.nextTuple())
	for line := old.firstEntryLine(); line <= firstMoved && old.err == nil; line++ {
		if staysLeft && line == newLine {
			c.add(added)
		}
		if line < firstMoved {
			c.add(old.indexTuple(line))
		}
	}
	c.checkCopy(&old)
	c.setNode(get32(before.Special()[btreeLeftAt:]), c.numberOf(1), level, btreeIncompleteSplit)
}

// deduplicate merges runs of entries, each given by its first line and its length, into posting lists.
func (c *change) deduplicate() {
	runs := c.data.Shorts(2 * c.main.Short())
	before := *c.p
	old := editor{p: &before}
	c.empty()
	var merged []byte
	for line := 1; line <= before.Lines() && old.err == nil; {
		if runs.Len() == 0 || runs.At(0) != line || runs.At(1) == 0 {
			c.add(old.indexTuple(line))
			line++
			continue
		}
		key, _ := old.entry(line)
		merged = merged[:0]
		for end := line + runs.At(1); line < end && old.err == nil; line++ {
			_, tids := old.entry(line)
			merged = append(merged, tids...)
		}
		c.add(joinEntry(key, merged))
		runs = runs[4:]
	}
	if c.checkCopy(&old); runs.Len() > 0 {
		c.fail("the entries to merge are not there")
	}
}

// removeEntries takes TIDs out of some posting lists, and other entries out whole.
func (c *change) removeEntries() {
	// PostgreSQL closes up after so few entries one at a time, and lays the page out anew after more.
	const fewEntries = 2
	removed, shrunk := c.data.Shorts(c.main.Short()), c.data.Shorts(c.main.Short())
	for i := 0; i < shrunk.Len() && c.err == nil; i++ {
		c.shrinkPosting(shrunk.At(i), c.data.Shorts(c.data.Short()))
	}
	if removed.Len() <= fewEntries {
		for i := removed.Len() - 1; i >= 0; i-- {
			c.remove(removed.At(i))
		}
		return
	}
	kept := 0
	for line := 1; line <= c.p.Lines(); line++ {
		if removed.Len() > 0 && removed.At(0) == line {
			removed = removed[2:]
			continue
		}
		kept++
		put32(c.p[page.LineOffset(kept):], uint32(c.p.Line(line)))
	}
	if removed.Len() > 0 {
		c.fail("the entries to remove are not there")
	}
	c.setLines(kept)
	c.compact()
}

// makeHalfDead reads a leaf's siblings, and the top of the branch that is deleted
// with it, which it keeps in place of a high key.
func (c *change) makeHalfDead() {
	c.setNode(c.main.Uint32(), c.main.Uint32(), 0, btreeHalfDead)
	link := c.allot(btreepage.HighKeyLine, indextuple.HeaderSize)
	putBlockID(link, c.main.Uint32())
	put16(link[infoAt:], indextuple.HeaderSize|methodBit)
}

// unlink takes a page out from between its siblings.
func (c *change) unlink() {
	const target, leftSibling, rightSibling, leaf, metapage = 0, 1, 2, 3, 4
	if kind := c.record.Kind; kind != walrecord.BTreeUnlink && kind != walrecord.BTreeUnlinkMeta || c.block.ID >= metapage {
		c.unexpected()
		return
	}
	left, right, level := c.main.Uint32(), c.main.Uint32(), c.main.Uint32()
	c.main.Skip(4)
	reusableAfter := c.main.Bytes(8)
	switch c.block.ID {
	case target:
		c.setNode(left, right, level, btreeDeleted|btreeHasFullXID)
		c.setContents(page.HeaderSize, reusableAfter)
	case leftSibling:
		put32(c.p.Special()[btreeRightAt:], right)
	case rightSibling:
		put32(c.p.Special()[btreeLeftAt:], left)
	case leaf:
		c.makeHalfDead()
	}
}

func (c *change) makeBTreeMeta() {
	// The record has the six words that follow the magic number, and the last flag.
	const magic, wordsSize, rowCountAt, flagAt, size = 0x053162, 24, 32, 40, 48
	var meta [size]byte
	put32(meta[:], magic)
	copy(meta[4:], c.data.Bytes(wordsSize))
	binary.LittleEndian.PutUint64(meta[rowCountAt:], math.Float64bits(-1))
	meta[flagAt] = c.data.Byte()
	c.setContents(page.HeaderSize, meta[:])
	put16(c.p.Special()[btreeFlagsAt:], btreeMeta)
}
