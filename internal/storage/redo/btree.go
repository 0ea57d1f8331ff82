package redo

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/pgsift/pgsift/internal/format/btreepage"
	"github.com/pgsift/pgsift/internal/format/indextuple"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/tid"
)

// Layout: access/nbtxlog.h.

// The special space of a B-tree page.
const (
	btreeLeftAt  = 0  // btpo_prev
	btreeRightAt = 4  // btpo_next
	btreeLevelAt = 8  // btpo_level
	btreeFlagsAt = 12 // btpo_flags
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
		changeBits(c.p.Special()[btreeFlagsAt:], btreepage.FlagIncompleteSplit, 0)
	case part{walrecord.BTreeNewRoot, 0}:
		c.main.Skip(4)
		c.setNode(0, 0, c.main.Uint32(), btreepage.FlagRoot)
		c.addStacked()
	case part{walrecord.BTreeInsertMeta, 2}, part{walrecord.BTreeNewRoot, 2}, part{walrecord.BTreeUnlinkMeta, 4},
		part{walrecord.BTreeMetaCleanup, 0}:
		c.makeBTreeMeta()
	case part{walrecord.BTreeDeduplicate, 0}:
		c.deduplicate()
	case part{walrecord.BTreeDelete, 0}:
		c.deleteEntries()
	case part{walrecord.BTreeVacuum, 0}:
		c.vacuumEntries()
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
		flags |= btreepage.FlagLeaf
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
	for _, tuple := range c.stacked() {
		c.add(tuple)
	}
}

// stacked reads such tuples, and returns them in the order of their lines.
func (c *change) stacked() (tuples [][]byte) {
	for c.data.Len() > 0 && c.err == nil {
		tuples = append(tuples, c.nextTuple())
	}
	slices.Reverse(tuples)
	return tuples
}

// leftHighKey reads that of a page that splits. Before keys were truncated, a leaf's was
// not logged, since it is the right half's first entry.
func (c *change) leftHighKey() []byte {
	right := c.record.Block(1)
	if c.data.Len() > 0 || right == nil || c.facts.BTree.MetaVersion == 0 {
		return c.nextTuple()
	}
	c.data = walrecord.Read(right.Data)
	tuples, first := c.stacked(), 0
	if hasHighKey := c.record.Block(2) != nil; hasHighKey {
		first = 1
	}
	if first >= len(tuples) {
		c.fail("the right half is empty")
		return nil
	}
	return tuples[first]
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
	level, firstMoved, newLine, postingIndex := c.main.Uint32(), c.main.Short(), c.main.Short(), 0
	if c.facts.BTree.PostingLists {
		postingIndex = c.main.Short()
	}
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
	c.add(c.leftHighKey())
	for line := old.firstEntryLine(); line <= firstMoved && old.err == nil; line++ {
		if staysLeft && line == newLine {
			c.add(added)
		}
		if line < firstMoved {
			c.add(old.indexTuple(line))
		}
	}
	c.checkCopy(&old)
	c.setNode(get32(before.Special()[btreeLeftAt:]), c.numberOf(1), level, btreepage.FlagIncompleteSplit)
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
	c.checkCopy(&old)
	if runs.Len() > 0 {
		c.fail("the entries to merge are not there")
	}
}

func (c *change) deleteEntries() {
	switch facts := &c.facts.BTree; {
	case facts.DeletedAt != 0:
		c.main.Skip(facts.DeletedAt)
		c.removeEntries(c.main.Rest())
	case facts.DeleteShrinks:
		c.main.Skip(4)
		c.vacuumEntries()
	default:
		c.removeEntries(c.data.Rest())
	}
}

// vacuumEntries takes TIDs out of some posting lists, and other entries out whole.
func (c *change) vacuumEntries() {
	if !c.facts.BTree.PostingLists {
		c.removeEntries(c.data.Rest())
		return
	}
	removed, shrunk := c.data.Shorts(c.main.Short()), c.data.Shorts(c.main.Short())
	for i := 0; i < shrunk.Len() && c.err == nil; i++ {
		c.shrinkPosting(shrunk.At(i), c.data.Shorts(c.data.Short()))
	}
	c.removeEntries(removed)
}

