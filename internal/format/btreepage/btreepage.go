// Package btreepage decodes B-tree pages: the metapage, the links between
// pages, pivot tuples and posting lists.
package btreepage

import (
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/base/simd"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/indextuple"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/tid"
)

// Layout: access/nbtree.h.

// The metapage, the special space and its btpo_flags.
const (
	// MetaBlock is where the metapage lies. As a link, it means that there is no page.
	MetaBlock = 0 // BTREE_METAPAGE
	// HighKeyLine is the line of the upper bound, on every page but a level's rightmost.
	HighKeyLine = 1 // P_HIKEY

	MetaMagic   = 0x053162 // BTREE_MAGIC
	SpecialSize = 16       // BTPageOpaqueData
)

// Bits of btpo_flags.
const (
	FlagLeaf            = 0x01  // BTP_LEAF
	FlagRoot            = 0x02  // BTP_ROOT
	FlagDeleted         = 0x04  // BTP_DELETED
	FlagMeta            = 0x08  // BTP_META
	FlagHalfDead        = 0x10  // BTP_HALF_DEAD
	flagHasGarbage      = 0x40  // BTP_HAS_GARBAGE
	FlagIncompleteSplit = 0x80  // BTP_INCOMPLETE_SPLIT
	FlagHasFullXID      = 0x100 // BTP_HAS_FULLXID
)

// Bits of t_tid's offset, in a tuple whose method bit is set.
const (
	CountMask  = 0x0FFF // BT_OFFSET_MASK
	hasHeapTID = 0x1000 // BT_PIVOT_HEAP_TID_ATTR
	IsPosting  = 0x2000 // BT_IS_POSTING
)

// Root returns the block at which searches start, or MetaBlock if the index is empty.
func Root(meta *page.Page) (uint32, error) {
	word := func(i int) uint32 { return binary.LittleEndian.Uint32(meta[page.HeaderSize+4*i:]) }
	if word(0) != MetaMagic || word(1) < 2 || word(1) > 4 {
		return 0, sqlstate.Corrupt("the page is not a B-tree metapage")
	}
	return word(2), nil
}

// Meta is BTMetaPageData.
type Meta struct {
	Root, Level, FastRoot, FastLevel uint32
	// HeapKeySpace says that a row's TID is the last part of its key, so that no two keys are equal.
	HeapKeySpace bool
}

// DecodeMeta reads the metapage.
func DecodeMeta(meta *page.Page) (Meta, error) {
	word := func(i int) uint32 { return binary.LittleEndian.Uint32(meta[page.HeaderSize+4*i:]) }
	root, err := Root(meta)
	if special := meta.Special(); err == nil && (len(special) != SpecialSize || special[12]&FlagMeta == 0) {
		err = sqlstate.Corrupt("the page is not a B-tree metapage")
	}
	return Meta{Root: root, Level: word(3), FastRoot: word(4), FastLevel: word(5), HeapKeySpace: word(1) >= 4}, err
}

// Node is a page of the tree.
type Node struct {
	Page        *page.Page
	Left, Right uint32
	// Level is 0 for a leaf.
	Level uint32
	// Gone is set for a deleted or half-dead page, of which only the links hold.
	Gone bool
	// First and Last are the lines of the data tuples; Last is First-1 if there are none.
	First, Last int
}

// Decode reads a page's header and links. It works in place, since to copy a Node that was just written stalls the processor.
func (n *Node) Decode(p *page.Page) error {
	special := p.Special()
	if len(special) != SpecialSize {
		return sqlstate.Corrupt("the page is not a B-tree page")
	}
	flags := binary.LittleEndian.Uint16(special[12:])
	n.Page, n.Gone, n.First, n.Last = p, flags&(FlagDeleted|FlagHalfDead) != 0, 1, 0
	n.Left, n.Right, n.Level = binary.LittleEndian.Uint32(special), binary.LittleEndian.Uint32(special[4:]), binary.LittleEndian.Uint32(special[8:])
	if n.Gone {
		return nil
	}
	if n.Right != MetaBlock {
		n.First = HighKeyLine + 1
	}
	n.Last = p.Lines()
	isLeaf := flags&FlagLeaf != 0
	if flags&FlagMeta != 0 || isLeaf != (n.Level == 0) || n.Last < n.First-1 || !isLeaf && n.Last < n.First {
		return sqlstate.Corrupt("the B-tree page's flags, level and contents disagree")
	}
	return nil
}

// IsDeleted tells a Gone page that has been unlinked from one that is half dead.
func (n *Node) IsDeleted() bool { return n.Page.Special()[12]&FlagDeleted != 0 }

