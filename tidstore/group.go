package tidstore

import (
	"math/bits"
	"slices"

	"github.com/pgsift/pgsift/tid"
)

// MaxOffset is the highest offset that a store can hold.
const MaxOffset = 1<<offsetBits - 1

const (
	offsetBits  = 11
	groupBits   = 6
	groupBlocks = 1 << groupBits
	// A TID has its block from bit blockShift, and so its group's key from keyShift.
	blockShift = 16
	keyShift   = blockShift + groupBits
)

// group gathers the rows of one key, in the order of their blocks.
type group struct {
	key uint64
	// present has a bit for each block that has offsets.
	present uint64
	// Row r is offsets[bounds[r]:bounds[r+1]].
	rows    int
	bounds  [groupBlocks + 1]int32
	offsets []uint16
	highest uint16
}

func (g *group) reset(key uint64) {
	g.key, g.present, g.rows, g.offsets, g.highest = key, 0, 0, g.offsets[:0], 0
}

func (g *group) row(r int) []uint16 { return g.offsets[g.bounds[r]:g.bounds[r+1]] }

// endRow makes a block's row of the offsets added since the last row, of which there are some.
func (g *group) endRow(block uint32) {
	g.present |= 1 << (block % groupBlocks)
	g.rows++
	g.bounds[g.rows] = int32(len(g.offsets))
	g.highest = max(g.highest, g.offsets[len(g.offsets)-1])
}

// appendTIDs appends the group's TIDs in order.
func (g *group) appendTIDs(dst []tid.TID) []tid.TID {
	for r, left := 0, g.present; left != 0; r, left = r+1, left&(left-1) {
		for _, offset := range g.row(r) {
			dst = append(dst, firstTID(g.key, left)|tid.TID(offset))
		}
	}
	return dst
}

// refill replaces the rows with TIDs of the same key, which it sorts.
func (g *group) refill(tids []tid.TID) {
	slices.Sort(tids)
	g.reset(g.key)
	for i, t := range tids {
		if g.offsets = append(g.offsets, t.Offset()); i+1 == len(tids) || tids[i+1].Block() != t.Block() {
			g.endRow(t.Block())
		}
	}
}

// firstTID returns offset 0 of the first block in a mask.
func firstTID(key, blocks uint64) tid.TID {
	return tid.TID(key<<keyShift | uint64(bits.TrailingZeros64(blocks))<<blockShift)
}
