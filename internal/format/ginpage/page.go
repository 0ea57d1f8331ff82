// Package ginpage decodes GIN pages: the metapage, the tree of keys, the
// pending list, and the posting lists and posting trees that hold each key's TIDs.
package ginpage

import (
	"encoding/binary"
	"math"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/page"
)

// Layout: access/ginblock.h.

// The special space, the metapage and the flags of a page.
const (
	// MetaBlock is where the metapage lies.
	MetaBlock = 0 // GIN_METAPAGE_BLKNO
	// RootBlock is where the root of the entry tree always lies.
	RootBlock = 1 // GIN_ROOT_BLKNO
	// NoBlock is a link that leads nowhere.
	NoBlock = math.MaxUint32 // InvalidBlockNumber

	SpecialSize   = 8                    // GinPageOpaqueData
	versionOffset = page.HeaderSize + 48 // ginVersion
	newestVersion = 2                    // GIN_CURRENT_VERSION
)

// Bits of a page's flags.
const (
	FlagData            = 0x01 // GIN_DATA
	FlagLeaf            = 0x02 // GIN_LEAF
	FlagDeleted         = 0x04 // GIN_DELETED
	FlagMeta            = 0x08 // GIN_META
	FlagList            = 0x10 // GIN_LIST
	FlagListFullRow     = 0x20 // GIN_LIST_FULLROW
	FlagIncompleteSplit = 0x40 // GIN_INCOMPLETE_SPLIT
	FlagCompressed      = 0x80 // GIN_COMPRESSED
)

// Kind is the structure that a page belongs to.
type Kind uint8

// The kinds of page.
const (
	EntryTree   Kind = 0
	PostingTree Kind = FlagData
	PendingList Kind = FlagList
	meta        Kind = FlagMeta
)

// Node is a page with its flags and link decoded.
type Node struct {
	Page  *page.Page
	Right uint32
	Leaf  bool
	// Deleted is set for a posting tree's page of which only Right holds.
	Deleted bool

	compressed bool
	// count is the number of fixed-size items on a posting tree's page.
	count int
}

// Decode reads a page that must be of the given kind.
func Decode(p *page.Page, kind Kind) (Node, error) {
	special := p.Special()
	if len(special) != SpecialSize {
		return Node{}, sqlstate.Corrupt("the page is not a GIN page")
	}
	flags := binary.LittleEndian.Uint16(special[6:])
	n := Node{
		Page:       p,
		Right:      binary.LittleEndian.Uint32(special),
		Leaf:       flags&FlagLeaf != 0,
		Deleted:    flags&FlagDeleted != 0,
		compressed: flags&FlagCompressed != 0,
		count:      int(binary.LittleEndian.Uint16(special[4:])),
	}
	switch {
	case kind == PostingTree && n.Deleted && n.Right != NoBlock:
	case n.Deleted || Kind(flags&(FlagData|FlagMeta|FlagList)) != kind:
		return Node{}, sqlstate.Corrupt("a link leads to the wrong kind of GIN page, with flags %#x", flags)
	case kind == EntryTree && p.Lines() == 0 && (!n.Leaf || n.Right != NoBlock):
		return Node{}, sqlstate.Corrupt("a page of the entry tree is empty")
	case kind == PostingTree && !n.fitsItsItems():
		return Node{}, sqlstate.Corrupt("the size of a posting tree's page is invalid")
	}
	return n, nil
}

// PendingHead returns the first block of the pending list, or NoBlock.
func PendingHead(metapage *page.Page) (uint32, error) {
	if _, err := Decode(metapage, meta); err != nil {
		return 0, err
	}
	switch version := binary.LittleEndian.Uint32(metapage[versionOffset:]); {
	case version == 0:
		return 0, sqlstate.Unsupported("a GIN index made before PostgreSQL 9.1").
			WithHint("It may lack entries. SET enable_bitmapscan = off to read the table without it.")
	case version > newestVersion:
		return 0, sqlstate.Corrupt("the GIN metapage has the unknown version %d", version)
	}
	return binary.LittleEndian.Uint32(metapage[page.HeaderSize:]), nil
}