// HasGarbage reports whether some entries may be marked dead, as only a leaf's can be.
func (n *Node) HasGarbage() bool { return n.Page.Special()[12]&flagHasGarbage != 0 }

// IsSplitIncomplete reports whether the page's right sibling has no downlink yet.
func (n *Node) IsSplitIncomplete() bool { return n.Page.Special()[12]&FlagIncompleteSplit != 0 }

// IsSoundPivot reports whether a pivot other than minus infinity has a count of keys that truncation could have left.
func IsSoundPivot(t indextuple.Tuple, keyColumns int, heapKeySpace bool) bool {
	if !t.HasMethodBit() {
		return !heapKeySpace
	}
	offset := t.TID().Offset()
	count := int(offset & CountMask)
	return offset&IsPosting == 0 && count >= 1 && count <= keyColumns && (offset&hasHeapTID == 0 || count == keyColumns)
}

// PivotTID returns the heap TID that ends a pivot's key, or 0 if that was truncated.
func PivotTID(t indextuple.Tuple) tid.TID {
	if !t.HasMethodBit() || t.TID().Offset()&hasHeapTID == 0 || len(t) < indextuple.HeaderSize+page.TIDSize {
		return 0
	}
	return page.LoadTID(t[len(t)-page.TIDSize:])
}

// KeyCount returns how many of the index's key columns a tuple has. A pivot may
// lack the last ones, which then stand for minus infinity.
func KeyCount(t indextuple.Tuple, keyColumns int) int {
	if offset := t.TID().Offset(); t.HasMethodBit() && offset&IsPosting == 0 {
		return min(int(offset&CountMask), keyColumns)
	}
	return keyColumns
}

// Child returns the page that a line of an inner page leads to.
func (n *Node) Child(line int) (uint32, error) {
	t, err := indextuple.At(n.Page, line)
	if err != nil {
		return 0, err
	}
	return t.TID().Block(), nil
}

// AppendTIDs appends, in order, the heap TIDs of lines first to last of a leaf.
func (n *Node) AppendTIDs(dst []tid.TID, first, last int) ([]tid.TID, error) {
	p := n.Page
	for line := first; line <= last; line++ {
		t := indextuple.Tuple(p.Item(p.Line(line), indextuple.HeaderSize))
		if t == nil {
			return nil, invalidLine(line)
		}
		header := t.TID()
		if !t.HasMethodBit() {
			dst = append(dst, header)
			continue
		}
		start, end, valid := postingList(t)
		if !valid {
			return nil, invalidList(line)
		}
		// Lists ascend but lie in descending order, which the processor's own prefetching does not follow.
		if line < last && len(t) > 4*simd.CacheLine {
			simd.PrefetchRange(p.Item(p.Line(line+1), 0))
		}
		dst = page.AppendTIDs(dst, t[start-2:end])
	}
	return dst, nil
}

// HeapEnd returns the block after the highest that a leaf has a row in.
func (n *Node) HeapEnd() (heapEnd uint32, _ error) {
	p := n.Page
	for line := n.First; line <= n.Last; line++ {
		t := indextuple.Tuple(p.Item(p.Line(line), indextuple.HeaderSize))
		if t == nil {
			return 0, invalidLine(line)
		}
		highest := t.TID()
		if t.HasMethodBit() {
			_, end, valid := postingList(t)
			if !valid {
				return 0, invalidList(line)
			}
			highest = page.LoadTID(t[end-page.TIDSize:])
		}
		heapEnd = max(heapEnd, highest.Block()+1)
	}
	return heapEnd, nil
}

// KeySize returns the bytes of a leaf's tuple that come before any posting list.
func KeySize(t indextuple.Tuple) int {
	if !t.HasMethodBit() {
		return len(t)
	}
	start, _, _ := postingList(t)
	return start
}

// TIDCount returns how many rows a leaf's tuple stands for.
func TIDCount(t indextuple.Tuple) int {
	if !t.HasMethodBit() {
		return 1
	}
	return int(t.TID().Offset() & CountMask)
}

// postingList returns where the ascending TIDs lie in a leaf's tuple whose method bit is set.
func postingList(t indextuple.Tuple) (start, end int, valid bool) {
	header := t.TID()
	start = int(header.Block())
	end = start + int(header.Offset()&CountMask)*page.TIDSize
	return start, end, header.Offset()&IsPosting != 0 && start >= indextuple.HeaderSize && end <= len(t)
}

func invalidLine(line int) error {
	return sqlstate.Corrupt("line pointer %d points outside the page", line)
}

func invalidList(line int) error {
	return sqlstate.Corrupt("the posting list at line %d is invalid", line)
}
