// Package ginpage decodes GIN pages: the metapage, the tree of keys, the
// pending list, and the posting lists and posting trees that hold each key's TIDs.
package ginpage

import (
	"encoding/binary"
	"math"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/page"
)

const (
	// MetaBlock is where the metapage lies.
	MetaBlock = 0
	// RootBlock is where the root of the entry tree always lies.
	RootBlock = 1
	// NoBlock is a link that leads nowhere.
	NoBlock = math.MaxUint32

	specialSize   = 8
	versionOffset = page.HeaderSize + 48
	newestVersion = 2
)

// Bits of a page's flags.
const (
	flagData       = 0x01
	flagLeaf       = 0x02
	flagDeleted    = 0x04
	flagMeta       = 0x08
	flagList       = 0x10
	flagCompressed = 0x80
)

// Kind is the structure that a page belongs to.
type Kind uint8

// The kinds of page.
const (
	EntryTree   Kind = 0
	PostingTree Kind = flagData
	PendingList Kind = flagList
	meta        Kind = flagMeta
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
	if len(special) != specialSize {
		return Node{}, sqlstate.Corrupt("the page is not a GIN page")
	}
	flags := binary.LittleEndian.Uint16(special[6:])
	n := Node{
		Page:       p,
		Right:      binary.LittleEndian.Uint32(special),
		Leaf:       flags&flagLeaf != 0,
		Deleted:    flags&flagDeleted != 0,
		compressed: flags&flagCompressed != 0,
		count:      int(binary.LittleEndian.Uint16(special[4:])),
	}
	switch {
	case kind == PostingTree && n.Deleted && n.Right != NoBlock:
	case n.Deleted || Kind(flags&(flagData|flagMeta|flagList)) != kind:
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
