package verify

import (
	"encoding/binary"
	"slices"

	"github.com/pgsift/pgsift/internal/access/gin"
	"github.com/pgsift/pgsift/internal/format/ginpage"
	"github.com/pgsift/pgsift/tid"
)

// Most keys are integers, or the like, straight from a column. They need none of the general way's steps.

// hasWordKeys reports whether a column's keys are their own hashes.
func (x *index) hasWordKeys(c keyColumn) bool {
	switch {
	case c.isUnknown || c.number <= 0:
		return false
	case x.gin == nil:
		return c.typ == nil && (c.layout.Length == 4 || c.layout.Length == 8)
	}
	class := x.gin.Columns[0].Class
	return len(x.columns) == 1 && c.isOwnHash && (class == gin.Arrays || x.table.heap.Columns[c.number-1].Type == c.typ)
}

// addWords is add for such an index. It reports whether it served, which it does not for a NULL.
func (k *rowKeyer) addWords(row tid.TID) bool {
	key, stored := mix(0, 0), k.row.stored
	for i := range k.columns {
		at := k.columns[i].number - 1
		switch {
		case at >= len(stored) || stored[at] == nil:
			return false
		case k.gin != nil:
			return k.addGINWords(stored[at], row)
		case k.columns[i].layout.Length == 4:
			key = mix(key, uint64(binary.LittleEndian.Uint32(stored[at])))
		default:
			key = mix(key, binary.LittleEndian.Uint64(stored[at]))
		}
	}
	k.sum += pairHash(key, row)
	return true
}

func (k *rowKeyer) addGINWords(stored []byte, row tid.TID) bool {
	words, areWords := k.ginKeys.AppendWords(k.words[:0], 0, stored)
	k.words = words
	if !areWords {
		return false
	}
	if !slices.IsSorted(words) {
		slices.Sort(words)
	}
	for i, word := range words {
		if i == 0 || word != words[i-1] {
			k.sum += pairHash(mix(ginKind(0, ginpage.Value), uint64(word)), row)
		}
	}
	return true
}