func (c *change) removeEntries(removed walrecord.Shorts) {
	// PostgreSQL closes up after so few entries one at a time, and lays the page out anew after more.
	const fewEntries = 2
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
	c.compact(c.facts)
}

// makeHalfDead reads a leaf's siblings, and the top of the branch that is deleted
// with it, which it keeps in place of a high key.
func (c *change) makeHalfDead() {
	c.setNode(c.main.Uint32(), c.main.Uint32(), 0, btreepage.FlagHalfDead)
	link := c.allot(btreepage.HighKeyLine, indextuple.HeaderSize)
	top := c.main.Uint32()
	putBlockID(link, top)
	put16(link[infoAt:], indextuple.HeaderSize)
	if c.facts.BTree.MarksPivots {
		changeBits(link[infoAt:], 0, indextuple.MethodBit)
	} else if top != noBlock {
		page.StoreTID(link, tid.New(top, btreepage.HighKeyLine))
	}
}

// unlink takes a page out from between its siblings.
func (c *change) unlink() {
	const target, leftSibling, rightSibling, leaf, metapage = 0, 1, 2, 3, 4
	if kind := c.record.Kind; kind != walrecord.BTreeUnlink && kind != walrecord.BTreeUnlinkMeta || c.block.ID >= metapage {
		c.unexpected()
		return
	}
	left, right := c.main.Uint32(), c.main.Uint32()
	var level uint32
	var reusableAfter []byte
	if c.facts.BTree.FullDeletionXID {
		level = c.main.Uint32()
		c.main.Skip(4)
		reusableAfter = c.main.Bytes(8)
	}
	switch c.block.ID {
	case target:
		if !c.facts.BTree.FullDeletionXID {
			c.markDeletedInPlaceOfLevel(left, right, c.record.Block(leaf) == nil)
			return
		}
		c.setNode(left, right, level, btreepage.FlagDeleted|btreepage.FlagHasFullXID)
		c.setContents(page.HeaderSize, reusableAfter)
	case leftSibling:
		put32(c.p.Special()[btreeRightAt:], right)
	case rightSibling:
		put32(c.p.Special()[btreeLeftAt:], left)
	case leaf:
		c.makeHalfDead()
	}
}

// markDeletedInPlaceOfLevel makes a deleted page whose level gives way to the transaction after which it can be used again.
func (c *change) markDeletedInPlaceOfLevel(left, right uint32, isLeaf bool) {
	const halfDeadBytes = 12
	c.main.Skip(halfDeadBytes)
	flags := btreepage.FlagDeleted
	if isLeaf {
		flags |= btreepage.FlagLeaf
	}
	c.setNode(left, right, c.main.Uint32(), flags)
}

// makeBTreeMeta turns an xl_btree_metadata into a BTMetaPageData.
func (c *change) makeBTreeMeta() {
	const versionAt, rootAt, cleanupAt, heapTuplesAt, allEqualImageAt, size = 4, 8, 24, 32, 40, 48
	facts := &c.facts.BTree
	var meta [size]byte
	put32(meta[:], btreepage.MetaMagic)
	put32(meta[versionAt:], facts.MetaVersion)
	if facts.MetaVersion == 0 {
		put32(meta[versionAt:], c.data.Uint32())
	}
	copy(meta[rootAt:], c.data.Bytes(cleanupAt-rootAt))
	if facts.MetaBytes > cleanupAt {
		put32(meta[cleanupAt:], c.data.Uint32())
	}
	binary.LittleEndian.PutUint64(meta[heapTuplesAt:], math.Float64bits(-1))
	if facts.MetaCountsTuples {
		c.data.Skip((len(c.block.Data) - c.data.Len()) % 8) // padding
		copy(meta[heapTuplesAt:], c.data.Bytes(8))
	}
	if facts.MetaBytes > allEqualImageAt {
		meta[allEqualImageAt] = c.data.Byte()
	}
	c.setContents(page.HeaderSize, meta[:facts.MetaBytes])
	put16(c.p.Special()[btreeFlagsAt:], btreepage.FlagMeta)
}
