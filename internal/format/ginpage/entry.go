package ginpage

import (
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/indextuple"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/tid"
)

// Layout: access/ginblock.h.

// Category tells a key from the placeholders that stand in for one.
type Category uint8

// The categories, in the order in which they sort within a column.
const (
	Value     Category = iota // GIN_CAT_NORM_KEY
	NullKey                   // GIN_CAT_NULL_KEY, such as a NULL element of an array
	EmptyItem                 // GIN_CAT_EMPTY_ITEM: a row's value that has no keys
	NullItem                  // GIN_CAT_NULL_ITEM: a row's value that is NULL
)

// What t_tid holds in a leaf of the entry tree.
const (
	treeMarker     = 0xFFFF  // GIN_TREE_POSTING: in place of the count: the block is a posting tree's root
	listCompressed = 1 << 31 // GIN_ITUP_COMPRESSED: beside the list's offset within the tuple
)

var (
	columnLayout = attr.Layout{Length: 2, Align: 2}

	errKey  = sqlstate.Corrupt("a GIN entry has an invalid column or category")
	errList = sqlstate.Corrupt("a posting list does not agree with its entry")
)

// Key is the key of a tuple in the entry tree or the pending list.
type Key struct {
	// Column counts from 0.
	Column   int
	Category Category

	values indextuple.Values
}

// Open decodes all but the value of a tuple's key, in an index of so many columns.
func (k *Key) Open(t indextuple.Tuple, columns int) error {
	k.Column, k.Category, k.values = 0, Value, t.Values()
	if columns > 1 {
		number, err := k.values.Next(columnLayout)
		if err != nil || number == nil {
			return errKey
		}
		k.Column = int(binary.LittleEndian.Uint16(number)) - 1
		if k.Column < 0 || k.Column >= columns {
			return errKey
		}
	}
	if !t.HasNulls() {
		return nil
	}
	// The category lies where the value would.
	at := k.values.Offset()
	if at >= len(t) || Category(t[at]) == Value || Category(t[at]) > NullItem {
		return errKey
	}
	k.Category = Category(t[at])
	return nil
}

// Stored returns the bytes of a key whose category is Value. Call it once for each Open.
func (k *Key) Stored(layout attr.Layout) ([]byte, error) { return k.values.Next(layout) }

// Child returns the page that a tuple of an inner entry page leads to. The
// tuple's key is the highest there, except at the right end of a level.
func Child(t indextuple.Tuple) uint32 { return t.TID().Block() }

// TreeRoot returns the root of a leaf entry's posting tree, if it has one rather than a list.
func TreeRoot(t indextuple.Tuple) (block uint32, found bool) {
	header := t.TID()
	return header.Block(), header.Offset() == treeMarker
}

// ListLength returns the number of TIDs in a leaf entry that has no posting tree.
func ListLength(t indextuple.Tuple) int { return int(t.TID().Offset()) }

// AppendList appends the TIDs of a leaf entry that has no posting tree.
func AppendList(dst []tid.TID, t indextuple.Tuple) ([]tid.TID, error) {
	count, place := ListLength(t), t.TID().Block()
	start := int(place &^ listCompressed)
	switch {
	case count == 0:
		return dst, nil
	case start < indextuple.HeaderSize || start > len(t):
		return nil, errList
	case place&listCompressed == 0:
		if count*page.TIDSize > len(t)-start {
			return nil, errList
		}
		return appendPlain(dst, t[start:][:count*page.TIDSize]), nil
	}
	segment, _, err := cutSegment(t[start:])
	if err != nil {
		return nil, err
	}
	want := len(dst) + count
	if dst, err = appendSegment(dst, segment); err == nil && len(dst) != want {
		return nil, errList
	}
	return dst, err
}
